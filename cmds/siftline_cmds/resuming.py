"""Runs a command in its own process, from the point that a resident process had reached, if one had begun."""

import os
from collections import deque
from collections.abc import Sequence
from typing import NoReturn

import siftline_cmds.cli  # noqa: F401  # It speeds up the imports that follow.
from siftline.console import Console
from siftline.errors import SiftlineError
from siftline.tree import HERE
from siftline_cmds.cli import process

STDOUT, STDERR = 1, 2
Written = list[tuple[int, int, int]]
"""The descriptor, length and hash of each block that has been written."""


class _Diverged(BaseException):
    """The output is not what was written before, so it cannot go on from there."""


class _ResumingConsole(Console):
    """It drops the output that has been written already, once it has seen that it is the same."""

    def __init__(self, name: str, request: bytes | None, written: Written) -> None:
        super().__init__(name)
        self._request = request
        self._expected = {fd: deque(each[1:] for each in written if each[0] == fd) for fd in (STDOUT, STDERR)}
        self._held = {STDOUT: b"", STDERR: b""}

    def read_input(self, limit: int) -> bytes:
        return super().read_input(limit) if self._request is None else self._request[:limit]

    def write(self, block: bytes) -> None:
        if new := self._new_part(STDOUT, block):
            super().write(new)

    def write_error(self, block: bytes) -> None:
        super().write_error(self._new_part(STDERR, block))

    def _new_part(self, descriptor: int, block: bytes) -> bytes:
        expected = self._expected[descriptor]
        if not expected:
            return block
        held = self._held[descriptor] + block
        while expected and len(held) >= expected[0][0]:
            length, digest = expected.popleft()
            if hash(held[:length]) != digest:
                raise _Diverged
            held = held[length:]
        self._held[descriptor] = held
        return b"" if expected else held

    def has_caught_up(self) -> bool:
        return not self._expected[STDOUT]


def run_here(name: str, request: bytes | None, written: Written, failure: BaseException | None) -> NoReturn:
    """`request` is stdin, if that has been read. After a `failure` to relay, only that is reported."""
    command = __import__(f"siftline_cmds.{name}", fromlist=["command"]).command

    def fail() -> int:
        if isinstance(failure, KeyboardInterrupt):
            raise process.Interrupted(*failure.args)
        message = "the resident process ended during the search, and files have changed since; search again"
        raise failure or SiftlineError("worker_died", message)

    def resume(argv: Sequence[str]) -> int:
        console = _ResumingConsole(os.path.basename(argv[0]), request, written)
        try:
            if not failure:
                status: int = command(argv, HERE, console)
                if console.has_caught_up():
                    return status
        except _Diverged:
            pass
        return process.exit_status(fail, process.own_console(), writes_records=name == "walk")

    process.run(resume)
