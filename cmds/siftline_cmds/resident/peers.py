"""Whether another process would see and be allowed just what this one is."""

import os
import re
import socket
import struct

_RIGHTS = re.compile(rb"\n(?:Uid|Gid|Groups|CapEff|NoNewPrivs|Seccomp|Seccomp_filters):.*")


def _circumstances(process: str) -> object:
    """Its user, groups and sandbox, and the files and network that it sees."""
    with open(f"/proc/{process}/status", "rb", buffering=0) as status:
        rights = _RIGHTS.findall(status.read(8192))
    root = os.stat(f"/proc/{process}/root")
    return rights, root.st_dev, root.st_ino, [os.readlink(f"/proc/{process}/ns/{n}") for n in ("mnt", "net")]


_OWN = _circumstances("self")


def is_alike(connection: socket.socket) -> bool:
    pid, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid() and _circumstances(str(pid)) == _OWN)
