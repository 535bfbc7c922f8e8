"""Adds the lines around hits, across the edges of blocks. Only those lines are decoded."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain, tee

from siftline.blocks import count_lines
from siftline.context import context_runs, surround
from siftline.match.lines import LineFinder, line_starts
from siftline.records import Hits, Item, Ranges, Record


class Neighbours:
    """For one file, whose blocks come in order."""

    def __init__(self, finder: LineFinder, path: str) -> None:
        self._finder = finder
        self._path = path
        self._shown = 0
        """The last line that has been given."""
        self._owed = 0
        """The last line that the hits so far ask for."""
        self._earlier = b""
        """Lines that end just before the next block. Its first hit may ask for some of them."""

    @property
    def is_owing(self) -> bool:
        return self._owed > self._shown

    def advance(self, data: bytes, line: int, padded: bool, hits: Hits, leading: int) -> Hits:
        """A block's hits, with offsets that count from its start, and their context among them.

        Only the first `leading` hits bring context. The others are kept where they lie within it.
        """
        query = self._finder.query
        numbers: list[int] = []
        starts: list[int] = []
        pieces = []
        unended = False
        unshown = min(query.before, line - 1 - self._shown)
        earlier = self._earlier[_back(self._earlier, len(self._earlier), unshown) :]
        whole = self._earlier = earlier + data
        shift = len(earlier)
        if query.passthru:
            runs = [(line, 0, len(whole))]
        else:
            runs = list(self._runs(whole, shift, line, hits.lines[:leading], hits.offsets or []))
        for first, start, end in runs:
            pieces.append(piece := whole[start:end])
            numbers += range(first, first + count_lines(piece))
            if query.offsets:
                starts += [start - shift + at for at in line_starts(piece)[:-1]]
            unended = padded and end == len(whole)
        self._shown = numbers[-1] if numbers else self._shown
        is_context = [True] * len(numbers)
        ranges: list[Ranges] | None = None if hits.ranges is None else [[]] * len(numbers)
        for row, number in enumerate(hits.lines):
            if (at := bisect_left(numbers, number)) < len(numbers) and numbers[at] == number:
                is_context[at] = False
                if ranges and hits.ranges:
                    ranges[at] = hits.ranges[row]
        return Hits(
            self._path,
            numbers,
            self._finder.decode(b"".join(pieces), unended),
            ranges,
            starts if query.offsets else None,
            is_context,
            unended=unended,
            passthru=query.passthru,
        )

    def _runs(
        self, data: bytes, shift: int, line: int, numbers: list[int], starts: list[int]
    ) -> Iterator[tuple[int, int, int]]:
        """The first line, start and end of each run of lines to show, found by stepping from its hits."""
        query = self._finder.query
        # Context that is still owed goes on from the block's first line, as if a hit were just before it.
        owing = [(line + query.before, self._owed - query.after)] if self.is_owing else []
        runs = context_runs(chain(owing, zip(numbers, numbers, strict=True)), query.before, query.after)
        at = 0
        for first, last in runs:
            first = max(first, self._shown + 1)
            known, start = (line, shift) if first == line else (numbers[at], starts[at] + shift)
            begin = _back(data, start, known - first)
            while at < len(numbers) and numbers[at] <= last:
                known, start = numbers[at], starts[at] + shift
                at += 1
            for _ in range(last - known + 1):
                if (start := data.find(10, start) + 1) == len(data):
                    break
            self._owed = last
            yield first, begin, start


def _back(data: bytes, start: int, count: int) -> int:
    """The start of the line that is so many above the one at `start`."""
    for _ in range(count):
        if not start:
            break
        start = data.rfind(10, 0, start - 1) + 1
    return start


def with_own_context(items: Iterable[Item], before: int, after: int) -> Iterator[Item]:
    """One file's results, with the context taken out from among the hits and given to each of them."""
    others: list[Item] = []

    def rows() -> Iterator[Record]:
        for item in items:
            if isinstance(item, Hits):
                yield from item.records()
            else:
                others.append(item)

    def numbered(row: Record) -> Iterable[tuple[int, str]]:
        texts = row["text"].split("\n") if row["end_line"] > row["line"] else [row["text"]]
        return enumerate(texts, row["line"])

    own, neighbouring = tee(rows())
    lines = chain.from_iterable(map(numbered, neighbouring))
    for span in surround((row for row in own if row["type"] == "span"), lines, before, after):
        yield from others
        others.clear()
        yield span
    yield from others
