"""The cache directory. Only its owner can read it, and deleting it loses nothing."""

import os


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


def index_keys() -> set[str]:
    """The names among the stored indexes. With none, a search need not import the index's reader."""
    try:
        return set(os.listdir(cache_path("index")))
    except OSError:
        return set()
