"""The formats that show only where the hits are: `files`, `count` and `tree`."""

from collections.abc import Iterable, Iterator

from siftline.records import HIT_TYPES, Files, Hits, Item
from siftline.render.paint import Painter
from siftline.render.path_tree import tree_lines
from siftline.render.style import Style


def _hits(source: Iterable[Item]) -> Iterator[tuple[str, int, str]]:
    """The path, number and type of each run of hits."""
    for item in source:
        if isinstance(item, Files):
            yield from ((path, 1, "file") for path in item.paths())
        elif isinstance(item, Hits):
            yield item.path or "-", len(item.lines), "span"
        elif item["type"] in HIT_TYPES:
            yield item.get("path", "-"), item.get("count", 1), item["type"]


def files(source: Iterable[Item], style: Style) -> Iterator[str]:
    """Each path once."""
    paint, end = Painter(style), "\0" if style.null else "\n"
    seen: set[str] = set()
    for item in source:
        if isinstance(item, Files):  # A walk names no file twice, and may name millions.
            paths = item.paths()
        else:
            paths = [path for path, _, _ in _hits([item]) if path not in seen]
            seen.update(paths)
        if paths:
            yield end.join(paths if paint.is_plain else map(paint.path, paths)) + end


def count(source: Iterable[Item], style: Style) -> Iterator[str]:
    """`path:count` for each path that has a hit."""
    paint, mark = Painter(style), "\0" if style.null else ":"
    counts: dict[str, int] = {}
    for path, hits, _ in _hits(source):
        counts[path] = counts.get(path, 0) + hits
    for path, hits in counts.items():
        yield f"{paint.path(path)}{mark}{hits}\n" if style.paths and path != "-" else f"{hits}\n"


def tree(source: Iterable[Item], style: Style) -> Iterator[str]:
    """The paths as a tree, with the number of matching lines beside each file."""
    counts: dict[str, int] = {}
    for path, hits, kind in _hits(source):
        path += "/" * (kind == "dir")
        counts[path] = counts.get(path, 0) + hits * (kind in ("span", "count"))
    if counts:
        yield ".\n"
        for line, path in tree_lines(counts):
            yield f"{line} ({counts[path]})\n" if counts.get(path) else f"{line}\n"
