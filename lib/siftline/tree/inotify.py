"""Reports of changes in directories, from Linux's inotify.

The kernel queues an event before the call that caused it returns, so reading the queue shows every edit
made until then. It reports no write through a memory map, or through a hard link in another directory.
"""

import errno
import os
import re
import sys
from collections.abc import Iterator
from enum import Enum, auto

# Elsewhere, such as on NFS or a virtual machine's shared folder, another machine's edits cause no event.
_LOCAL = re.compile("bcachefs|btrfs|ecryptfs|ext[234]|f2fs|overlay|ramfs|tmpfs|xfs|zfs")


class Change(Enum):
    WRITTEN = auto()
    """A file's content or attributes changed."""
    NAMED = auto()
    """A file came, went or was replaced."""
    FOLDER = auto()
    """A directory came, went, moved or changed its permissions, so anything below it may differ."""
    UNKNOWN = auto()
    """Events were lost."""


def _is_local(root: str) -> bool:
    """Whether the directory, and all that is mounted below it, is on a file system that reports changes."""
    with open("/proc/self/mounts", "rb") as file:
        rows = [os.fsdecode(line).split(" ") for line in file]
    kinds = {
        os.path.join(re.sub(r"\\(\d{3})", lambda octal: chr(int(octal[1], 8)), row[1]), ""): row[2]
        for row in rows
    }
    root = os.path.join(root, "")
    holder = max((point for point in kinds if root.startswith(point)), key=len, default="/")
    points = [holder, *(point for point in kinds if point.startswith(root))]
    return all(_LOCAL.fullmatch(kinds.get(point, "")) for point in points)


class Notifier:
    """Any method raises `OSError` if inotify is missing, is full or cannot be relied on here."""

    def __init__(self, root: str) -> None:
        if sys.platform != "linux" or not _is_local(root):
            raise OSError(errno.ENOTSUP, "this system or file system does not report changes")
        from inotify_simple import INotify, flags

        self._root = root
        self._flags = flags
        self._naming = int(flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO)
        # Closing a file is the only sign of a write through a memory map.
        self._mask = self._naming | int(flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE)
        self._mask |= int(flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK)
        self._inotify = INotify(nonblocking=True)
        self._folders: dict[int, list[str]] = {}

    def fileno(self) -> int:
        return int(self._inotify.fileno())

    def close(self) -> None:
        self._inotify.close()

    def watch(self, folder: str) -> bool:
        """Watch a directory, whose path is empty or ends in a slash. False if it is gone or unreadable."""
        try:
            number = self._inotify.add_watch(os.path.join(self._root, folder[:-1]), self._mask)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return False
        # A directory that is mounted twice has one number.
        self._folders.setdefault(number, []).append(folder)
        return True

    def read(self) -> Iterator[tuple[Change, str, str]]:
        """Each change since the last call, with its directory and the name in it."""
        flags = self._flags
        for number, mask, _, name in self._inotify.read(timeout=0):
            folders = self._folders.get(number, [])
            if mask & (flags.Q_OVERFLOW | flags.UNMOUNT) or (not name and "" in folders):
                yield Change.UNKNOWN, "", ""
            elif name:  # What happens to a directory itself is reported by its parent too.
                if mask & flags.ISDIR:
                    change = Change.FOLDER
                else:
                    change = Change.NAMED if mask & self._naming else Change.WRITTEN
                yield from ((change, folder, name) for folder in folders)
