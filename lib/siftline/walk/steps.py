"""What a walk has yet to do, and the order in which it does it."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from siftline.records import Files, Item, Record, diagnostic
from siftline.walk.ignore import IgnoreRules

_BATCH = 1000


class Visit(NamedTuple):
    """A directory yet to be entered."""

    folder: str
    """Its path from the start: empty, or ending in a slash."""
    rules: IgnoreRules
    depth: int


Step = Item | Visit
SortKey = Callable[[str], Any]
Placed = list[tuple[str, Step]]
"""Steps, each with the name or path by which it is sorted among the files. The sort is stable."""


def event(kind: str, path: str, /, **keys: Any) -> Record:
    return cast(Record, {"type": kind, "path": path, **keys})


def skipped(path: str, is_link: bool, commit: str | None = None) -> Record:
    if is_link:
        return diagnostic("info", "symlink_skipped", "a symbolic link is not followed", path)
    message = "a submodule, which is not searched" if commit else "not a regular file"
    return diagnostic("warning", "special_file_skipped", message, path)


def failed(code: str, action: str, path: str, error: OSError) -> Record:
    return diagnostic("warning", code, f"{action}: {error.strerror}", path, details={"errno": error.errno})


def by_segment(path: str) -> str:
    """Orders paths as a walk that sorts each directory's names meets them."""
    return path.replace("/", "\0")


def _sorted_by_segment(paths: list[str]) -> list[str]:
    """A third of the time of `sorted` with a key, since it makes no call for each path."""
    joined = "\0".join(paths)
    if "\1" in joined or not paths:
        return sorted(paths, key=by_segment)
    keys = joined.replace("/", "\1").split("\0")
    return "\0".join(sorted(keys)).replace("\1", "/").split("\0")


def in_order(prefix: str, files: list[str], placed: Placed, key: SortKey | None) -> list[Step]:
    """The files in batches, with the placed steps among them. With no key, the files come sorted."""
    if not placed and not key and len(files) <= _BATCH:
        return [Files(prefix, files)] if files else []
    if key:
        files = _sorted_by_segment(files) if key is by_segment else sorted(files, key=key)
        placed = [(key(name), step) for name, step in placed]
    placed.sort(key=lambda each: each[0])
    steps: list[Step] = []
    start = 0
    for name, step in (*placed, ("", None)):
        end = len(files) if step is None else bisect_left(files, name, start, key=key)
        while start < end:
            steps.append(Files(prefix, files[start : (start := min(end, start + _BATCH))]))
        if step is not None:
            steps.append(step)
    return steps
