"""Signatures with their lines: all those of a file, or those around a file's hits."""

import math
import re
from bisect import bisect_left
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import groupby, zip_longest
from typing import Any, NamedTuple, cast

from siftline.language.languages import JAVASCRIPTS, language_of, may_have_symbols
from siftline.language.symbol_builder import FUNCTIONS, MAX_SIGNATURE, TYPES, VALUES, Symbol
from siftline.language.symbols import symbols
from siftline.records import Item, Record, unbatch
from siftline.text import Skipped, printable
from siftline.tree import HERE, Tree
from siftline.tree.moved_spans import MovedSpans
from siftline.workers import in_parallel

_LONG_SYMBOL = 60
"""Past this many lines, a symbol is no more telling for being longer."""
_PRIVATE = re.compile(r"(?:\w+ )*?(?:private|fileprivate|protected|internal|defp|local)\b")
# How a signature starts in the languages where what others may use is marked.
_PUBLIC = {
    "go": re.compile(r"(?:func (?:\([^()]*\) )?|type |var |const )?[A-Z]"),
    "rust": re.compile(r"pub\b"),
    "swift": re.compile(r"(?:[@\w]+ )*?(?:public|open) "),
    "c": re.compile(r"(?!static (?!inline))"),
    **dict.fromkeys(JAVASCRIPTS, re.compile(r"(?!(?:async|function|const|let|var|class|type|interface)\b)")),
}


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
        entries = _weighed(found or [], language_of(path) or "", cast(Any, records[0]).get("used", []))
    else:
        if found and any(map(MovedSpans(tree).__contains__, records)):
            found, heading = [], f"{heading} (changed since it was searched)"
        entries = _around(records, found or [])
    entries.insert(0, Entry(0, -1, heading, math.inf))
    return [entry._replace(text="  " * (entry.depth + 1) + printable(entry.text)) for entry in entries]


def _entry(symbol: Symbol, weight: float = 0) -> Entry:
    # The name of a `typedef struct` is on its last line.
    first = symbol.first_line if symbol.signature.startswith("typedef ") else symbol.line
    lines = f"{first}-{symbol.end_line}" if symbol.end_line > first else first
    return Entry(first, symbol.depth, f"{lines}: {symbol.signature}", weight)


def _weighed(found: list[Symbol], language: str, used: list[str]) -> list[Entry]:
    """The entries for a whole file."""
    shown = list(_worth_listing(found))
    # One of several overloads is enough to show a name.
    first = {each.qualified: each for each in reversed(shown) if each.kind in FUNCTIONS}
    overloads = {each for each in shown if first.get(each.qualified, each) is not each}
    weights = [0 if each in overloads else _weight(each, language, used) for each in shown]
    # An `impl` block, an extension or a namespace is worth what its best member is.
    best_at_depth: dict[int, float] = {}
    for at, symbol in reversed(list(enumerate(shown))):
        best_member = best_at_depth.pop(symbol.depth + 1, 0)
        if symbol.kind in ("impl", "namespace"):
            weights[at] = best_member
        best_at_depth[symbol.depth] = max(weights[at], best_at_depth.get(symbol.depth, 0))
    entries = []
    outer_weights = [math.inf]
    for symbol, weight in zip(shown, weights, strict=True):
        del outer_weights[symbol.depth + 1 :]
        outer_weights.append(min(weight, outer_weights[-1]))
        entries.append(_entry(symbol, outer_weights[-1]))
    return entries


def _worth_listing(found: list[Symbol]) -> Iterator[Symbol]:
    """Fields, enum members and each later assignment to a variable would drown the signatures."""
    variables: set[object] = set()
    for symbol, following in zip_longest(found, found[1:]):
        has_members = following is not None and following.depth > symbol.depth
        if symbol.kind not in VALUES or has_members:
            yield symbol
        elif not symbol.depth and variables.isdisjoint(keys := (symbol.qualified, _entry(symbol))):
            variables.update(keys)  # One statement may define several.
            yield symbol


def _weight(symbol: Symbol, language: str, used: list[str]) -> float:
    """Types and what other files use weigh most, and then what is long. What is private comes last."""
    weight = math.log2(2 + min(symbol.end_line - symbol.first_line, _LONG_SYMBOL))
    if symbol.name in used:
        weight += 4 + 8 / (1 + used.index(symbol.name) / 4)
    if symbol.kind in TYPES and symbol.kind != "type":
        weight += 6
    is_hidden = symbol.name.startswith(("_", "#", "test")) or symbol.within == "tests"
    is_private = is_hidden or _PRIVATE.match(symbol.signature)
    if is_private or (language in _PUBLIC and not _PUBLIC[language].match(symbol.signature)):
        weight /= 10
    return weight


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
