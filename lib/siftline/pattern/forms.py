"""Makes the composed and the decomposed form of a character match each other."""

from collections.abc import Callable

from siftline.pattern.nodes import Chars, Choice, Node, Sequence

_MAX_MEMBERS = 32
_MAX_MARKS = 8


def cluster_at(text: str, start: int) -> str:
    """A character with the marks that follow it, or the letters of one Korean syllable."""
    from unicodedata import combining, normalize

    end = start + 1
    while end < min(len(text), start + _MAX_MARKS) and not text[end].isascii():
        if not combining(text[end]) and len(normalize("NFC", text[start : end + 1])) > 1:
            break
        end += 1
    return text[start:end]


def in_any_form(cluster: str, char: Callable[[int], Chars]) -> Node:
    """`char` gives the set for one code point."""
    from unicodedata import normalize

    forms = dict.fromkeys((normalize("NFD", cluster), cluster, normalize("NFC", cluster)))
    if max(map(len, forms)) == 1:
        return char(ord(cluster))
    return Choice(tuple(Sequence(tuple(map(char, map(ord, form)))) for form in forms))


def with_decomposed(chars: Chars) -> Node:
    """A class that names a few composed characters, with their decomposed forms as well."""
    wide = [range(max(first, 128), last + 1) for first, last in chars.spans if last > 127]
    if chars.raw or not 0 < sum(map(len, wide)) <= _MAX_MEMBERS:
        return chars
    from unicodedata import normalize

    forms = [normalize("NFD", chr(code)) for codes in wide for code in codes]
    spelled = [Sequence(tuple(Chars(((ord(c), ord(c)),)) for c in form)) for form in forms if len(form) > 1]
    return Choice((*spelled, chars)) if spelled else chars
