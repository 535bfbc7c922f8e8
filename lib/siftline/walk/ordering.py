"""Sorts a finished walk by time or in reverse, which cannot be done while it streams."""

import os
import struct
from collections.abc import Callable, Generator, Iterable, Iterator

from siftline.errors import SiftlineError
from siftline.records import HIT_TYPES, Files, Item, Record, batch_files, batches, stage, unbatch
from siftline.tree import Tree
from siftline.walk.scope import TIME_SORTS, Scope

_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX = struct.Struct("=I76xqI164x")
"""Of Linux's `struct statx`, the fields that it has filled, and the time of birth."""


def _birth_times() -> Callable[[str], float | None]:
    if hasattr(os.stat_result, "st_birthtime"):
        return lambda path: getattr(os.stat(path), "st_birthtime", None)
    import ctypes

    if (statx := getattr(ctypes.CDLL(None), "statx", None)) is None:
        raise SiftlineError("sort_unsupported", "this system does not tell when files were created")
    buffer = ctypes.create_string_buffer(_STATX.size)

    def birth_time(path: str) -> int | None:
        if statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, buffer):
            return None
        filled, seconds, nanoseconds = _STATX.unpack(buffer.raw)
        return seconds * 10**9 + nanoseconds if filled & _STATX_BTIME else None

    return birth_time


def _time_key(scope: Scope, tree: Tree) -> Callable[[str], tuple[bool, float]]:
    """A file whose time is not known comes last."""
    field = "st_mtime_ns" if scope.sort == "modified" else "st_atime_ns"
    time_of = _birth_times() if scope.sort == "created" else lambda path: getattr(os.stat(path), field)

    def key(path: str) -> tuple[bool, float]:
        try:
            time = time_of(tree.location(path)) if tree.commit is None else None
        except OSError:
            time = None
        return time is None, time or 0

    return key


def _by_components(path: str) -> tuple[int, list[bytes]]:
    """As in ripgrep, paths that start with `/`, `./` and `../` come before the others, in that order."""
    names = os.fsencode(path).split(b"/")
    starts = (b"", b".", b"..")
    kind = starts.index(names[0]) if names[0] in starts else len(starts)
    return kind, [name for name in names if name not in (b"", b".")]


def reordered(items: Iterable[Item], scope: Scope, tree: Tree) -> Iterator[Item]:
    """A walk's files in the scope's order, after all its other records."""
    paths: list[str] = []
    for item in items:
        if isinstance(item, Files):
            paths += item.paths()
        else:
            yield item
    if scope.sort in TIME_SORTS:
        paths.sort(key=_time_key(scope, tree), reverse=scope.sort_reverse)
    elif scope.sort == "path":
        paths.sort(key=_by_components, reverse=True)
    else:
        paths.reverse()
    yield from batch_files(paths)


@stage
def sorted_by_time(source: Iterable[Item], scope: Scope, tree: Tree) -> Generator[Item, None, None]:
    """The results of an unsorted walk, in the order that the scope's sort by time would have given them."""
    results: list[Record] = []
    summaries: list[Record] = []
    for record in unbatch(batches(source)):
        if record["type"] in HIT_TYPES and "path" in record:
            results.append(record)
        elif record["type"] == "summary":
            summaries.append(record)
        else:
            yield record
    time_of = _time_key(scope, tree)
    yield from sorted(results, key=lambda record: time_of(record["path"]), reverse=scope.sort_reverse)
    yield from summaries
