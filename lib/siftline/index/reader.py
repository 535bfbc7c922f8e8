"""An index that is open, and how to find the one that covers a directory."""

import os
import re
import sys
from _weakref import ref  # The `weakref` module takes a millisecond to import.
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import TYPE_CHECKING, NamedTuple, cast

from siftline.cache import cache_path, index_keys
from siftline.index import store
from siftline.index.recording import Recordings, below, has
from siftline.tree import stamps
from siftline.tree.stamps import STAMP_BYTES, UNKNOWN

if TYPE_CHECKING:
    from siftline.index.plan import Plan
    from siftline.index.segments import SegmentReader


class Index:
    def __init__(self, path: str, tables: store.Tables) -> None:
        self.path = path
        self.tables = tables
        self.root = tables.root
        self.identity = f"{os.path.basename(path)}:{tables.built!r}"
        """Its key and the time of its build."""
        self.first_blocks = memoryview(tables.first_blocks).cast("i")
        self.block_files = memoryview(tables.block_files).cast("i")
        self.block_extents = memoryview(tables.block_extents).cast("q")
        self.sizes = memoryview(tables.stamps).cast("q")[2::4]

    @staticmethod
    def open(root: str) -> "Index | None":
        """The index of exactly this directory, if it has a sound one."""
        path = store.index_path(root)
        index = _load(path, stamps.stamp(path))
        return index if index and index.tables.root == os.path.realpath(root) else None

    @cached_property
    def recordings(self) -> Recordings:
        return Recordings(self.tables.recording)

    @cached_property
    def paths(self) -> list[str]:
        """The path of each file. Files are numbered in the order of their paths."""
        return str(self.tables.paths, "utf-8", "surrogatepass").split("\0") if self.tables.paths else []

    @cached_property
    def segments(self) -> "list[SegmentReader] | None":
        """None if a newer build has removed one."""
        from siftline.index.segments import SegmentReader

        with suppress(OSError):
            return [SegmentReader(self.path, segment) for segment in self.tables.segments]
        return None

    @cached_property
    def flagged(self) -> list[int]:
        """The files that have something to report, or to read, whatever the pattern."""
        notable = bytes(flags & (store.BINARY | store.OPAQUE | store.NOT_UTF8) for flags in range(256))
        return [
            found.start() for found in re.finditer(rb"[^\0]", bytes(self.tables.flags).translate(notable))
        ]

    def stamp_of(self, file: int) -> bytes:
        return bytes(self.tables.stamps[file * STAMP_BYTES : (file + 1) * STAMP_BYTES])

    def recorded_stamps(self) -> list[tuple[list[str], store.Buffer]]:
        """Sorted paths with their stamps: the files, and the directories and rules that shaped the walk."""
        walks = [(each.dependencies, each.stamps) for each in self.recordings.all()]
        return [(self.paths, self.tables.stamps), *walks]

    def recorded_folders(self) -> list[str]:
        """The directories that hold what is recorded."""
        walked = {folder for each in self.recordings.all() for folder in each.folders}
        return sorted(walked or {"", *(path[: path.rfind("/") + 1] for path in self.paths)})

    def recorded_below(self, folder: str) -> list[str]:
        return [
            path
            for paths, _ in self.recorded_stamps()
            for path in (paths[below(paths, folder)] if folder else paths)
        ]

    def has_recorded(self, path: str) -> bool:
        return any(has(paths, path) for paths, _ in self.recorded_stamps())

    @cached_property
    def _inodes(self) -> bytes:
        return memoryview(self.tables.stamps).cast("Q")[3::4].tobytes()

    def paths_of_inode(self, inode: int) -> Iterator[str]:
        wanted, at = inode.to_bytes(8, sys.byteorder), -1
        while (at := self._inodes.find(wanted, at + 1)) >= 0:
            if not at % 8:
                yield self.paths[at // 8]

    def blocks(self, plan: "Plan", *, by_file: bool = False) -> list[int] | None:
        """The blocks that may match, in order. None if the index cannot tell.

        `by_file` is for a match that may span blocks. It gives the first block of each file that may match.
        """
        if self.segments is None:
            return None
        if by_file:
            return sorted(map(self.first_blocks.__getitem__, self._files(plan)))
        blocks = sorted(chain.from_iterable(segment.blocks(plan) for segment in self.segments))
        del blocks[: bisect_left(blocks, 0)]
        return blocks

    def _files(self, plan: "Plan") -> set[int]:
        if plan.is_one_text:
            return set(map(self.block_files.__getitem__, self.blocks(plan) or ()))
        parts = [self._files(cast("Plan", part)) for part in plan.parts]
        return set.intersection(*parts) if plan.needs_all else set().union(*parts)

    def numbers(self, paths: list[str]) -> range | list[int]:
        """The number of each of some paths, or -1 for one that is not here."""
        first = bisect_left(self.paths, paths[0])
        if self.paths[first : first + len(paths)] == paths:
            return range(first, first + len(paths))
        first, stop = bisect_left(self.paths, min(paths)), bisect_right(self.paths, max(paths))
        if stop - first > 8 * len(paths):
            return [bisect_left(self.paths, path) if has(self.paths, path) else -1 for path in paths]
        known = dict(zip(self.paths[first:stop], range(first, stop), strict=True))
        return list(map(known.get, paths, repeat(-1)))

    def stale(self, paths: Sequence[str]) -> list[str]:
        """The paths, from the root, that are new or not provably unchanged."""
        if not (paths := list(paths)):
            return []
        known = b"".join([self.stamp_of(file) if file >= 0 else UNKNOWN for file in self.numbers(paths)])
        return [paths[at] for at in stamps.changed(self.root, paths, known)]


_open_indexes: dict[str, ref[Index]] = {}


@lru_cache(maxsize=3)
def _load(path: str, _stamp: bytes) -> Index | None:
    """It is cached by the stamp of its file, since `walk` and `match` both ask for the same index."""
    if not (tables := store.load(path)):
        return None
    index = Index(path, tables)
    identity = index.identity
    _open_indexes[identity] = ref(index, lambda _: _open_indexes.pop(identity, None))
    with suppress(OSError):
        os.utime(path + ".lock")  # The catalog takes this as its last use.
    return index


def forget_indexes() -> None:
    """Let go of the indexes that nothing else holds, such as those that have been replaced."""
    _load.cache_clear()


class IndexedFolder(NamedTuple):
    """A directory within an index."""

    within: Index
    folder: str


class Indexes:
    """Finds the nearest index at or above a directory. It is false when there is none to find."""

    def __init__(self, root: str = "", preferred: str | None = None) -> None:
        """The index whose identity is `preferred` is used while it is open, even once it is replaced."""
        self._root = root
        self._preferred = _open_indexes[preferred]() if preferred in _open_indexes else None
        self._located: dict[str, IndexedFolder | None] = {}
        self._keys = index_keys()

    def __bool__(self) -> bool:
        return bool(self._keys)

    def locate(self, prefix: str) -> IndexedFolder | None:
        """For a directory that is given from the root: empty, or ending in a slash."""
        if prefix not in self._located:
            self._located[prefix] = self._nearest(os.path.realpath(os.path.join(self._root, prefix)))
        return self._located[prefix]

    def _nearest(self, directory: str) -> IndexedFolder | None:
        real = top = os.path.join(directory, "")
        while top:
            root = top[:-1] or "/"
            if self._preferred and self._preferred.root == root:
                return IndexedFolder(self._preferred, real[len(top) :])
            if (key := store.key(root)) in self._keys:
                path = cache_path("index", key)
                if (index := _load(path, stamps.stamp(path))) and index.root == root:
                    return IndexedFolder(index, real[len(top) :])
            top = top[: top.rfind("/", 0, -1) + 1]
        return None
