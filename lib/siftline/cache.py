"""The cache directory. Only its owner can read it, and deleting it loses nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO


def cache_path(*parts: str) -> str:
    """A path under `$XDG_CACHE_HOME/siftline`. Nothing is created."""
    base = os.environ.get("XDG_CACHE_HOME", "")
    # The XDG specification says to ignore a relative value.
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "siftline", *parts)


def cache_dir(name: str) -> str:
    """The directory for one kind of cached data, created if need be."""
    os.makedirs(cache_path(), mode=0o700, exist_ok=True)
    os.makedirs(cache_path(name), mode=0o700, exist_ok=True)
    return cache_path(name)


def create_private(path: str) -> BinaryIO:
    """An empty file, open for writing, that only its owner can read."""
    return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb")


def replace_file(path: str, data: bytes) -> None:
    """Write a private file all at once, so that a reader sees either its old content or the new."""
    draft = f"{path}.{os.urandom(6).hex()}"
    with create_private(draft) as file:
        file.write(data)
    os.replace(draft, path)


@contextmanager
def exclusively(lock_path: str) -> Iterator[None]:
    """Wait until no other process holds this lock, and hold it."""
    import fcntl

    with open(os.open(lock_path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def index_keys() -> set[str]:
    """The names among the stored indexes. With none, a search need not import the index's reader."""
    try:
        return set(os.listdir(cache_path("index")))
    except OSError:
        return set()
