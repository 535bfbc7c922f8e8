"""ripgrep's `--json` stream: `begin`, `match`, `context` and `end` for each file, and a `summary`."""

from binascii import b2a_base64
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import repeat
from time import monotonic_ns

from orjson import OPT_SORT_KEYS, JSONEncodeError, dumps

from siftline.records import Hits, Item, Ranges, Record
from siftline.render.printed_lines import byte_offsets
from siftline.render.rows import Row, Rows
from siftline.render.style import Style
from siftline.render.tally import Tally

_ROW = (
    b'{"type":"%b","data":{"path":%b,"lines":%b,"line_number":%b,"absolute_offset":%d,"submatches":[%b]}}\n'
)
_ASCII_MATCH = b'{"match":{"text":%b},"start":%d,"end":%d}'
_END = (
    b'{"type":"end","data":{"path":%b,"binary_offset":%b,"stats":{"elapsed":%b,"searches":1,'
    b'"searches_with_match":%d,"bytes_searched":%d,"bytes_printed":%d,"matched_lines":%d,"matches":%d}}}\n'
)


def _data(text: str) -> bytes:
    """Text as it is if it is UTF-8, and otherwise its bytes in base64."""
    try:
        return b'{"text":%b}' % dumps(text)
    except JSONEncodeError:
        raw = text.encode(errors="surrogateescape")
    try:
        return b'{"text":%b}' % dumps(raw.decode())
    except UnicodeDecodeError:
        return b'{"bytes":"%b"}' % b2a_base64(raw, newline=False)


def _submatches(text: str, ranges: Ranges, replacements: list[str] | None) -> bytes:
    extras = [b',"replacement":' + _data(each) for each in replacements] if replacements else repeat(b"")
    return b",".join(
        b'{"match":%b%b,"start":%d,"end":%d}' % (_data(text[start:end]), extra, *in_bytes)
        for (start, end), in_bytes, extra in zip(ranges, byte_offsets(text, ranges), extras, strict=False)
    )


def _duration(nanoseconds: int) -> dict[str, object]:
    return {"secs": nanoseconds // 10**9, "nanos": nanoseconds % 10**9, "human": f"{nanoseconds / 1e9:.6f}s"}


def messages(source: Iterable[Item], style: Style, tally: Tally) -> Iterator[bytes]:
    started = monotonic_ns()
    writer = _Writer(style)
    rows = Rows(splits=False)
    for item in source:
        if style.quiet:
            continue
        if isinstance(item, Hits):
            yield writer.hits(item)
        elif not isinstance(item, dict):
            continue
        elif item["type"] in ("span", "context"):
            if item.get("unended"):
                writer.unended = item.get("path", ""), item.get("line")
            yield b"".join(map(writer.row, rows.add(item)))
        elif item["type"] == "binary":
            writer.nul = item.get("offset")
        elif item["type"] == "searched" and "path" in item:
            yield b"".join(map(writer.row, rows.flush())) + writer.end(item)
    yield b"".join(map(writer.row, rows.flush())) + writer.end()
    counts = tally.searched or writer.totals
    elapsed = _duration(monotonic_ns() - started)
    stats = {
        "elapsed": elapsed,
        "searches": counts["files"],
        "searches_with_match": counts["files_with_hits"],
        "bytes_searched": counts["bytes"],
        "bytes_printed": writer.totals["printed"],
        "matched_lines": counts["lines"],
        "matches": counts["matches"],
    }
    summary = {"type": "summary", "data": {"elapsed_total": elapsed, "stats": stats}}
    yield dumps(summary, option=OPT_SORT_KEYS) + b"\n"


class _Writer:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._path: str | None = None
        """The file that has begun and not ended."""
        self._name = b""
        self._started = self._printed = self._lines = self._matches = 0
        self.nul: int | None = None
        """The offset of the NUL that shows the file to be binary."""
        self.unended: object = None
        """The path and number of a line that has no LF."""
        self.totals: Counter[str] = Counter()

    def row(self, row: Row) -> bytes:
        replacements = row.span.get("replacements") if row.span else None
        hits = Hits(
            row.path,
            lines=[row.number or 1],
            texts=[row.text],
            ranges=[row.ranges],
            offsets=[row.offset or 0],
            context=[row.span is None],
            replacements=[replacements] if replacements else None,
            unended=(row.path, row.number) == self.unended,
        )
        return self.hits(hits)

    def hits(self, hits: Hits) -> bytes:
        ending = b""
        out = []
        if hits.path != self._path:
            ending = self.end()
            self._path, self._name, self._started = hits.path, _data(hits.path or "<stdin>"), monotonic_ns()
            out.append(b'{"type":"begin","data":{"path":%b}}\n' % self._name)
        name, eol, has_numbers = self._name, self._style.line_end[-1], self._style.line_numbers
        last = hits.lines[-1] if hits.unended and hits.lines else None
        for number, text, ranges, offset, is_context, replacements in zip(
            hits.lines,
            hits.texts,
            hits.ranges or repeat([]),
            hits.offsets or repeat(0),
            hits.context or repeat(False),
            hits.replacements or repeat(None),
            strict=False,
        ):
            if number != last:
                text += eol
            if len(ranges) == 1 and not replacements and text.isascii():  # Most hits, in half the time.
                start, end = ranges[0]
                submatches = _ASCII_MATCH % (dumps(text[start:end]), start, end)
            else:
                submatches = _submatches(text, ranges, replacements) if ranges else b""
            line = b"%d" % number if has_numbers else b"null"
            out.append(
                _ROW % (b"context" if is_context else b"match", name, _data(text), line, offset, submatches)
            )
        joined = b"".join(out)
        self._printed += len(joined)
        self._lines += hits.selected()
        self._matches += sum(map(len, hits.ranges or ()))
        return ending + joined

    def end(self, searched: Record | None = None) -> bytes:
        """Close the file that has begun. Without its `searched` record, its size is not known."""
        counts: Record = searched or {"type": "searched", "lines": self._lines, "matches": self._matches}
        nul, self.nul = self.nul, None
        if self._path is None:
            return b""
        lines, matches, printed = counts.get("lines", 0), counts.get("matches", 0), self._printed
        totals = self.totals
        totals["printed"] += printed
        if not searched:
            totals.update(files=1, files_with_hits=1, lines=lines, matches=matches)
        self._path, self._printed, self._lines, self._matches = None, 0, 0, 0
        elapsed = dumps(_duration(monotonic_ns() - self._started))
        found, size = min(lines, 1), counts.get("bytes", 0)
        return _END % (self._name, dumps(nul), elapsed, found, size, printed, lines, matches)
