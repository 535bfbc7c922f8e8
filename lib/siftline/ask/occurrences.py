"""Finds where in a text the terms of a question are."""

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from siftline.ask.lexicon import Floats, Integers, Lexicon, tokens_in

_LINE_END = b"\xff"
"""A token that no UTF-8 text holds, and that has no terms."""
_MOST_TOKENS_KEPT = 100_000
_LONGEST_TEXT_KEPT = 300_000

_lexicon = Lexicon()
_lexicon_lock = threading.Lock()


class Occurrences(NamedTuple):
    """The arrays have an element for each occurrence, in order."""

    terms: Integers
    """Positions among the question's terms."""
    lines: Integers
    """Counted from 0."""
    offsets: Integers
    """The number of terms before it in the text."""

    def scores(self, groups: Integers, damping: Floats, weights: Floats) -> Floats:
        """BM25 for each group of lines. `groups` has each occurrence's, and `damping` each group's k1."""
        pairs, counts = np.unique(groups * len(weights) + self.terms, return_counts=True)
        group, term = np.divmod(pairs, len(weights))
        values = weights[term] * counts / (counts + damping[group])
        return np.bincount(group, values, len(damping)).astype(np.float64)

    def distinct_terms(self) -> Integers:
        return np.flatnonzero(np.bincount(self.terms))

    def between(self, first: int, last: int) -> "Occurrences":
        """Those on some lines."""
        start, end = np.searchsorted(self.lines, [first, last + 1])
        return Occurrences(self.terms[start:end], self.lines[start:end], self.offsets[start:end])


def occurrences(terms: Integers, text: str) -> Occurrences:
    analyse = _analysed if len(text) <= _LONGEST_TEXT_KEPT else _analysed.__wrapped__
    held, lines = analyse(text)
    order = np.argsort(terms)
    # A table of the terms' low bits rules out nearly all, several times as fast as searching.
    table = np.zeros(1 << 16, bool)
    table[terms & 0xFFFF] = True
    offsets = np.flatnonzero(table[held & 0xFFFF])
    nearest = order[np.minimum(np.searchsorted(terms[order], held[offsets]), len(terms) - 1)]
    is_term = terms[nearest] == held[offsets]
    return Occurrences(nearest[is_term], lines[offsets[is_term]].astype(np.int64), offsets[is_term])


@lru_cache(maxsize=48)
def _analysed(text: str) -> tuple[Integers, Integers]:
    """Each term of a text, and its line."""
    tokens = tokens_in(text.encode(errors="replace").replace(b"\n", b" " + _LINE_END + b" "))
    with _lexicon_lock:
        _lexicon.limit(_MOST_TOKENS_KEPT)
        numbers = _lexicon.number(tokens)
        lines = np.cumsum(numbers == _lexicon.number([_LINE_END])[0])
        terms, owners = _lexicon.expand(numbers)
    return terms.astype(np.uint32), lines[owners].astype(np.uint32)
