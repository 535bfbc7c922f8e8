"""What the builder and the planner must agree on: how text is folded, and how a gram is hashed."""

GRAM = 4
"""The longer of the two lengths of gram. Those of three bytes serve short words, and confirm the others."""
CASE_BITS = 0x20202020
"""They are set in every gram. That joins a few other bytes too, and is far cheaper than `bytes.lower`."""
MULTIPLIER = 0x9E3779B1
"""A gram's bit in a signature of 2**n bits is the top n bits of its 32-bit product with this.

A gram of three bytes counts as one of four that starts with a zero.
"""
BEYOND_ASCII = b"\0\xff\x01\xfe\x02\xfd\x03\xfc\x04\xfb"
"""Its grams are added to every block that is not all ASCII, so that a plan can ask for one."""


def fold(text: bytes) -> bytes:
    """Fold the two characters outside ASCII that are cases of its letters. `CASE_BITS` folds the rest."""
    return text.replace(b"\xc5\xbf", b"s").replace(b"\xe2\x84\xaa", b"k")


def hashes(folded: bytes) -> list[int]:
    """Of each gram of a text, the longer ones first."""
    products = [
        (int.from_bytes(folded[at : at + GRAM], "little") | CASE_BITS) * MULTIPLIER
        for at in range(len(folded) - GRAM + 2)
    ]
    both = [*products[:-1], *(product << 8 for product in products)]
    return list(dict.fromkeys(product & 0xFFFFFFFF for product in both))
