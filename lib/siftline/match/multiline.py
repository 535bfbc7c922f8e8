"""Finds the matches that may cross lines, in a file that is held whole."""

from collections.abc import Iterator
from typing import NamedTuple

import stringzilla

from siftline.context import context_runs
from siftline.match.lines import TIME_LIMIT, LineFinder, line_starts
from siftline.records import Hits, Ranges

_BYTES_PER_SECOND = 1 << 20
_ROWS_AT_ONCE = 4000


class _Row(NamedTuple):
    first: int
    last: int
    start: int
    end: int
    """Where the row is in the text, with its last line ending."""
    matches: range = range(0)
    is_context: bool = False


class WholeFile:
    """The matches of a file, which are found at once. That may raise `TimeoutError`."""

    def __init__(self, finder: LineFinder, data: bytearray, padded: bool) -> None:
        self._finder = finder
        self._data = data
        self._padded = padded
        self._size = len(data) - 1 if padded else len(data)
        query, pattern = finder.query, finder.pattern
        self._end = end = "\0" if query.null_data else "\n"
        text = finder.decode_whole(memoryview(data)[: self._size])
        self._text = text
        seconds = TIME_LIMIT + len(data) / _BYTES_PER_SECOND
        self._ranges = pattern.ranges(text, seconds) if finder.ends else []
        # An empty match after the last line is in no line.
        if self._ranges and self._ranges[-1][0] == len(text) and (text.endswith(end) or not text):
            self._ranges.pop()
        replaces = query.replacement is not None and self._ranges
        self._replacements = pattern.replacements(text, seconds) if replaces else []

    def _touched(self) -> list[_Row]:
        """The lines that the matches touch. Matches in the same or in neighbouring lines share a row."""
        text, end = self._text, self._end
        rows: list[_Row] = []
        line, counted = 1, 0
        count = stringzilla.count if text.isascii() else str.count  # It is faster, but its offsets are bytes.
        for at, (first, last) in enumerate(self._ranges[: self._finder.query.max_count]):
            if rows and last <= rows[-1].end and first < rows[-1].end:
                rows[-1] = rows[-1]._replace(matches=range(rows[-1].matches.start, at + 1))
                continue
            start = text.rfind(end, 0, first) + 1
            stop = text.find(end, max(last - 1, first)) + 1 or len(text)
            line += count(text, end, counted, start)
            counted = start
            row = _Row(line, line + text.count(end, start, stop - 1), start, stop, range(at, at + 1))
            if rows and start <= rows[-1].end:
                row = rows.pop()._replace(last=row.last, end=stop)
                row = row._replace(matches=range(row.matches.start, at + 1))
            rows.append(row)
        if rows:
            # The last row that `max_count` allows has all its matches. A count takes any that start in it.
            row, is_count = rows[-1], self._finder.query.count_only
            later = self._ranges[row.matches.stop :]
            more = [first for first, last in later if first < row.end and (is_count or last <= row.end)]
            rows[-1] = row._replace(matches=range(row.matches.start, row.matches.stop + len(more)))
        return rows

    def _lines(self, first: int, last: int, start: int, is_context: bool) -> Iterator[_Row]:
        """A row for each line from one that begins at `start`."""
        for line in range(first, last + 1):
            if start >= len(self._text):
                return
            stop = self._text.find(self._end, start) + 1 or len(self._text)
            yield _Row(line, line, start, stop, is_context=is_context)
            start = stop

    def _between(self, rows: list[_Row], runs: list[tuple[int, int]], is_context: bool) -> Iterator[_Row]:
        """The rows, and the other lines of the runs that hold them."""
        at = 0
        for line, last in runs:
            start = 0
            if line > 1:
                start = rows[at].start
                for _ in range(rows[at].first - line):
                    start = self._text.rfind(self._end, 0, start - 1) + 1
            while at < len(rows) and (row := rows[at]).first <= last:
                yield from self._lines(line, row.first - 1, start, is_context)
                yield row
                line, start, at = row.last + 1, row.end, at + 1
            yield from self._lines(line, last, start, is_context)

    def hits(self, path: str) -> Iterator[Hits]:
        query = self._finder.query
        everything = [(1, len(self._text))]
        rows = self._touched()
        if query.invert:
            rows = [row for row in self._between(rows, everything, False) if not row.matches]
        has_context = bool(query.before or query.after or query.passthru)
        if has_context:
            runs = context_runs([row[:2] for row in rows], query.before, query.after)
            rows = list(self._between(rows, everything if query.passthru else runs, True))
        # Where each character is one byte, the rows know their offsets, and no line need be measured.
        is_bytewise = self._data.isascii() and len(self._text) == self._size
        starts = line_starts(self._data) if query.offsets and rows and not is_bytewise else None
        replaces = query.replacement is not None
        for at in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[at : at + _ROWS_AT_ONCE]
            replacements = (
                [[self._replacements[n] for n in row.matches] for row in some] if replaces else None
            )
            yield Hits(
                path,
                [row.first for row in some],
                [self._text[row.start : row.end].removesuffix(self._end) for row in some],
                list(map(self._ranges_in, some)),
                [starts[row.first - 1] if starts else row.start for row in some] if query.offsets else None,
                [row.is_context for row in some] if has_context else None,
                replacements,
                unended=self._padded and some[-1].end == len(self._text),
                multiline=True,
                passthru=query.passthru,
            )

    def _ranges_in(self, row: _Row) -> Ranges:
        """A range goes one past the row's text if the match takes the last line ending."""
        ranges = self._ranges[row.matches.start : row.matches.stop]
        return [(first - row.start, last - row.start) for first, last in ranges]
