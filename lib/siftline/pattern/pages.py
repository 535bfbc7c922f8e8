"""The pages of Unicode in which a set of characters has members.

A page is the characters whose UTF-8 differs only in the last byte, and is named by the bytes before that.
All the characters of four bytes that share a first one count as one page.
"""

from functools import cache, lru_cache

from siftline.pattern.nodes import REPLACEMENT_CHAR, Chars, has_surrogates

_MAX_PAGES = 48
_PAGE_CHARS = 64
_FIRST_OF_FOUR_BYTES = 0x10000
_FOUR_BYTE_PAGES = [bytes([first]) for first in range(0xF0, 0xF5)]


@cache
def _up_to_three_bytes() -> str:
    return "".join(map(chr, range(_FIRST_OF_FOUR_BYTES)))


@lru_cache(maxsize=64)
def pages(chars: Chars) -> list[bytes] | None:
    """Those of a set with no ASCII member, or else None. Many are named by their first bytes alone."""
    if chars.raw or (chars.spans and chars.spans[0][0] < 128):
        return None
    spans, beyond = list(chars.spans), bool(chars.spans) and chars.spans[-1][1] >= _FIRST_OF_FOUR_BYTES
    if chars.unicode:
        import regex

        # Asking for the million longer characters would take 20 ms.
        runs = regex.finditer(f"(?:{chars.unicode})+", _up_to_three_bytes(), regex.VERSION1)
        spans, beyond = [(run.start(), run.end() - 1) for run in runs], True
    numbers = {
        number
        for first, last in spans
        for number in range(first // _PAGE_CHARS, min(last, _FIRST_OF_FOUR_BYTES - 1) // _PAGE_CHARS + 1)
    }
    if has_surrogates(spans) or any(first <= REPLACEMENT_CHAR <= last for first, last in spans):
        return None
    found = [chr(number * _PAGE_CHARS).encode()[:-1] for number in sorted(numbers)]
    if len(found) > _MAX_PAGES:
        found = sorted({page[:1] for page in found})
    return [*found, *(_FOUR_BYTE_PAGES if beyond else [])] or None
