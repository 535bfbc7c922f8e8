"""A repository as the server's own process knows it."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from contextlib import AbstractAsyncContextManager, closing, suppress
from typing import Any, TypeVar

from siftline.errors import SiftlineError
from siftline.serve import log
from siftline.serve.listing import build_index
from siftline.serve.pool import Pool
from siftline.serve.snapshot import Snapshot

LISTING_SECONDS = 300
_INDEX_SECONDS = 3600
_Result = TypeVar("_Result")


async def finishing(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Work that other calls will need goes on even if this one is given up."""
    task = asyncio.ensure_future(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return await asyncio.shield(task)


class Source(ABC):
    index_slack = 0
    """How many files may be left to scan before the index is refreshed."""

    def __init__(self, id: str, description: str | None) -> None:
        self.id = id
        self.description = description
        self._last_attempt: object = None
        self._next_attempt = 0.0

    @abstractmethod
    async def entry(self) -> dict[str, Any]:
        """Its item in `list_repositories`."""

    @abstractmethod
    def snapshot(self, pool: Pool) -> AbstractAsyncContextManager[Snapshot]:
        """The repository as it is now, for the length of a call."""

    @abstractmethod
    async def to_index(self, pool: Pool) -> Snapshot | None:
        """A recent snapshot, if it is worth an index. This is asked every second."""

    @abstractmethod
    def forget(self) -> None:
        """Read the state from disk again."""

    async def tend(self, pool: Pool) -> None:
        """Have the listing ready before a call needs it, and keep the index nearly complete."""
        with suppress(SiftlineError, OSError):
            snapshot = await self.to_index(pool)
            if snapshot and await self._refresh_index(snapshot):
                async with self.snapshot(pool):
                    pass

    async def _refresh_index(self, snapshot: Snapshot) -> bool:
        listing, started = snapshot.listing, time.monotonic()
        behind = len({*listing.unindexed, *snapshot.touched})
        wanted = behind > (self.index_slack if listing.index_mark else 0)
        # Files that no index can cover, or a cache that cannot be written, must not cause a loop.
        attempt = snapshot.commit, behind, bool(listing.index_mark)
        if not wanted:
            self._last_attempt = None
        if not wanted or attempt == self._last_attempt or started < self._next_attempt:
            return False
        self._last_attempt = attempt
        try:
            with closing(Pool()) as own:
                # Commands share a working tree's index, and are faster if it records a walk.
                files = listing.files if snapshot.commit else None
                await own.run(build_index, _INDEX_SECONDS, root=listing.root, files=files)
        except (SiftlineError, OSError) as error:
            log.event("index_failed", logging.WARNING, repository=self.id, error=str(error))
        else:
            log.event("index_ready", repository=self.id, files=len(listing.files), refreshed=behind)
        self._next_attempt = 2 * time.monotonic() - started
        return True
