"""What proves a file or a directory unchanged: its ctime, mtime, size and inode."""

import os
import stat
import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import starmap
from operator import attrgetter

STAMP_BYTES = 32
UNKNOWN = b"\xff" * STAMP_BYTES
"""Equal to no real stamp."""

_fields = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")
_pack = struct.Struct("qqqQ").pack
_GONE = b"\xfe" * STAMP_BYTES
_FAILURES = (OSError, struct.error)  # The second is for a time beyond the year 2262.

_SECOND = 1_000_000_000
_DAY = 86_400 * _SECOND
_WRITE_BACK = 120 * _SECOND
_FINE_TICK = 30_000_000
_COARSE_TICK = 2 * _SECOND + _FINE_TICK


def stamp(path: str | int, dir_fd: int | None = None) -> bytes:
    try:
        return _pack(*_fields(os.stat(path, dir_fd=dir_fd)))
    except _FAILURES:
        return _GONE


def size_of(stamp: bytes) -> int:
    return memoryview(stamp).cast("q")[2]


def stamps_of(directory: str, paths: Sequence[str]) -> bytes:
    """The stamps of paths that start at a directory."""
    try:
        fd = os.open(directory, os.O_RDONLY | os.O_DIRECTORY) if directory else None
    except OSError:
        return _GONE * len(paths)
    try:
        # Most of an indexed search is spent on these two lines. They take a quarter less than a loop.
        statuses = map(os.stat if fd is None else partial(os.stat, dir_fd=fd), paths)
        return b"".join(starmap(_pack, map(_fields, statuses)))
    except _FAILURES:
        return b"".join([stamp(path, fd) for path in paths])
    finally:
        if fd is not None:
            os.close(fd)


def stamps_and_links(directory: str, paths: Sequence[str]) -> tuple[bytes, list[int]]:
    """The stamps of paths, and the positions of the files that have several names."""
    stamps, linked = [], []
    for at, path in enumerate(paths):
        try:
            status = os.stat(f"{directory}/{path}")
            stamps.append(_pack(*_fields(status)))
            if status.st_nlink > 1 and not stat.S_ISDIR(status.st_mode):
                linked.append(at)
        except _FAILURES:
            stamps.append(_GONE)
    return b"".join(stamps), linked


def differing(now: bytes, before: bytes | bytearray | memoryview, width: int = STAMP_BYTES) -> list[int]:
    """The positions at which two series of stamps, or of other entries of one width, differ."""
    if now.startswith(before):
        return []
    return [
        at // width for at in range(0, len(now), width) if not now.startswith(before[at : at + width], at)
    ]


def changed(directory: str, paths: Sequence[str], stamps: bytes | bytearray) -> list[int]:
    """The positions of those paths, from a directory, that no longer have their stamps."""
    return differing(stamps_of(directory, paths), stamps)


def _time_to_settle(ctime: int, now: int) -> int:
    """Nanoseconds until the tick of the file system's clock in which a file was changed is surely over."""
    return ctime + (_FINE_TICK if ctime % _SECOND else _COARSE_TICK) - now


def settled(stamps: bytes, taken_at: int) -> bytes:
    """The stamps that were taken after `time.time_ns()` gave `taken_at`, as they may be stored.

    That of a file which could change again within the same tick, and so keep it, becomes `UNKNOWN`.
    """
    result = bytearray(stamps)
    for at, ctime in enumerate(memoryview(stamps).cast("q")[::4]):
        if taken_at - _COARSE_TICK <= ctime < taken_at + _DAY and _time_to_settle(ctime, taken_at) >= 0:
            result[at * STAMP_BYTES : (at + 1) * STAMP_BYTES] = UNKNOWN
    return bytes(result)


def may_change_unseen(fd: int) -> bool:
    """Whether another process has the file open for writing, and so may hold a memory map of it.

    A second write to a page of a map moves no timestamp until that page has been written back.
    """
    import fcntl
    import signal

    try:
        # Linux refuses a read lease on such a file. The signal for a broken lease must be a harmless one.
        fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except (AttributeError, OSError):
        # With no lease to be had, writing the pages back makes the next write to any of them show.
        if time.time_ns() - os.fstat(fd).st_ctime_ns < _WRITE_BACK:
            os.fsync(fd)
    return False


def settled_stamp(target: str | int, read_at: int | None = None) -> bytes:
    """A stamp that any later change will alter. Take it before reading the content, or say when that was.

    A second write within the same tick of the file system's clock would leave the stamp as it is, so a
    stamp counts only once its tick is over. A short tick is waited out.
    """
    with suppress(*_FAILURES):
        for _ in range(2):
            now = read_at or time.time_ns()
            status = os.stat(target)
            wait = _time_to_settle(status.st_ctime_ns, now)
            if wait < 0:
                return _pack(*_fields(status))
            if read_at or wait > 2 * _FINE_TICK:
                break
            time.sleep(wait / _SECOND)
    return UNKNOWN
