"""Turns text into numbered terms, quickly enough for a whole tree.

A token is a run of letters, digits and underscores. Its terms are the stems of its words and, if it has
several, the stem of them joined: `QuerySet` gives `queri`, `set` and `queryset`. A term travels as a 32-bit
hash. Each distinct token is split and stemmed once, and the rest is done on arrays.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count, islice
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from siftline.language.words import split_words, stems

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_TOKEN_BYTES = bytes(
    code if code > 127 or chr(code).isalnum() or code == ord("_") else 32 for code in range(256)
)
_LONGEST_NUMBER = 5
"""A longer token that starts with a digit is a constant or a hash, which would only swell the index."""
_LONGEST_NAME = 100


def tokens_in(data: bytes) -> list[bytes]:
    """The tokens of UTF-8 text."""
    return data.translate(_TOKEN_BYTES).split()


def terms_of(words: Iterable[str]) -> list[int]:
    """The term of each lower-case word."""
    return list(map(crc32, map(str.encode, stems(words))))


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """All the integers of several ranges, in order."""
    shifts: Integers = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return shifts + np.arange(len(shifts))


def _is_name(token: bytes) -> bool:
    return len(token) <= (_LONGEST_NUMBER if token[:1].isdigit() else _LONGEST_NAME)


def _terms_of_tokens(tokens: list[bytes]) -> tuple[Integers, Integers]:
    """All the terms in order, and how many each token has. A token's last term stands for all of it."""
    # ASCII tokens are split as one text, in half the time. A word's token is then known by its offset.
    text = b" ".join([token if token.isascii() and _is_name(token) else b"" for token in tokens]).decode()
    words, joined = split_words(text), text.lower().replace("_", "").split(" ")
    owners = np.searchsorted(np.cumsum(list(map(len, joined))), np.cumsum(list(map(len, words))))
    further = np.flatnonzero(np.bincount(owners) > 1).tolist()
    words += map(joined.__getitem__, further)
    for at, token in enumerate(tokens):
        if not token.isascii():
            own = split_words(token.decode(errors="replace"))
            words += own
            further += [at] * len(own)
    distinct = list(set(words))
    term_of = dict(zip(distinct, terms_of(distinct), strict=True))
    terms = np.fromiter(map(term_of.__getitem__, words), np.int64, len(words))
    owners = np.concatenate([owners, np.array(further, np.int64)])
    return terms[np.argsort(owners, kind="stable")], np.bincount(owners, minlength=len(tokens))


class Lexicon:
    """Numbers the tokens that it is shown, and knows their terms."""

    def __init__(self) -> None:
        self._clear()

    def limit(self, tokens: int) -> None:
        """Start anew if it has more tokens than this. The numbers that it gave before then mean nothing."""
        if len(self._numbers) > tokens:
            self._clear()

    def _clear(self) -> None:
        self._numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._terms = np.zeros(0, np.int64)
        self._lengths = np.zeros(0, np.int64)
        self._ends = np.zeros(0, np.int64)

    def number(self, tokens: Collection[bytes]) -> Integers:
        return np.fromiter(map(self._numbers.__getitem__, tokens), np.int64, len(tokens))

    def expand(self, numbers: Integers) -> tuple[Integers, Integers]:
        """The terms of numbered tokens in order, and for each term the position of its token."""
        self._analyse_new_tokens()
        lengths = self._lengths[numbers]
        terms = self._terms[ranges(self._ends[numbers] - lengths, lengths)]
        return terms, np.repeat(np.arange(len(numbers)), lengths)

    def wholes(self, numbers: Integers) -> Integers:
        """For each numbered token, the term that stands for all of it, or 0."""
        self._analyse_new_tokens()
        found = np.zeros(len(numbers), np.int64)
        has_terms = self._lengths[numbers] > 0
        found[has_terms] = self._terms[self._ends[numbers[has_terms]] - 1]
        return found

    def _analyse_new_tokens(self) -> None:
        if len(self._lengths) == len(self._numbers):
            return
        terms, lengths = _terms_of_tokens(list(islice(self._numbers, len(self._lengths), None)))
        self._terms = np.concatenate([self._terms, terms])
        self._lengths = np.concatenate([self._lengths, lengths])
        self._ends = np.cumsum(self._lengths)
