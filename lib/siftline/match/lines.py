"""Finds the selected lines in a buffer: Hyperscan proposes them, and the pattern confirms them."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from itertools import accumulate, compress
from operator import not_
from time import monotonic
from typing import NamedTuple

import pyperscan
import stringzilla
from pyperscan._pyperscan import HyperscanCompileError

from siftline.pattern import Pattern, Query
from siftline.pattern.prefilter import Prefilter
from siftline.records import Hits, Ranges
from siftline.text import split_lines

TIME_LIMIT = 5.0
"""The seconds that confirming the lines of one buffer may take."""
_FEW_PATTERNS = 20
"""Making each match once a line takes half a millisecond to compile. Of more, only the common ones do."""
_LONG_LINE = 10_000
_LONG_LINE_SECONDS = 1.0


class _Filter(NamedTuple):
    """Prefilters compiled together. The flags are those of `Prefilter`, and hold for them all."""

    database: pyperscan.BlockDatabase | None
    exact: bool
    exact_beyond_ascii: bool
    once_a_line: bool

    def scanner(self, ends: list[int]) -> Callable[[bytes | memoryview], object]:
        """A function that adds the end of each proposal to the list."""
        if not self.database:
            return len
        add, carry_on = ends.append, pyperscan.Scan.Continue

        def propose(_context: None, _tag: object, _start: int, end: int) -> pyperscan.Scan:
            add(end)
            return carry_on

        return self.database.build(None, propose).scan


class LineFinder:
    def __init__(self, pattern: Pattern, query: Query) -> None:
        self.pattern = pattern
        self.query = query
        self.ends: list[int] = []
        """Where `scan` leaves the end of each proposal."""
        self._filter = _compile(pattern, len(pattern.branches) <= _FEW_PATTERNS or None)
        # `-v` visits every line anyway, and testing each for one literal costs less than its proposal.
        self._tests_all = query.invert and pattern.is_literal and len(pattern.branches) == 1
        self.scan = len if self._tests_all else self._filter.scanner(self.ends)

    def may_select(self, view: bytes | memoryview) -> bool:
        """Scan whole lines, before `select`."""
        self.ends.clear()
        self.scan(view)
        return bool(self.ends) or self.query.invert

    def _is_exact_on(self, data: bytes) -> bool:
        exact = self._filter
        return exact.exact and (exact.exact_beyond_ascii or data.isascii()) and 13 not in data

    def count(self, data: bytes) -> int:
        """How many lines of the data just scanned are selected."""
        if self._filter.once_a_line and not self.query.invert and self._is_exact_on(data):
            return len(set(self.ends))
        return len(self.select("", data, 1).lines)

    def select(self, path: str, data: bytes, line: int) -> Hits:
        """The selected lines of the data just scanned. Raises `TimeoutError`."""
        if not self.query.invert:
            return self._matching(path, data, line)
        texts = split_lines(data.decode(errors="replace"))
        numbers = range(line, line + len(texts))
        if self._tests_all:
            matches: Iterable[object] = map(self.pattern.finder(monotonic() + TIME_LIMIT), texts)
        elif self._filter.once_a_line and self._is_exact_on(data):
            matches = map(set(self.ends).__contains__, accumulate(map(len, data.splitlines(keepends=True))))
        else:
            matches = map(set(self._matching(path, data, line).lines).__contains__, numbers)
        keep = list(map(not_, matches))
        return Hits(path, list(compress(numbers, keep)), list(compress(texts, keep)))

    def _matching(self, path: str, data: bytes, line: int) -> Hits:
        numbers, raw = _lines_at(data, self.ends, line)
        texts = split_lines(raw.decode(errors="replace"))
        ranges: list[Ranges] | None = None
        if self.query.ranges and not self.query.invert and not self.query.count_only:
            find, deadline = self.pattern.ranges, monotonic() + TIME_LIMIT
            found = [
                (find(text, deadline) or None) if len(text) < _LONG_LINE else self._in_long_line(text)
                for text in texts
            ]
            ranges = [each for each in found if each is not None]
            if len(ranges) < len(found):
                keep = [each is not None for each in found]
                numbers, texts = list(compress(numbers, keep)), list(compress(texts, keep))
        elif texts and not self._is_exact_on(raw):
            matches = list(map(self.pattern.finder(monotonic() + TIME_LIMIT), texts))
            numbers, texts = list(compress(numbers, matches)), list(compress(texts, matches))
        return Hits(path, numbers, texts, ranges)

    @cached_property
    def _every_end(self) -> _Filter:
        return _compile(self.pattern, False)

    def _in_long_line(self, text: str) -> Ranges | None:
        """Backtracking through a minified line takes quadratic time, so the scan says where to stop."""
        data = text.encode() + b"\n"
        ends: list[int] = []
        self._every_end.scanner(ends)(data)
        if not ends:
            return None
        stop = len(data[: max(ends)].decode(errors="replace"))
        # If the line is known to match, its ranges can be done without; but miku-grep must count them.
        is_sure = self._is_exact_on(data) and not self.pattern.ecma
        try:
            seconds = _LONG_LINE_SECONDS if is_sure else TIME_LIMIT
            return self.pattern.ranges(text, monotonic() + seconds, stop) or None
        except TimeoutError:
            if is_sure:
                return []
            raise


def _lines_at(data: bytes, ends: list[int], line: int) -> tuple[list[int], bytes]:
    """The numbers and joined text of the lines in which proposals end. It runs once for each hit."""
    numbers = []
    lines = []
    find, rfind, count = data.find, data.rfind, stringzilla.count
    stop = 0
    ends.sort()
    for end in ends:
        if end > stop:
            start = rfind(10, 0, end - 1) + 1
            if start > stop:
                line += count(data, b"\n", stop, start)  # Twice as fast as `bytes.count`.
            stop = find(10, end - 1) + 1
            numbers.append(line)
            lines.append(data[start:stop])
            line += 1
    return numbers, b"".join(lines)


@lru_cache(maxsize=8)
def _compile(pattern: Pattern, once_a_line: bool | None) -> _Filter:
    """The tightest prefilter that Hyperscan accepts. Failing all, every line is proposed."""
    for loose in (False, True):
        filters = [Prefilter(branch, loose=loose, once_a_line=once_a_line) for branch in pattern.branches]
        try:
            database = _database([each.expression for each in filters]) if filters else None
        except HyperscanCompileError:  # type: ignore[misc]  # Its stub gives it no base class.
            continue
        flags = ((each.exact, each.exact_beyond_ascii, each.once_a_line) for each in filters)
        return _Filter(database, *map(all, zip((True, True, True), *flags, strict=True)))
    return _Filter(_database([b"\n"]), False, False, True)


def _database(expressions: list[bytes]) -> pyperscan.BlockDatabase:
    return pyperscan.BlockDatabase(
        *(pyperscan.Pattern(each, pyperscan.Flag.MULTILINE) for each in expressions)
    )
