"""What the parser found in a text, kept in the cache under the text's content key.

No path is stored, so a new branch, worktree or clone finds what another has parsed. An entry is one file,
which is renamed into place, so processes need no locks. Whatever cannot be read or written is parsed again.
"""

import marshal
import os
import zlib
from contextlib import suppress
from functools import cache
from typing import Any

from siftline.cache import cache_dir, cache_path, replace_file
from siftline.tree import content_key

MAX_BYTES = 512 << 20
"""The oldest entries are removed to stay near this."""
_SHARDS = 256
_WRITES_PER_SWEEP = 16
_CHECKSUM_BYTES = 4


def entry_path(text: str, language: str) -> str:
    key = content_key(text.encode(errors="replace")).hex()
    return cache_path("symbols", key[:2], f"{key[2:]}.{language}.{_edition()}")


@cache
def _edition() -> str:
    """Changes with the grammars and with the code that reads their trees, which makes old entries unused."""
    from importlib.util import find_spec

    here = os.path.dirname(__file__)
    parser = find_spec("ast_grep_py")
    folders = [here, os.path.join(here, "grammars"), *((parser and parser.submodule_search_locations) or ())]
    files = sorted(
        (entry.name, entry.stat().st_size, entry.stat().st_mtime_ns)
        for folder in folders
        for entry in os.scandir(folder)
        if entry.is_file()
    )
    return f"{zlib.crc32(repr((files, marshal.version)).encode()):08x}"


def load(path: str) -> Any:
    """The value that was saved, or None."""
    try:
        with open(path, "rb", buffering=0) as file:
            data = file.read()
    except OSError:
        return None
    checksum, packed = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
    return marshal.loads(packed) if packed and checksum == _checksum(packed) else None


def save(path: str, value: Any) -> None:
    packed = marshal.dumps(value)
    shard = os.path.dirname(path)
    with suppress(OSError):
        if not os.path.isdir(shard):
            cache_dir("symbols")
            os.makedirs(shard, mode=0o700, exist_ok=True)
        replace_file(path, _checksum(packed) + packed)
        is_large = len(packed) * _WRITES_PER_SWEEP > MAX_BYTES // _SHARDS
        if is_large or os.urandom(1)[0] % _WRITES_PER_SWEEP == 0:
            _sweep(shard, path)


def _checksum(packed: bytes) -> bytes:
    return zlib.crc32(packed).to_bytes(_CHECKSUM_BYTES)


def _sweep(shard: str, newest: str) -> None:
    """Keys spread evenly, so each shard keeps to its share of the room."""
    entries = [(entry.stat(), entry.path) for entry in os.scandir(shard) if entry.path != newest]
    room = MAX_BYTES // _SHARDS - os.stat(newest).st_size
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        room -= max(status.st_size, status.st_blocks * 512)
        if room < 0:
            os.unlink(path)
