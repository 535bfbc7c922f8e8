"""How an index stands against its tree."""

import os
import time
from typing import NamedTuple

from siftline.index import store
from siftline.index.reader import Indexes
from siftline.walk import walk


class Status(NamedTuple):
    root: str
    files: int
    bytes: int
    age: float
    """Seconds since the last refresh."""
    changed: int
    """Files that are new, changed or gone."""


def status(path: str) -> Status | None:
    located = Indexes().locate(os.path.join(path, ""))
    if not located or located.within.segments is None:
        return None
    index, root = located.within, located.within.root
    start = len(os.path.join(root, ""))
    paths = [record["path"][start:] for record in walk([root]) if record["type"] == "file"]
    changed = len(index.stale(paths)) + len(set(index.paths).difference(paths))
    size = sum(map(os.path.getsize, store.files_of(root)))
    return Status(root, len(index.paths), size, time.time() - index.tables.built, changed)
