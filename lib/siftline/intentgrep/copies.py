"""The input as it was read. It is judged and printed from here, whatever happens to the files meanwhile."""

import hashlib
import io
import os
from collections.abc import Iterator
from typing import IO, Any, BinaryIO, NamedTuple, cast

from siftline.blocks import read_lines
from siftline.judge.spool import temporary_file
from siftline.text import BINARY_PROBE, is_plainly_binary

_IN_MEMORY = 32 << 20


class Copy(NamedTuple):
    size: int
    sha256: str
    data: bytes | None
    """None if the copy is in the temporary file, which is open as `descriptor`, from `start` on."""
    descriptor: int = -1
    start: int = 0

    def open(self) -> BinaryIO:
        if self.data is not None:
            return io.BytesIO(self.data)
        return cast(BinaryIO, io.BufferedReader(_Reader(self), 1 << 20))

    def lines(self) -> Iterator[str]:
        return read_lines(self.open(), is_text=True)


class Copies(dict[str, Copy]):
    """A copy for each path. Small inputs stay in memory, and the rest share one temporary file."""

    size = 0
    _file: IO[bytes] | None = None

    def add(self, path: str, file: BinaryIO, limit: int, *, is_named: bool) -> None:
        """Reading stops soon after `limit` bytes. Raises `Skipped` for a binary file, however large.

        A file that the user named may have a NUL, as a log has after a crash, if it looks like text.
        """
        block = file.read(BINARY_PROBE)
        starts_with_a_line = 0 <= block.find(b"\n") < block.find(b"\0")
        is_text = is_named and starts_with_a_line and not is_plainly_binary(block)
        read_lines(io.BytesIO(block), is_text=is_text)  # A binary file is refused before all of it is copied.
        digest = hashlib.sha256(block)
        if len(block) < BINARY_PROBE and self.size < _IN_MEMORY:
            self[path] = Copy(len(block), digest.hexdigest(), block)
        else:
            self._file = self._file or temporary_file(self)
            start = self._file.tell()
            size = self._file.write(block)
            # After a short read, another would make a terminal ask for a second end of input.
            while len(block) == BINARY_PROBE and size <= limit:
                digest.update(block := file.read(BINARY_PROBE))
                size += self._file.write(block)
            self._file.flush()
            self[path] = Copy(size, digest.hexdigest(), None, self._file.fileno(), start)
        self.size += self[path].size


class _Reader(io.RawIOBase):
    """One copy's stretch of the temporary file, with a position of its own."""

    def __init__(self, copy: Copy) -> None:
        self._copy = copy
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._at, os.SEEK_END: self._copy.size}[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        copy = self._copy
        data = os.pread(copy.descriptor, min(len(buffer), copy.size - self._at), copy.start + self._at)
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
