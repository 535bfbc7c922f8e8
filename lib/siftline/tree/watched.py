"""The files on disk, when a watcher has said which of them changed."""

from collections.abc import Collection

from siftline.tree.disk import DiskTree


class WatchedTree(DiskTree):
    """It holds for one search: the changes are those up to the moment at which it was made."""

    knows_changes = True

    def __init__(self, root: str, index: str, changes: Collection[str], version: object = None) -> None:
        super().__init__(root)
        self.index = index
        self.changes = changes
        self.version = version

    def changes_since(self, index: str) -> Collection[str] | None:
        return self.changes if index == self.index else None
