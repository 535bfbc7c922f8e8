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
            yield item.path or "-", item.selected(), "span"
        elif item["type"] in (*HIT_TYPES, "stdin"):
            yield item.get("path", "-"), item.get("count", 1), item["type"]


def files(source: Iterable[Item], style: Style) -> Iterator[str]:
    """Each path once. ripgrep repeats a path that it was given twice."""
    paint, end = Painter(style), "\0" if style.null else style.line_end
    seen: set[str] = set()
    for item in source:
        paths = item.paths() if isinstance(item, Files) else [path for path, hits, _ in _hits([item]) if hits]
        if not style.ripgrep:
            paths = [path for path in dict.fromkeys(paths) if path not in seen]
            seen.update(paths)
        if paths:
            is_plain = paint.keeps_paths and isinstance(item, Files)
            yield end.join(paths if is_plain else map(paint.path, paths)) + end


def count(source: Iterable[Item], style: Style) -> Iterator[str]:
    """`path:count` for each path that has a hit, or a `count` record."""
    paint, mark = Painter(style), "\0" if style.null else ":"
    counts: Iterable[tuple[str, int]] = ((path, hits) for path, hits, _ in _hits(source))
    if not style.ripgrep:
        sums: dict[str, int] = {}
        for path, hits in counts:
            sums[path] = sums.get(path, 0) + hits
        counts = sums.items()
    for path, hits in counts:
        name = paint.path(path) + mark if style.paths and (path != "-" or style.ripgrep) else ""
        yield f"{name}{hits}{style.line_end}"


def tree(source: Iterable[Item], style: Style) -> Iterator[str]:
    """The paths as a tree, with the number of matching lines beside each file."""
    counts: dict[str, int] = {}
    for path, hits, kind in _hits(source):
        name = path + "/" if kind == "dir" else path
        counts[name] = counts.get(name, 0) + (hits if kind in ("span", "count") else 0)
    if counts:
        yield ".\n"
        for line, path in tree_lines(counts):
            yield f"{line} ({counts[path]})\n" if counts.get(path) else f"{line}\n"
