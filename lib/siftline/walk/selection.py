"""The entries that a scope's flags select, ignore rules apart."""

from collections import Counter

from siftline.tree import Tree
from siftline.walk.filters import PathFilter
from siftline.walk.scope import Scope
from siftline.walk.steps import Marks, SortKeys, event


class Selection:
    """For one starting directory. A `folder` is a path from there, and `prefix` goes before it when shown."""

    def __init__(
        self, tree: Tree, prefix: str, scope: Scope, counts: Counter[str], path_filter: PathFilter | None
    ) -> None:
        self.tree = tree
        self.prefix = prefix
        self.scope = scope
        self.counts = counts
        self._filter = path_filter
        self.named: set[str] | None = None
        """The paths that Git names, if only those are wanted."""
        if scope.tracked or scope.changed is not None:
            from siftline.walk.revisions import named_by_git

            self.named = named_by_git(tree.location(prefix), scope.tracked, scope.changed)
        self.narrows_files = bool(path_filter or not scope.hidden or self.named is not None)
        self.narrows_dirs = bool(scope.globs or not scope.hidden or self.named is not None or scope.keep_dir)
        self.dir_mark = "" if scope.name_order else "/"
        """What follows a directory's name when it is sorted."""

    def _visible(self, folder: str, names: list[str]) -> list[str]:
        if not self.scope.hidden:
            names = [name for name in names if not name.startswith(".")]
        if self.named is not None:
            names = [name for name in names if folder + name in self.named]
        return names

    def _spellings(self, folder: str) -> tuple[str, ...]:
        """A glob with a slash may start at the starting directory or at the working directory."""
        return (folder, self.prefix + folder) if self.prefix else (folder,)

    def files(self, folder: str, names: list[str]) -> list[str]:
        names = self._visible(folder, names)
        return self._filter.files(self._spellings(folder), names) if self._filter else names

    def dirs(self, folder: str, names: list[str]) -> list[str]:
        """Those to enter."""
        names = self._visible(folder, names)
        if self._filter:
            names = self._filter.dirs(self._spellings(folder), names)
        return list(filter(self.scope.keep_dir, names)) if self.scope.keep_dir else names

    def shows_dir(self, path: str) -> bool:
        """Whether a directory that is entered is a result too."""
        if not self.scope.dirs or not self._filter:
            return self.scope.dirs
        cut = path.rfind("/") + 1
        return self._filter.shows_dir(self._spellings(path[:cut]), path[cut:])

    def keep(
        self, prefix: str, kind: str, reason: str, names: list[str], kept: list[str], marks: Marks
    ) -> list[str]:
        """`kept`, once the other names are accounted for."""
        if len(kept) != len(names):
            self.counts[reason] += len(names) - len(kept)
            if self.scope.trace:
                gone = set(names).difference(kept)
                marks += [(name, event("left_out", prefix + name, kind=kind, reason=reason)) for name in gone]
        return kept

    def sort_key(self, files: list[str], marks: Marks, *, nested: bool) -> SortKeys | None:
        """How to order a directory's names or, if `nested`, a subtree's paths. None is plain order."""
        if not (order := self.scope.name_order):
            return None
        if "".join(files).isascii() and all(name.isascii() for name, _ in marks):
            return _by_segment if nested else None
        return lambda paths: list(map(order, _by_segment(paths)))


def _by_segment(paths: list[str]) -> list[str]:
    return [path.replace("/", "\0") for path in paths]
