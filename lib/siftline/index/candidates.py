"""Decides, a batch at a time, which files a search must read, and which parts of them."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, cast

from siftline.index.extents import Candidates, Extents, KeptNames
from siftline.index.reader import Index, Indexes
from siftline.index.recording import has
from siftline.index.store import BINARY, HAS_BOM, HAS_CR, KEY_BYTES, NOT_UTF8, OPAQUE
from siftline.pattern import Pattern
from siftline.records import Files
from siftline.tree import Tree
from siftline.tree.stamps import STAMP_BYTES, differing

if TYPE_CHECKING:
    from siftline.index.plan import Plan
    from siftline.tree.commit import CommitTree

_MAX_EXTENT = 256 << 10
_MAX_EXTENTS = 128
"""A file's extents are held in memory together. One with more is read whole, as a stream."""
_NOTHING = Candidates([], [])


class Demands(NamedTuple):
    """What a search needs beyond the blocks in which its pattern may match."""

    whole_files: bool = False
    spans_lines: bool = False
    reads_binary: bool = False
    reads_invalid: bool = False
    """Every file that is not valid UTF-8 must be read."""
    limits: tuple[int, int] | None = None
    """A file that may have more bytes, or a longer line, must be read."""
    counts_bytes: bool = False
    not_raw: Callable[[list[str]], Collection[str]] | None = None
    """Picks the files whose text is not the bytes that the index read, as with `--encoding`."""


class _Coverage:
    """Where the files of a batch are in an index."""

    def __init__(self, index: Index, folder: str, names: list[str]) -> None:
        self.of = index.identity, folder
        self.numbers = numbers = index.numbers([folder + name for name in names] if folder else names)
        self.absent: list[int] = []
        self.differing: list[int] | None = None
        """The positions of a commit's files whose content is not the indexed one."""
        self.total_bytes: int | None = None
        self.over_limits: dict[tuple[int, int], list[int]] = {}
        self.positions: Sequence[int]
        """For each of `files`, its position in the batch, or -1."""
        if isinstance(numbers, range):
            self.files, self.positions = numbers, range(len(numbers))
            return
        from array import array

        self.files = files = range(min(set(numbers) - {-1}, default=0), max(numbers) + 1)
        self.positions = positions = array("i", [-1]) * len(files)
        for at, number in enumerate(numbers):
            if number < 0 or positions[number - files.start] >= 0:
                self.absent.append(at)
            else:
                positions[number - files.start] = at

    def at(self, files: Iterable[int]) -> list[int]:
        """The positions of those of some files, all within `files`, that are in the batch."""
        return [at for file in files if (at := self.positions[file - self.files.start]) >= 0]

    def column(self, table: bytes | memoryview, width: int) -> bytes:
        """The entries of the batch in a table that has one for each file. An absent file has zeros."""
        if isinstance(self.numbers, range):
            return bytes(table[self.files.start * width : self.files.stop * width])
        blank = bytes(width)
        return b"".join([table[n * width : (n + 1) * width] if n >= 0 else blank for n in self.numbers])


