"""The formats with a line for each hit: `grep` and `vimgrep`."""

from collections.abc import Iterable, Iterator

from siftline.records import Hits, Item, Record, unbatch
from siftline.render.paint import Painter
from siftline.render.rows import Row, Rows, lines_of
from siftline.render.style import Style


def grep(source: Iterable[Item], style: Style) -> Iterator[str]:
    """`path:line:text`, with `-` in place of `:` for context, and `--` between groups."""
    printer = _Printer(style)
    for item in source:
        if isinstance(item, Hits) and printer.is_plain and item.path and not printer.has_context:
            # A tenth of the cost of going through rows.
            start = item.path + ("\0" if style.null else ":")
            yield "".join(
                [f"{start}{line}:{text}\n" for line, text in zip(item.lines, item.texts, strict=True)]
            )
        else:
            yield "".join(map(printer.record, unbatch([item])))
    yield printer.flush()


class _Printer:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._paint = Painter(style)
        self._rows = Rows()
        self._grouped = style.terminal and style.paths and not style.null
        self._heading: str | None = None
        self.has_context = False
        self.is_plain = self._paint.is_plain and style.paths and style.line_numbers and not style.scores

    def record(self, record: Record) -> str:
        if record["type"] == "span":
            self.has_context |= "before" in record or "after" in record
            return "".join(map(self._row, self._rows.add(record)))
        if record["type"] in ("file", "dir"):
            end = "\0" if self._style.null else "\n"
            return f"{self.flush()}{self._paint.path(record['path'])}{self._url(record)}{end}"
        return ""

    def flush(self) -> str:
        return "".join(map(self._row, self._rows.flush()))

    def _url(self, record: Record) -> str:
        return f"\t{self._paint.url(record['url'])}" if "url" in record else ""

    def _row(self, row: Row) -> str:
        style, paint, span = self._style, self._paint, row.span
        mark = ":" if span else "-"
        text = "--\n" if self.has_context and not row.follows and self._heading is not None else ""
        if self._grouped and row.path:
            if row.path != self._heading:
                text = "\n" * (self._heading is not None) + paint.path(row.path) + "\n"
        elif style.paths and row.path:
            text += paint.path(row.path) + ("\0" if style.null else mark)
        self._heading = row.path
        if style.line_numbers and row.number is not None:
            text += paint.number(row.number) + mark
        if style.scores and span and "score" in span:
            text += f"{span['score']:.3f}{mark}"
        starts_span = span is not None and row.number == span.get("line")
        return f"{text}{paint.text(row.text, row.ranges)}{self._url(span) if span and starts_span else ''}\n"


def vimgrep(source: Iterable[Item], style: Style) -> Iterator[str]:
    """`path:line:column:text` for each match. Vim counts columns in bytes."""
    paint = Painter(style)
    for item in source:
        out = []
        for record in unbatch([item]):
            path = paint.path(record.get("path", "-")) + ("\0" if style.null else ":")
            if record["type"] in ("file", "dir"):
                out.append(f"{path}1:1:\n")
            elif record["type"] == "span":
                for at, (text, ranges) in enumerate(lines_of(record)):
                    column = done = 0
                    for start, end in ranges or ([] if at or record.get("ranges") else [(0, 0)]):
                        column += len(text[done:start].encode(errors="replace"))
                        done = start
                        shown = paint.text(text, [(start, end)])
                        out.append(f"{path}{paint.number(record.get('line', 1) + at)}:{column + 1}:{shown}\n")
                        if len(text) > 10_000:
                            yield "".join(out)
                            out.clear()
        yield "".join(out)
