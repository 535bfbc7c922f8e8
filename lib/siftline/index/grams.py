"""What the builder and the planner must agree on: how text is folded, and how a gram is hashed."""

GRAM = 4
CASE_BITS = 0x20202020
"""They are set in every gram. That joins a few other bytes too, and is far cheaper than `bytes.lower`."""
MULTIPLIER = 0x9E3779B1
"""A gram's bit in a signature of 2**n bits is the top n bits of its 32-bit product with this."""
BEYOND_ASCII = b"\0\xff\x01\xfe\x02\xfd\x03\xfc\x04\xfb"
"""Its grams are added to every block that is not all ASCII, so that a plan can ask for one."""


def fold(text: bytes) -> bytes:
    """Fold the two characters outside ASCII that are cases of its letters. `CASE_BITS` folds the rest."""
    return text.replace(b"\xc5\xbf", b"s").replace(b"\xe2\x84\xaa", b"k")


def hashes(folded: bytes) -> list[int]:
    grams = (int.from_bytes(folded[at : at + GRAM], "little") for at in range(len(folded) - GRAM + 1))
    return list(dict.fromkeys((gram | CASE_BITS) * MULTIPLIER & 0xFFFFFFFF for gram in grams))
