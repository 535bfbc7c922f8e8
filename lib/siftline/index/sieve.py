"""Decides, a batch at a time, which files a search must read, and which parts of them."""

from bisect import bisect_left
from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

from siftline.index.reader import Index, Indexes
from siftline.index.store import BINARY, NOT_UTF8, OPAQUE, READ_WHOLE
from siftline.pattern import Pattern
from siftline.tree.stamps import STAMP_BYTES, changed

_MAX_EXTENT = 256 << 10


class Extent(NamedTuple):
    offset: int
    length: int
    line: int


_Needs = dict[int, list[Extent] | None]
"""By file: the parts to read, None for all of it, or an empty list if it is binary."""


class Sieve:
    def __init__(
        self, indexes: Indexes, root: str, pattern: Pattern, limits: tuple[int, int] | None, whole_files: bool
    ) -> None:
        """With `limits` on the bytes of a file and of a line, a file that may break one must be read."""
        self._indexes = indexes
        self._root = root
        self._pattern = pattern
        self._limits = limits
        self._whole_files = whole_files

    def narrow(self, paths: list[str], recoded: Collection[str]) -> tuple[list[str], dict[str, list[Extent]]]:
        """The paths to look at, and the extents of those that need not be read whole."""
        shared, last = min(paths), max(paths)
        while not (last.startswith(shared) and shared[-1:] in ("", "/")):
            shared = shared[: shared.rfind("/", 0, -1) + 1]
        place = self._indexes.locate(shared)
        if not place or (blocks := place.within.blocks(self._pattern)) is None:
            return paths, {}
        index, folder = place
        runs = list(
            index.runs(paths if folder == shared else [folder + path[len(shared) :] for path in paths])
        )
        needs: _Needs = {}
        for at, files in runs:
            needs |= {
                at + file - files.start: parts for file, parts in self._needs(index, blocks, files).items()
            }
        if recoded:
            needs |= {at: None for at, path in enumerate(paths) if path in recoded}

        known = index.stamps_of(runs, len(paths))
        if 4 * list(needs.values()).count(None) < len(paths):
            needs |= dict.fromkeys(changed(self._root, paths, known))
        else:  # A file that is read whole anyway needs no proof.
            others = [at for at in range(len(paths)) if needs.get(at, ()) is not None]
            stamps = b"".join([known[at * STAMP_BYTES : (at + 1) * STAMP_BYTES] for at in others])
            needs |= {others[at]: None for at in changed(self._root, [paths[at] for at in others], stamps)}
        extents = {paths[at]: parts for at, parts in needs.items() if parts is not None}
        return [paths[at] for at in sorted(needs)], extents

    def _needs(self, index: Index, blocks: list[int], files: range) -> _Needs:
        needs: _Needs = {}
        firsts, table, flags = index.first_blocks, index.block_extents, index.tables.flags
        for block in _between(blocks, firsts[files.start], firsts[files.stop]):
            file = index.block_files[block]
            if self._whole_files or firsts[file + 1] - firsts[file] == 1 or flags[file] & READ_WHOLE:
                needs[file] = None
                continue
            offset, length, line = table[3 * block : 3 * block + 3]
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
        if self._limits:
            max_file, max_line = self._limits
            for file in compress(files, map(min(self._limits).__lt__, index.sizes[files.start : files.stop])):
                lengths = table[3 * firsts[file] + 1 : 3 * firsts[file + 1] : 3]
                if index.sizes[file] > max_file or max(lengths, default=0) > max_line:
                    needs[file] = None
        return needs


def _between(ordered: list[int], start: int, stop: int) -> list[int]:
    return ordered[bisect_left(ordered, start) : bisect_left(ordered, stop)]
