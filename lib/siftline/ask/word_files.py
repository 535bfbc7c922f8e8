"""The files in which a directory's word index is kept, beside its index for patterns.

`KEY.words` is the manifest: a line that names the format, a checksum, and the fields of `Manifest`,
marshalled. It is replaced by a rename. `KEY.words.CHECKSUM` is a segment (see `postings`), which never
changes. A file that is missing, damaged or of another format counts as absent, and one that cannot be written
is done without.
"""

import marshal
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from siftline import __version__
from siftline.ask.postings import Segment
from siftline.cache import cache_dir, exclusively, replace_file
from siftline.index.store import checksum, files_of, index_path

_REVISION = 2
"""Raise it with any change to the formats, or to the terms and fields that a text gives."""
FORMAT = f"siftline words {_REVISION} {__version__} {sys.byteorder} {sys.implementation.cache_tag}\n".encode()
_CHECKSUM_BYTES = 8


class Manifest(NamedTuple):
    root: str
    segments: list[str]
    paths: str
    """From the root, with a NUL between them."""
    stamps: bytes
    numbers: bytes
    """int64 for each path, as `WordIndex` takes them, or -1 for a file that is not text."""
    skipped: dict[str, tuple[str, str, dict[str, Any]]]
    """The code, message and details that say why."""
    encodings: dict[str, str]
    """Of the files that were not read as UTF-8."""


def manifest_path(root: str) -> str:
    return index_path(root) + ".words"


def load_manifest(root: str) -> Manifest:
    with suppress(OSError), open(manifest_path(root), "rb") as file:
        header, body = file.read(len(FORMAT) + _CHECKSUM_BYTES), file.read()
        if header == FORMAT + checksum(body).to_bytes(_CHECKSUM_BYTES):
            return Manifest(*marshal.loads(body))
    return Manifest(root, [], "", b"", b"", {}, {})


def save_manifest(manifest: Manifest) -> None:
    """Also removes the segments that it does not list, and the drafts of killed runs. Hold the lock."""
    path = manifest_path(manifest.root)
    body = marshal.dumps(tuple(manifest))
    with suppress(OSError):
        replace_file(path, FORMAT + checksum(body).to_bytes(_CHECKSUM_BYTES) + body)
        for name in set(segment_names(manifest.root)) - set(manifest.segments):
            os.remove(f"{path}.{name}")


def segment_name(data: bytes | memoryview) -> str:
    return f"{checksum(data):016x}"


def segment_names(root: str) -> list[str]:
    """Of all the segments on disk, with those that an interrupted build left."""
    prefix = manifest_path(root) + "."
    with suppress(OSError):
        names = [path.removeprefix(prefix) for path in files_of(root) if path.startswith(prefix)]
        return [name for name in names if name != "lock"]
    return []


def load_segment(root: str, name: str) -> Segment | None:
    with suppress(OSError, ValueError), open(f"{manifest_path(root)}.{name}", "rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if data[-len(FORMAT) :] == FORMAT and segment_name(memoryview(data)) == name:
            # A question touches few pages, so a resident process need not keep those that were checked.
            data.madvise(mmap.MADV_DONTNEED)
            return Segment(data)
    return None


def save_segment(root: str, data: bytes) -> str | None:
    """Gives its name, or None if it could not be written. This process or its parent must hold the lock."""
    data += FORMAT
    name = segment_name(data)
    try:
        replace_file(f"{manifest_path(root)}.{name}", data)
    except OSError:
        return None
    return name


@contextmanager
def locked(root: str) -> Iterator[None]:
    """Waits for any other run that is changing this index. Readers need no lock."""
    with ExitStack() as stack:
        with suppress(OSError):
            cache_dir("index")
            stack.enter_context(exclusively(manifest_path(root) + ".lock"))
        yield
