"""What is searched in place of a file: its unpacked content, or a preprocessor's output."""

import os
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import BinaryIO

from siftline.blocks import READ_BYTES, chunks_of
from siftline.text import Failed

MAX_UNPACKED_BYTES = 256 << 20
MAX_RATIO = 1000
"""A file may unpack to `MAX_UNPACKED_BYTES`, or to this many times its size if that is more."""

_MODULES = {
    "gz": "gzip",
    "tgz": "gzip",
    "bz2": "bz2",
    "tbz2": "bz2",
    "xz": "lzma",
    "txz": "lzma",
    "lzma": "lzma",
}
_PROGRAMS = {
    "lz4": ["lz4", "-d", "-c"],
    "br": ["brotli", "-d", "-c"],
    "zst": ["zstd", "-q", "-d", "-c"],
    "zstd": ["zstd", "-q", "-d", "-c"],
    "Z": ["gzip", "-d", "-c"],
}
_SUFFIXES = {spelled: each for each in (*_MODULES, *_PROGRAMS) for spelled in (each, each.upper())}
PACKED = tuple(f".{suffix}" for suffix in _SUFFIXES)


def unpacked(path: str, file: BinaryIO, size: int) -> Iterator[bytes]:
    suffix = _SUFFIXES[path.rpartition(".")[2]]
    if suffix in _MODULES:
        chunks = _with_module(_MODULES[suffix], file)
    else:
        chunks = output_of(_PROGRAMS[suffix], file, "unpack_failed")
    room = limit = max(MAX_UNPACKED_BYTES, MAX_RATIO * size)
    for chunk in chunks:
        room -= len(chunk)
        if room < 0:
            message = f"it unpacks to over {limit:,} bytes, the limit for its size; unpack it into a pipe"
            raise Failed("max_unpacked_bytes_exceeded", message, {"size": size, "limit": limit})
        yield chunk


def _with_module(name: str, file: BinaryIO) -> Iterator[bytes]:
    import lzma
    import zlib

    try:
        with import_module(name).open(file) as content:
            yield from iter(partial(content.read, READ_BYTES), b"")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise Failed("unpack_failed", f"cannot unpack the file: {error}") from None


def output_of(command: list[str], file: BinaryIO, code: str) -> Iterator[bytes]:
    """What a program prints when it has the file on its stdin. `code` is that of a failure."""
    import shutil
    import subprocess
    import tempfile
    from contextlib import ExitStack

    with ExitStack() as stack:
        complaints = stack.enter_context(tempfile.TemporaryFile())
        try:
            os.set_blocking(file.fileno(), True)
        except OSError:  # A commit's file is only in memory.
            shutil.copyfileobj(file, file := stack.enter_context(tempfile.TemporaryFile()))
            file.seek(0)
        try:
            child = subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=complaints)
        except OSError as error:
            raise Failed(code, f"{command[0]} could not start: {error.strerror}") from None
        stack.enter_context(child)
        stack.callback(child.kill)
        assert child.stdout
        yield from chunks_of(stack.enter_context(open(child.stdout.fileno(), "rb", closefd=False)))
        if child.wait():
            complaints.seek(0)
            said = " ".join(complaints.read(500).decode(errors="replace").split())
            raise Failed(code, f"{command[0]} failed with status {child.returncode}: {said or 'no message'}")
