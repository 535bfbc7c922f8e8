"""A cache that lets a search skip text which cannot match. It never changes an answer.

The index may only rule out a file whose stamp proves it unchanged. `build` makes it, `plan` turns a pattern
into a question for it, and `sieve` applies the answer during a search. `store` describes the format.
"""

import marshal
import os
import struct
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import starmap
from typing import TYPE_CHECKING, NamedTuple

from siftline.cache import cache_path
from siftline.index import store
from siftline.index.listings import Listings, Saved
from siftline.index.stamps import STAMP_BYTES, UNKNOWN, fields, pack, stamp
from siftline.listing import open_directory
from siftline.records import batch_files

if TYPE_CHECKING:
    from siftline.index.segments import SegmentReader
    from siftline.pattern import Pattern, Query


class Index:
    def __init__(self, path: str, tables: store.Tables) -> None:
        self.path = path
        self.tables = tables
        self.first_blocks = memoryview(tables.first_blocks).cast("i")
        self.block_files = memoryview(tables.block_files).cast("i")
        self.block_places = memoryview(tables.block_places).cast("q")
        self.sizes = memoryview(tables.stamps).cast("q")[2::4]
        self._names: dict[str, list[str]] = {}
        self._last_answer: tuple[Pattern, list[int] | None] | None = None

    @staticmethod
    def open(root: str) -> "Index | None":
        """The index of exactly this directory, if it has a sound one."""
        root = os.path.realpath(root)
        path = store.index_path(root)
        # Both stages of a composition ask for it. One that is out of date is slower, but never wrong.
        global _last_opened
        try:
            identity = (path, stamp(os.stat(path)))
        except OSError:
            return None
        if not _last_opened or _last_opened[0] != identity:
            tables = store.load(path)
            _last_opened = (identity, Index(path, tables) if tables and tables.root == root else None)
        return _last_opened[1]

    @cached_property
    def saved_listings(self) -> Saved:
        saved: Saved = marshal.loads(self.tables.listings)
        return saved

    def listings(self, folder: str) -> Listings:
        return Listings(self.saved_listings, folder)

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
        marks = self.tables.flags.translate(bytes(flags & ~store.READ_WHOLE != 0 for flags in range(256)))
        found = [-1]
        while (at := marks.find(1, found[-1] + 1)) >= 0:
            found.append(at)
        return found[1:]

    @cached_property
    def paths(self) -> list[str]:
        """Of each file, by number."""
        return [
            folder + name for folder, (_, names) in self.tables.folders.items() for name in names.split("/")
        ]

    def blocks(self, pattern: "Pattern") -> list[int] | None:
        """The blocks that may match, in order. None if the index cannot tell."""
        from siftline.index.plan import ANYTHING, plan

        if not self._last_answer or self._last_answer[0] is not pattern:
            blocks = None
            if (needs := plan(pattern.tree)) != ANYTHING and self.segments is not None:
                blocks = sorted(block for segment in self.segments for block in segment.blocks(needs))
            self._last_answer = (pattern, blocks)
        return self._last_answer[1]

    def candidates(self, query: "Query") -> list[str] | None:
        """The paths that a search had to look at when the index was built. None means all."""
        from siftline.pattern import compile_query

        if query.invert or (blocks := self.blocks(compile_query(query))) is None:
            return None
        return sorted(
            map(self.paths.__getitem__, {*map(self.block_files.__getitem__, blocks), *self.flagged})
        )

    def numbers(self, folder: str, names: list[str]) -> Sequence[int]:
        """The numbers of some files of a directory; -1 for a new one."""
        first, joined = self.tables.folders.get(folder, (0, ""))
        if joined == "/".join(names):
            return range(first, first + len(names))
        known = self._names.get(folder) or self._names.setdefault(folder, joined.split("/"))
        at = bisect_left(known, names[0])
        if known[at : at + len(names)] == names:
            return range(first + at, first + at + len(names))
        places = ((name, bisect_left(known, name)) for name in names)
        return [first + at if known[at : at + 1] == [name] else -1 for name, at in places]

    def changed(self, numbers: Sequence[int], names: list[str], folder_fd: int) -> list[str]:
        """Those of the files that are not provably unchanged."""
        stamps, stat = self.tables.stamps, os.stat
        if isinstance(numbers, range):
            # Most of an indexed search is spent on this line. It is a third faster than the loop below.
            with suppress(OSError, struct.error):
                now = b"".join(starmap(pack, [fields(stat(name, dir_fd=folder_fd)) for name in names]))
                if stamps.startswith(now, numbers.start * STAMP_BYTES):
                    return []
        changed = []
        for number, name in zip(numbers, names, strict=True):
            try:
                now = stamp(stat(name, dir_fd=folder_fd)) if number >= 0 else UNKNOWN
            except OSError:
                now = UNKNOWN
            if now == UNKNOWN or not stamps.startswith(now, number * STAMP_BYTES):
                changed.append(name)
        return changed

    def stale_in(self, folder: str, names: list[str]) -> list[str]:
        """The same, for a directory that is not open."""
        try:
            fd = open_directory(os.path.join(self.tables.root, folder))
        except OSError:
            return names
        try:
            return self.changed(self.numbers(folder, names), names, fd)
        finally:
            os.close(fd)

    def stale(self, paths: Iterable[str]) -> list[str]:
        """The same, for paths from the root."""
        return [
            folder + name for folder, names in batch_files(paths) for name in self.stale_in(folder, names)
        ]


_last_opened: tuple[tuple[str, bytes], Index | None] | None = None


class Place(NamedTuple):
    """A directory within an index."""

    within: Index
    folder: str


class Indexes:
    """Finds the nearest index at or above each directory. It is false when there is none to find."""

    def __init__(self, root: str = "", only: Index | None = None) -> None:
        self._root = root
        self._only = only
        self._keys: set[str] = set()
        if not only:
            with suppress(OSError):
                self._keys.update(os.listdir(cache_path("index")))
        self._known: dict[str, tuple[str, Place | None]] = {}

    def __bool__(self) -> bool:
        return bool(self._only or self._keys)

    def locate(self, prefix: str) -> Place | None:
        """For a directory that is given from the root: empty, or ending in a slash."""
        if self._only:
            return Place(self._only, prefix)
        if prefix not in self._known:
            cut = prefix.rfind("/", 0, -1) + 1
            parent, name = self._known.get(prefix[:cut]), prefix[cut:]
            # A wrong guess, through a link, only finds no file with the right stamp.
            if parent and name != "../":
                self._known[prefix] = self._descend(*parent, name)
            else:
                found = self._descend("", None, "/")
                for part in filter(None, os.path.realpath(os.path.join(self._root, prefix)).split("/")):
                    found = self._descend(*found, part + "/")
                self._known[prefix] = found
        return self._known[prefix][1]

    def _descend(self, parent: str, place: Place | None, name: str) -> tuple[str, Place | None]:
        real = parent + name
        if place and place.folder + name in place.within.tables.folders:
            return real, Place(place.within, place.folder + name)
        if store.key(real[:-1] or "/") in self._keys and (index := Index.open(real)):
            return real, Place(index, "")
        return real, place and Place(place.within, place.folder + name)
