"""Which trees are watched.

A tree's mark is a file in the cache, named by the key of its index, that holds its root. Beside it are the
socket of its resident process, and a lock that the process holds for as long as it lives.
"""

import fcntl
import os
import signal
import struct
import time
from contextlib import suppress

from siftline.cache import cache_dir, cache_path, replace_file
from siftline.errors import SiftlineError
from siftline.index import store
from siftline_cmds import client

_LOCK = struct.Struct("hhqqi4x")
"""Linux's `struct flock`: type, whence, start, length and the holder's id."""
_START_SECONDS = 15


def mark_of(root: str) -> str:
    return cache_path("watch", store.key(os.path.realpath(root)))


def resident_pid(root: str) -> int | None:
    with suppress(OSError), open(mark_of(root) + ".lock", "rb") as lock:
        answer = fcntl.fcntl(lock, fcntl.F_GETLK, _LOCK.pack(fcntl.F_WRLCK, 0, 0, 0, 0))
        return _LOCK.unpack(answer)[4] or None
    return None


def watched_root(path: str) -> str | None:
    """The innermost watched tree that holds a path."""
    inside = os.path.join(os.path.realpath(path), "")
    return max(
        (root for root in client.watched_trees() if inside.startswith(os.path.join(root, ""))), default=None
    )


def describe(root: str) -> str:
    mark = mark_of(root)
    if not os.path.exists(mark):
        return "no"
    if not (pid := resident_pid(root)):
        return "yes; the next search starts its process"
    failure = b"".join(data for _, data in client.ask(mark, client.address(mark), "ready")).decode()
    return f"yes, by process {pid}" + (f", which checks each file: {failure}" if failure else "")


def watch(root: str) -> None:
    """Mark an indexed tree, and wait until its resident process answers."""
    if not os.path.exists("/proc/self"):
        raise SiftlineError("cannot_watch", "the tree is indexed, but watching it needs Linux")
    cache_dir("watch")
    mark = mark_of(root)
    replace_file(mark, os.fsencode(os.path.realpath(root)))
    address, deadline = client.address(mark), time.monotonic() + _START_SECONDS
    # Asking starts the process if there is none. One that is slow to start only makes searches slower.
    while time.monotonic() < deadline:
        is_starting = resident_pid(root) and not os.path.exists(address)
        if not is_starting and any(client.ask(mark, address, "ready")):
            return
        time.sleep(0.05)


def unwatch(root: str) -> bool:
    """Remove a tree's mark, and end its resident process. False if it had none."""
    mark = mark_of(root)
    was_watched, pid = os.path.exists(mark), resident_pid(root)
    for suffix in ("", ".socket", ".lock"):
        with suppress(FileNotFoundError):
            os.remove(mark + suffix)
    if pid:
        # It leads its group, and leaves nothing half done: an index is replaced by a rename.
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
    return was_watched
