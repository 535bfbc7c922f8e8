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
SortKeys = Callable[[list[str]], list[Any]]
Placed = list[tuple[str, Step]]
"""Steps, each with the name or path at which it comes among the files. Equal ones keep their order."""


def event(kind: str, path: str, /, **keys: Any) -> Record:
    return cast(Record, {"type": kind, "path": path, **keys})


def skipped(path: str, is_link: bool, commit: str | None = None) -> Record:
    if is_link:
        return diagnostic("info", "symlink_skipped", "a symbolic link is not followed", path)
    message = "a submodule, which is not searched" if commit else "not a regular file"
    return diagnostic("warning", "special_file_skipped", message, path)


def failed(code: str, action: str, path: str, error: OSError) -> Record:
    return diagnostic("warning", code, f"{action}: {error.strerror}", path, details={"errno": error.errno})


def in_order(prefix: str, files: list[str], placed: Placed, key: SortKeys | None) -> list[Step]:
    """The files in batches, with the placed steps among them. With no key, the files come sorted."""
    if not placed and not key and len(files) <= _BATCH:
        return [Files(prefix, files)] if files else []
    keys = files
    if key:
        keys = key(files)
        order = sorted(range(len(files)), key=keys.__getitem__)
        files, keys = list(map(files.__getitem__, order)), list(map(keys.__getitem__, order))
        placed = list(zip(key([name for name, _ in placed]), [step for _, step in placed], strict=True))
    placed.sort(key=lambda each: each[0])
    steps: list[Step] = []
    start = 0
    for name, step in (*placed, ("", None)):
        end = len(files) if step is None else bisect_left(keys, name, start)
        while start < end:
            steps.append(Files(prefix, files[start : (start := min(end, start + _BATCH))]))
        if step is not None:
            steps.append(step)
    return steps
