"""Applies the options of a scope other than its ignore rules: globs, types, hidden files and the like."""

import os
from collections import Counter
from collections.abc import Callable, Collection
from functools import lru_cache

from siftline.records import batch_files
from siftline.tree import Tree
from siftline.walk.filters import PathFilter, without
from siftline.walk.ignore_sources import root_below, seen_from_root
from siftline.walk.scope import Scope
from siftline.walk.steps import Placed, SortKey, by_segment, event

_NAME_ORDERS: dict[str | None, Callable[[str], bytes]] = {
    "path": os.fsencode,
    "utf-16": lambda name: name.encode("utf-16-be", "surrogatepass"),
}


@lru_cache(maxsize=32)
def filter_of(scope: Scope) -> PathFilter | None:
    types = (*scope.types, *("!" + name for name in scope.not_types))
    if not (scope.globs or scope.iglobs or types or scope.type_changes):
        return None
    changes, ripgrep = scope.type_changes, scope.dialect == "ripgrep"
    return PathFilter(scope.globs, types, iglobs=scope.iglobs, type_changes=changes, ripgrep=ripgrep)


class Selection:
    """For one starting directory. A `folder` is a path from there, and `prefix` goes before it when shown.

    The `paths` that its methods take start at the folder: one directory's names, or a whole subtree.
    Those that are `allowed` have been matched by a `!` rule of an ignore file.
    """

    def __init__(self, tree: Tree, prefix: str, scope: Scope, counts: Counter[str]) -> None:
        self.tree = tree
        self.prefix = prefix
        self.scope = scope
        self.counts = counts
        self._filter = filter_of(scope)
        self._ripgrep = scope.dialect == "ripgrep"
        self._from_root = seen_from_root(tree, prefix)
        self._root_below = root_below(tree, prefix)
        self._excluded = tuple(each.removeprefix("./") or each for each in scope.excluded_prefixes)
        self._named: set[str] | None = None
        """The paths that Git names, if only those are wanted."""
        if scope.tracked or scope.changed is not None:
            from siftline.walk.revisions import named_by_git

            self._named = named_by_git(tree.location(prefix), scope.tracked, scope.changed)
        narrows = bool(not scope.hidden or self._named is not None or self._excluded)
        self.narrows_files = narrows or self._filter is not None
        self.narrows_dirs = narrows or bool(scope.globs or scope.iglobs)
        self.overrides = bool(self._ripgrep and self._filter and self._filter.wants_globs)
        """Whether globs can bring back what is ignored."""
        self._name_order = _NAME_ORDERS.get(scope.sort)
        self.dir_mark = "" if self._name_order else "/"
        """What follows a directory's name when it is sorted."""

    def counting_apart(self) -> "Selection":
        """The same selection, with counts of its own that start at nothing."""
        other = object.__new__(Selection)
        vars(other).update(vars(self), counts=Counter())
        return other

    def _folder_names(self, folder: str) -> tuple[str, ...]:
        """A glob with a slash starts at the tree's root and, by default, also at the start."""
        if self._ripgrep or self.scope.globs_from_root or not self.prefix:
            return ((self._from_root + folder).removeprefix(self._root_below),)
        return tuple({folder, self._from_root + folder, self.prefix + folder})

    def permitted(self, folder: str, paths: list[str]) -> list[str]:
        """Those that Git names, if that is asked, and that are under no excluded prefix."""
        if (named := self._named) is not None:
            paths = [path for path in paths if folder + path in named]
        if excluded := self._excluded:
            folder = self._from_root + folder
            paths = [path for path in paths if not f"{folder}{path}/".startswith(excluded)]
        return paths

    def _hidden(self, paths: list[str], allowed: Collection[str]) -> list[str]:
        if self.scope.hidden or "/." not in "/" + "/".join(paths):
            return []
        dotted = [path for path in paths if "/." in path or path[0] == "."]
        hidden = [path for path in dotted if path.startswith(".", path.rfind("/") + 1)]
        return without(hidden, allowed) if self._ripgrep else hidden

    def files(self, folder: str, paths: list[str], allowed: Collection[str] = ()) -> list[str]:
        paths = self.permitted(folder, paths)
        if path_filter := self._filter:
            paths = path_filter.files(self._folder_names(folder), paths)
            if self._ripgrep and (path_filter.wants_globs or path_filter.wants_types):
                return paths
        return without(paths, self._hidden(paths, allowed))

    def dirs(self, folder: str, paths: list[str], allowed: Collection[str] = ()) -> list[str]:
        """Those to enter."""
        paths = self.permitted(folder, paths)
        if self._filter:
            paths = self._filter.dirs(self._folder_names(folder), paths)
        hidden = self._hidden(paths, allowed)
        return without(paths, without(hidden, self.restored_dirs(folder, hidden)))

    def restored_files(self, folder: str, ignored: list[str]) -> list[str]:
        """The ignored files that a glob brings back."""
        return self.files(folder, ignored) if self.overrides else []

    def restored_dirs(self, folder: str, ignored: list[str]) -> list[str]:
        if not self.overrides or not self._filter:
            return []
        return self._filter.matched_dirs(self._folder_names(folder), ignored)

    def shown_dirs(self, folder: str, paths: list[str]) -> list[str]:
        """Of the directories that are kept, those that are results too."""
        if not self.scope.dirs or (self._filter and self._filter.wants_types):
            return []
        if self._filter and self._filter.wants_globs:
            return self._filter.matched_dirs(self._folder_names(folder), paths)
        return paths

    def credentials(self, folder: str, paths: list[str]) -> list[str]:
        """The files to withhold."""
        if not self.scope.withhold_credentials:
            return []
        from siftline.credentials import credential_names

        return [
            parent + name
            for parent, names in batch_files(paths)
            for name in credential_names(self._from_root + folder + parent, names)
        ]

    def keep(
        self, prefix: str, kind: str, reason: str, paths: list[str], kept: list[str], placed: Placed | None
    ) -> list[str]:
        """Give back `kept`. The other paths are counted under `reason`, and traced in `placed`."""
        if len(kept) != len(paths):
            self.counts[reason] += len(paths) - len(kept)
            if self.scope.trace and placed is not None:
                for path in without(paths, kept):
                    placed.append((path, event("left_out", prefix + path, kind=kind, reason=reason)))
        return kept

    def keep_files(
        self, folder: str, paths: list[str], allowed: Collection[str], placed: Placed | None
    ) -> list[str]:
        """Of the files that are not ignored, those to list. Each file is counted, kept or not."""
        prefix = self.prefix + folder
        if self.narrows_files:
            paths = self.keep(prefix, "file", "filtered", paths, self.files(folder, paths, allowed), placed)
        if secret := self.credentials(folder, paths):
            paths = self.keep(prefix, "file", "withheld", paths, without(paths, secret), placed)
        self.counts["files"] += len(paths)
        return paths

    def sort_key(self, files: list[str], placed: Placed, *, nested: bool) -> SortKey | None:
        """How to order a directory's names or, if `nested`, a subtree's paths. None is plain order."""
        if not (order := self._name_order):
            return None
        if "".join(files).isascii() and all(name.isascii() for name, _ in placed):
            return by_segment if nested else None
        return lambda path: order(by_segment(path))
