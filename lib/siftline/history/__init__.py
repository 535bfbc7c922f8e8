"""A source of spans from Git's history. Out: each line that a commit added or removed, newest commit first.

`history(...) | match` selects the commits that `git log -G` does. `commits` lists them, `patches` asks Git
for their changes and parses those into blocks, and `database` keeps blocks so that Git need not be asked
again. `indexing` fills it.
"""

from siftline.history.stage import history

__all__ = ["history"]
