"""Builds or refreshes an index, reading only the files that changed."""

import fcntl
import marshal
import os
import time
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import BinaryIO, NamedTuple

import numpy as np

from siftline.cache import cache_dir
from siftline.errors import SiftlineError
from siftline.index import Index, store
from siftline.index.listings import Listings, Saved
from siftline.index.segments import SegmentReader
from siftline.index.shelving import Numbers, Pile, new_name
from siftline.index.signatures import Signed, sign
from siftline.index.stamps import STAMP_BYTES
from siftline.index.store import Segment, Tables
from siftline.records import Files, batch_files
from siftline.walk import Scope
from siftline.walk.walker import Walker
from siftline.workers import in_parallel

_TASK_FILES = 128
_MESSAGE_BLOCKS = 500
_MIN_LIVE_SHARE = 0.9
_GROWTH = 4
"""A segment is merged with the newer ones until it is this many times their size."""
_NOTHING = Tables("", 0.0, {}, b"", b"", bytes(4), b"", b"", [], marshal.dumps({}))


class Refreshed(NamedTuple):
    files: int
    read: int


def refresh(
    root: str, paths: Sequence[str] | None = None, progress: Callable[[int, int], None] | None = None
) -> Refreshed:
    """Index `paths`, or what a walk finds. `progress` gets the files done and their total."""
    if not os.path.isdir(root):
        raise SiftlineError("path_not_found", f"{root} is not a directory; name the top of a tree")
    root = os.path.realpath(root)
    cache_dir("index")
    path = store.index_path(root)
    with _private(path + ".lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            return _refresh(root, path, paths, progress)
        except OSError as error:
            message = f"cannot write the index in {os.path.dirname(path)}: {error.strerror}"
            raise SiftlineError("index_not_written", message) from None
        finally:
            listed = store.load(path)
            segments = [f"{path}.{segment.name}" for segment in listed.segments] if listed else []
            store.clear(root, keep=(path, path + ".lock", *segments))


def _private(path: str) -> BinaryIO:
    return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb")


def _refresh(
    root: str, path: str, paths: Sequence[str] | None, progress: Callable[[int, int], None] | None
) -> Refreshed:
    old = Index(path, store.load(path) or _NOTHING)
    if (
        old.tables.root != root
        or old.segments is None
        or not all(segment.is_whole() for segment in old.segments)
    ):
        old = Index(path, _NOTHING)
    listings: Saved = {}
    folders = _folders(root, paths, Listings(old.saved_listings, "", listings))
    total = sum(map(len, folders.values()))
    draft = _Draft(old)
    with closing(in_parallel(lambda task: _survey(root, old, task), _tasks(folders))) as messages:
        for message in messages:
            draft.add(message)
            if progress:
                progress(len(draft.picks), total)
    tables, renumber = draft.tables(root, folders, listings)
    tables = tables._replace(segments=_segments(path, old.segments or [], draft.pile, renumber))
    with _private(path + ".new") as file:
        file.write(store.dumps(tables))
    os.replace(path + ".new", path)
    return Refreshed(total, draft.read)


def _folders(root: str, paths: Sequence[str] | None, listings: Listings) -> dict[str, list[str]]:
    """The names of the files in each directory, sorted."""
    folders: dict[str, list[str]] = {}
    start = os.path.join(root, "") if paths is None else ""
    walker = Walker(start, Scope(), Counter())
    walker.listings = listings
    for item in walker.run() if paths is None else batch_files(sorted(set(paths))):
        if isinstance(item, Files):
            folders.setdefault(item.prefix[len(start) :], []).extend(item.names)
    return folders


def _tasks(folders: dict[str, list[str]]) -> Iterator[list[tuple[str, list[str]]]]:
    task, size = [], 0
    for folder, names in folders.items():
        for at in range(0, len(names), _TASK_FILES):
            task.append((folder, names[at : at + _TASK_FILES]))
            size += len(task[-1][1])
            if size >= _TASK_FILES:
                yield task
                task, size = [], 0
    yield task


def _survey(root: str, old: Index, task: list[tuple[str, list[str]]]) -> Iterator[list[int | Signed]]:
    """For each file, its number in the old index or its new signatures."""
    message: list[int | Signed] = []
    blocks = 0
    for folder, names in task:
        stale = set(old.stale_in(folder, names) if old.tables.folders else names)
        for name, number in zip(names, old.numbers(folder, names), strict=True):
            if name not in stale:
                message.append(number)
                continue
            message.append(signed := sign(f"{root}/{folder}{name}"))
            blocks += len(signed.signatures)
            if blocks > _MESSAGE_BLOCKS:
                yield message
                message, blocks = [], 0
    yield message


class _Draft:
    """The old index's tables with the newly read files appended, and which of them all are now in use."""

    def __init__(self, old: Index) -> None:
        self.stamps = bytearray(old.tables.stamps)
        self.flags = bytearray(old.tables.flags)
        self.first_blocks = array("i", old.tables.first_blocks)
        self.places = array("q", old.tables.block_places)
        self.picks = array("i")
        self.pile = Pile()
        self.read = 0

    def add(self, message: list[int | Signed]) -> None:
        for file in message:
            if isinstance(file, int):
                self.picks.append(file)
                continue
            self.read += 1
            self.picks.append(len(self.flags))
            self.stamps += file.stamp
            self.flags.append(file.flags)
            self.places.extend(file.places)
            for block, signature in enumerate(file.signatures, self.first_blocks[-1]):
                self.pile.add(len(signature), signature, [block])
            self.first_blocks.append(len(self.places) // 3)

    def tables(self, root: str, folders: dict[str, list[str]], listings: Saved) -> tuple[Tables, Numbers]:
        """The new tables, and each draft block's new number. That is -1 if it is gone, and at index -1."""
        picks = np.frombuffer(self.picks, np.int32)
        firsts = np.frombuffer(self.first_blocks, np.int32)
        counts = np.diff(firsts)[picks]
        new_firsts = np.concatenate(([0], np.cumsum(counts))).astype(np.int32)
        block_files = np.repeat(np.arange(len(picks), dtype=np.int32), counts)
        blocks = (firsts[picks] - new_firsts[:-1])[block_files] + np.arange(len(block_files))
        renumber = np.full(firsts[-1] + 1, -1, np.int32)
        renumber[blocks] = np.arange(len(blocks))
        numbered, first = {}, 0
        for folder, names in folders.items():
            numbered[folder] = (first, "/".join(names))
            first += len(names)
        tables = Tables(
            root=root,
            built=time.time(),
            folders=numbered,
            stamps=np.frombuffer(self.stamps, np.uint8).reshape(-1, STAMP_BYTES)[picks].tobytes(),
            flags=np.frombuffer(self.flags, np.uint8)[picks].tobytes(),
            first_blocks=new_firsts.tobytes(),
            block_files=block_files.tobytes(),
            block_places=np.frombuffer(self.places, np.int64).reshape(-1, 3)[blocks].tobytes(),
            segments=[],
            listings=marshal.dumps(listings),
        )
        return tables, renumber


def _segments(path: str, old: list[SegmentReader], pile: Pile, renumber: Numbers) -> list[Segment]:
    """The old segments that are worth keeping, and a new one with all other signatures."""
    kept: list[Segment] = []
    for reader in reversed(old):
        shelves = reader.segment.shelves
        owners = [renumber[np.frombuffer(shelf.owners, np.int32)] for shelf in shelves]
        live = sum(int(np.count_nonzero(each >= 0)) for each in owners)
        if live < _MIN_LIVE_SHARE * sum(len(each) - 7 for each in owners) or live <= _GROWTH * pile.count:
            pile.take_back(reader, renumber)
        else:
            shelves = [
                shelf._replace(owners=each.tobytes()) for shelf, each in zip(shelves, owners, strict=True)
            ]
            kept.insert(0, reader.segment._replace(shelves=shelves))
    if pile.count:
        name = new_name()
        with _private(f"{path}.{name}") as file:
            kept.append(pile.shelve(file, name, renumber))
    return kept
