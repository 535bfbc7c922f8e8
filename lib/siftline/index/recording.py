"""What a walk found, kept in the index so that a later one can skip the subtrees that have not changed."""

import marshal
from bisect import bisect_left
from typing import Any, NamedTuple


def below(paths: list[str], folder: str) -> slice:
    """The part of a sorted list that is in a folder. "0" is the character after the slash."""
    return slice(bisect_left(paths, folder), bisect_left(paths, folder[:-1] + "0"))


def has(paths: list[str], path: str) -> bool:
    """Whether a sorted list holds a path."""
    at = bisect_left(paths, path)
    return at < len(paths) and paths[at] == path


class Recording(NamedTuple):
    """One walk. Paths are from the index's root, and lists are sorted."""

    rules: dict[str, int]
    """For each folder that was entered, the key of the ignore rules that it inherited."""
    folders: list[str]
    dependencies: list[str]
    """The folders and ignore files on which the walk depended."""
    stamps: bytes
    """Those of the dependencies."""
    extra_files: list[str]
    """The walk's files are those of the index and these, less `missing_files`."""
    missing_files: list[str]
    ignored_files: list[str]
    ignored_dirs: list[str]
    allowed: list[str]
    """The hidden entries that a `!` rule matched."""
    committed: list[str]
    """The entries that a rule matched although Git tracked them."""
    tracked_keys: dict[str, int]
    """By the top of each repository in which a rule matched, the key of the files that it tracked."""
    ignore_files: list[str]
    ignore_file_notes: dict[str, dict[str, Any]]
    """For each, the keys of its `ignore_file` record."""
    unread: list[str]
    """Links and special files."""
    unread_kinds: dict[str, tuple[bool, bool]]
    """Whether each is a link, and whether it is ignored."""


class Recordings:
    """The walks of one index, by the name of their kind of scope. Each is unpacked when it is first used."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._packed: dict[str, bytes] = marshal.loads(data) if data else {}
        self._unpacked: dict[str, Recording] = {}

    @staticmethod
    def pack(recordings: dict[str, Recording]) -> bytes:
        return marshal.dumps({name: marshal.dumps(tuple(each)) for name, each in recordings.items()})

    def all(self) -> list[Recording]:
        return list(filter(None, map(self.get, sorted({*self._packed, *self._unpacked}))))

    def get(self, name: str) -> Recording | None:
        if name in self._packed:
            self._unpacked[name] = Recording(*marshal.loads(self._packed.pop(name)))
        return self._unpacked.get(name)
