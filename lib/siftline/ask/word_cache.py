"""Gives the word index of some files as they are now, reading only those whose stamps have changed.

Words are stored by content, so a file that was touched, moved or changed back is read but not analysed again.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np

from siftline.ask import word_files
from siftline.ask.lexicon import Integers, Lexicon
from siftline.ask.postings import Segment
from siftline.ask.segment_building import analysed, tasks_for
from siftline.ask.word_files import Manifest
from siftline.ask.word_index import WordIndex
from siftline.errors import SiftlineError
from siftline.index import catalog
from siftline.records import Record
from siftline.text import Skipped
from siftline.tree import Tree
from siftline.tree.stamps import STAMP_BYTES, UNKNOWN, settled
from siftline.workers import in_parallel

Progress = Callable[[int, int], None]
"""Takes the number of files that are done, and that of all."""

_SMALL_SEGMENT_BYTES = 64 << 10
"""Edits leave segments smaller than this, which are rebuilt as one when there are many."""
_MOST_SMALL_SEGMENTS = 16
_PATHS_WORTH_WORKERS = 20_000
_PATHS_PER_TASK = 2000
_MOST_TOKENS_KEPT = 200_000
_ROOTS_REMEMBERED = 4
_NOT_TEXT = -1
_STALE = -2
_UNREADABLE = "file_not_readable"
"""The cause may pass without any change to the file, so this verdict is never reused."""


class _Answered(NamedTuple):
    """The last result for a root, which a resident process is likely to be asked for again."""

    request: tuple[list[str], bytes, dict[str, str]]
    words: WordIndex
    skipped: list[Record]
    segments: dict[str, Segment]


_answered: dict[str, _Answered] = {}


def word_index(
    paths: list[str], tree: Tree, *, cache: bool = True, progress: Progress | None = None
) -> tuple[WordIndex, list[Record]]:
    """The index of the text files among distinct paths, and a diagnostic for each of the others."""
    taken_at = time.time_ns()
    stamps = _stamps(tree, paths)
    encodings = {path: tree.encoding(path) for path in paths} if tree.encodings else {}
    encodings = {path: name for path, name in encodings.items() if name != "utf-8"}
    folder = os.path.commonprefix(paths).rpartition("/")  # noqa: RUF071
    strip = folder[0] + folder[1]
    root, prefix = _root_for(os.path.realpath(tree.location(strip)))
    last = _answered.get(root) if cache else None
    if last and last.request == (paths, stamps, encodings):
        return last.words, last.skipped
    stamps = settled(stamps, taken_at)
    files = _Files(tree, paths, strip, prefix, stamps, encodings)
    stored = _Stored(root, last.segments if last else {}, cache)
    numbers = stored.numbers_of(files)
    if (numbers == _STALE).any():
        with word_files.locked(root) if cache else nullcontext():
            # Another run may have done the work while this one waited.
            stored = _Stored(root, stored.segments, cache)
            numbers = stored.refresh(files, progress)
        if cache:
            catalog.note_use(root)
            catalog.prune()
    elif cache and paths:
        catalog.note_use(root)
    is_text = numbers >= 0
    index = WordIndex(
        list(compress(paths, is_text.tolist())), numbers[is_text], list(stored.segments.values())
    )
    skipped = [
        Skipped(*stored.skipped[files.names[at]]).diagnostic(paths[at]) for at in np.flatnonzero(~is_text)
    ]
    if cache and all(record["code"] != _UNREADABLE for record in skipped):
        _answered[root] = _Answered((paths, stamps, encodings), index, skipped, stored.segments)
        for old in list(_answered)[:-_ROOTS_REMEMBERED]:
            _answered.pop(old, None)
    return index, skipped


def _stamps(tree: Tree, paths: list[str]) -> bytes:
    if len(paths) < _PATHS_WORTH_WORKERS or tree.commit:
        return tree.stamps(paths)
    starts = range(0, len(paths), _PATHS_PER_TASK)
    return b"".join(in_parallel(lambda start: [tree.stamps(paths[start : start + _PATHS_PER_TASK])], starts))


def _root_for(folder: str) -> tuple[str, str]:
    """The nearest directory from this one up that has a word index, else itself; and the way down from it."""
    root = folder
    while not os.path.exists(word_files.manifest_path(root)):
        if root == os.path.dirname(root):
            return folder, ""
        root = os.path.dirname(root)
    return root, os.path.join(folder, "").removeprefix(os.path.join(root, ""))


def _stamp_rows(stamps: bytes) -> Integers:
    return np.frombuffer(stamps, np.int64).reshape(-1, STAMP_BYTES // 8)


class _Files:
    """The files that are asked about. A `name` is a path as the manifest has it, from the index's root."""

    def __init__(
        self, tree: Tree, paths: list[str], strip: str, prefix: str, stamps: bytes, encodings: dict[str, str]
    ) -> None:
        self.tree = tree
        self.paths = paths
        self.strip = strip
        self.prefix = prefix
        self.names = paths if strip == prefix else [prefix + path[len(strip) :] for path in paths]
        self.stamps = _stamp_rows(stamps)
        self.encodings = {prefix + path[len(strip) :]: name for path, name in encodings.items()}


