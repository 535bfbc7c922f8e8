"""The streams, terminal and environment of one run of a command."""

import fcntl
import os
import select
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress

from siftline.text import printable

_BLOCK_BYTES = 1 << 16


class Console:
    """Descriptors for stdin, stdout and stderr, and what is known about them. `name` starts each message.

    A console that has no descriptors of its own sets the five fields, and overrides the methods from `stdin`
    to `has_room`. The rest are built on those. Nothing is buffered between calls.
    """

    def __init__(
        self,
        name: str = "siftline",
        descriptors: tuple[int, int, int] = (0, 1, 2),
        environ: Mapping[str, str] = os.environ,
    ) -> None:
        self._stdin, self._stdout, self._stderr = descriptors
        output = os.fstat(self._stdout)
        self._is_pipe = stat.S_ISFIFO(output.st_mode)
        self.name = name
        self.environ = environ
        self.input_kind = stat.S_IFMT(os.fstat(self._stdin).st_mode)
        self.is_terminal = os.isatty(self._stdout)
        self.output_file = output if stat.S_ISREG(output.st_mode) else None
        """The file that stdout is redirected to, which a search must not read."""

    def stdin(self) -> int:
        """The descriptor. Whatever reads standard input asks for it here first."""
        return self._stdin

    def need_real_streams(self) -> None:
        """Called before code that uses the process's own streams, as typer does."""

    def write(self, block: bytes) -> None:
        """A pipe mixes the large writes of its writers, as under `xargs -P`, so they take turns."""
        locked = False
        if self._is_pipe:
            with suppress(OSError):  # Not every system can lock a pipe.
                fcntl.lockf(self._stdout, fcntl.LOCK_EX)
                locked = True
        try:
            _write_all(self._stdout, block)
        finally:
            if locked:
                fcntl.lockf(self._stdout, fcntl.LOCK_UN)

    def write_error(self, block: bytes) -> None:
        _write_all(self._stderr, block)

    def has_room(self) -> bool:
        """Whether a line can be written to stdout without waiting for its reader."""
        return bool(select.select([], [self._stdout], [], 0)[1])

    def read_input(self, limit: int) -> bytes:
        """All of stdin, or its first `limit` bytes."""
        with open(self.stdin(), "rb", closefd=False) as file:
            return file.read(limit)

    def wants_color(self) -> bool:
        return self.is_terminal and not self.environ.get("NO_COLOR") and self.environ.get("TERM") != "dumb"

    def has_piped_input(self) -> bool:
        """ripgrep's rule: stdin is a file, a pipe or a socket, and not a terminal or /dev/null."""
        return self.input_kind in (stat.S_IFREG, stat.S_IFIFO, stat.S_IFSOCK)

    def say(self, message: str) -> None:
        """One line on stderr."""
        self.write_error(f"{self.name}: {printable(message)}\n".encode(errors="backslashreplace"))

    def print(self, text: str) -> None:
        self.write(text.encode(errors="surrogateescape") + b"\n")

    def write_pieces(self, pieces: Iterable[bytes], buffering: str | None = None) -> None:
        """Write to stdout, never splitting a piece. `buffering` is `line` or `block`; a terminal's is `line`.

        If making the pieces fails, those that were made are still written.
        """
        at_once = buffering == "line" if buffering else self.is_terminal
        limit = 1 if at_once else _BLOCK_BYTES
        held: list[bytes] = []
        size = 0
        try:
            for piece in pieces:
                held.append(piece)
                size += len(piece)
                if size >= limit:
                    block, held, size = b"".join(held), [], 0
                    self.write(block)
        except Exception:
            if size:
                with suppress(OSError):
                    self.write(b"".join(held))
            raise
        if size:
            self.write(b"".join(held))


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # The program that started this one may have made its pipe non-blocking.
            select.select([], [descriptor], [])
