"""Signatures with their lines: all those of a file, or those around a file's hits."""

import math
from bisect import bisect_left
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple, cast

from siftline.language.languages import language_of
from siftline.language.symbols import MAX_SIGNATURE, VALUES, Symbol, may_have_symbols, symbols
from siftline.records import Item, Record, unbatch
from siftline.text import Skipped, printable
from siftline.tree import HERE, Tree
from siftline.workers import in_parallel

_TYPES = ("class", "struct", "interface", "trait", "enum", "union", "protocol", "record")
_LONG_SYMBOL = 200


class Entry(NamedTuple):
    """One line of an outline."""

    line: int
    depth: int
    text: str
    weight: float = 0
    """How much it says of its file. No entry outweighs the one that it is in."""


Outline = list[Entry]
"""The lines for one file. The path comes first, at the depth -1."""


def outline(source: Iterable[Item], *, tree: Tree = HERE) -> Iterator[str]:
    """The lines of the outline, without line ends."""
    with closing(outlines(source, tree)) as each_file:
        for rows in each_file:
            yield from (row.text for row in rows)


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
        if may_have_symbols(path):
            found = symbols(path, tree.of(records[0]).read_text(path))
        if found is None and language_of(path):
            heading += " (could not be parsed)"
    except Skipped as skipped:
        if language_of(path):
            heading += f" ({skipped.message})"
    if any(record["type"] == "file" for record in records):
        entries = _weighed(found or [], cast(Any, records[0]).get("used", []))
    else:
        entries = _around(records, found or [])
    entries.insert(0, Entry(0, -1, heading, math.inf))
    return [entry._replace(text="  " * (entry.depth + 1) + printable(entry.text)) for entry in entries]


def _entry(symbol: Symbol, weight: float = 0) -> Entry:
    # The name of a `typedef struct` is on its last line.
    first = symbol.first_line if symbol.signature.startswith("typedef ") else symbol.line
    lines = f"{first}-{symbol.end_line}" if symbol.end_line > first else first
    return Entry(first, symbol.depth, f"{lines}: {symbol.signature}", weight)


def _weighed(found: list[Symbol], used: list[str]) -> list[Entry]:
    """A file's symbols. Those that other files import by name weigh most, and then the long, public ones."""
    entries = []
    outer_weights = [math.inf]
    for symbol in found:
        if symbol.depth and symbol.kind in VALUES:  # Fields and enum members would drown the signatures.
            continue
        weight = math.log2(2 + min(symbol.end_line - symbol.line, _LONG_SYMBOL))
        if symbol.name in used and not symbol.depth:
            weight += 4 + 8 / (1 + used.index(symbol.name) / 4)
        if symbol.kind in _TYPES:
            weight += 2
        if symbol.name.startswith(("_", "#", "test")) or symbol.signature.startswith("private "):
            weight /= 4
        del outer_weights[symbol.depth + 1 :]
        outer_weights.append(min(weight, outer_weights[-1]))
        entries.append(_entry(symbol, outer_weights[-1]))
    return entries


def _around(hits: list[Record], found: list[Symbol]) -> list[Entry]:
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
        shown = first[:MAX_SIGNATURE] + "…" if len(first) > MAX_SIGNATURE else first
        entries.append(Entry(line, 0, f"{line}: {shown}"))
    return sorted(entries, key=lambda entry: entry.line)
