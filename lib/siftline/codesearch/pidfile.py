"""`.serve.pid`. Its server holds a POSIX lock on it, so the kernel can vouch for the pid."""

import fcntl
import os
import signal
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from siftline.serve import log

_NAME = ".serve.pid"


def _server(workspace_root: str) -> int | None:
    """The pid in the file, if that very process has it locked."""
    # `struct flock` has its pid last on Linux, and third on macOS.
    if sys.platform == "linux":
        layout, query, pid_at = "hhqqi", (fcntl.F_WRLCK, 0, 0, 0, 0), 4
    else:
        layout, query, pid_at = "qqihh", (0, 0, 0, fcntl.F_WRLCK, 0), 2
    with suppress(OSError, ValueError), open(os.path.join(workspace_root, _NAME), "rb") as file:
        pid = int(file.read(32))
        answer = fcntl.fcntl(file, fcntl.F_GETLK, struct.pack(layout, *query).ljust(64, b"\0"))
        if 0 < pid == struct.unpack_from(layout, answer)[pid_at]:
            return pid
    return None


def notify_server(workspace_root: str) -> None:
    with suppress(OSError):
        if pid := _server(workspace_root):
            os.kill(pid, signal.SIGHUP)
            log.event("serve_notified", pid=pid, workspace_root=workspace_root)


@contextmanager
def pid_file(workspace_root: str) -> Iterator[None]:
    """Hold the file while serving, unless another server does or the workspace is read-only."""
    path = os.path.join(workspace_root, _NAME)
    with ExitStack() as stack:
        with suppress(OSError):
            if not _server(workspace_root):
                file = stack.enter_context(open(f"{path}.tmp", "ab", buffering=0))
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                file.truncate(0)
                file.write(b"%d\n" % os.getpid())
                os.replace(file.name, path)
                stack.callback(_remove_own, path, file.fileno())
        yield


def _remove_own(path: str, descriptor: int) -> None:
    with suppress(OSError):
        if os.path.samestat(os.stat(path), os.fstat(descriptor)):
            os.remove(path)
