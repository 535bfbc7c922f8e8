"""Finds the selected lines in a buffer: Hyperscan proposes them, and the pattern confirms them."""

from collections.abc import Callable
from itertools import compress
from time import monotonic

import hyperscan

from siftline.pattern import Pattern, Query
from siftline.pattern.prefilter import Prefilter
from siftline.records import Hits
from siftline.text import split_lines

TIME_LIMIT = 5.0
"""The seconds that confirming the lines of one buffer may take."""


class LineFinder:
    def __init__(self, pattern: Pattern, query: Query) -> None:
        self.pattern = pattern
        self.query = query
        self.ends: list[int] = []
        """Where `scan` leaves the end of each proposal."""
        add = self.ends.append
        self.propose: Callable[..., None] = lambda _id, _start, end, _flags, _context: add(end)
        self.scan, self._exact, self._once_a_line = _compile(pattern, query.count_only)

    def may_select(self, view: memoryview) -> bool:
        """Scan whole lines, before `select`."""
        self.ends.clear()
        self.scan(view, self.propose)
        return bool(self.ends) or self.query.invert

    def count(self, data: bytes) -> int:
        """How many lines of the data just scanned are selected."""
        if self._exact and self._once_a_line and not self.query.invert and data.isascii() and 13 not in data:
            return len(set(self.ends))
        return len(self.select("", data, 1).lines)

    def select(self, path: str, data: bytes, line: int) -> Hits:
        """The selected lines of the data just scanned. Raises `TimeoutError`."""
        numbers, raw = _lines_at(data, self.ends, line)
        texts = split_lines(raw.decode(errors="replace"))
        ranges = None
        if self.query.ranges and not self.query.invert and not self.query.count_only:
            find, deadline = self.pattern.ranges, monotonic() + TIME_LIMIT
            ranges = [find(text, deadline) for text in texts]
            if not all(ranges):
                numbers, texts = list(compress(numbers, ranges)), list(compress(texts, ranges))
                ranges = list(filter(None, ranges))
        elif texts and not (self._exact and raw.isascii() and 13 not in raw):
            found = list(map(self.pattern.finder(monotonic() + TIME_LIMIT), texts))
            numbers, texts = list(compress(numbers, found)), list(compress(texts, found))
        if self.query.invert:
            texts = split_lines(data.decode(errors="replace"))
            keep = [True] * len(texts)
            for number in numbers:
                keep[number - line] = False
            numbers, texts = list(compress(range(line, line + len(keep)), keep)), list(compress(texts, keep))
        return Hits(path, numbers, texts, ranges)


def _lines_at(data: bytes, ends: list[int], line: int) -> tuple[list[int], bytes]:
    """The numbers and joined text of the lines in which proposals end. It runs once for each hit."""
    numbers = []
    lines = []
    find, rfind, count = data.find, data.rfind, data.count
    stop = 0
    ends.sort()
    for end in ends:
        if end > stop:
            start = rfind(10, 0, end - 1) + 1
            line += count(10, stop, start)
            stop = find(10, end - 1) + 1
            numbers.append(line)
            lines.append(data[start:stop])
            line += 1
    return numbers, b"".join(lines)


def _compile(pattern: Pattern, once_a_line: bool) -> tuple[Callable[..., None], bool, bool]:
    """The scan for the tightest prefilter that Hyperscan accepts, and whether it is exact and once a line."""
    for loose in (False, True):
        filters = [Prefilter(branch, loose=loose, once_a_line=once_a_line) for branch in pattern.branches]
        try:
            scan = _scanner([each.expression for each in filters])
        except hyperscan.error:
            continue
        return scan, all(each.exact for each in filters), all(each.once_a_line for each in filters)
    return _scanner([b"\n"]), False, True


def _scanner(expressions: list[bytes]) -> Callable[..., None]:
    if not expressions:
        return lambda *_: None
    database = hyperscan.Database()
    database.compile(expressions, ids=[0] * len(expressions), flags=hyperscan.HS_FLAG_MULTILINE)
    return database.scan
