"""An index that is open, and how to find the one that covers a directory."""

import os
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from siftline.cache import cache_path
from siftline.index import store
from siftline.index.recording import Recordings, below
from siftline.tree import stamps
from siftline.tree.stamps import STAMP_BYTES, UNKNOWN

if TYPE_CHECKING:
    from siftline.index.segments import SegmentReader
    from siftline.pattern import Pattern

_STALE_AT_ONCE = 1000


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
        self._last_answer: tuple[Pattern, list[int] | None] | None = None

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
        """Of each file, by number, which is in order."""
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
        marks = bytes(self.tables.flags).translate(
            bytes(flags & ~store.READ_WHOLE != 0 for flags in range(256))
        )
        found = [-1]
        while (at := marks.find(1, found[-1] + 1)) >= 0:
            found.append(at)
        return found[1:]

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
        found = ((paths, bisect_left(paths, path)) for paths, _ in self.recorded_stamps())
        return any(paths[at : at + 1] == [path] for paths, at in found)

    @cached_property
    def _inodes(self) -> bytes:
        return memoryview(self.tables.stamps).cast("Q")[3::4].tobytes()

    def paths_of_inode(self, inode: int) -> Iterator[str]:
        wanted, at = inode.to_bytes(8, sys.byteorder), -1
        while (at := self._inodes.find(wanted, at + 1)) >= 0:
            if not at % 8:
                yield self.paths[at // 8]

    def blocks(self, pattern: "Pattern") -> list[int] | None:
        """The blocks that may match, in order. None if the index cannot tell."""
        if not self._last_answer or self._last_answer[0] is not pattern:
            from siftline.index.plan import ANYTHING, plan

            blocks = None
            if (needs := plan(pattern.tree)) != ANYTHING and self.segments is not None:
                blocks = sorted(chain.from_iterable(segment.blocks(needs) for segment in self.segments))
                del blocks[: bisect_left(blocks, 0)]
            self._last_answer = (pattern, blocks)
        return self._last_answer[1]

    def runs(self, paths: list[str], start: int = 0) -> Iterator[tuple[int, range]]:
        """The stretches of a list that are consecutive files here: each one's position, and its numbers."""
        first = bisect_left(self.paths, paths[0]) if paths else 0
        if self.paths[first : first + len(paths)] == paths:
            yield start, range(first, first + len(paths))
        elif half := len(paths) // 2:
            yield from self.runs(paths[:half], start)
            yield from self.runs(paths[half:], start + half)

    def stamps_of(self, runs: list[tuple[int, range]], count: int) -> bytearray:
        """The stamps of a list of `count` paths, from its runs."""
        known = bytearray(UNKNOWN * count)
        for at, files in runs:
            stamps = self.tables.stamps[files.start * STAMP_BYTES : files.stop * STAMP_BYTES]
            known[at * STAMP_BYTES : at * STAMP_BYTES + len(stamps)] = stamps
        return known

    def stale(self, paths: Sequence[str]) -> list[str]:
        """The paths, from the root, that are new or not provably unchanged."""
        stale = []
        for start in range(0, len(paths), _STALE_AT_ONCE):
            part = list(paths[start : start + _STALE_AT_ONCE])
            known = self.stamps_of(list(self.runs(part)), len(part))
            stale += [part[at] for at in stamps.changed(self.tables.root, part, known)]
        return stale


@lru_cache(maxsize=2)
def _load(path: str, _stamp: bytes) -> Index | None:
    """Both stages of a composition ask for the same one. If it is out of date, it is only slower."""
    tables = store.load(path)
    return tables and Index(path, tables)


class IndexedFolder(NamedTuple):
    """A directory within an index."""

    within: Index
    folder: str


class Indexes:
    """Finds the nearest index at or above a directory. It is false when there is none to find."""

    def __init__(self, root: str = "", only: Index | None = None) -> None:
        self._root = root
        self._only = only
        self._keys: set[str] = set()
        if not only:
            with suppress(OSError):
                self._keys.update(os.listdir(cache_path("index")))
        self._open = lru_cache(maxsize=4)(Index.open)

    def __bool__(self) -> bool:
        return bool(self._only or self._keys)

    def locate(self, prefix: str) -> IndexedFolder | None:
        """For a directory that is given from the root: empty, or ending in a slash."""
        if self._only:
            return IndexedFolder(self._only, prefix)
        real = top = os.path.join(os.path.realpath(os.path.join(self._root, prefix)), "")
        while top:
            if store.key(top[:-1] or "/") in self._keys and (index := self._open(top)):
                return IndexedFolder(index, real[len(top) :])
            top = top[: top.rfind("/", 0, -1) + 1]
        return None
