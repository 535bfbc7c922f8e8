"""Knows, without asking each file, which paths of a tree have changed since its index was built.

It watches the directories that the index recorded, and checks every stamp once. From then on inotify adds
to the changes. Whatever the index did not record needs no watch, since a search lists and reads it anyway.
"""

import os
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from siftline.cache import cache_path
from siftline.index import store
from siftline.index.reader import Index
from siftline.tree import DiskTree, Tree
from siftline.tree.inotify import Change, Notifier
from siftline.tree.stamps import STAMP_BYTES, UNKNOWN, differing, stamp, stamps_and_links
from siftline.tree.watched import WatchedTree

_PATHS_PER_STEP = 100
_MANY_CHANGES = 32
"""So many changed files slow a search enough for the index to be refreshed at once."""
_FOLDER_WEIGHT = 8
"""A changed directory counts as this many files."""
_SECONDS_AFTER_MANY = 1.0
_SECONDS_AFTER_FEW = 30.0
_versions = count()


class _Changes:
    """What is known against one index, from one inotify queue."""

    def __init__(self, index: Index, notifier: Notifier) -> None:
        self.index = index
        self.notifier = notifier
        self.root_status = os.stat(index.root)
        self.paths: set[str] = set()
        self.linked: dict[str, bytes] = {}
        """The stamps of the files that have further names, through which a write is not reported."""
        self.weight = 0
        """How much a refresh of the index would save a search."""
        self.version = next(_versions)
        self.is_lost = False
        self._own_cache = os.path.relpath(os.path.realpath(cache_path()), index.root) + "/"
        """A refresh changes it, so where it lies within the tree it must not call for another."""

    def check(self) -> Iterator[None]:
        """Compare every stamp with the index's, a few at each step."""
        for paths, known in self.index.recorded_stamps():
            for start in range(0, len(paths), _PATHS_PER_STEP):
                part = paths[start : start + _PATHS_PER_STEP]
                before = known[start * STAMP_BYTES : (start + len(part)) * STAMP_BYTES]
                now, linked = stamps_and_links(self.index.root, part)
                for at in differing(now, before):
                    # No refresh helps a file that could not be stamped, such as one that is being written.
                    self._add(part[at], helps=not bytes(before).startswith(UNKNOWN, at * STAMP_BYTES))
                self.linked |= {part[at]: now[at * STAMP_BYTES : (at + 1) * STAMP_BYTES] for at in linked}
                yield

    def _add(self, path: str, *, helps: bool = True) -> None:
        """`helps` says whether a refresh of the index would spare later searches this path."""
        if path not in self.paths:
            self.paths.add(path)
            self.version = next(_versions)
            if helps and not path.startswith(self._own_cache):
                self.weight += _FOLDER_WEIGHT if path.endswith("/") else 1

    def drain(self) -> None:
        for change, folder, name in set(self.notifier.read()):
            path = folder + name
            self.version = next(_versions)
            self.is_lost |= change is Change.UNKNOWN
            if change is not Change.WRITTEN:
                self._add(folder)
            if change is Change.FOLDER:
                self.paths.update(self.index.recorded_below(path + "/"))
                self.weight += _MANY_CHANGES
            elif self.index.has_recorded(path):
                self._add(path)
            if change is Change.NAMED:
                self._note_new_link(path)

    def _note_new_link(self, path: str) -> None:
        """A new name for an indexed file lets it be written with no event for its old one."""
        with suppress(OSError):
            status = os.lstat(os.path.join(self.index.root, path))
            if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                for other in self.index.paths_of_inode(status.st_ino):
                    self._add(other)

    def check_links(self) -> None:
        paths = list(self.linked)
        now, _ = stamps_and_links(self.index.root, paths)
        for at in differing(now, b"".join(self.linked.values())):
            self.linked[paths[at]] = now[at * STAMP_BYTES : (at + 1) * STAMP_BYTES]
            self.version = next(_versions)
            self._add(paths[at])

    def is_reliable(self) -> bool:
        """Whether no event was lost, and the root is still the directory that is being watched."""
        with suppress(OSError):
            return not self.is_lost and os.path.samestat(os.stat(self.index.root), self.root_status)
        return False


class Watcher:
    """Its owner runs `index.build.refresh` when `needs_refresh`, and `sync` when `needs_sync`.

    Neither is needed for a right answer. `sync` may run in a thread beside the other methods.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self.failure: str | None = None
        """Why inotify cannot be used, if so."""
        self._index_path = store.index_path(root)
        self._index_stamp: bytes | None = None
        self._is_unusable = False
        self._changes: _Changes | None = None
        self._behind_since: float | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        self._replace(None)

    def fileno(self) -> int | None:
        """A descriptor that is readable when there are events to take in."""
        return self._changes.notifier.fileno() if self._changes else None

    def _replace(self, changes: _Changes | None) -> None:
        with self._lock:
            old, self._changes, self._behind_since = self._changes, changes, None
        if old:
            old.notifier.close()

    def drain(self) -> None:
        """Take in the events so far."""
        with self._lock:
            if changes := self._changes:
                changes.drain()
                if changes.weight and self._behind_since is None:
                    self._behind_since = time.monotonic()
        if changes and not changes.is_reliable():
            self._index_stamp = None
            self.close()

    def tree(self, start: str | None = None) -> Tree:
        """The tree as it is now, for one search, with paths from `start` or else from the root."""
        start = self.root if start is None else start
        self.drain()
        with self._lock:
            if not (changes := self._changes):
                return DiskTree(start)
            if changes.linked:
                changes.check_links()
            return WatchedTree(start, changes.index.identity, frozenset(changes.paths), changes.version)

    def needs_sync(self) -> bool:
        """Whether the index was replaced, or events were lost, since the last `sync`."""
        return self._index_stamp != stamp(self._index_path)

    def refresh_due(self) -> float | None:
        """The `time.monotonic()` from which the index is worth refreshing, if it is behind."""
        self.drain()
        # An index of another format, or a damaged one, is as good as none.
        if not os.path.exists(self._index_path) or (self._is_unusable and not self.needs_sync()):
            return 0.0
        if not (changes := self._changes) or self._behind_since is None:
            return None
        wait = _SECONDS_AFTER_MANY if changes.weight >= _MANY_CHANGES else _SECONDS_AFTER_FEW
        return self._behind_since + wait

    def needs_refresh(self) -> bool:
        due = self.refresh_due()
        return due is not None and due <= time.monotonic()

    def sync(self) -> None:
        for _ in self.syncing():
            pass

    def syncing(self) -> Iterator[None]:
        """Take in the newest index, and find what inotify cannot report, in short steps."""
        known = self._changes
        return self._starting_afresh() if not known or self.needs_sync() else self._sweeping(known)

    def _sweeping(self, changes: _Changes) -> Iterator[None]:
        steps = changes.check()
        while True:
            with self._lock:
                if next(steps, True):
                    return
            yield

    def _starting_afresh(self) -> Iterator[None]:
        index_stamp = stamp(self._index_path)
        changes = notifier = index = None
        try:
            if index := Index.open(self.root):
                notifier = Notifier(index.root)
                draft = _Changes(index, notifier)
                for at, folder in enumerate(index.recorded_folders()):
                    if not notifier.watch(folder):
                        draft.paths.update(index.recorded_below(folder))
                    if not at % _PATHS_PER_STEP:
                        yield
                yield from draft.check()
                changes, self.failure = draft, None
        except OSError as error:
            self.failure = error.strerror
        finally:
            if notifier and not changes:
                notifier.close()
        self._replace(changes)
        self._index_stamp, self._is_unusable = index_stamp, index is None