class CandidateFilter:
    """For one search. The index may only rule out a file that the tree proves to be the indexed one."""

    def __init__(self, tree: Tree, pattern: Pattern, demands: Demands) -> None:
        self._tree = tree
        self._pattern = pattern
        self._demands = demands
        self._indexes = Indexes(tree.root, tree.index)
        self._blocks: dict[str, Sequence[int] | None] = {}
        self._changes: tuple[object, list[int]] = (None, [])

    def __bool__(self) -> bool:
        return bool(self._indexes)

    def narrow(self, batch: Files, *, may_stat: bool = True) -> Candidates | None:
        """None if every file must be read, or if telling needs the stamp of each and `may_stat` is off."""
        prefix, names = batch.prefix, batch.names
        shared = "" if isinstance(names, KeptNames) else _common_folder(names)
        if not (located := self._indexes.locate(prefix + shared)):
            return None
        index, folder = located
        if (blocks := self._blocks_of(index)) is None:
            return None
        changes = self._tree.changes_since(index.identity)
        if changes is None and not may_stat and not self._tree.commit:
            return None
        if isinstance(names, KeptNames):
            if not names.coverage or names.coverage.of != (index.identity, folder):
                names.coverage = _Coverage(index, folder, names)
            coverage = names.coverage
        elif folder.endswith(shared):
            coverage = _Coverage(index, folder[: len(folder) - len(shared)], names)
        else:
            coverage = _Coverage(index, folder, [name[len(shared) :] for name in names])

        if changes is not None and self._is_ruled_out(index, coverage, blocks, changes):
            return _NOTHING
        wanted = self._wanted(index, coverage, blocks)
        whole = [*coverage.absent, *self._changed(index, coverage, batch, changes, wanted)]
        if self._demands.not_raw and (others := self._demands.not_raw(paths := batch.paths())):
            whole += [at for at, path in enumerate(paths) if path in others]
        if self._tree.commit:
            for at, extents in wanted.items():
                wanted[at] = extents or (index.stamp_of(coverage.numbers[at]), None)
        wanted.update(dict.fromkeys(whole))
        order = sorted(wanted)
        ruled_out = (0, 0)
        if self._demands.counts_bytes:
            ruled_out = len(names) - len(order), _bytes_beyond(index, coverage, order)
        return Candidates([prefix + names[at] for at in order], list(map(wanted.get, order)), ruled_out)

    def _is_ruled_out(
        self, index: Index, coverage: _Coverage, blocks: Sequence[int], changes: Collection[str]
    ) -> bool:
        """A quick test, which most batches of a search for something rare pass."""
        demands, start, stop = self._demands, coverage.files.start, coverage.files.stop
        return not (
            coverage.absent
            or demands.limits
            or demands.counts_bytes
            or demands.not_raw
            or _between(blocks, index.first_blocks[start], index.first_blocks[stop])
            or _between(index.flagged, start, stop)
            or _between(self._changed_files(index, changes), start, stop)
        )

    def _changed_files(self, index: Index, changes: Collection[str]) -> list[int]:
        if self._changes[0] is not changes:
            numbers = (bisect_left(index.paths, path) for path in changes if has(index.paths, path))
            self._changes = changes, sorted(numbers)
        return self._changes[1]

    @cached_property
    def _plan(self) -> "Plan | None":
        """None if it rules nothing out. A search with no index does not pay for the planner's import."""
        from siftline.index.plan import ANYTHING, plan

        planned = plan(self._pattern.tree, spans_lines=self._demands.spans_lines)
        return None if planned == ANYTHING else planned

    def _blocks_of(self, index: Index) -> Sequence[int] | None:
        if index.identity not in self._blocks:
            blocks: Sequence[int] | None = None
            if self._plan is not None:
                blocks = index.blocks(self._plan, by_file=self._demands.spans_lines)
            if blocks is None and self._tree.commit:  # The disk is still quicker to read than Git is.
                blocks = range(len(index.block_files))
            self._blocks[index.identity] = blocks
        return self._blocks[index.identity]

    def _wanted(self, index: Index, coverage: _Coverage, blocks: Sequence[int]) -> dict[int, Extents | None]:
        """By position, what must be read of the files if they are unchanged. It runs once for each block."""
        wanted: dict[int, Extents | None] = {}
        demands, positions, files = self._demands, coverage.positions, coverage.files
        firsts, block_files, table = index.first_blocks, index.block_files, index.block_extents
        flags, start = index.tables.flags, files.start
        # A file of one block is cheapest to read whole, unless it is a commit's, whose stamp is checked.
        small = 0 if self._tree.commit else 1
        whole_files = demands.whole_files or demands.spans_lines
        # In strict reading a lone CR ends a line, so the blocks' line numbers do not hold.
        indivisible = HAS_BOM | HAS_CR if demands.limits else HAS_BOM
        for block in _between(blocks, firsts[start], firsts[files.stop]):
            file = block_files[block]
            if (at := positions[file - start]) < 0:
                continue
            if firsts[file + 1] - firsts[file] <= small or whole_files or flags[file] & indivisible:
                wanted[at] = None
                continue
            offset, length, line = table[3 * block : 3 * block + 3]
            if at not in wanted:
                wanted[at] = index.stamp_of(file), [(offset, length, line)]
            elif (known := wanted[at]) and (extents := known[1]):
                last_offset, last_length, last_line = extents[-1]
                if last_offset + last_length == offset and last_length < _MAX_EXTENT:
                    extents[-1] = last_offset, last_length + length, last_line
                elif len(extents) < _MAX_EXTENTS:
                    extents.append((offset, length, line))
                else:
                    wanted[at] = None

        unreadable = OPAQUE | NOT_UTF8 if demands.limits or demands.reads_invalid else OPAQUE
        for file in _between(index.flagged, start, files.stop):
            if flags[file] & (BINARY | unreadable) and (at := positions[file - start]) >= 0:
                wanted[at] = (b"", []) if flags[file] & BINARY and not demands.reads_binary else None
        if limits := demands.limits:
            if limits not in coverage.over_limits:
                coverage.over_limits = {limits: coverage.at(_over_limits(index, files, *limits))}
            wanted.update(dict.fromkeys(coverage.over_limits[limits]))
        return wanted

    def _changed(
        self,
        index: Index,
        coverage: _Coverage,
        batch: Files,
        changes: Collection[str] | None,
        wanted: dict[int, Extents | None],
    ) -> list[int]:
        """The positions of the files that may not be the indexed ones."""
        if self._tree.commit:
            if coverage.differing is None:
                keys = cast("CommitTree", self._tree).content_keys(batch.paths())
                known = coverage.column(index.tables.content_keys, KEY_BYTES)
                coverage.differing = differing(keys, known, KEY_BYTES)
            return coverage.differing
        if changes is not None:
            files = coverage.files
            return coverage.at(_between(self._changed_files(index, changes), files.start, files.stop))
        paths, known = batch.paths(), coverage.column(index.tables.stamps, STAMP_BYTES)
        if 4 * list(wanted.values()).count(None) < len(paths):
            return differing(self._tree.stamps(paths), known)
        # A file that is read whole anyway needs no proof.
        others = [at for at in range(len(paths)) if wanted.get(at, ()) is not None]
        known = b"".join([known[at * STAMP_BYTES : (at + 1) * STAMP_BYTES] for at in others])
        return [others[at] for at in differing(self._tree.stamps([paths[at] for at in others]), known)]


