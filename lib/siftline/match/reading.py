"""A file as blocks of whole lines in UTF-8, each block ending in LF."""

import codecs
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from mmap import mmap
from typing import NamedTuple

import stringzilla

from siftline.records import Record, diagnostic
from siftline.text import BINARY_PROBE, Skipped, binary_file, codec_for, codec_name, read_bytes

MAX_LINE_BYTES = 32 << 20
PIECE = 256 << 10
_READ_BYTES = 1 << 20
_WORTH_NUMPY = 256 << 20


class Strict(NamedTuple):
    """miku-grep's reading: a file that is not clean text throughout is skipped, and a lone CR ends a line."""

    max_file_bytes: int
    max_line_units: int
    """In UTF-16 code units."""


class Reading(NamedTuple):
    encoding: str | Callable[[str], str | None] | None = None
    """For files with no BOM. A function chooses by path."""
    strict: Strict | None = None
    output: os.stat_result | None = None
    """The file that results are being written to, which must not be searched."""
    binary: str = "skip"
    """What a NUL does. `skip` reports the file, and `text` searches it like any other.

    The other two are ripgrep's: `stop` gives the hits well before the NUL, and `report` says that it matches.
    """
    named: Collection[str] = ()
    """The paths that the user typed, with `-` for piped text. They are searched despite a NUL."""
    mapped: bool = False
    """With `report`, notice a NUL only where ripgrep does in a file that it maps into memory."""
    bom: bool = True
    """Whether a BOM decides the encoding. If not, it is searched like other bytes."""
    unzip: bool = False
    """Search what compressed files hold."""
    preprocessor: str | None = None
    """A program that is given each file's path. What it prints is searched in place of the file."""
    preprocessed: Callable[[str], bool] | None = None
    """Says which paths the preprocessor is for, if not all."""

    def codec(self, path: str) -> str:
        encoding = self.encoding(path) if callable(self.encoding) else self.encoding
        return codec_name(encoding) if encoding else "utf-8"


class Block(NamedTuple):
    data: bytes | mmap
    size: int
    line: int
    """The number of its first line."""

    def pieces(self) -> Iterator[tuple[int, int]]:
        """Runs of whole lines that are short enough for all their hits to be held at once."""
        end = 0
        while (start := end) < self.size:
            end = self.data.find(b"\n", min(start + PIECE, self.size - 1)) + 1 or self.size
            yield start, end


Part = Block | Record
"""A diagnostic with a `line` comes before its block, where an empty line stands for the skipped one."""


def line_ending(last_byte: int) -> bytes:
    """What to add after a text's last byte. A CR with no LF is part of the line, and must stay so."""
    return b"" if last_byte == 10 else b"\r\n" if last_byte == 13 else b"\n"


def count_lines(data: bytes | memoryview) -> int:
    count: int = stringzilla.count(data, b"\n")
    return count


def _count_lines_in_bulk(data: bytes | memoryview) -> int:
    """Five times as fast, once the import is paid for."""
    import numpy

    return int(numpy.count_nonzero(numpy.frombuffer(data, numpy.uint8) == 10))


def _long_line(path: str, line: int, length: int, limit: int, unit: str) -> Record:
    message = f"the line has {length:,} {unit}, over the limit of {limit:,}"
    details = {"length": length, "limit": limit}
    return diagnostic("warning", "max_line_chars_exceeded", message, path, line=line, details=details)


def read_stream(path: str, fd: int, codec: str, head: Iterable[bytes] = (), *, live: bool) -> Iterator[Part]:
    """Read on from `head` in bounded memory. A `live` stream's lines are passed on as they come."""
    chunks = _as_utf8(chain(head, iter(partial(os.read, fd, _READ_BYTES), b"")), codec)
    held: list[bytes] = []
    size = 0
    for chunk in chunks:
        if chunk.find(0, 0, BINARY_PROBE - size) >= 0:
            raise binary_file()
        held.append(chunk)
        size += len(chunk)
        if live or size >= BINARY_PROBE:
            break
    yield from _whole_lines(path, chain(held, chunks))


