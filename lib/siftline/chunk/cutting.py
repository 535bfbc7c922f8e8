"""Cuts the lines of one file into spans."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, tee
from typing import BinaryIO, NamedTuple

from siftline.blocks import LongLine, chunks_of, read_lines
from siftline.chunk.chunking import Chunking
from siftline.context import surround
from siftline.records import Record, diagnostic
from siftline.text import Skipped

MAX_PARSED_CHARS = 8 << 20
"""A larger file is cut into windows, not symbols."""


class Source(NamedTuple):
    path: str
    lines: Iterator[str]
    sha256: str | None
    """Of the file's bytes. A pipe has none, since its lines go out before its end is known."""
    long_lines: list[LongLine]
    """The lines read so far that were over the limit, and so came as empty ones."""


def read_source(path: str, file: BinaryIO, encoding: str | None = None) -> Source:
    """Raises `Skipped` for a binary file."""
    sha256 = None
    if file.seekable():
        start = file.tell()
        read_lines(file, encoding)  # A binary file is refused before all of it is hashed.
        file.seek(start)
        digest = hashlib.sha256()
        for chunk in chunks_of(file):
            digest.update(chunk)
        sha256 = digest.hexdigest()
        file.seek(start)
    long_lines: list[LongLine] = []
    return Source(path, read_lines(file, encoding, long_lines.append), sha256, long_lines)


class _Piece(NamedTuple):
    line: int
    end_line: int
    text: str
    symbol: str | None = None


def cut(source: Source, options: Chunking, around: Sequence[int] | None = None) -> Iterator[Record]:
    """A file's spans, and a diagnostic for each unit that is too long.

    With `around`, symbols are the innermost ones that hold those lines.
    """
    path, lines, sha256, long_lines = source
    if options.input == "jsonl":
        from siftline.chunk.jsonl import rows

        spans = rows(path, lines, options.text_field)
    elif options.context:
        lines, neighbours = tee(lines)
        # A span may start above the one before it, where windows overlap or symbols nest.
        lookback = MAX_PARSED_CHARS if options.unit == "symbol" else options.overlap
        spans = _spans(path, lines, options, around)
        spans = surround(spans, enumerate(neighbours, 1), options.context, options.context, lookback)
    else:
        spans = _spans(path, lines, options, around)
    for span in spans:
        if span["type"] != "span":
            yield span
        elif options.unit == "line" and long_lines and span["line"] == long_lines[0].line:
            yield long_lines.pop(0).diagnostic(path)
        elif len(span["text"]) > options.max_chars:
            yield _too_long(span, options)
        else:
            if sha256:
                span["sha256"] = sha256
            yield span
    yield from (line.diagnostic(path) for line in long_lines)


def _too_long(span: Record, options: Chunking) -> Record:
    advice = "" if options.input == "jsonl" else ", or use --unit paragraph or --unit window"
    message = (
        f"line {span['line']} has {len(span['text']):,} characters, over the limit of {options.max_chars:,};"
        f" raise --chunk-chars{advice}"
    )
    return diagnostic("warning", "unit_too_long", message, span["path"], line=span["line"])


def _spans(
    path: str, lines: Iterator[str], options: Chunking, around: Sequence[int] | None
) -> Iterator[Record]:
    if options.unit == "line":
        for number, text in enumerate(lines, 1):
            yield {"type": "span", "path": path, "line": number, "end_line": number, "text": text}
        return
    if options.unit == "paragraph":
        pieces = _paragraphs(lines, options.max_chars)
    elif options.unit == "window":
        pieces = _windows(lines, options)
    elif options.unit == "document":
        pieces = _document(lines, options.max_chars)
    else:
        pieces = _symbols(path, lines, options, around)
    for line, end_line, text, symbol in pieces:
        span: Record = {"type": "span", "path": path, "line": line, "end_line": end_line, "text": text}
        if symbol:
            span["symbol"] = symbol
        yield span


def _fitted(rows: Iterable[tuple[int, str]], limit: int, symbol: str | None = None) -> Iterator[_Piece]:
    """Numbered lines as few pieces of at most `limit` characters, cut between lines where possible."""
    held: list[str] = []
    first = size = 0
    for number, text in rows:
        if held and size + len(text) > limit:
            yield _Piece(first, number - 1, "\n".join(held), symbol)
            held, size = [], 0
        if len(text) > limit:
            for at in range(0, len(text), limit):
                yield _Piece(number, number, text[at : at + limit], symbol)
            continue
        if not held:
            first = number
        held.append(text)
        size += len(text) + 1
    if held:
        yield _Piece(first, first + len(held) - 1, "\n".join(held), symbol)


def _paragraphs(lines: Iterator[str], limit: int) -> Iterator[_Piece]:
    for blank, rows in groupby(enumerate(lines, 1), lambda row: not row[1].strip()):
        if not blank:
            yield from _fitted(rows, limit)


def _windows(lines: Iterator[str], options: Chunking) -> Iterator[_Piece]:
    step = options.lines - options.overlap
    first = 1
    held: list[str] = []
    while fresh := list(islice(lines, options.lines - len(held))):
        held += fresh
        yield from _fitted(enumerate(held, first), options.max_chars)
        del held[:step]
        first += step


def _document(lines: Iterator[str], limit: int) -> Iterator[_Piece]:
    pieces = list(islice(_fitted(enumerate(lines, 1), limit), 2))
    if len(pieces) > 1:
        advice = "raise --chunk-chars, or use --unit paragraph or --unit window"
        raise Skipped("unit_too_long", f"the document is over the limit of {limit:,} characters; {advice}")
    yield from pieces


def _symbols(
    path: str, lines: Iterator[str], options: Chunking, around: Sequence[int] | None
) -> Iterator[_Piece]:
    from siftline.language.languages import NOTEBOOK
    from siftline.language.notebooks import MAX_NOTEBOOK
    from siftline.language.units import enclosing, source_lines, symbol_units

    is_notebook = path.lower().endswith(NOTEBOOK)
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line)
        size += len(line) + 1
        if size > (MAX_NOTEBOOK if is_notebook else MAX_PARSED_CHARS):
            yield from _windows(chain(held, lines), options)
            return
    text = "\n".join(held) + "\n" if held else ""
    if around is None:
        units = symbol_units(path, text)
    else:
        found = enclosing(path, text, [number for number in around if 1 <= number <= len(held)])
        units = sorted(set(found), key=lambda unit: unit[:2])
    if is_notebook:
        held = [
            raw if line is None else line for raw, line in zip(held, source_lines(path, text), strict=True)
        ]
    for first, last, symbol in units:
        yield from _fitted(enumerate(held[first - 1 : last], first), options.max_chars, symbol)