def _common_folder(paths: list[str]) -> str:
    shared, last = min(paths), max(paths)
    while not (last.startswith(shared) and shared[-1:] in ("", "/")):
        shared = shared[: shared.rfind("/", 0, -1) + 1]
    return shared


def _between(ordered: Sequence[int], start: int, stop: int) -> Sequence[int]:
    return ordered[bisect_left(ordered, start) : bisect_left(ordered, stop)]


def _over_limits(index: Index, files: range, max_file: int, max_line: int) -> Iterable[int]:
    firsts, least = index.first_blocks, min(max_file, max_line)
    for file in compress(files, map(least.__lt__, index.sizes[files.start : files.stop])):
        lengths = index.block_extents[3 * firsts[file] + 1 : 3 * firsts[file + 1] : 3]
        if index.sizes[file] > max_file or max(lengths, default=0) > max_line:
            yield file


def _bytes_beyond(index: Index, coverage: _Coverage, positions: list[int]) -> int:
    """The bytes of text in a batch's indexed files, less those at some positions. A BOM is not text."""
    sizes, flags = index.sizes, index.tables.flags

    def total(numbers: Iterable[int]) -> int:
        return sum([sizes[n] - 3 if flags[n] & HAS_BOM else sizes[n] for n in numbers if n >= 0])

    if coverage.total_bytes is None:
        coverage.total_bytes = total(coverage.numbers)
    return coverage.total_bytes - total(map(coverage.numbers.__getitem__, positions))
