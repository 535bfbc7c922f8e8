"""The one line reader: any stream of bytes as blocks of whole lines in UTF-8, in bounded memory."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from mmap import mmap
from typing import BinaryIO, NamedTuple

import stringzilla

from siftline.records import Record, diagnostic
from siftline.text import BINARY_PROBE, Skipped, binary_file, codec_for, split_lines

MAX_LINE_BYTES = 32 << 20
PIECE = 256 << 10
READ_BYTES = 1 << 20
_ONE_FOR_LF = bytes(10) + b"\1" + bytes(245)
_SWAPPED_ENDS = bytes.maketrans(b"\0\n", b"\n\0")


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    """On Windows and on the web, the five bytes that cp1252 leaves undefined mean what they do in Latin-1."""
    assert isinstance(error, UnicodeDecodeError)
    return chr(error.object[error.start]), error.start + 1


codecs.register_error("as-latin-1", _as_latin_1)


class Block(NamedTuple):
    """Whole lines, each of which ends in LF."""

    data: bytes | mmap
    size: int
    line: int
    """The number of its first line."""
    offset: int = 0
    padded: bool = False
    """Its last LF is not in the file."""

    def content(self) -> bytes:
        """Its bytes as the file has them."""
        return self.data[: self.size - 1 if self.padded else self.size]

    def pieces(self) -> Iterator[tuple[int, int]]:
        """Runs of whole lines that are short enough for all their hits to be held at once."""
        end = 0
        while (start := end) < self.size:
            end = self.data.find(b"\n", min(start + PIECE, self.size - 1)) + 1 or self.size
            yield start, end


class LongLine(NamedTuple):
    """A line over a limit. It comes before its block, in which an empty line stands for it."""

    line: int
    length: int
    limit: int
    unit: str = "bytes"

    def diagnostic(self, path: str) -> Record:
        message = f"the line has {self.length:,} {self.unit}, over the limit of {self.limit:,}"
        details = {"length": self.length, "limit": self.limit}
        return diagnostic(
            "warning", "max_line_chars_exceeded", message, path, line=self.line, details=details
        )


class Nul(NamedTuple):
    """From here on, the file is known to have a NUL at this offset."""

    offset: int


Part = Block | LongLine | Nul


def count_lines(data: bytes | memoryview) -> int:
    """Two vectorized passes are 2 to 15 times as fast as `bytes.count`, depending on the processor."""
    count: int = stringzilla.bytesum(stringzilla.translate(data, _ONE_FOR_LF))
    return count


def swap_line_ends(data: bytes) -> bytes:
    """Where NUL ends a line, it changes places with LF, so that blocks are made of lines all the same."""
    swapped: bytes = stringzilla.translate(data, _SWAPPED_ENDS)
    return swapped


def text_lines(data: bytes, padded: bool, errors: str = "replace") -> list[str]:
    """Whole lines as text. A CR at the very end of a file has no LF, so it is part of the last line."""
    lines = split_lines(data.decode(errors=errors))
    if padded and data.endswith(b"\r\n"):
        lines[-1] += "\r"
    return lines


def chunks_of(file: BinaryIO) -> Iterator[bytes]:
    """A file's bytes. Those of a pipe come as soon as they arrive."""
    return iter(partial(getattr(file, "read1", file.read), READ_BYTES), b"")


def as_utf8(chunks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    """Text in the encoding of its BOM, or else in the one that is given."""
    first = next(chunks, b"")
    codec = codec_for(first, encoding)
    if codec.startswith("utf-8"):
        return chain([first.removeprefix(codecs.BOM_UTF8)], chunks)
    return recoded(chain([first], chunks), codec)


def recoded(chunks: Iterator[bytes], codec: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(chunks, codec, "as-latin-1" if codec == "cp1252" else "replace"):
            yield text.encode(errors="replace")
    except UnicodeError as error:
        raise Skipped("decode_error", f"not valid {codec}: {error}") from None


def unless_binary(chunks: Iterator[bytes], *, live: bool) -> Iterator[bytes]:
    """Raises `Skipped` if there is a NUL near the start. Of a `live` stream, only one chunk is waited for."""
    held: list[bytes] = []
    size = 0
    for chunk in chunks:
        held.append(chunk)
        if chunk.find(0, 0, BINARY_PROBE - size) >= 0:
            raise binary_file(b"".join(held))
        size += len(chunk)
        if live or size >= BINARY_PROBE:
            break
    return chain(held, chunks)


def whole_lines(chunks: Iterable[bytes | Nul], line: int = 1, offset: int = 0) -> Iterator[Part]:
    """Blocks from chunks of UTF-8 that start at this line and offset."""
    pending: list[bytes] = []
    pending_size = 0

    def block(last: bytes, padded: bool) -> Iterator[Part]:
        start = offset
        if (length := pending_size + last.find(b"\n")) > MAX_LINE_BYTES:
            yield LongLine(line, length, MAX_LINE_BYTES)
            pending.clear()
            last, start = last[last.find(b"\n") :], offset + length
        data = b"".join((*pending, last))
        pending.clear()
        yield Block(data, data.rfind(b"\n") + 1, line, start, padded)

    uncounted = b""  # The lines of the last chunk, which is often the only one, need no counting.
    for chunk in chunks:
        if isinstance(chunk, Nul):
            yield chunk
            continue
        line += count_lines(uncounted)
        uncounted = b""
        if end := chunk.rfind(b"\n") + 1:
            yield from block(chunk, False)
            uncounted = chunk
            offset += pending_size + end
            pending_size = 0
        pending_size += len(chunk) - end
        if pending_size > MAX_LINE_BYTES:
            pending.clear()
        elif end < len(chunk):
            pending.append(chunk[end:])
    if pending_size:
        line += count_lines(uncounted)
        yield from block(b"\n", True)


def read_lines(
    file: BinaryIO,
    encoding: str | None = None,
    on_long_line: Callable[[LongLine], object] | None = None,
    *,
    is_text: bool = False,
) -> Iterator[str]:
    """Each line of an open file, with an empty one for a line over the limit.

    For a binary file it raises `Skipped` at once, before any line is asked for, unless it `is_text`.
    """
    chunks = as_utf8(chunks_of(file), encoding)
    chunks = chunks if is_text else unless_binary(chunks, live=not file.seekable())

    def runs() -> Iterator[list[str]]:
        for part in whole_lines(chunks):
            if isinstance(part, Block):
                yield text_lines(part.data[: part.size], part.padded)
            elif isinstance(part, LongLine) and on_long_line:
                on_long_line(part)

    return chain.from_iterable(runs())
