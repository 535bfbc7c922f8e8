"""What proves a file or a directory unchanged: its ctime, mtime, size and inode."""

import os
import struct
import time
from operator import attrgetter

STAMP_BYTES = 32
UNKNOWN = b"\xff" * STAMP_BYTES
"""Equal to no real stamp."""

fields = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")
pack = struct.Struct("qqqQ").pack

_SECOND = 1_000_000_000
_FINE_TICK = 30_000_000
_COARSE_TICK = 2 * _SECOND + _FINE_TICK


def stamp(status: os.stat_result) -> bytes:
    try:
        return pack(*fields(status))
    except struct.error:  # A time beyond the year 2262.
        return UNKNOWN


def settled_stamp(target: str | int) -> bytes:
    """A stamp that any later change will alter. Take it before reading the content.

    A second write within the same tick of the file system's clock would leave the stamp as it is, so a
    stamp counts only once its tick is over. A short tick is waited out.
    """
    for _ in range(2):
        now = time.time_ns()
        status = os.stat(target)
        wait = status.st_ctime_ns + (_FINE_TICK if status.st_ctime_ns % _SECOND else _COARSE_TICK) - now
        if wait < 0:
            return stamp(status)
        if wait > 2 * _FINE_TICK:
            break
        time.sleep(wait / _SECOND)
    return UNKNOWN
