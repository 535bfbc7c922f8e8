"""Searches what is already in a record: the text of a span, or a path."""

from contextlib import suppress
from time import monotonic

from siftline.match.context import surround
from siftline.match.lines import TIME_LIMIT
from siftline.pattern import Pattern, Query
from siftline.records import Ranges, Record
from siftline.text import Skipped
from siftline.tree import Tree


class RecordSearch:
    """Each method gives the record if it is selected, and may raise `TimeoutError`."""

    def __init__(self, pattern: Pattern, query: Query, tree: Tree) -> None:
        self._pattern = pattern
        self._query = query
        self._tree = tree
        self._file: tuple[str, list[str]] = ("", [])

    def path(self, record: Record) -> Record | None:
        ranges = self._pattern.ranges(record.get("path", ""), monotonic() + TIME_LIMIT)
        if bool(ranges) == self._query.invert:
            return None
        return {**record, "ranges": ranges} if ranges and record["type"] != "span" else record

    def text(self, span: Record) -> Record | None:
        ranges: Ranges = []
        deadline = monotonic() + TIME_LIMIT
        at = 0
        *lines, last = span["text"].split("\n")
        for line in lines:
            ranges += [(at + a, at + b) for a, b in self._pattern.ranges(line.removesuffix("\r"), deadline)]
            at += len(line) + 1
        ranges += [(at + a, at + b) for a, b in self._pattern.ranges(last, deadline)]
        if bool(ranges) == self._query.invert:
            return None
        span = {**span, "ranges": ranges} if ranges else span.copy()
        if (self._query.before or self._query.after) and "line" in span and "path" in span:
            surround(span, self._lines(span), 1, self._query.before, self._query.after)
        return span

    def _lines(self, span: Record) -> list[str]:
        path = span["path"]
        if self._file[0] != path:
            self._file = (path, [])
            with suppress(Skipped):  # The span is a hit all the same.
                self._file = (path, self._tree.of(span).read_lines(path))
        return self._file[1]
