"""Patterns that match bytes, and text whose invalid bytes are kept.

The confirming engine works on strings. An invalid byte is kept in one as a surrogate escape, and where a
pattern needs single bytes, every byte beyond ASCII is shown to it in that way.
"""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from siftline.pattern.nodes import (
    LAST_CHAR,
    LINE_ANCHORS,
    Anchor,
    Chars,
    Choice,
    Look,
    Node,
    Opaque,
    Sequence,
    Spans,
    ascii_part,
    difference,
    has_surrogates,
    intersection,
    merged,
)
from siftline.pattern.spelling import anchor_source, source
from siftline.records import Ranges

ESCAPED_BYTES = range(0xDC80, 0xDD00)
_SURROGATES = Chars(((0xD800, 0xDFFF),))
_ESCAPE = 0xDC00
_NOT_BESIDE_INVALID = {"not_after_word": ["<!"], "not_before_word": ["!"], "not_boundary": ["<!", "!"]}


def as_bytes(chars: Chars) -> Chars:
    spans = intersection(chars, Chars(((0, 255),))).spans
    return Chars(spans, raw=bool(spans) and spans[-1][1] > 127)


def byte_by_byte(text: str) -> str:
    return text.encode(errors="surrogateescape").decode("ascii", "surrogateescape")


def in_characters(text: str, ranges: Ranges) -> Ranges:
    """Ranges of a text's bytes, as the ranges of the characters that they touch."""
    from bisect import bisect_left, bisect_right

    starts = [0, *accumulate(len(char.encode(errors="surrogateescape")) for char in text)]
    return [(bisect_right(starts, start) - 1, bisect_left(starts, end)) for start, end in ranges]


def avoiding_invalid(leaf: Node) -> Node:
    """A leaf of a tree as ripgrep means it: an invalid byte is no character, and no edge of a word."""
    if isinstance(leaf, Chars) and not leaf.raw and ("^" in leaf.unicode or has_surrogates(leaf.spans)):
        return difference(leaf, _SURROGATES)
    if isinstance(leaf, Anchor) and not leaf.ascii and (openers := _NOT_BESIDE_INVALID.get(leaf.kind)):
        return Sequence((leaf, *(Look(_SURROGATES, opener) for opener in openers)))
    return leaf


def over_bytes(leaf: Node) -> Node:
    """A leaf of a tree, for text that has gone through `byte_by_byte`."""
    if isinstance(leaf, Chars):
        return _escaped(leaf.spans) if leaf.raw else _encoded(leaf)
    if not isinstance(leaf, Anchor) or leaf.ascii or leaf.kind in LINE_ANCHORS:
        return leaf
    anchor = anchor_source(leaf.kind, source(_encoded(Chars((), r"\w"))))
    character = source(_encoded(Chars(((0, LAST_CHAR),))))
    beside = {"<!": rf"(?:\A|(?<={character}))", "!": rf"(?:\Z|(?={character}))"}
    return Opaque(anchor + "".join(beside[opener] for opener in _NOT_BESIDE_INVALID.get(leaf.kind, ())))


def _escaped(spans: Spans) -> Chars:
    high = [(_ESCAPE + max(first, 128), _ESCAPE + last) for first, last in spans if last > 127]
    return Chars((*ascii_part(spans), *high))


@cache
def _encoded(chars: Chars) -> Node:
    """A set of characters, as a choice among the bytes that spell them in UTF-8."""
    spans = chars.spans
    if chars.unicode:
        import regex

        everything = "".join(map(chr, range(LAST_CHAR + 1)))
        runs = regex.finditer(f"(?V1){chars.unicode}+", everything)
        spans = merged((run.start(), run.end() - 1) for run in runs)
    if not spans or spans[-1][1] < 128:
        return Chars(spans)
    wide = difference(Chars(spans), Chars(((0, 127), *_SURROGATES.spans))).spans
    spellings = [spelling for first, last in wide for spelling in _spellings(first, last)]
    return Choice((Sequence((Chars(ascii_part(spans)),)), *spellings))


def _spellings(first: int, last: int) -> Iterator[Sequence]:
    """Splits a range of characters until each of its bytes runs over a range of its own."""
    cuts = [0x7FF, 0xFFFF]
    for low_bits in (0x3F, 0xFFF, 0x3FFFF):
        if first | low_bits != last | low_bits:
            if first & low_bits:
                cuts.append(first | low_bits)
            if last & low_bits != low_bits:
                cuts.append((last & ~low_bits) - 1)
    for cut in cuts:
        if first <= cut < last:
            yield from _spellings(first, cut)
            yield from _spellings(cut + 1, last)
            return
    yield Sequence(
        tuple(_escaped((span,)) for span in zip(chr(first).encode(), chr(last).encode(), strict=True))
    )
