"""Which repository a search of a commit means, from its operands or from a record's path."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from siftline.errors import SiftlineError
from siftline.git import Git


@lru_cache(maxsize=512)
def _repository_at(directory: str) -> Git:
    return Git.at(directory, bare=True)


_commit_at = lru_cache(maxsize=512)(Git.commit_at)


def repository_of_record(root: str, path: str, commit: str) -> Git:
    """The repository of a file that was found in a commit: the nearest above it that has the commit."""
    directory = os.path.abspath(root)
    with suppress(SiftlineError):
        nearest = _repository_at(os.path.abspath(os.path.join(root, os.path.dirname(path))))
        holds_root = f"{directory}/".startswith(f"{nearest.top}/")  # The usual case needs no question to Git.
        if holds_root or _commit_at(nearest, commit):
            return nearest
    return _repository_at(directory)


def repository_of_operands(root: str, paths: Sequence[str]) -> Git:
    """The one repository that holds the paths, which need not exist on disk."""
    # A search starts here, and a process that lives long may have seen repositories come and go.
    _repository_at.cache_clear()
    _commit_at.cache_clear()
    found = {Git.at(os.path.join(root, path), bare=True) for path in paths or [""]}
    if len(found) > 1:
        tops = " and ".join(sorted(git.top for git in found)[:2])
        raise SiftlineError("usage", f"a revision belongs to one repository, but the paths are in {tops}")
    return found.pop()
