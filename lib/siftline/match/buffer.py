"""The buffer into which files are read, so that most are never copied."""

import errno
import mmap
import os
from collections.abc import Iterator

from siftline.match.reading import (
    PIECE,
    Block,
    Part,
    Reading,
    Strict,
    line_ending,
    may_have_longer_line,
    read_in_place,
    read_stream,
    read_strictly,
)
from siftline.text import BINARY_PROBE, Skipped, codec_for

OPEN = os.O_RDONLY | os.O_NONBLOCK


class Buffer:
    def __init__(self, reading: Reading, root: str) -> None:
        self._reading = reading
        self._root = root
        # Unlike a bytearray, a mapping costs nothing until it is used.
        self.data = mmap.mmap(-1, BINARY_PROBE + 2, mmap.MAP_PRIVATE)
        self.view = memoryview(self.data)

    def is_clean(self, size: int) -> bool:
        """Whether strict reading would leave the start of the buffer as it is."""
        try:
            for start, end in Block(self.data, size, 1).pieces() if size > PIECE else [(0, size)]:
                str(self.view[start:end], "utf-8")
        except UnicodeDecodeError:
            return False
        return self.data.find(b"\r", 0, size) < 0

    def end_line(self, size: int) -> int:
        ending = line_ending(self.data[size - 1])
        self.data[size : size + len(ending)] = ending
        return size + len(ending)

    def read(self, path: str, size: int) -> Iterator[Part]:
        """A file whose first `size` bytes are in the buffer already."""
        fd = os.open(os.path.join(self._root, path), OPEN)
        try:
            if self._reading.strict:
                yield from self._read_strictly(path, fd, size, self._reading.strict)
            else:
                yield from self._read_leniently(path, fd, size)
        finally:
            os.close(fd)

    def _fill(self, fd: int, size: int) -> tuple[int, bool]:
        """Read on, to the end, a NUL or a full buffer. Gives the size, and whether it has no NUL or BOM."""
        checked = 0
        while (is_text := self.data.find(b"\0", checked, size) < 0) and size < BINARY_PROBE:
            checked = size
            if not (count := os.preadv(fd, [self.view[size : min(size + PIECE, BINARY_PROBE)]], size)):
                break
            size += count
        return size, is_text and codec_for(self.data[: min(size, 4)]) == "utf-8"

    def _read_strictly(self, path: str, fd: int, size: int, strict: Strict) -> Iterator[Part]:
        codec = self._reading.codec(path)
        if size and codec == "utf-8" and os.fstat(fd).st_size <= min(strict.max_file_bytes, BINARY_PROBE - 1):
            size, is_plain = self._fill(fd, size)
            size = self.end_line(size)
            if is_plain and self.is_clean(size) and not may_have_longer_line(self.data, size, strict):
                yield Block(self.data, size, 1)
                return
        yield from read_strictly(path, os.path.join(self._root, path), codec, strict)

    def _read_leniently(self, path: str, fd: int, size: int) -> Iterator[Part]:
        buffer, codec = self.data, self._reading.codec(path)
        try:
            size, is_plain = self._fill(fd, size)
        except OSError as error:
            if error.errno != errno.ESPIPE:
                raise
            # A pipe, as from `<(command)`. One that has no writer ends at once.
            os.set_blocking(fd, True)
            if not (first := os.read(fd, PIECE)):
                raise Skipped("special_file_skipped", "a pipe with nothing in it") from None
            yield from read_stream(path, fd, codec, [first], live=True)
            return
        if not is_plain or codec != "utf-8":
            os.lseek(fd, size, os.SEEK_SET)
            head = (buffer[at : min(at + PIECE, size)] for at in range(0, size, PIECE))
            yield from read_stream(path, fd, codec, head, live=False)
        elif size < BINARY_PROBE:
            yield Block(buffer, size and self.end_line(size), 1)
        else:
            yield from read_in_place(path, fd, buffer, size)
