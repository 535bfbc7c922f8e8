"""Searches what is already in a record: the text of a span, or a path."""

from collections.abc import Container
from contextlib import suppress
from functools import cached_property
from itertools import compress

from siftline.context import attach
from siftline.match.lines import TIME_LIMIT
from siftline.pattern import Pattern, Query
from siftline.records import Files, Ranges, Record, diagnostic, version_of
from siftline.text import Skipped
from siftline.tree import Tree


def timed_out(record: Record) -> Record:
    message = "the pattern ran out of time on a record, which was not searched; simplify it"
    where = {"line": record["line"]} if "line" in record else {}
    return diagnostic("error", "regex_timeout", message, record.get("path"), **where)


class RecordSearch:
    """`path` and `text` give the record if it is selected, and may raise `TimeoutError`."""

    def __init__(self, pattern: Pattern, query: Query, tree: Tree) -> None:
        self._pattern = pattern
        self._query = query
        self._tree = tree
        self._file: tuple[object, list[str]] = (None, [])

    @cached_property
    def _moved(self) -> Container[Record]:
        from siftline.tree.moved_spans import MovedSpans

        return MovedSpans(self._tree)

    def paths(self, files: Files) -> list[Record]:
        """The records of a batch whose paths may be selected. One call for all is far cheaper than `path`."""
        paths = files.paths()
        if not self._query.invert and (found := self._pattern.are_in(paths)) is not None:
            paths = list(compress(paths, found))
        return Files("", paths).records()

    def path(self, record: Record) -> Record | None:
        ranges = self._pattern.ranges(record.get("path", ""), TIME_LIMIT)
        if bool(ranges) == self._query.invert:
            return None
        return {**record, "ranges": ranges} if ranges and record["type"] != "span" else record

    def text(self, span: Record) -> Record | None:
        query, pattern = self._query, self._pattern
        lines = [span["text"]] if pattern.spans_lines else span["text"].split("\n")
        seen = [line.removesuffix("\r") for line in lines[:-1]] + lines[-1:]
        ranges: Ranges = []
        at = 0
        each_line = pattern.ranges_in(seen) or [pattern.ranges(line, TIME_LIMIT) for line in seen]
        for line, found in zip(lines, each_line, strict=True):
            ranges += [(at + start, at + end) for start, end in found]
            at += len(line) + 1
        if bool(ranges) == query.invert:
            return None
        span = span.copy()
        if ranges:
            span["ranges"] = ranges
            span.pop("replacements", None)
        if ranges and query.replacement is not None:
            span["replacements"] = [each for line in seen for each in pattern.replacements(line, TIME_LIMIT)]
        if (query.before or query.after) and "line" in span and "path" in span:
            attach(span, [] if span in self._moved else self._lines(span), query.before, query.after)
        return span

    def _lines(self, span: Record) -> list[str]:
        key = version_of(span), span.get("encoding")
        if self._file[0] != key:
            self._file = (key, [])
            with suppress(Skipped):  # The span is a hit all the same.
                self._file = (key, self._tree.of(span).read_lines(span["path"]))
        return self._file[1]
