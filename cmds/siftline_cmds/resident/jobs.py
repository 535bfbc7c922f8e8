"""A fork of the resident process that runs one command after another, for clients that wait."""

import gc
import os
import pickle
import posix
import resource
import signal
import socket
import stat
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from siftline.console import Console
from siftline.tree import Tree
from siftline.workers import keep_workers, restore_workers
from siftline_cmds import client, miku_grep, siftline, siftline_rg, walk

COMMANDS: dict[str, Callable[[Sequence[str], Tree, Console], int]] = {
    "miku_grep": miku_grep.command,
    "siftline": siftline.command,
    "siftline_rg": siftline_rg.command,
    "walk": walk.command,
}
_CHECK_SECONDS = 0.05
_MAX_GROWTH_KIB = 48 << 10
_MAX_GROWTH_WITH_MODEL_KIB = 1 << 20


class Job(NamedTuple):
    name: str
    argv: list[str]
    directory: str
    environ: dict[bytes, bytes]
    streams: tuple[int, bool, tuple[int, ...], bytes | None]
    """The kind of stdin; whether stdout is a terminal, and its status; and stdin, if the client read it."""

    def needs_model(self) -> bool:
        return any(word.startswith("--ask") for word in self.argv)


class _GivenUp(BaseException):
    """The client has gone, or the command needs what only the client has. Either way the answer ends."""


def frame(kind: int, data: bytes) -> bytes:
    return bytes([kind]) + len(data).to_bytes(client.HEADER_BYTES - 1) + data


class _ClientConsole(Console):
    def __init__(self, job: Job, connection: socket.socket) -> None:
        self.input_kind, self.is_terminal, output, self._request = job.streams
        self.name = os.path.basename(job.argv[0])
        self.environ = os.environ
        self.output_file = os.stat_result(output) if stat.S_ISREG(output[0]) else None
        self._connection = connection

    def stdin(self) -> int:
        raise _GivenUp

    def need_real_streams(self) -> None:
        raise _GivenUp

    def read_input(self, limit: int) -> bytes:
        if self._request is None:
            raise _GivenUp
        return self._request[:limit]

    def send(self, kind: int, data: bytes) -> None:
        try:
            self._connection.sendall(frame(kind, data))
        except OSError:
            raise _GivenUp from None

    def write(self, block: bytes) -> None:
        self.send(client.STDOUT, block)

    def write_error(self, block: bytes) -> None:
        self.send(client.STDERR, block)

    def has_room(self) -> bool:
        return True

    def check_client(self, *_: Any) -> None:
        """Stop a search that nobody waits for, even one that has nothing to write."""
        with suppress(BlockingIOError):
            try:
                self._connection.recv(1, socket.MSG_DONTWAIT)
            except ConnectionError:
                raise _GivenUp from None
            raise _GivenUp


def _adopt(environ: dict[bytes, bytes]) -> None:
    if environ != (known := posix.environ):  # It is the dictionary behind `os.environ`, and far quicker.
        for name in known.keys() - environ.keys():
            del os.environb[name]
        os.environb.update(environ.items() - known.items())


def _answer(job: Job, tree: Tree, connection: socket.socket) -> None:
    console = _ClientConsole(job, connection)
    console.send(client.STARTED, b"%d" % os.getpid())
    _adopt(job.environ)
    os.chdir(job.directory)
    sys.argv = job.argv
    signal.signal(signal.SIGALRM, console.check_client)
    signal.setitimer(signal.ITIMER_REAL, _CHECK_SECONDS, _CHECK_SECONDS)
    try:
        status = COMMANDS[job.name](job.argv, tree, console)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    console.send(client.STATUS, bytes([status]))


def serve(channel: socket.socket) -> NoReturn:
    """Take jobs until the dispatcher closes the channel, or this process has grown too much."""
    try:
        at_start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        gc.enable()
        keep_workers()
        while (header := socket.recv_fds(channel, 4, 1))[0]:
            size, (descriptor,), _, _ = header
            job, tree = pickle.loads(channel.recv(int.from_bytes(size), socket.MSG_WAITALL))
            with suppress(_GivenUp, OSError), socket.socket(fileno=descriptor) as connection:
                connection.setblocking(True)
                _answer(job, tree, connection)
            os.chdir("/")
            growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - at_start
            if growth > (_MAX_GROWTH_WITH_MODEL_KIB if job.needs_model() else _MAX_GROWTH_KIB):
                break
            channel.send(b".")
            gc.collect(1)
            restore_workers()
    finally:
        os._exit(0)
