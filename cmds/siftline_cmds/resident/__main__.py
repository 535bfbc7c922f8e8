"""Becomes the one resident process of a tree, or exits at once if there is one already."""

import fcntl
import os
import sys


def main(mark: str) -> None:
    # `posix_spawn` cannot do this in a Python that was built for an old C library, as conda's is.
    os.setsid()
    # A descriptor of the command that started this one may be a pipe whose reader waits for it to close.
    for name in os.listdir("/proc/self/fd"):
        os.closerange(max(int(name), 3), int(name) + 1)
    os.chdir("/")
    lock = os.open(mark + ".lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return
    from siftline_cmds.resident.dispatcher import Dispatcher

    Dispatcher(mark, lock).run()
    os._exit(0)


main(sys.argv[1])
