"""What the builder and the planner must agree on: how text is folded, and how a gram is hashed.

A signature has a bit for each gram of three bytes and of four. The first three bytes are folded to lower
case and the fourth keeps its case, so one index serves searches that heed case and those that do not.

It also has bits for the shape of the text around the start of each number of three digits or more, such as
`AAA-0000`. They serve patterns for codes and identifiers that have no literal text.
"""

GRAM = 4
CASE_BITS = 0x00202020
"""They are set in every gram. That joins a few other bytes too, and is far cheaper than `bytes.lower`."""
MULTIPLIER = 0x9E3779B1
"""A gram's bit in a signature of 2**n bits is the top n bits of its 32-bit product with this."""
BEYOND_ASCII = b"\0\xff\x01\xfe\x02\xfd\x03\xfc\x04\xfb"
"""Its grams are added to every block that is not all ASCII, so that a plan can ask for one."""

SHAPE_BYTES = 8
SHAPE_STARTS = (2, 4, 6)
"""A shape is recorded for each window in which a number starts at one of these positions."""
SHAPE_MULTIPLIERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
"""A shape sets a bit for each, since a pattern has too few shapes for one bit each to rule much out."""
SHAPES = b"-" * 48 + b"0" * 10 + b"-" * 7 + b"A" * 26 + b"-" * 6 + b"a" * 26 + b"-" * 133
"""The class of each byte."""


def fold(text: bytes) -> bytes:
    """Fold the two characters outside ASCII that are cases of its letters."""
    return text.replace(b"\xc5\xbf", b"s").replace(b"\xe2\x84\xaa", b"k")


def page_text(page: bytes) -> bytes:
    """What is added to a block with a character of a page (`pattern.pages`), or of its first byte."""
    return b"\0%b\1%b\2" % (page, page)


def gram_hash(gram: bytes) -> int:
    """A gram of three bytes is hashed as one of four that starts with a zero."""
    product = (int.from_bytes(gram, "little") | CASE_BITS) * MULTIPLIER
    return (product if len(gram) == GRAM else product << 8) & 0xFFFFFFFF


def shape_hashes(shape: bytes) -> list[int]:
    return [(int.from_bytes(shape, "little") * each >> 32) & 0xFFFFFFFF for each in SHAPE_MULTIPLIERS]
