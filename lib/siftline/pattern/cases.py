"""Which characters are the same letter in another case. The two dialects disagree on a few."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache, lru_cache

from siftline.pattern.nodes import Chars, merged

Fold = Callable[[str], str]
_LAST_CASED = 0x1E9FF
_LOOK_ALIKES = "\u017f\u212a"  # The only characters outside ASCII that fold into it.


def simple_fold(char: str) -> str:
    """Unicode's simple case folding, which ripgrep uses."""
    return next(folded for folded in (char.casefold(), char.lower(), char) if len(folded) == 1)


def ecma_fold(char: str) -> str:
    """ECMAScript's: one upper-case character, and nothing outside ASCII becomes ASCII."""
    upper = char.upper()
    return upper if len(upper) == 1 and upper.isascii() == char.isascii() else char


@cache
def _variants(fold: Fold, ascii_only: bool) -> tuple[list[int], dict[int, list[int]]]:
    """The cased characters in order, and the cases of each."""
    text = "".join(map(chr, range(128))) + _LOOK_ALIKES
    if not ascii_only:
        everything = "".join(map(chr, range(_LAST_CASED)))
        pages = (everything[at : at + 128] for at in range(0, _LAST_CASED, 128))
        text = "".join(page for page in pages if page.lower() != page.upper())
    letters: dict[str, list[int]] = {}
    for char in text:
        letters.setdefault(fold(char), []).append(ord(char))
    variants = {code: codes for codes in letters.values() if len(codes) > 1 for code in codes}
    return sorted(variants), variants


@lru_cache(maxsize=4096)
def any_case(chars: Chars, fold: Fold) -> Chars:
    """A set with each of its letters in every case."""
    if not chars.spans:
        return chars
    cased, variants = _variants(fold, chars.spans[-1][1] < 128)
    extra = [
        (variant, variant)
        for first, last in chars.spans
        for code in cased[bisect_left(cased, first) : bisect_left(cased, last + 1)]
        for variant in variants[code]
    ]
    return Chars(merged((*chars.spans, *extra)))
