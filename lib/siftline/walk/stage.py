"""The walk from each operand in turn, and its summary."""

import os
import stat
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

from siftline.cache import index_keys
from siftline.errors import SiftlineError
from siftline.records import STDIN, Files, Item, Stream, batch_files, diagnostic, summary
from siftline.tree import HERE, Tree
from siftline.walk.filters import without
from siftline.walk.ignore_sources import AlreadyRead, root_below
from siftline.walk.memo import memo_for
from siftline.walk.operands import kind_of, sorted_starts
from siftline.walk.scope import TIME_SORTS, Scope
from siftline.walk.selection import Selection, filter_of
from siftline.walk.steps import skipped
from siftline.walk.walker import Walker

if TYPE_CHECKING:
    from siftline.index.reader import Indexes


def walk(paths: Sequence[str] = (), scope: Scope = Scope(), *, tree: Tree = HERE) -> Stream:
    """Walk `paths`, or the tree's root. `-` gives a `stdin` record, which `match` reads."""
    if isinstance(paths, str | os.PathLike):
        raise SiftlineError("invalid_option", f"paths must be a list of strings, not {paths!r}")
    return Stream(_Walk(scope.checked(), tree, listed=False).run(list(map(os.fspath, paths)) or None))


def walk_list(paths: Iterable[str], scope: Scope = Scope(), *, tree: Tree = HERE) -> Stream:
    """Walk a list that another program made. Globs and types narrow its files too."""
    return Stream(_Walk(scope.checked(), tree, listed=True).run(paths))


class _Walk:
    def __init__(self, scope: Scope, tree: Tree, listed: bool) -> None:
        self._scope = scope
        self._tree = tree
        self._listed = listed
        self._counts = Counter(files=0, dirs=0, ignored=0, filtered=0)
        if scope.withhold_credentials:
            self._counts["withheld"] = 0
        self._indexes: Indexes | None = None
        self._already = AlreadyRead()

    def run(self, paths: Iterable[str] | None) -> Generator[Item, None, None]:
        scope = self._scope
        filter_of(scope)  # A malformed glob is an error even if only files are named.
        if scope.use_index and self._tree.commit is None and index_keys():
            from siftline.index.reader import Indexes

            self._indexes = Indexes(self._tree.root, self._tree.index)
        items: Iterable[Item]
        if paths is not None:
            items = self._as_given(paths) if scope.as_given else self._sorted(list(paths))
        else:
            kind_of(".", self._tree)
            items = self._directory("")
        if scope.sort_reverse or scope.sort in TIME_SORTS:
            from siftline.walk.ordering import reordered

            items = reordered(items, scope, self._tree)
        yield from items
        yield summary("walk", **self._counts)

    def _sorted(self, paths: list[str]) -> Iterator[Item]:
        if STDIN in paths and not self._listed:
            yield {"type": "stdin"}
            paths = without(paths, [STDIN])
        starts, failures = sorted_starts(paths, self._tree)
        # Git's list of changes names deleted files too, which must not keep the others from being searched.
        if failures and not self._listed:
            raise failures[0]
        yield from (diagnostic("error", error.code, error.message) for error in failures)
        nested = any(b.startswith(a) for a, b in pairwise(starts) if starts[a] == stat.S_IFDIR)
        others = {path.removesuffix("/") for path in starts} if nested else ()
        for kind, group in groupby(starts, starts.__getitem__):
            if kind == stat.S_IFDIR:
                for prefix in group:
                    yield from self._directory(prefix, others)
            else:
                yield from self._files(list(group), kind)

    def _as_given(self, paths: Iterable[str]) -> Iterator[Item]:
        for path in paths:
            if path == STDIN and not self._listed:
                yield {"type": "stdin"}
                continue
            try:
                kind = kind_of(path, self._tree)
            except SiftlineError as error:
                message = os.strerror(error.details["errno"])
                yield diagnostic("error", error.code, message, path, details=error.details)
                continue
            is_dir = kind == stat.S_IFDIR
            yield from self._directory(os.path.join(path, "")) if is_dir else self._files([path], kind)

    def _directory(self, prefix: str, others: Collection[str] = ()) -> Iterable[Item]:
        tree, scope = self._tree, self._scope
        items: Iterable[Any]
        if tree.commit and not others and not scope.ignore_in_commits and not scope.extra_ignore_files:
            memo = memo_for(tree.commit, os.path.abspath(tree.root), prefix, scope)
            counts: Counter[str] = Counter()
            walked = Walker(Selection(tree, prefix, scope, counts)).run()
            items, counts = memo.get("") or memo.keep("", prefix, walked, counts)
            self._counts.update(counts)
        else:
            indexed = self._indexes.locate(prefix) if self._indexes else None
            if (scope.globs or scope.iglobs) and root_below(tree, prefix):
                indexed = None  # Globs see the paths below the root in another form than the others.
            selection = Selection(tree, prefix, scope, self._counts)
            items = Walker(selection, others, indexed, already=self._already).run()
        return items if (limit := self._scope.max_filesize) is None else self._no_larger(items, limit)

    def _no_larger(self, items: Iterable[Item], limit: int) -> Iterator[Item]:
        def fits(path: str) -> bool:
            try:
                return self._tree.size(path) <= limit
            except OSError:  # The stage that reads it will report why.
                return True

        for item in items:
            if not isinstance(item, Files):
                yield item
                continue
            names = [name for name in item.names if fits(item.prefix + name)]
            too_large = len(item.names) - len(names)
            self._counts.update(files=-too_large, filtered=too_large)
            if names:
                yield Files(item.prefix, names) if too_large else item

    def _files(self, paths: list[str], kind: int) -> Iterator[Item]:
        """Operands of one kind that are not directories."""
        scope = self._scope
        if kind == stat.S_IFSOCK or (self._listed and kind != stat.S_IFREG):
            yield from (skipped(path, is_link=False) for path in paths)
            return
        if self._listed and (path_filter := filter_of(scope)):
            kept = path_filter.select(paths)
            self._counts["filtered"] += len(paths) - len(kept)
            paths = kept
        for prefix, names in batch_files(paths):
            selection = Selection(self._tree, prefix, scope, self._counts)
            names = selection.keep(prefix, "file", "filtered", names, selection.permitted("", names), None)
            served = without(names, selection.credentials("", names))
            if selection.keep(prefix, "file", "withheld", names, served, None):
                self._counts["files"] += len(served)
                yield Files(prefix, served)
