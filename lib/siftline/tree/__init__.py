"""A tree of files: the one way in which stages list, open and read them.

`base` has the interface. A `DiskTree` asks the file system each time, a `WatchedTree` has been told by
inotify what changed, and a `CommitTree` is a Git commit. Any of them can be pickled.
"""

from siftline.tree.base import Encoding, Listing, Tree, content_key
from siftline.tree.disk import HERE, DiskTree

__all__ = ["HERE", "DiskTree", "Encoding", "Listing", "Tree", "content_key"]
