"""A repository as the server's own process knows it."""

import asyncio
import logging
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from typing import Any, Generic, TypeVar

from siftline.errors import SiftlineError
from siftline.serve import log
from siftline.serve.runtime.pool import Pool
from siftline.serve.tools.snapshot import Snapshot
from siftline.tree.commit import CommitTree
from siftline.walk import walk

_INDEX_SECONDS = 3600
_RETRY_SECONDS = 60
_Result = TypeVar("_Result")


class Remembered(Generic[_Result]):
    """A value that is slow to read, and so is read again only when the stamps of its files change."""

    def __init__(self, value: _Result, read: Callable[[], _Result], stamps: Callable[[], object]) -> None:
        self.value, self._read, self._stamps = value, read, stamps
        self.known_stamps: object = None
        self._lock = asyncio.Lock()

    async def current(self) -> _Result:
        if self._stamps() != self.known_stamps:
            # Other calls need it too, so the reading goes on even if this one is given up.
            task = asyncio.create_task(self._refresh())
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
            await asyncio.shield(task)
        return self.value

    async def _refresh(self) -> None:
        async with self._lock:
            for _ in range(2):  # The first reading may say which files to look at.
                if (stamps := self._stamps()) != self.known_stamps:
                    self.value = await asyncio.to_thread(self._read)
                    self.known_stamps = stamps


class Source(ABC):
    def __init__(self, id: str, description: str | None) -> None:
        self.id = id
        self.description = description
        self._next_refresh = 0.0

    @abstractmethod
    async def entry(self) -> dict[str, Any]:
        """Its item in `list_repositories`."""

    @abstractmethod
    async def snapshot(self) -> Snapshot:
        """The repository as it is now, for one call."""

    @abstractmethod
    def at_revision(self, snapshot: Snapshot, revision: str) -> Snapshot:
        """The same at a client's revision. It runs Git, so it is called in a thread."""

    @abstractmethod
    def with_history(self, snapshot: Snapshot, revision: str | None) -> Snapshot:
        """The same with the `revisions` of a client's range, if it gave one. It is called in a thread."""

    @abstractmethod
    async def tend(self) -> None:
        """Keep the index nearly complete. This is called every second."""

    @abstractmethod
    def forget(self) -> None:
        """Read the state from disk again."""

    async def refresh_index(self, snapshot: Snapshot) -> dict[str, int] | None:
        """Gives the counts for the log, or None if it failed or is not tried yet.

        With `revisions` in the snapshot, the index of history is refreshed too.
        Indexing takes at most half of the time, so that files which keep changing cause no busy loop.
        """
        if (started := time.monotonic()) < self._next_refresh:
            return None
        try:
            with closing(Pool()) as pool:
                counts = await pool.run(_refresh, _INDEX_SECONDS, snapshot)
        except (SiftlineError, OSError) as error:
            log.event("index_failed", logging.WARNING, repository=self.id, error=str(error))
            self._next_refresh = time.monotonic() + _RETRY_SECONDS
            return None
        self._next_refresh = 2 * time.monotonic() - started
        return counts


def _refresh(snapshot: Snapshot) -> dict[str, int]:
    from siftline.history import indexing
    from siftline.index.build import refresh

    os.nice(5)
    # Commands share a working tree's index, and are faster if it records a walk of its own.
    paths = None
    if snapshot.tree.commit:
        records = walk((), snapshot.scope, tree=snapshot.tree)
        paths = [record["path"] for record in records if record["type"] == "file"]
    refreshed = refresh(snapshot.tree.root, paths)
    if snapshot.revisions and isinstance(snapshot.tree, CommitTree):
        indexing.refresh(snapshot.tree.git)
    return {"files": refreshed.files, "refreshed": refreshed.read}
