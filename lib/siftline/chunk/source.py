"""Reads a file line by line, in bounded memory."""

import hashlib
import io
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple, cast

from siftline.text import BINARY_PROBE, Skipped, codec_for, decode

MAX_LINE_CHARS = 16 << 20


class Source(NamedTuple):
    path: str
    lines: Iterator[str]
    sha256: str | None
    """Of the file's bytes. A pipe has none, since its lines go out before its end is known."""


def read_source(path: str, file: BinaryIO, encoding: str | None = None) -> Source:
    """Raises `Skipped` for a binary file."""
    sha256 = None
    if file.seekable():
        start = file.tell()
        head = file.read(BINARY_PROBE)
        decode(head, encoding)
        digest = hashlib.sha256(head)
        while len(head) == BINARY_PROBE and (block := file.read(1 << 20)):
            digest.update(block)
        sha256 = digest.hexdigest()
        if len(head) < BINARY_PROBE:
            file = io.BytesIO(head)
        else:
            file.seek(start)
    else:
        head = cast(io.BufferedReader, file).peek()
        decode(head, encoding)
    return Source(path, _lines(file, codec_for(head, encoding)), sha256)


def _lines(file: BinaryIO, codec: str) -> Iterator[str]:
    read = io.TextIOWrapper(file, codec, "replace", newline="\n").readline
    while line := read(MAX_LINE_CHARS):
        if line[-1] == "\n":
            yield line[:-1].removesuffix("\r")
        elif len(line) < MAX_LINE_CHARS:
            yield line
        else:
            message = f"a line has over {MAX_LINE_CHARS:,} characters, so the rest of the file was not read"
            raise Skipped("line_too_long", message)
