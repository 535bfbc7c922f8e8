"""The tree for a command that runs by itself, but asks a resident process what has changed."""

import marshal
import os
from collections.abc import Collection

from siftline.tree import DiskTree
from siftline_cmds import client


class ReportedTree(DiskTree):
    """It asks anew for each batch, since the names on stdin may be of files that were written just now."""

    knows_changes = True

    def __init__(self) -> None:
        super().__init__()
        self._addresses: dict[str, str | None] = {}

    def changes_since(self, index: str) -> Collection[str] | None:
        mark = f"{client.watch_folder()}/{index.partition(':')[0]}"
        if mark not in self._addresses:
            self._addresses[mark] = client.address(mark) if os.path.exists(mark) else None
        if address := self._addresses[mark]:
            for _, data in client.ask(mark, address, "changes", index):
                changes: Collection[str] = marshal.loads(data)
                return changes
        self._addresses[mark] = None
        return None
