"""Cuts the lines of one file into spans."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedReader
from itertools import chain, groupby, islice, tee
from typing import BinaryIO, NamedTuple, cast

from siftline.blocks import LongLine, read_lines
from siftline.chunk.chunking import Chunking
from siftline.context import surround
from siftline.records import Record, diagnostic
from siftline.text import Skipped, is_plainly_binary

MAX_PARSED_CHARS = 8 << 20
"""A larger file is cut into windows, not symbols."""
_SMALLER_UNITS = "use --unit paragraph or --unit window"


class Source(NamedTuple):
    path: str
    lines: Iterator[str]
    sha256: str | None
    """Of the file's bytes. A pipe has none, since its lines go out before its end is known."""
    long_lines: list[LongLine]
    """The lines read so far that were over the limit, and so came as empty ones."""


def read_source(path: str, file: BinaryIO, options: Chunking) -> Source:
    """Raises `Skipped` for a binary file."""
    sha256, is_text = None, False
    if file.seekable():
        start = file.tell()
        is_text = path in options.named and not is_plainly_binary(file.read(1 << 16))
        file.seek(start)
        read_lines(file, options.encoding, is_text=is_text)  # A binary file is refused before it is hashed.
        file.seek(start)
        sha256 = hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()
        file.seek(start)
    long_lines: list[LongLine] = []
    lines = read_lines(file, options.encoding, long_lines.append, is_text=is_text)
    return Source(path, lines, sha256, long_lines)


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
    advice = "raise --chunk-chars" + ("" if options.input == "jsonl" else f", or {_SMALLER_UNITS}")
    size, limit = len(span["text"]), options.max_chars
    message = f"line {span['line']} has {size:,} characters, over the limit of {limit:,}; {advice}"
    return diagnostic("warning", "unit_too_long", message, span["path"], line=span["line"])


def _spans(
    path: str, lines: Iterator[str], options: Chunking, around: Sequence[int] | None
) -> Iterator[Record]:
    if options.unit == "line":
        return (_span(path, number, number, text) for number, text in enumerate(lines, 1))
    if options.unit == "symbol":
        return _symbols(path, lines, options, around)
    cutters = {"paragraph": _paragraphs, "window": _windows, "document": _document}
    return cutters[options.unit](path, lines, options)


def _span(path: str, first: int, last: int, text: str) -> Record:
    return {"type": "span", "path": path, "line": first, "end_line": last, "text": text}


def _fitted(path: str, rows: Iterable[tuple[int, str]], limit: int) -> Iterator[Record]:
    """Numbered lines as few spans of at most `limit` characters, cut between lines where possible."""
    held: list[str] = []
    first = size = 0
    for number, text in rows:
        if held and size + len(text) > limit:
            yield _span(path, first, number - 1, "\n".join(held))
            held, size = [], 0
        if len(text) > limit:
            for at in range(0, len(text), limit):
                yield _span(path, number, number, text[at : at + limit])
            continue
        if not held:
            first = number
        held.append(text)
        size += len(text) + 1
    if held:
        yield _span(path, first, first + len(held) - 1, "\n".join(held))


def _paragraphs(path: str, lines: Iterator[str], options: Chunking) -> Iterator[Record]:
    for blank, rows in groupby(enumerate(lines, 1), lambda row: not row[1].strip()):
        if not blank:
            yield from _fitted(path, rows, options.max_chars)


def _windows(path: str, lines: Iterator[str], options: Chunking) -> Iterator[Record]:
    step = options.lines - options.overlap
    first = 1
    held: list[str] = []
    while fresh := list(islice(lines, options.lines - len(held))):
        held += fresh
        yield from _fitted(path, enumerate(held, first), options.max_chars)
        del held[:step]
        first += step


def _document(path: str, lines: Iterator[str], options: Chunking) -> Iterator[Record]:
    limit = options.max_chars
    pieces = list(islice(_fitted(path, enumerate(lines, 1), limit), 2))
    if len(pieces) > 1:
        advice = f"raise --chunk-chars, or {_SMALLER_UNITS}"
        raise Skipped("unit_too_long", f"the document is over the limit of {limit:,} characters; {advice}")
    yield from pieces


def _symbols(
    path: str, lines: Iterator[str], options: Chunking, around: Sequence[int] | None
) -> Iterator[Record]:
    from siftline.language.languages import is_notebook
    from siftline.language.notebooks import MAX_NOTEBOOK
    from siftline.language.units import enclosing, source_lines, symbol_units

    limit = MAX_NOTEBOOK if is_notebook(path) else MAX_PARSED_CHARS
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line)
        size += len(line) + 1
        if size > limit:
            yield from _windows(path, chain(held, lines), options)
            return
    text = "\n".join(held) + "\n" if held else ""
    if around is None:
        units = symbol_units(path, text)
    else:
        found = enclosing(path, text, [number for number in around if 1 <= number <= len(held)])
        units = sorted(set(found), key=lambda unit: unit[:2])
    if is_notebook(path):
        source = source_lines(path, text)
        held = [raw if code is None else code for raw, code in zip(held, source, strict=True)]
    for first, last, symbol in units:
        for span in _fitted(path, enumerate(held[first - 1 : last], first), options.max_chars):
            yield span | {"symbol": symbol} if symbol else span
