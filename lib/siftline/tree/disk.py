"""The files that are on disk now."""

import os
import stat
from collections.abc import Sequence
from typing import BinaryIO

from siftline.text import open_regular
from siftline.tree.base import Listing, Tree
from siftline.tree.stamps import stamps_of


class DiskTree(Tree):
    def list(self, folder: str) -> Listing:
        with os.scandir(self.location(folder)) as found:
            entries = list(found)
        files = [entry.name for entry in entries if not entry.is_symlink() and entry.is_file()]
        files.sort()
        listing = Listing(files, [], [], [])
        if len(files) < len(entries):
            for entry in entries:
                if entry.is_symlink():
                    listing.links.append(entry.name)
                elif not entry.is_file():
                    (listing.dirs if entry.is_dir() else listing.specials).append(entry.name)
        return listing

    def kind(self, path: str) -> int:
        return stat.S_IFMT(os.stat(self.location(path)).st_mode)

    def size(self, path: str) -> int:
        return os.stat(self.location(path)).st_size

    def open(self, path: str) -> BinaryIO:
        return open_regular(self.location(path))

    def stamps(self, paths: Sequence[str]) -> bytes:
        return stamps_of(self.root, paths)

    def at(self, commit: str, path: str = "") -> Tree:
        from siftline.tree.commit import CommitTree
        from siftline.tree.repository_lookup import repository_of_record

        git = repository_of_record(self.root, path, commit)
        return CommitTree(self.root, commit, self.encodings, git=git)


HERE = DiskTree()
"""The working directory, whichever it is at the time."""
