"""Which of history's paths a search takes, and how they are shown: as a walk would have it."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from siftline.git import Git
from siftline.tree import Tree
from siftline.walk import Scope
from siftline.walk.operands import tidy
from siftline.walk.selection import Selection, filter_of

_REMEMBERED_PATHS = 1 << 14


class ShownPaths:
    def __init__(
        self, git: Git, tree: Tree, operands: Sequence[str], scope: Scope, keep: Callable[[str], bool] | None
    ) -> None:
        self._tree, self._scope, self._keep = tree, scope, keep
        prefix = git.prefix(tree.root)
        self.starts = {git.from_top(prefix, path): tidy(path) for path in operands or ["."]}
        """Each operand as Git spells it, and as it is shown."""
        self.narrows = bool(
            filter_of(scope)
            or keep
            or not scope.hidden
            or scope.max_depth is not None
            or scope.tracked
            or scope.changed is not None
            or scope.withhold_credentials
            or scope.excluded_prefixes
        )
        self._selection = lru_cache(maxsize=None)(lambda start: Selection(tree, start, scope, Counter()))
        self.shown = lru_cache(maxsize=_REMEMBERED_PATHS)(self._shown)

    def encoding(self, path: str) -> str:
        return self._tree.encoding(self.shown(path) or path)

    def _shown(self, path: str) -> str | None:
        """For a path from the top of the repository. None if it is left out."""
        for top, start in self.starts.items():
            if path == top:
                folder, name = os.path.split(start)
                is_taken = not self.narrows or self._takes_operand(os.path.join(folder, ""), name)
                shown = start
            elif path.startswith(os.path.join(top, "")):
                start, below = os.path.join(start, ""), path.removeprefix(os.path.join(top, ""))
                is_taken = not self.narrows or self._takes(start, below)
                shown = start + below
            else:
                continue
            if is_taken and (not self._keep or self._keep(shown)):
                return shown
        return None

    def _takes_operand(self, folder: str, name: str) -> bool:
        selection = self._selection(folder)
        return bool(selection.permitted("", [name])) and not selection.credentials("", [name])

    def _takes(self, start: str, path: str) -> bool:
        selection, max_depth = self._selection(start), self._scope.max_depth
        *parents, name = path.split("/")
        if max_depth is not None and len(parents) >= max_depth:
            return False
        folder = ""
        for parent in parents:
            if not selection.dirs(folder, [parent]):
                return False
            folder += parent + "/"
        return bool(selection.files(folder, [name])) and not selection.credentials(folder, [name])
