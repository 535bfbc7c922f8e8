"""The words of the files that a question is asked of, and BM25 over them.

Every statistic is taken over the files at hand, so the answer does not depend on what else is stored.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from siftline.ask.fields import Field
from siftline.ask.lexicon import Floats, Integers, terms_of
from siftline.ask.postings import CODE, GENERATED, Segment, field_keys


def rarity(holders: Floats, total: float) -> Floats:
    """BM25's weight for terms that these many texts hold, of a total."""
    return np.log1p((total - holders + 0.5) / (holders + 0.5))


class Postings(NamedTuple):
    """Where some terms are. `terms`, `documents` and `counts` have an element for each term and document."""

    field: Field
    terms: Integers
    """Positions among the terms that were looked up."""
    documents: Integers
    counts: Floats
    holders: Floats
    """For each term, the number of files that hold it."""


class WordIndex:
    """`numbers` has, for each path, its segment's position times 65,536 plus its document in the segment."""

    def __init__(self, paths: list[str], numbers: Integers, segments: Sequence[Segment]) -> None:
        self.paths = paths
        self._segments = segments
        self._numbers = numbers
        self._firsts = np.cumsum([0, *(segment.size for segment in segments)])
        # Files of the same name and content may share a document.
        self._documents: Integers = self._firsts[numbers >> 16] + (numbers & 0xFFFF)
        self._copies = np.bincount(self._documents, minlength=self._firsts[-1])
        self._lengths = np.concatenate([np.zeros((0, len(Field))), *(each.lengths for each in segments)])
        self.lengths: Floats = self._lengths[self._documents]
        """The tokens in each field of each file."""
        flags = np.concatenate([np.zeros(0, np.uint8), *(each.flags for each in segments)])[self._documents]
        self.is_code = flags & CODE > 0
        self.is_generated = flags & GENERATED > 0

    def find(self, terms: Integers, field: Field) -> Postings:
        keys = field_keys(terms, field)
        found = [segment.postings(keys) for segment in self._segments]
        positions = np.concatenate([each[0] for each in found])
        documents = np.concatenate(
            [each[1] + first for each, first in zip(found, self._firsts, strict=False)]
        )
        counts = np.concatenate([each[2] for each in found], dtype=np.float64)
        holders = np.bincount(positions, self._copies[documents], len(terms)).astype(np.float64)
        return Postings(field, positions, documents, counts, holders)

    def bm25(self, found: Postings, weights: Floats, k1: float, b: float) -> Floats:
        """For each file, the sum of the terms' weights, each times how much the file uses it, up to 1."""
        lengths = self.lengths[:, found.field]
        mean = max(float(lengths.sum()), 1) / max(int(np.count_nonzero(lengths)), 1)
        damping = k1 * (1 - b + b * self._lengths[:, found.field] / mean)
        counts, documents, worth = found.counts, found.documents, weights[found.terms]
        if not weights.all():
            kept = np.flatnonzero(worth)
            counts, documents, worth = counts[kept], documents[kept], worth[kept]
        sums = np.bincount(documents, worth * counts / (counts + damping[documents]), len(self._copies))
        return sums[self._documents].astype(np.float64)

    def lacking(self, words: Sequence[str]) -> set[str]:
        """Those of some words that no file holds."""
        holders = self.find(np.array(terms_of(words), np.int64), Field.TEXT).holders
        return {word for word, count in zip(words, holders, strict=True) if not count}

    def total(self, found: Postings) -> Floats:
        """For each file, how often it holds any of the terms."""
        return np.bincount(found.documents, found.counts, len(self._copies))[self._documents].astype(
            np.float64
        )

    def sum_over_holders(self, found: Postings, files: Integers, values: Floats) -> Floats:
        """For each term, the sum of the values of those among some files that hold it."""
        by_document = np.bincount(self._documents[files], values, len(self._copies))
        return np.bincount(found.terms, by_document[found.documents], len(found.holders)).astype(np.float64)

    def shares(self, found: Postings, files: Integers) -> Floats:
        """A row for each of some files: its share of their uses of each term. A few uses count for less."""
        documents, rows = np.unique(self._documents[files], return_inverse=True)
        theirs = np.isin(found.documents, documents, kind="table")
        counts = np.zeros((len(documents), len(found.holders)))
        counts[np.searchsorted(documents, found.documents[theirs]), found.terms[theirs]] = found.counts[
            theirs
        ]
        shares: Floats = (counts / (counts.sum(axis=0) + 2))[rows]
        return shares

    def content(self, file: int) -> bytes:
        """The key of a file's name and content."""
        number = int(self._numbers[file])
        return self._segments[number >> 16].content(number & 0xFFFF)
