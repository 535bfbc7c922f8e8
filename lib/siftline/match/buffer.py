"""Reads a file as a `Reading` says. Most go into one buffer, and are never copied."""

import errno
import mmap
import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from io import BytesIO
from itertools import chain
from typing import BinaryIO

from siftline import blocks
from siftline.blocks import PIECE, Block, Nul, Part, as_utf8, chunks_of, count_lines, whole_lines
from siftline.match.reading import Reading, Strict
from siftline.pattern import Query
from siftline.records import STDIN
from siftline.text import BINARY_PROBE, Failed, Skipped, codec_for, is_plainly_binary
from siftline.tree import Tree

MAX_MULTILINE_BYTES = 1 << 30
OPEN = os.O_RDONLY | os.O_NONBLOCK
_WEB_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gbk": "gb18030",
    "gb2312": "gb18030",
    "euc_kr": "cp949",
}


class Buffer:
    def __init__(self, query: Query, reading: Reading, tree: Tree, is_multiline: bool) -> None:
        self._query = query
        self._reading = reading
        self._tree = tree
        self._is_multiline = is_multiline
        # Unlike a bytearray, a mapping costs nothing until it is used.
        self.data = mmap.mmap(-1, BINARY_PROBE + 1, mmap.MAP_PRIVATE)
        self.view = memoryview(self.data)
        self.mode = "text"
        """What a NUL does in the file that is being read: one of the values of `Reading.binary`."""
        self.is_held_whole = False
        """Whether a NUL past the start of that file counts only in a line that is shown."""

    def is_clean(self, size: int) -> bool:
        """Whether strict reading would leave the start of the buffer as it is."""
        try:
            for start, end in Block(self.data, size, 1).pieces() if size > PIECE else [(0, size)]:
                str(self.view[start:end], "utf-8")
        except UnicodeDecodeError:
            return False
        return self.data.find(b"\r", 0, size) < 0

    def _block(self, size: int) -> Block:
        if not size or self.data[size - 1] == 10:
            return Block(self.data, size, 1)
        self.data[size] = 10
        return Block(self.data, size + 1, 1, 0, True)

    def is_indirect(self, path: str) -> bool:
        """Whether the text to search is not the bytes of the file."""
        return self._encoding(path) is not None or self._is_preprocessed(path) or self._is_packed(path)

    def _encoding(self, path: str) -> str | None:
        if self._tree.encodings is None:
            return None
        codec = self._tree.encoding(path)
        if self._query.verbatim:
            # ripgrep reads these names as browsers do, and replaces invalid bytes even if it is told UTF-8.
            return _WEB_SUPERSETS.get(codec, codec)
        return None if codec == "utf-8" else codec

    def _is_preprocessed(self, path: str) -> bool:
        reading = self._reading
        return bool(reading.preprocessor) and (not reading.preprocessed or reading.preprocessed(path))

    def _is_packed(self, path: str) -> bool:
        if not self._reading.unzip:
            return False
        from siftline.match.unpacking import PACKED

        return path.endswith(PACKED)

    def _begin(self, path: str, can_be_mapped: bool) -> None:
        """Settle what a NUL will do in this file."""
        reading = self._reading
        self.mode = "text" if self._query.null_data else reading.binary
        if self.mode == "stop" and path in reading.named:
            self.mode = "report"
        is_mapped = reading.mapped and can_be_mapped
        self.is_held_whole = self.mode in ("stop", "report") and (self._is_multiline or is_mapped)

    def stdin(self) -> Iterator[Part]:
        self._begin(STDIN, False)
        return self._stream(STDIN, _chunks(self._reading.stdin), live=True)

    def read(self, path: str, size: int, content: bytes | None) -> Iterator[Part]:
        """A file whose first `size` bytes are in the buffer already, or whose `content` is at hand."""
        tree, strict = self._tree, self._reading.strict
        self._begin(path, tree.commit is None and not self.is_indirect(path))
        if tree.commit is None and not self._is_converted(path):
            fd = os.open(tree.location(path), OPEN)
            try:
                if strict:
                    yield from self._read_strictly(path, fd, size, strict)
                else:
                    yield from self._read(path, fd, size)
            finally:
                os.close(fd)
        elif strict:
            yield from self._read_strictly(path, -1, 0, strict)
        else:
            with tree.open(path) if content is None else BytesIO(content) as file:
                yield from self._stream(path, self._converted(path, file), live=False)

    def _converted(self, path: str, file: BinaryIO) -> Iterator[bytes]:
        if not self._is_converted(path):
            return chunks_of(file)
        from siftline.match.unpacking import output_of, unpacked

        if self._is_preprocessed(path):
            if self._tree.commit:
                raise Failed("preprocessor_failed", "--pre reads files on disk, and not those of a commit")
            command = [self._reading.preprocessor or "", self._tree.location(path)]
            return output_of(command, file, "preprocessor_failed")
        return unpacked(path, file, self._tree.size(path))

    def _is_converted(self, path: str) -> bool:
        return self._is_preprocessed(path) or self._is_packed(path)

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
        from siftline.match.strict import may_have_longer_line, read_strictly

        codec = self._tree.encoding(path)
        if size and codec == "utf-8" and os.fstat(fd).st_size <= min(strict.max_file_bytes, BINARY_PROBE - 1):
            size, is_plain = self._fill(fd, size)
            block = self._block(size)
            if is_plain and self.is_clean(size) and not may_have_longer_line(self.data, block.size, strict):
                yield block
                return
        yield from read_strictly(self._tree.read_bytes(path, strict.max_file_bytes), codec, strict)

    def _read(self, path: str, fd: int, size: int) -> Iterator[Part]:
        try:
            size, is_plain = self._fill(fd, size)
        except OSError as error:
            if error.errno != errno.ESPIPE:
                raise
            # A pipe, as from `<(command)`. One that has no writer ends at once.
            os.set_blocking(fd, True)
            if not (first := os.read(fd, PIECE)):
                raise Skipped("special_file_skipped", "a pipe with nothing in it") from None
            self._begin(path, False)
            yield from self._stream(path, chain([first], _chunks(fd)), live=True)
            return
        codec = self._encoding(path)
        if codec and size < BINARY_PROBE and _extends_ascii(codec) and self.data[:size].isascii():
            codec = None  # Most files of a tree in another encoding read the same in UTF-8.
        if not is_plain or codec or self._query.null_data:
            if codec_for(self.data[: min(size, 4)]) != "utf-8":
                self._begin(path, not self._reading.bom)
            os.lseek(fd, size, os.SEEK_SET)
            yield from self._stream(path, chain([self.data[:size]], _chunks(fd)), live=False)
        elif size < BINARY_PROBE:
            yield self._block(size)
        else:
            yield from self._read_in_place(fd, size)

    def _stream(self, path: str, chunks: Iterator[bytes], *, live: bool) -> Iterator[Part]:
        if self._reading.bom:
            encoding = self._encoding(path)
            if encoding and self._query.verbatim:  # In ripgrep, only the BOM of UTF-16 overrides a flag.
                chunks = chain([next(chunks, b"").removeprefix(BOM_UTF8)], chunks)
            chunks = as_utf8(chunks, encoding)
            if encoding == "utf-8":
                chunks = blocks.recoded(chunks, encoding)
        if self._query.null_data:
            chunks = map(blocks.swap_line_ends, chunks)
        if self.mode == "skip" and path in self._reading.named:
            first = next(chunks, b"")
            self.mode = "report" if is_plainly_binary(first) else "text"
            chunks = chain([first], chunks)
        if self.mode == "skip":
            chunks = blocks.unless_binary(chunks, live=live)
        yield from whole_lines(self._marking_nul(chunks, 0))

    def _marking_nul(self, chunks: Iterator[bytes], offset: int) -> Iterator[bytes | Nul]:
        if self.mode in ("skip", "text") or (self.is_held_whole and offset):
            return chunks
        from siftline.match.binary import marking_nul, marking_nul_at_start

        if self.is_held_whole:
            return marking_nul_at_start(chunks)
        return marking_nul(chunks, offset, stop=self.mode == "stop")

    def _read_in_place(self, fd: int, size: int) -> Iterator[Part]:
        """A large UTF-8 file whose start is in the buffer. Nothing is copied while its lines fit."""
        data, view = self.data, self.view
        offset, line = 0, 1
        minds_nul = self.mode in ("stop", "report") and not self.is_held_whole
        # It may be the file that a later stage writes to, so what is added from now on is not read.
        stop = os.fstat(fd).st_size or sys.maxsize
        if self._is_multiline and stop != sys.maxsize:
            check_multiline_size(stop)
        while (end := data.rfind(b"\n", 0, size) + 1) and not (minds_nul and data.find(b"\0", 0, size) >= 0):
            yield Block(data, end, line, offset)
            offset += end
            if offset >= stop:
                return
            line += count_lines(view[:end])
            size = os.preadv(fd, [view[: blocks.READ_BYTES]], offset)
        os.lseek(fd, offset, os.SEEK_SET)
        yield from whole_lines(self._marking_nul(_chunks(fd), offset), line, offset)


def check_multiline_size(size: int) -> None:
    if size > MAX_MULTILINE_BYTES:
        message = f"it has over {MAX_MULTILINE_BYTES:,} bytes, the limit for a pattern that crosses lines"
        raise Failed("max_file_bytes_exceeded", message, {"size": size, "limit": MAX_MULTILINE_BYTES})


def _chunks(fd: int) -> Iterator[bytes]:
    return iter(partial(os.read, fd, blocks.READ_BYTES), b"")


@cache
def _extends_ascii(codec: str) -> bool:
    """False for UTF-16, EBCDIC and the encodings that have escape sequences."""
    sample = bytes(range(128)) + b"\x1b$B!!"
    with suppress(UnicodeError):
        return sample.decode(codec) == sample.decode("ascii")
    return False
