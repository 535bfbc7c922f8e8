"""The index on disk.

The index of a directory is `index/KEY` in the cache, where KEY is a hash of the directory's real path, and
the segments `index/KEY.NAME` that it lists. A segment never changes, and `KEY` is replaced by a rename.

`KEY` is a line that names the format, a 64-bit checksum of the rest, the first three fields of `Tables` and
the sizes of the others, marshalled, and then those buffers. Files are numbered in path order. Each is cut, at
line ends, into blocks, which are numbered in the same order. A block's signature has a bit set for each
gram of its folded text (`grams.py`), and its size is a power of two that suits the number of grams.

A segment is a series of shards. A shard holds signatures of one size, transposed: row n has bit n of each,
so that a query reads one row for a gram. Each page of a segment has a checksum, tested when it is read.
"""

import marshal
import mmap
import os
import sys
from collections.abc import Collection
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import NamedTuple

import stringzilla

from siftline.cache import cache_path

FORMAT = f"siftline index 10 {sys.byteorder} {sys.implementation.cache_tag}\n".encode()
PAGE = 4096
KEY_BYTES = 20
NAME_BYTES = 6

# The flags of a file.
BINARY = 1
OPAQUE = 2
"""It has no signature: it is UTF-16, has an enormous line, or could not be read."""
NOT_UTF8 = 4
HAS_CR = 8
HAS_BOM = 16


class Shard(NamedTuple):
    bits: int
    """The base-2 logarithm of its signatures' size."""
    offset: int
    owners: bytes
    """int32 for each column: its block, or -1. There are 8 for each byte of a row."""


class Segment(NamedTuple):
    name: str
    checksums: bytes
    """uint64 for each page."""
    shards: list[Shard]


Buffer = bytes | memoryview


class Tables(NamedTuple):
    root: str
    built: float
    segments: list[Segment]
    paths: Buffer = b""
    """Of the files, in order, with a NUL between them."""
    stamps: Buffer = b""
    flags: Buffer = b""
    """A byte for each file."""
    content_keys: Buffer = b""
    """For each file, its `content_key`, or zeros."""
    first_blocks: Buffer = bytes(4)
    """int32 for each file, and one more."""
    block_files: Buffer = b""
    """int32 for each block."""
    block_extents: Buffer = b""
    """int64 offset, length and line number for each block."""
    recording: Buffer = b""
    """The packed `Recordings`."""


def checksum(data: bytes | memoryview) -> int:
    value: int = stringzilla.hash(data)
    return value


def key(real_root: str) -> str:
    return f"{checksum(os.fsencode(real_root)):016x}"


def index_path(root: str) -> str:
    return cache_path("index", key(os.path.realpath(root)))


def dumps(tables: Tables) -> bytes:
    segments = [(name, sums, list(map(tuple, shards))) for name, sums, shards in tables.segments]
    buffers = tables[3:]
    body = b"".join((marshal.dumps((tables.root, tables.built, segments, list(map(len, buffers)))), *buffers))
    return FORMAT + checksum(body).to_bytes(8) + body


def load(path: str) -> Tables | None:
    """None if the file is missing, damaged or of another format."""
    try:
        with open(path, "rb", buffering=0) as file:
            # Mapping takes a fifth of the time of reading, and the file is only ever replaced by a rename.
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError):
        return None
    body = memoryview(data)[len(FORMAT) + 8 :]
    if data[: len(FORMAT) + 8] != FORMAT + checksum(body).to_bytes(8):
        return None
    root, built, stored, sizes = marshal.loads(body)
    segments = [Segment(name, sums, [Shard(*each) for each in shards]) for name, sums, shards in stored]
    edges = accumulate(sizes, initial=len(body) - sum(sizes))
    return Tables(root, built, segments, *(body[start:end] for start, end in pairwise(edges)))


def files_of(root: str) -> list[str]:
    """All that is stored for a directory, what a killed build left included."""
    folder, name = os.path.split(index_path(root))
    with suppress(FileNotFoundError):
        return sorted(os.path.join(folder, each) for each in os.listdir(folder) if each.startswith(name))
    return []


def clear(root: str) -> None:
    for path in files_of(root):
        with suppress(FileNotFoundError):
            os.remove(path)


def remove_segments(root: str, keep: Collection[str]) -> None:
    """Remove the segments that are no longer listed, and what a killed build left."""
    for path in files_of(root):
        name = os.path.basename(path).partition(".")[2]
        has_random_name = len(name) == 2 * NAME_BYTES and set(name) <= set("0123456789abcdef")
        if has_random_name and name not in keep:
            with suppress(FileNotFoundError):
                os.remove(path)
