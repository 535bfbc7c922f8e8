"""What the builder and the planner must agree on: how text is folded, and how a gram is hashed."""

GRAM = 4
MULTIPLIER = 0x9E3779B1
"""A gram's bit in a signature of 2**n bits is the top n bits of its 32-bit product with this."""
BEYOND_ASCII = b"\0\xff\x01\xfe\x02\xfd\x03\xfc\x04\xfb"
"""Its grams are added to every block that is not all ASCII, so that a plan can ask for one."""


def fold(text: bytes) -> bytes:
    """Fold ASCII's letters, and the two other characters that are cases of them."""
    text = text.lower()
    return text if text.isascii() else text.replace(b"\xc5\xbf", b"s").replace(b"\xe2\x84\xaa", b"k")


def hashes(folded: bytes) -> list[int]:
    grams = (int.from_bytes(folded[at : at + GRAM], "little") for at in range(len(folded) - GRAM + 1))
    return list(dict.fromkeys(gram * MULTIPLIER & 0xFFFFFFFF for gram in grams))
