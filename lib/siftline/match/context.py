"""Adds the lines before and after each hit, across the edges of buffers."""

from siftline.records import Hits, Record
from siftline.text import split_lines


class Context:
    """For one file, whose buffers come in order."""

    def __init__(self, before: int, after: int) -> None:
        self.before = before
        self.after = after
        self.waiting: list[Record] = []
        """Spans that lack some of their lines after."""
        self._recent: list[str] = []

    def advance(self, data: bytes, line: int, hits: Hits | None) -> list[Record]:
        """Take the next buffer, with its first line's number and its hits. Gives the spans now complete."""
        before, after = self.before, self.after
        if not self.waiting and not (hits and hits.lines):
            data = b"\n".join(data.rsplit(b"\n", before + 1)[-before - 1 :])
        lines = split_lines(data.decode(errors="replace"))
        for span in self.waiting:
            span["after"] += lines[: after - len(span["after"])]
        line -= len(self._recent)
        lines = self._recent + lines
        spans = self.waiting + [
            surround(span, lines, line, before, after) for span in (hits.records() if hits else ())
        ]
        self._recent = lines[-before:] if before else []
        complete = len(spans)
        while complete and len(spans[complete - 1]["after"]) < after:
            complete -= 1
        self.waiting = spans[complete:]
        return spans[:complete]


def surround(span: Record, lines: list[str], first: int, before: int, after: int) -> Record:
    """Give a span its context, from lines of which the first has the number `first`."""
    start, end = span["line"] - first, span.get("end_line", span["line"]) - first + 1
    span["before"] = lines[max(start - before, 0) : max(start, 0)]
    span["after"] = lines[end : end + after]
    return span
