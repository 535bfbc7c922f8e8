"""Finds files. In: paths. Out: `file` and `dir` records in path order, diagnostics, and a summary.

It lists what Git would not ignore, and follows no symbolic link that it finds. A path that is named is
taken even if it is ignored or is a link.
"""

import os
import stat
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from siftline.errors import SiftlineError
from siftline.git import find_root
from siftline.index.reader import Indexes
from siftline.records import STDIN, Item, batch_files, stage, summary
from siftline.text import decode_names, split_lines
from siftline.tree import HERE, Tree
from siftline.walk.filters import PathFilter
from siftline.walk.scope import Scope
from siftline.walk.selection import Selection
from siftline.walk.steps import skipped
from siftline.walk.walker import Walker

__all__ = ["Scope", "git_root", "read_path_list", "walk", "walk_list"]


@stage
def walk(
    paths: Sequence[str] = (), scope: Scope = Scope(), *, tree: Tree = HERE
) -> Generator[Item, None, None]:
    """Walk `paths`, or the working directory. `-` gives a `stdin` record, which `match` reads."""
    if STDIN in paths:
        yield {"type": "stdin"}
    yield from _walk([path for path in paths or ["."] if path != STDIN], scope, tree, listed=False)


@stage
def walk_list(
    paths: Iterable[str], scope: Scope = Scope(), *, tree: Tree = HERE
) -> Generator[Item, None, None]:
    """Walk a list that another program made. Globs and types narrow its files too."""
    yield from _walk(paths, scope, tree, listed=True)


def read_path_list(data: bytes, *, null: bool = False) -> list[str]:
    """The paths in a list with one on each line or, with `null`, a NUL after each."""
    if null:
        return list(filter(None, os.fsdecode(data).split("\0")))
    text = decode_names(data)
    if "\0" in text:
        raise SiftlineError("invalid_path_list", "the list of paths has NUL bytes; add -0")
    return [line for line in split_lines(text) if line.strip()]


def git_root(path: str = ".") -> str:
    """The top of the repository that holds `path`, from the working directory."""
    root = find_root(os.path.abspath(path))
    if root is None:
        raise SiftlineError("no_repository", f"{path} is not in a Git repository; drop --git-root")
    return os.path.relpath(root)


def _tidy(path: str) -> str:
    """With no `.` segment and no spare slash. `..` stays, since it may follow a link."""
    if "./" not in path and "//" not in path and not path.endswith(("/", ".")):
        return path
    return "/" * path.startswith("/") + "/".join(part for part in path.split("/") if part not in ("", "."))


def _start(tree: Tree, path: str) -> tuple[str, int]:
    """A path as it is sorted and shown, a directory's ending in a slash, and its kind."""
    try:
        kind = tree.kind(path) if path else os.stat(path).st_mode
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SiftlineError("path_not_found", f"{path or repr(path)}: {cause}; check the path") from None
    return os.path.join(_tidy(path), "") if kind == stat.S_IFDIR else _tidy(path), kind


def _walk(paths: Iterable[str], scope: Scope, tree: Tree, listed: bool) -> Iterator[Item]:
    narrows = scope.globs or scope.types or scope.not_types
    path_filter = PathFilter(scope.globs, scope.types, scope.not_types) if narrows else None
    starts = dict(sorted(_start(tree, path) for path in paths))
    nested = any(b.startswith(a) for a, b in pairwise(starts) if starts[a] == stat.S_IFDIR)
    others = {path.removesuffix("/") for path in starts} if nested else ()
    indexes = Indexes(tree.root) if scope.use_index else None
    counts = Counter(files=0, dirs=0, ignored=0, filtered=0)
    for kind, group in groupby(starts, starts.__getitem__):
        if kind == stat.S_IFDIR:
            for prefix in group:
                place = indexes.locate(prefix) if indexes else None
                yield from Walker(Selection(tree, prefix, scope, counts, path_filter), others, place).run()
        elif kind == stat.S_IFSOCK or (listed and kind != stat.S_IFREG):
            yield from (skipped(path, is_link=False) for path in group)
        else:
            files = list(group)
            kept = _narrow(files, scope, path_filter if listed else None)
            counts.update(files=len(kept), filtered=len(files) - len(kept))
            yield from batch_files(kept)
    yield summary("walk", **counts)


def _narrow(files: list[str], scope: Scope, path_filter: PathFilter | None) -> list[str]:
    if scope.tracked or scope.changed is not None:
        from siftline.walk.revisions import named_by_git

        kept = []
        for prefix, names in batch_files(files):
            named = named_by_git(prefix or ".", scope.tracked, scope.changed)
            kept += [prefix + name for name in names if name in named]
        files = kept
    return path_filter.select(files) if path_filter else files
