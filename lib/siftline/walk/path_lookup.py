"""Whether a walk from the root would reach a path, at the cost of listing only the folders above it."""

from collections import Counter
from typing import Literal

from siftline.tree import HERE, Tree
from siftline.walk.operands import tidy
from siftline.walk.scope import Scope
from siftline.walk.selection import Selection
from siftline.walk.steps import Visit
from siftline.walk.walker import Directory, Walker

Reason = Literal["unreadable", "filtered", "ignored", "withheld", "link", "special", "missing"]


class PathLookup:
    """Paths start at the tree's root. It reads each folder once, and so does not see later changes."""

    def __init__(self, scope: Scope = Scope(), *, tree: Tree = HERE) -> None:
        self._selection = Selection(tree, "", scope.checked(), Counter())
        self._walker = Walker(self._selection)
        self._first = self._walker.first_visit()
        self._directories: dict[str, Directory] = {}

    def why_left_out(self, path: str) -> Reason | None:
        """None if the walk lists this file or enters this directory.

        A path that does not exist is judged as a file, so it is `missing` only if no other reason applies.
        """
        names = tidy(path).split("/") if tidy(path) else []
        visit = self._first
        reason = None
        for depth, name in enumerate(names, 1):
            if name in ("", ".."):
                return "missing"
            reason, visit = self._step(visit, name, is_last=depth == len(names))
            if reason not in (None, "missing"):
                break
        return reason

    def _step(self, visit: Visit, name: str, is_last: bool) -> tuple[Reason | None, Visit]:
        """Why one name in a folder is left out, if it is, and the visit to what lies below it."""
        selection, scope, folder = self._selection, self._selection.scope, visit.folder
        if folder not in self._directories:
            self._directories[folder] = self._walker.read(visit)
        directory = self._directories[folder]
        if directory.is_refused:
            return "unreadable", visit
        files, dirs, links, specials = directory.listing
        is_dir = name in dirs or not (is_last or name in links)
        exists = name in dirs if is_dir else name in files or name in links or name in specials
        if not exists:
            entries = ([], [name]) if is_dir else ([name], [])
            directory = directory._replace(verdicts=directory.rules.judge(directory.location, *entries))
        ignored, allowed, _ = directory.verdicts
        select = selection.dirs if is_dir else selection.files
        restore = selection.restored_dirs if is_dir else selection.restored_files
        is_too_deep = scope.max_depth is not None and visit.depth >= scope.max_depth
        reason: Reason | None = None
        if is_too_deep or (name == ".git" and not scope.dot_git) or not select(folder, [name], allowed):
            reason = "filtered"
        elif name in ignored and not restore(folder, [name]):
            reason = "ignored"
        elif not is_dir and selection.credentials(folder, [name]):
            reason = "withheld"
        elif name in links or name in specials:
            reason = "link" if name in links else "special"
        elif not exists:
            reason = "missing"
        return reason, directory.child(visit, name)


def why_left_out(path: str, scope: Scope = Scope(), *, tree: Tree = HERE) -> Reason | None:
    """`PathLookup.why_left_out`, for one path."""
    return PathLookup(scope, tree=tree).why_left_out(path)