class _Stored:
    """What is stored for one root."""

    def __init__(self, root: str, loaded: dict[str, Segment], cache: bool) -> None:
        self._root = root
        self._cache = cache
        manifest = word_files.load_manifest(root) if cache else Manifest(root, [], "", b"", b"", {}, {})
        self._manifest = manifest
        self._names = manifest.paths.split("\0") if manifest.paths else []
        self._stamps = _stamp_rows(manifest.stamps)
        self._numbers = np.frombuffer(manifest.numbers, np.int64)
        self.skipped = dict(manifest.skipped)
        found = {name: loaded.get(name) or word_files.load_segment(root, name) for name in manifest.segments}
        self.segments = {name: segment for name, segment in found.items() if segment}
        self._numbers = _renumbered(self._numbers, manifest.segments, list(self.segments))

    def numbers_of(self, files: _Files) -> Integers:
        """The document of each file, or `_NOT_TEXT`, or `_STALE` if it must be read."""
        if not self._names:
            return np.full(len(files.names), _STALE)
        if files.names == self._names:
            rows = np.arange(len(self._names))
        else:
            row_of = dict(zip(self._names, range(len(self._names)), strict=True))
            rows = np.fromiter(map(row_of.get, files.names, repeat(-1)), np.int64, len(files.names))
        fresh = (rows >= 0) & (self._stamps[rows] == files.stamps).all(axis=1)
        fresh &= (files.stamps != _stamp_rows(UNKNOWN)).any(axis=1)
        if (before := self._manifest.encodings) != files.encodings:
            fresh &= np.array([before.get(name) == files.encodings.get(name) for name in files.names])
        return np.where(fresh, self._numbers[rows], _STALE)

    def refresh(self, files: _Files, progress: Progress | None) -> Integers:
        """Read the stale files and store the result. Gives the document of each file."""
        numbers = self.numbers_of(files)
        others = self._others(files)
        if self._cache:
            for name in set(word_files.segment_names(self._root)) - set(self._manifest.segments):
                if segment := word_files.load_segment(self._root, name):
                    self.segments[name] = segment
        stamps = files.stamps.copy()
        self._read(files, numbers, stamps, progress)
        numbers = np.concatenate([numbers, self._numbers[others]])
        before = list(self.segments)
        self._drop_wasteful_segments(numbers)
        numbers = _renumbered(numbers, before, list(self.segments))
        self._read(files, numbers[: len(files.names)], stamps, None)
        if self._cache:
            names = files.names + [self._names[row] for row in others]
            stamps = np.concatenate([stamps, self._stamps[others]])
            self._save(files, names, stamps, numbers)
        return numbers[: len(files.names)]

    def _others(self, files: _Files) -> Integers:
        """The rows of the manifest that are not asked about, but for files that are seen to have changed."""
        asked = set(files.names)
        rows = [row for row, name in enumerate(self._names) if name not in asked]
        near = [row for row in rows if self._names[row].startswith(files.prefix)]
        now = files.tree.stamps([files.strip + self._names[row][len(files.prefix) :] for row in near])
        changed = compress(near, (_stamp_rows(now) != self._stamps[near]).any(axis=1))
        return np.array(sorted(set(rows).difference(changed)), np.int64)

    def _drop_wasteful_segments(self, numbers: Integers) -> None:
        """Drop segments with more old contents than present ones, and small segments if they are many."""
        live = np.bincount(np.unique(numbers[numbers >= 0]) >> 16, minlength=len(self.segments))
        small = sum(segment.stored_bytes < _SMALL_SEGMENT_BYTES for segment in self.segments.values())
        least = _SMALL_SEGMENT_BYTES if small > _MOST_SMALL_SEGMENTS else 0
        self.segments = {
            name: segment
            for (name, segment), used in zip(self.segments.items(), live, strict=True)
            if 2 * used >= segment.size and segment.stored_bytes >= least
        }

    def _read(self, files: _Files, numbers: Integers, stamps: Integers, progress: Progress | None) -> None:
        """Fill in the numbers of the stale files."""
        stale = np.flatnonzero(numbers == _STALE)
        if not len(stale):
            return
        known: dict[bytes, int] = {}
        for position, segment in enumerate(self.segments.values()):
            known.update(zip(segment.contents(), range(position << 16, (position + 1) << 16), strict=False))

        lexicon = Lexicon()

        def analyse(task: list[int]) -> Iterator[tuple[list[int], list[bytes | Skipped], str | bytes]]:
            lexicon.limit(_MOST_TOKENS_KEPT)
            results, data = analysed([files.paths[at] for at in task], files.tree, set(known), lexicon)
            # A worker saves its own segment, since it would have to wait to send so much through a pipe.
            name = word_files.save_segment(self._root, data) if data and self._cache else None
            yield task, results, name or data

        for task, results, built in in_parallel(analyse, tasks_for(stale.tolist(), files.paths, files.tree)):
            if built:
                name, segment = self._opened(built)
                self.segments[name] = segment
                first = list(self.segments).index(name) << 16
                known.update(zip(segment.contents(), range(first, first + segment.size), strict=True))
            for at, result in zip(task, results, strict=True):
                if isinstance(result, bytes):
                    numbers[at] = known[result]
                    continue
                numbers[at] = _NOT_TEXT
                self.skipped[files.names[at]] = result.code, result.message, result.details
                if result.code == _UNREADABLE:
                    stamps[at] = _stamp_rows(UNKNOWN)
            if progress:
                progress(int((numbers != _STALE).sum()), len(numbers))

    def _opened(self, built: str | bytes) -> tuple[str, Segment]:
        """A new segment, from its name if it was saved and otherwise from its bytes."""
        if isinstance(built, bytes):
            return word_files.segment_name(built), Segment(built)
        if segment := word_files.load_segment(self._root, built):
            return built, segment
        raise SiftlineError("cache_removed", "the cache was cleared while it was in use; ask again")

    def _save(self, files: _Files, names: list[str], stamps: Integers, numbers: Integers) -> None:
        skipped = {names[at]: self.skipped[names[at]] for at in np.flatnonzero(numbers == _NOT_TEXT)}
        before = self._manifest.encodings
        encodings = {name: before[name] for name in names[len(files.names) :] if name in before}
        manifest = Manifest(
            self._root,
            list(self.segments),
            "\0".join(names),
            stamps.tobytes(),
            numbers.tobytes(),
            skipped,
            encodings | files.encodings,
        )
        if manifest != self._manifest:
            word_files.save_manifest(manifest)


def _renumbered(numbers: Integers, before: Sequence[str], after: Sequence[str]) -> Integers:
    """Documents' numbers for another list of segments. Those of a segment that has gone become stale."""
    positions = np.array([after.index(name) if name in after else -1 for name in before] + [-1])
    moved = positions[np.maximum(numbers >> 16, -1)]
    return np.where(numbers < 0, numbers, np.where(moved < 0, _STALE, moved << 16 | numbers & 0xFFFF))
