"""Spans as lines to show, with overlapping spans and context merged."""

from collections.abc import Iterator
from typing import NamedTuple

from siftline.records import Ranges, Record


class Row(NamedTuple):
    path: str
    number: int | None
    text: str
    ranges: Ranges
    span: Record | None
    """None for a line of context."""
    follows: bool
    """Whether it is the line after the row before."""
    offset: int | None = None


def lines_of(span: Record) -> list[tuple[str, Ranges]]:
    """Each line of a span's text, with its own ranges."""
    text, ranges = span["text"], span.get("ranges", [])
    if "\n" not in text:
        return [(text, ranges)]
    lines = []
    start = at = 0
    for line in text.split("\n"):
        end = start + len(line)
        while at < len(ranges) and ranges[at][1] < start:
            at += 1
        own, ahead = [], at
        while ahead < len(ranges) and ranges[ahead][0] <= end:
            own.append((max(ranges[ahead][0], start) - start, min(ranges[ahead][1], end) - start))
            ahead += 1
        lines.append((line, own))
        start = end + 1
    return lines


def has_role(span: Record) -> bool:
    """A role is that of one line, so it is not shown for the unit to which that line was widened."""
    return "role" in span and "\n" not in span.get("text", "")


def role_of(span: Record) -> str:
    """How a line uses a name, such as `call in Shop.open`."""
    inside = f" in {span['symbol']}" if span.get("symbol") else ""
    return f"{span['role']}{inside}{'' if span.get('sure', True) else ', by name only'}"


class Rows:
    """Takes `span` and `context` records. A span's `after` is held back, since the next hit may lie in it."""

    def __init__(self, splits: bool = True) -> None:
        """With `splits`, a span whose text has several lines gives a row for each."""
        self._splits = splits
        self.path = ""
        self._first = self._last = -1
        self._after: list[str] = []
        self.is_used = False

    def add(self, span: Record) -> Iterator[Row]:
        path, number = span.get("path", ""), span.get("line")
        lines = lines_of(span) if self._splits else [(span["text"], span.get("ranges", []))]
        self.is_used = True
        if number is None or (
            self._splits and span.get("end_line", number + len(lines) - 1) != number + len(lines) - 1
        ):
            # The text is not a run of the file's lines. It may be a field of a JSONL record.
            yield from self.flush()
            self._last = -1
            yield from (Row(path, number, *line, span, bool(at)) for at, line in enumerate(lines))
            return
        end = number + len(lines) - 1
        if path != self.path or number <= self._first or (end <= self._last and len(lines) == 1):
            yield from self.flush()
            self.path, self._last = path, -1
        yield from self.flush(number)
        self._first = number
        before = span.get("before", ())
        for at, text in enumerate(before, number - len(before)):
            if at > self._last:
                yield self._row(at, text, [], None)
        offset = span.get("offset")
        for at, (text, ranges) in enumerate(lines, number):
            if at > self._last:
                yield self._row(at, text, ranges, span if span["type"] == "span" else None, offset)
            offset = None if offset is None else offset + len(text.encode(errors="replace")) + 1
        self._after = span.get("after", [])[self._last - end :]

    def flush(self, until: int | None = None) -> Iterator[Row]:
        """The context that was held back, or that part of it which comes before a line."""
        after, self._after = self._after, []
        for text in after if until is None else after[: max(until - self._last - 1, 0)]:
            yield self._row(self._last + 1, text, [], None)

    def _row(
        self, number: int, text: str, ranges: Ranges, span: Record | None, offset: int | None = None
    ) -> Row:
        follows = number == self._last + 1
        self._last = number
        return Row(self.path, number, text, ranges, span, follows, offset)
