"""All the indexes in the cache: whose they are, when they were last used, and which can go.

Every file of an index starts with its key. Builds take turns through `KEY.lock`, which also holds the
root, and whose time is that of the last use.
"""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from siftline.cache import cache_dir, cache_path, create_private
from siftline.index import store

UNUSED_DAYS = 90
MAX_BYTES = 16 << 30


class Entry(NamedTuple):
    root: str
    """Empty if it is not known."""
    bytes: int
    last_used: float
    files: list[str]


def note_use(root: str) -> None:
    """Keep what is stored for a real path from being pruned."""
    with suppress(OSError):
        cache_dir("index")
        with create_private(store.index_path(root) + ".lock") as file:
            file.write(os.fsencode(root))


def entries() -> list[Entry]:
    """The one that was used last comes first."""
    found: dict[str, Entry] = {}
    with suppress(OSError), os.scandir(cache_path("index")) as files:
        for file in files:
            key, _, suffix = file.name.partition(".")
            with suppress(OSError):
                root, size, last_used, paths = found.get(key) or Entry("", 0, 0.0, [])
                status = file.stat()
                if suffix == "lock":
                    with open(file.path, "rb") as lock:
                        root = os.fsdecode(lock.read())
                paths.append(file.path)
                found[key] = Entry(root, size + status.st_size, max(last_used, status.st_mtime), paths)
    return sorted(found.values(), key=lambda entry: -entry.last_used)


def _is_gone(root: str) -> bool:
    try:
        os.stat(root)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def prune() -> None:
    """Remove the indexes of trees that are gone or long unused, and the oldest beyond `MAX_BYTES`."""
    total = 0
    for entry in entries():
        is_old = entry.last_used < time.time() - UNUSED_DAYS * 86_400
        if is_old or (entry.root and _is_gone(entry.root)) or (total and total + entry.bytes > MAX_BYTES):
            for path in entry.files:
                with suppress(OSError):
                    os.remove(path)
        else:
            total += entry.bytes
