"""Signatures with their lines: all those of a file, or those around a file's hits."""

from bisect import bisect_left
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import groupby

from siftline.language.symbols import MAX_SIGNATURE, VALUES, Symbol, language_of, symbols
from siftline.records import Item, Record, unbatch
from siftline.text import Skipped, printable
from siftline.tree import HERE, Tree
from siftline.workers import in_parallel

Outline = list[tuple[int, str]]
"""The lines for one file, each with its depth. The path comes first, at the depth -1."""


def outline(source: Iterable[Item], *, tree: Tree = HERE) -> Iterator[str]:
    """The lines of the outline, without line ends."""
    with closing(outlines(source, tree)) as each_file:
        for rows in each_file:
            yield from (line for _, line in rows)


def outlines(source: Iterable[Item], tree: Tree = HERE) -> Generator[Outline, None, None]:
    """One outline for each file, in the order of their first records."""
    return in_parallel(lambda records: [_outline(records, tree)], _by_file(source))


def _by_file(source: Iterable[Item]) -> Iterator[list[Record]]:
    """Scored hits may come back to a file, so they are held until the end."""
    shown = (record for record in unbatch(source) if record["type"] in ("file", "span"))
    held: dict[str | None, list[Record]] = {}
    for path, run in groupby(shown, lambda record: record.get("path")):
        records = list(run)
        if held or "score" in records[0]:
            held.setdefault(path, []).extend(records)
        else:
            yield records
    yield from held.values()


def _outline(records: list[Record], tree: Tree) -> Outline:
    path = records[0].get("path", "-")
    heading = f"{path} {records[0]['url']}" if "url" in records[0] else path
    found: list[Symbol] | None = []
    try:
        if language_of(path):
            found = symbols(path, tree.of(records[0]).read_text(path))
        if found is None:
            heading += " (could not be parsed)"
    except Skipped as skipped:
        heading += f" ({skipped.message})"
    if any(record["type"] == "file" for record in records):
        # Fields and enum members would drown the signatures.
        entries = [_entry(symbol) for symbol in found or () if not (symbol.depth and symbol.kind in VALUES)]
    else:
        entries = _around(records, found or [])
    return [(depth, "  " * (depth + 1) + printable(text)) for _, depth, text in [(0, -1, heading), *entries]]


def _entry(symbol: Symbol) -> tuple[int, int, str]:
    # The name of a `typedef struct` is on its last line.
    first = symbol.first_line if symbol.signature.startswith("typedef ") else symbol.line
    lines = f"{first}-{symbol.end_line}" if symbol.end_line > first else first
    return first, symbol.depth, f"{lines}: {symbol.signature}"


def _around(hits: list[Record], found: list[Symbol]) -> list[tuple[int, int, str]]:
    """The symbols in which hits start. A hit outside them all stands for itself."""
    texts = {hit.get("line", 1): hit["text"] for hit in hits}
    lines = sorted(texts)
    entries = []
    for symbol in found:
        inside = lines[bisect_left(lines, symbol.first_line) : bisect_left(lines, symbol.end_line + 1)]
        if inside:
            entries.append(_entry(symbol))
        for line in inside:
            texts.pop(line, None)
    for line, text in texts.items():
        first = text.strip().partition("\n")[0]
        entries.append((line, 0, f"{line}: {first[:MAX_SIGNATURE]}{'…' * (len(first) > MAX_SIGNATURE)}"))
    return sorted(entries, key=lambda entry: entry[0])