def read_in_place(path: str, fd: int, buffer: mmap, size: int) -> Iterator[Part]:
    """A large UTF-8 file, from a buffer that holds its start. Nothing is copied while its lines fit."""
    view = memoryview(buffer)
    offset, line = 0, 1
    # It may be the file that a later stage writes to, so what is added from now on is not read.
    stop = os.fstat(fd).st_size or sys.maxsize
    while end := buffer.rfind(b"\n", 0, size) + 1:
        yield Block(buffer, end, line)
        offset += end
        line += count_lines(view[:end]) if offset < _WORTH_NUMPY else _count_lines_in_bulk(view[:end])
        if offset >= stop:
            return
        size = os.preadv(fd, [view[:_READ_BYTES]], offset)
    os.lseek(fd, offset, os.SEEK_SET)
    yield from _whole_lines(path, iter(partial(os.read, fd, _READ_BYTES), b""), line)


def _as_utf8(chunks: Iterator[bytes], codec: str) -> Iterator[bytes]:
    first = next(chunks, b"")
    codec = codec_for(first, codec)
    if codec.startswith("utf-8"):
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
    else:
        try:
            for text in codecs.iterdecode(chain([first], chunks), codec, "replace"):
                yield text.encode(errors="replace")
        except UnicodeError as error:
            raise Skipped("decode_error", f"not valid {codec}: {error}") from None


def _whole_lines(path: str, chunks: Iterable[bytes], line: int = 1) -> Iterator[Part]:
    pending: list[bytes] = []
    pending_size = total = 0

    def block(last: bytes, length: int) -> Iterator[Part]:
        if length > MAX_LINE_BYTES:
            yield _long_line(path, line, length, MAX_LINE_BYTES, "bytes")
            pending.clear()
            last = last[last.find(b"\n") :]
        data = b"".join((*pending, last))
        pending.clear()
        yield Block(data, data.rfind(b"\n") + 1, line)

    for chunk in chunks:
        total += len(chunk)
        if end := chunk.rfind(b"\n") + 1:
            yield from block(chunk, pending_size + chunk.find(b"\n"))
            line += _count_lines_in_bulk(chunk) if total > _WORTH_NUMPY else count_lines(chunk)
            pending_size = 0
        pending_size += len(chunk) - end
        if pending_size > MAX_LINE_BYTES:
            pending[:] = [chunk[-1:]]
        elif end < len(chunk):
            pending.append(chunk[end:])
    if pending:
        yield from block(line_ending(pending[-1][-1]), pending_size)


def read_strictly(path: str, location: str, codec: str, strict: Strict) -> Iterator[Part]:
    data = read_bytes(location, strict.max_file_bytes)
    if 0 in data:
        raise binary_file()
    try:
        text = data.decode("utf-8-sig" if codec == "utf-8" else codec)
    except UnicodeDecodeError as error:
        raise Skipped("decode_error", f"not valid {codec} at byte {error.start}") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text:
        return
    if not text.endswith("\n"):
        text += "\n"
    data, limit = text.encode(), strict.max_line_units
    if may_have_longer_line(data, len(data), strict):
        lines = text.split("\n")
        for at, line in enumerate(lines):
            if 2 * len(line) > limit and (units := len(line.encode("utf-16-le")) // 2) > limit:
                yield _long_line(path, at + 1, units, limit, "characters")
                lines[at] = ""
        data = "\n".join(lines).encode()
    yield Block(data, len(data), 1)


def may_have_longer_line(data: bytes | mmap, size: int, strict: Strict) -> bool:
    """A line over the limit has more bytes than that too, so it covers a whole stretch of half as many."""
    step = strict.max_line_units // 2
    return not step or any(data.find(b"\n", at, at + step) < 0 for at in range(0, size - step, step))
