"""Builds or refreshes an index, reading only the files that changed."""

import os
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from siftline.cache import cache_dir, create_private, exclusively, replace_file
from siftline.checks import check_directory
from siftline.errors import SiftlineError
from siftline.index import catalog, store
from siftline.index.reader import Index
from siftline.index.segments import SegmentReader
from siftline.index.signatures import Signed, sign
from siftline.index.store import KEY_BYTES, Segment, Tables
from siftline.index.transposing import Numbers, PendingSignatures, new_name
from siftline.tree.stamps import STAMP_BYTES
from siftline.walk.recorder import record
from siftline.workers import in_parallel

_TASK_FILES = 256
_MESSAGE_BLOCKS = 500
_MIN_LIVE_SHARE = 0.9
_GROWTH = 4
"""A segment is merged with the newer ones until it is this many times their size."""
_NOTHING = Tables("", 0.0, [])


class Refreshed(NamedTuple):
    files: int
    read: int


def refresh(
    root: str, paths: Sequence[str] | None = None, progress: Callable[[int, int], None] | None = None
) -> Refreshed:
    """Index `paths`, or what a walk finds. `progress` gets the files done and their total."""
    check_directory(root)
    root = os.path.realpath(root)
    path = store.index_path(root)
    cache_dir("index")
    with exclusively(path + ".lock"):
        catalog.note_use(root)
        try:
            return _refresh(root, path, paths, progress)
        except OSError as error:
            message = f"cannot write the index in {os.path.dirname(path)}: {error.strerror}"
            raise SiftlineError("index_not_written", message) from None
        finally:
            listed = store.load(path)
            store.remove_segments(root, keep={segment.name for segment in listed.segments} if listed else ())
            catalog.prune()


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
    paths, recordings = record(root) if paths is None else (sorted(set(paths)), b"")
    draft = _Draft(old)
    tasks = (range(at, min(at + _TASK_FILES, len(paths))) for at in range(0, len(paths), _TASK_FILES))
    with closing(
        in_parallel(lambda task: _sign_changed(root, old, paths[task.start : task.stop]), tasks)
    ) as messages:
        for message in messages:
            draft.add(message)
            if progress:
                progress(len(draft.picks), len(paths))
    tables, renumber = draft.tables(root, paths, recordings)
    tables = tables._replace(segments=_segments(path, old.segments or [], draft.pending, renumber))
    replace_file(path, store.dumps(tables))
    return Refreshed(len(paths), draft.read)


def _sign_changed(root: str, old: Index, paths: Sequence[str]) -> Iterator[list[int | Signed]]:
    """For each file, its number in the old index or its new signatures."""
    stale = set(old.stale(paths) if old.paths else paths)
    numbers = old.numbers(list(paths))
    message: list[int | Signed] = []
    blocks = 0
    for at, path in enumerate(paths):
        if path not in stale:
            message.append(numbers[at])
            continue
        message.append(signed := sign(f"{root}/{path}"))
        blocks += len(signed.signatures)
        if blocks > _MESSAGE_BLOCKS:
            yield message
            message, blocks = [], 0
    yield message


class _Draft:
    """The old index's tables with the newly read files appended. `picks` has the entry for each path."""

    def __init__(self, old: Index) -> None:
        self.stamps = bytearray(old.tables.stamps)
        self.flags = bytearray(old.tables.flags)
        self.content_keys = bytearray(old.tables.content_keys)
        self.first_blocks = array("i", bytes(old.tables.first_blocks))
        self.extents = array("q", bytes(old.tables.block_extents))
        self.picks = array("i")
        self.pending = PendingSignatures()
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
            self.content_keys += file.content_key
            self.extents.extend(file.extents)
            for block, signature in enumerate(file.signatures, self.first_blocks[-1]):
                self.pending.add(len(signature), signature, [block])
            self.first_blocks.append(len(self.extents) // 3)

    def tables(self, root: str, paths: Sequence[str], recordings: bytes) -> tuple[Tables, Numbers]:
        """The new tables, and the new number of each block, or -1 if it is gone. Block -1 stays -1."""
        picks = np.frombuffer(self.picks, np.int32)
        firsts = np.frombuffer(self.first_blocks, np.int32)
        counts = np.diff(firsts)[picks]
        new_firsts = np.concatenate(([0], np.cumsum(counts))).astype(np.int32)
        block_files = np.repeat(np.arange(len(picks), dtype=np.int32), counts)
        blocks = (firsts[picks] - new_firsts[:-1])[block_files] + np.arange(len(block_files))
        renumber = np.full(firsts[-1] + 1, -1, np.int32)
        renumber[blocks] = np.arange(len(blocks))
        tables = Tables(
            root=root,
            built=time.time(),
            paths="\0".join(paths).encode(errors="surrogatepass"),
            stamps=np.frombuffer(self.stamps, np.uint8).reshape(-1, STAMP_BYTES)[picks].tobytes(),
            flags=np.frombuffer(self.flags, np.uint8)[picks].tobytes(),
            content_keys=np.frombuffer(self.content_keys, np.uint8).reshape(-1, KEY_BYTES)[picks].tobytes(),
            first_blocks=new_firsts.tobytes(),
            block_files=block_files.tobytes(),
            block_extents=np.frombuffer(self.extents, np.int64).reshape(-1, 3)[blocks].tobytes(),
            segments=[],
            recording=recordings,
        )
        return tables, renumber


def _segments(
    path: str, old: list[SegmentReader], pending: PendingSignatures, renumber: Numbers
) -> list[Segment]:
    """The old segments that are worth keeping, and a new one with all other signatures."""
    kept: list[Segment] = []
    for reader in reversed(old):
        shards = reader.segment.shards
        owners = [renumber[np.frombuffer(shard.owners, np.int32)] for shard in shards]
        live = sum(int(np.count_nonzero(each >= 0)) for each in owners)
        stored = sum(len(each) - 7 for each in owners)  # Up to seven columns of a shard are padding.
        if live < _MIN_LIVE_SHARE * stored or live <= _GROWTH * pending.count:
            pending.take_back(reader, renumber)
        else:
            shards = [
                shard._replace(owners=each.tobytes()) for shard, each in zip(shards, owners, strict=True)
            ]
            kept.insert(0, reader.segment._replace(shards=shards))
    if pending.count:
        name = new_name()
        with create_private(f"{path}.{name}") as file:
            kept.append(pending.write(file, name, renumber))
    return kept
