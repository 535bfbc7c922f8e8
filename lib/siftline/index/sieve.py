"""Decides, a directory at a time, which files a search must read, and which parts of them."""

from bisect import bisect_left
from collections.abc import Collection
from typing import NamedTuple

from siftline.index import Index, Indexes
from siftline.index.store import BINARY, NOT_UTF8, OPAQUE, READ_WHOLE
from siftline.pattern import Pattern

_MAX_EXTENT = 256 << 10


class Extent(NamedTuple):
    offset: int
    length: int
    line: int


_Needs = dict[int, list[Extent] | None]
"""By file number: the parts to read, None for all of it, or an empty list if it is binary."""


class Sieve:
    def __init__(
        self, indexes: Indexes, pattern: Pattern, limits: tuple[int, int] | None, whole_files: bool
    ) -> None:
        """With `limits` on the bytes of a file and of a line, a file that may break one must be read."""
        self._indexes = indexes
        self._pattern = pattern
        self._limits = limits
        self._whole_files = whole_files

    def narrow(
        self, prefix: str, names: list[str], folder_fd: int, recoded: Collection[str]
    ) -> tuple[list[str], dict[str, list[Extent]]]:
        """The names to look at, and the extents of those that need not be read whole."""
        place = self._indexes.locate(prefix)
        if not place or (blocks := place.within.blocks(self._pattern)) is None:
            return names, {}
        index = place.within
        numbers = index.numbers(place.folder, names)
        runs = [numbers] if isinstance(numbers, range) else [range(n, n + 1) for n in numbers if n >= 0]
        needs: _Needs = {}
        for run in runs:
            self._add_needs(index, blocks, run, needs)
        if not needs and not recoded:
            return index.changed(numbers, names, folder_fd), {}

        by_name = {name: needs[n] for name, n in zip(names, numbers, strict=True) if n in needs}
        whole = {name for name, extents in by_name.items() if extents is None}.union(recoded)
        if 4 * len(whole) < len(names):
            whole.update(index.changed(numbers, names, folder_fd))
        else:  # A file that is read whole anyway needs no proof.
            others = [n for name, n in zip(names, numbers, strict=True) if name not in whole]
            whole.update(index.changed(others, [name for name in names if name not in whole], folder_fd))
        extents = {name: parts for name, parts in by_name.items() if parts is not None and name not in whole}
        return [name for name in names if name in whole or name in extents], extents

    def _add_needs(self, index: Index, blocks: list[int], files: range, needs: _Needs) -> None:
        firsts, places, flags = index.first_blocks, index.block_places, index.tables.flags
        for block in _between(blocks, firsts[files.start], firsts[files.stop]):
            file = index.block_files[block]
            if self._whole_files or firsts[file + 1] - firsts[file] == 1 or flags[file] & READ_WHOLE:
                needs[file] = None
                continue
            offset, length, line = places[3 * block : 3 * block + 3]
            extents = needs[file] = needs.get(file) or []
            if extents and (last := extents[-1]).offset + last.length == offset and last.length < _MAX_EXTENT:
                extents[-1] = Extent(last.offset, last.length + length, last.line)
            else:
                extents.append(Extent(offset, length, line))
        for file in _between(index.flagged, files.start, files.stop):
            if flags[file] & BINARY:
                needs[file] = []
            elif flags[file] & (OPAQUE | NOT_UTF8 if self._limits else OPAQUE):
                needs[file] = None
        if self._limits and max(index.sizes[files.start : files.stop]) > min(self._limits):
            max_file, max_line = self._limits
            for file in files:
                lengths = places[3 * firsts[file] + 1 : 3 * firsts[file + 1] : 3]
                if index.sizes[file] > max_file or max(lengths, default=0) > max_line:
                    needs[file] = None


def _between(ordered: list[int], start: int, stop: int) -> list[int]:
    return ordered[bisect_left(ordered, start) : bisect_left(ordered, stop)]
