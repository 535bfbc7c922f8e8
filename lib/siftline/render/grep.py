"""The one grep printer, for the formats `grep` and `vimgrep`."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, repeat
from operator import itemgetter

from siftline.records import STDIN, Hits, Item, Record, unbatch
from siftline.render.paint import Painter
from siftline.render.printed_lines import LineWriter, byte_length, replaced
from siftline.render.rows import Row, Rows, has_role, role_of
from siftline.render.style import Style

_ESCAPES = r"\x1b\[[0-9;]*m|\x1b\]8;;[^\x1b]*\x1b\\"
_STOPPED = "WARNING: stopped searching binary file after match"
_CHARS_AT_ONCE = 1 << 20
_MANY_ROWS = 8
_MAX_KEPT_NUMBER = 1 << 16


class GrepPrinter:
    """`path:line:text`, with `-` in place of `:` for context, and `--` between groups."""

    def __init__(self, style: Style) -> None:
        self._style = style
        self._paint = paint = Painter(style)
        self._is_vimgrep = style.format == "vimgrep"
        self._has_headings = style.heading
        if style.heading is None:
            self._has_headings = style.terminal and style.paths and not style.null and not self._is_vimgrep
        self._writer = LineWriter(style, paint, bool(self._has_headings))
        self._hides_context = self._is_vimgrep and not style.ripgrep
        self._stdin = STDIN if self._hides_context else paint.stdin
        self._rows = Rows(splits=style.line_end != "\0")
        self._has_context = False
        self._path: str | None = None
        self._last = 0
        """The last line that was shown."""
        self._numbers: list[str] = []
        """Each line number so far, with the separator that follows it."""
        self.printed = 0
        """With `stats`, the bytes that ripgrep counts as printed."""

    def all(self, source: Iterable[Item]) -> Iterator[str]:
        texts = self._texts(source)
        return self._counted(texts) if self._style.stats else texts

    def _texts(self, source: Iterable[Item]) -> Iterator[str]:
        is_plain = self._writer.is_plain
        for item in source:
            if not isinstance(item, Hits) or self._needs_rows(item):
                for record in unbatch([item]):
                    yield from _joined(self._record(record))
            elif is_plain and not item.replacements:
                yield self._plain(_line_by_line(item, self._writer.eol) if item.multiline else item)
            else:
                yield from _joined(self._hits(item))
        yield from _joined(self._flush())

    def _needs_rows(self, hits: Hits) -> bool:
        """Whether a batch may overlap or adjoin the spans that came one by one before it."""
        if not self._rows.is_used or hits.context is not None:
            return False
        return self._has_context or hits.path == self._rows.path

    def _counted(self, texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            self.printed += byte_length(re.sub(_ESCAPES, "", text) if self._style.color else text)
            yield text

    def between_files(self) -> str:
        """The separator between the output of one file and that of the next."""
        style = self._style
        separator = "" if self._has_headings else style.context_separator if self._has_context else None
        if self._path is None or separator is None:
            return ""
        if style.ripgrep != "many-threads":
            return separator + style.line_end
        self.printed -= byte_length(separator) + 1
        return separator + "\n"

    def _opening(self, path: str, number: int) -> str:
        """What comes before a row that does not follow the last one."""
        style = self._style
        if path == self._path and (number > self._last or not style.ripgrep):
            is_parted = self._has_context and style.context_separator is not None
            return f"{style.context_separator}{style.line_end}" if is_parted else ""
        text = self.between_files()
        self._path = self._writer.path = path
        if self._has_headings and style.paths and path:
            return text + self._paint.path(path) + ("\0" if style.null else style.line_end)
        return text

    def _plain(self, hits: Hits) -> str:
        """Rows that are printed as they are, at a tenth of the cost of the general way."""
        style, lines, texts = self._style, hits.lines, hits.texts
        if not lines:
            return ""
        path, eol = hits.path or self._stdin, self._writer.eol
        self._has_context |= hits.context is not None and not hits.passthru
        opening = "" if path == self._path and lines[0] == self._last + 1 else self._opening(path, lines[0])
        self._last = lines[-1]
        shown = path if style.paths and not self._has_headings else ""
        mark = style.match_field_separator
        start = shown and shown + ("\0" if style.null else mark)
        if hits.context is not None:
            body = self._plain_with_context(hits, shown, start)
        elif style.line_numbers:
            body = self._numbered(lines, texts, start)
        else:
            body = start + (eol + start).join(texts) + eol
        return opening + (body[:-1] + style.line_end if hits.unended else body)

    def _numbered(self, lines: list[int], texts: list[str], start: str) -> str:
        """Joining numbers that were formatted before takes 40 ns a row, against 180 for an f-string."""
        mark, eol = self._style.match_field_separator, self._writer.eol
        numbers, last = self._numbers, max(lines)
        if len(lines) < _MANY_ROWS or last > min(max(len(numbers), 64 * len(lines)), _MAX_KEPT_NUMBER):
            rows = zip(lines, texts, strict=True)
            return "".join([f"{start}{line}{mark}{text}{eol}" for line, text in rows])
        numbers += [f"{number}{mark}" for number in range(len(numbers), last + 1)]
        parts = [eol + start] * (3 * len(lines))
        parts[0], parts[1::3], parts[2::3] = start, itemgetter(*lines)(numbers), texts
        return "".join(parts) + eol

    def _plain_with_context(self, hits: Hits, shown: str, start: str) -> str:
        style, lines, eol = self._style, hits.lines, self._writer.eol
        mark, other_mark = style.match_field_separator, style.context_field_separator
        other_start = shown and shown + ("\0" if style.null else other_mark)
        rows = zip(lines, hits.texts, hits.context or (), strict=True)
        if style.line_numbers:
            out = [
                f"{other_start}{line}{other_mark}{text}{eol}"
                if is_context
                else f"{start}{line}{mark}{text}{eol}"
                for line, text, is_context in rows
            ]
        elif hits.passthru:
            return _without_numbers(hits.texts, hits.context or [], start, other_start, eol)
        else:
            out = [f"{other_start if is_context else start}{text}{eol}" for _, text, is_context in rows]
        if style.context_separator is not None and lines[-1] - lines[0] >= len(lines):
            for at in range(1, len(lines)):
                if lines[at] != lines[at - 1] + 1:
                    out[at] = style.context_separator + style.line_end + out[at]
        return "".join(out)

    def _hits(self, hits: Hits) -> Iterator[str]:
        path, writer, eol = hits.path or self._stdin, self._writer, self._writer.eol
        self._has_context |= hits.context is not None and not hits.passthru and not self._hides_context
        is_special = hits.context or hits.replacements or hits.multiline or hits.unended or self._has_context
        if writer.is_simple and hits.ranges and not is_special:
            yield self._opening(path, hits.lines[0])
            self._last = hits.lines[-1]
            yield from writer.simple_rows(hits.lines, hits.texts, hits.ranges)
            return
        last = hits.lines[-1] if hits.unended and hits.lines else None
        for number, text, ranges, offset, is_context, replacements in zip(
            hits.lines,
            hits.texts,
            hits.ranges or repeat([]),
            hits.offsets or repeat(None),
            hits.context or repeat(False),
            hits.replacements or repeat(None),
            strict=False,
        ):
            if is_context and self._hides_context:
                continue
            if path != self._path or number != self._last + 1:
                yield self._opening(path, number)
            self._last = number + text.count(eol) if hits.multiline else number
            whole = text if number == last else text + eol
            yield from writer.row(number, whole, ranges, offset, is_context, replacements, hits.multiline)

    def _record(self, record: Record) -> Iterator[str]:
        style, kind = self._style, record["type"]
        is_context = kind == "context" and "passthru" not in record
        has_context = is_context or "before" in record or "after" in record
        self._has_context |= has_context and not self._hides_context
        if kind in ("span", "context"):
            if "replacements" in record:
                text, ranges = replaced(record["text"], record.get("ranges", []), record["replacements"])
                record = {**record, "text": text, "ranges": ranges}
            for row in self._rows.add(record):
                yield from self._row(row)
        elif kind in ("file", "dir"):
            yield from self._flush()
            path = self._paint.path(record["path"])
            if self._is_vimgrep:
                yield path + ("\0" if style.null else ":") + "1:1:\n"
            else:
                yield path + self._asides(record) + ("\0" if style.null else "\n")
        elif kind == "binary":
            yield from self._flush()
            yield self._binary(record)

    def _binary(self, record: Record) -> str:
        style, path = self._style, record.get("path", self._stdin)
        opening = self.between_files() if path != self._path and style.ripgrep != "one-thread" else ""
        self._path, self._last = path, 1 << 62
        name = f"{self._paint.path(path)}: " if style.paths and path else ""
        what = _STOPPED if record.get("stopped") else "binary file matches"
        return f'{opening}{name}{what} (found "\\0" byte around offset {record.get("offset", 0)})\n'

    def _flush(self) -> Iterator[str]:
        for row in self._rows.flush():
            yield from self._row(row)

    def _asides(self, record: Record) -> str:
        """What a record says beside its text."""
        asides = [f"[{role_of(record)}]"] if has_role(record) else []
        asides += [record["url"]] if "url" in record else []
        return "".join("\t" + self._paint.aside(text) for text in asides)

    def _row(self, row: Row) -> Iterator[str]:
        writer, span = self._writer, row.span
        starts_span = span is not None and row.number == span.get("line")
        number = row.number
        if self._hides_context:
            if not (row.ranges or (span and not span.get("ranges") and (starts_span or number is None))):
                return
            number = number or 1
        path = row.path or self._stdin
        if path != self._path or not row.follows:
            yield self._opening(path, self._last + 1)
        self._last = number or 0
        writer.label = f"{span['score']:.3f}" if span and self._style.scores and "score" in span else ""
        lines = writer.row(number, row.text + writer.eol, row.ranges, row.offset, span is None)
        asides = self._asides(span) if span and starts_span and not self._is_vimgrep else ""
        for line in lines:
            yield line[:-1] + asides + line[-1:]
        writer.label = ""


def _without_numbers(texts: list[str], context: list[bool], start: str, other_start: str, eol: str) -> str:
    """Rows that are mostly context, which is joined a run at a time."""
    out = []
    at = 0
    for is_context, run in groupby(context):
        prefix, end = other_start if is_context else start, at + len(list(run))
        out.append(prefix + (eol + prefix).join(texts[at:end]) + eol)
        at = end
    return "".join(out)


def _line_by_line(hits: Hits, eol: str) -> Hits:
    """A row for each line of rows that have several, without their ranges."""
    lines: list[int] = []
    texts: list[str] = []
    context: list[bool] = []
    for first, text, is_context in zip(hits.lines, hits.texts, hits.context or repeat(False), strict=False):
        texts += (own := text.split(eol))
        lines += range(first, first + len(own))
        context += [is_context] * len(own)
    return hits._replace(lines=lines, texts=texts, ranges=None, context=hits.context and context)


def _joined(texts: Iterable[str]) -> Iterator[str]:
    """Few strings, but of bounded size: each match of a minified line may bring a copy of the line."""
    held: list[str] = []
    size = 0
    for text in texts:
        held.append(text)
        size += len(text)
        if size > _CHARS_AT_ONCE:
            yield "".join(held)
            held, size = [], 0
    yield "".join(held)
