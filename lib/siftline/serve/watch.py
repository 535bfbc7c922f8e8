"""Tells what has changed in a working tree since it was listed, from inotify.

The kernel queues an event before the call that caused it returns. So draining the queue at the start of a
tool call shows every edit made before it.
"""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress

from siftline.serve.listing import Listing
from siftline.serve.snapshot import has

# Elsewhere, such as on NFS or a virtual machine's shared folder, another machine's edits cause no event.
_LOCAL = {
    "bcachefs",
    "btrfs",
    "ecryptfs",
    "ext2",
    "ext3",
    "ext4",
    "f2fs",
    "overlay",
    "ramfs",
    "tmpfs",
    "xfs",
    "zfs",
}
_RULES = (".gitignore", ".ignore", ".git")


def _is_local(root: str) -> bool:
    with open("/proc/self/mounts", "rb") as file:
        rows = [os.fsdecode(line).split(" ") for line in file]
    kinds = {
        os.path.join(re.sub(r"\\(\d{3})", lambda m: chr(int(m[1], 8)), row[1]), ""): row[2] for row in rows
    }
    root = os.path.join(root, "")
    holder = max((point for point in kinds if root.startswith(point)), key=len, default="/")
    return kinds.get(holder) in _LOCAL and all(
        kinds[point] in _LOCAL for point in kinds if point.startswith(root)
    )


class Watch:
    """Any method raises `OSError` if inotify cannot be relied on here."""

    def __init__(self, root: str) -> None:
        if sys.platform != "linux" or not _is_local(root):
            raise OSError(errno.ENOTSUP, "this system or file system does not report changes")
        from inotify_simple import INotify, flags

        self._root = root
        self._flags = flags
        self._inotify = INotify(nonblocking=True)
        self._folders: dict[int, str] = {}

    def close(self) -> None:
        self._inotify.close()

    def cover(self, folders: Iterable[str]) -> bool:
        """Watch just these. True if any is new, since what happened in it before now was not seen."""
        flags, known = self._flags, self._folders
        mask = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        mask |= flags.MOVED_FROM | flags.MOVED_TO | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
        watched = {}
        for folder in folders:
            try:
                watched[self._inotify.add_watch(os.path.join(self._root, folder), mask)] = folder
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue  # Its parent reports any change to that.
        for number in known.keys() - watched.keys():
            with suppress(OSError):
                self._inotify.rm_watch(number)
        self._folders = watched
        return not watched.items() <= known.items()

    def drain(self, listing: Listing, touched: set[str], folders: set[str]) -> bool:
        """Note the edited files, and the folders where files came or went. True if more than that changed."""
        flags = self._flags
        whole, naming = flags.Q_OVERFLOW | flags.UNMOUNT | flags.ISDIR, flags.CREATE | flags.DELETE
        naming |= flags.MOVED_FROM | flags.MOVED_TO
        masks: dict[str, int] = {}
        for number, mask, _, name in self._inotify.read(timeout=0):
            if mask & whole or name in _RULES:
                return True
            if name and number in self._folders:
                path = os.path.join(self._folders[number], name)
                masks[path] = masks.get(path, 0) | mask
        for path, mask in masks.items():
            kind, names = self._status(path)
            # A write is reported for one name only, though it changes the file under all of its hard links.
            if kind == stat.S_IFREG and names > 1 and mask & flags.MODIFY:
                return True
            listed = stat.S_IFREG if has(listing.files, path) else stat.S_IFLNK * has(listing.others, path)
            # Saving through a temporary file leaves the same names as before.
            if mask & naming and kind != listed:
                folders.add(os.path.dirname(path))
            if listed == stat.S_IFREG:
                touched.add(path)
        return False

    def _status(self, path: str) -> tuple[int, int]:
        """A file's kind, and how many names it has."""
        try:
            status = os.lstat(os.path.join(self._root, path))
        except OSError:
            return 0, 0
        return stat.S_IFMT(status.st_mode), status.st_nlink
