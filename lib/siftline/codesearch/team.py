"""The team server: synced clones as the MCP server's sources, and the scheduler that syncs them."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from siftline.codesearch.config import Config
from siftline.codesearch.files import Repository, ServerFile
from siftline.codesearch.pidfile import pid_file
from siftline.codesearch.sync import sync
from siftline.codesearch.workspace import Clone, State
from siftline.errors import SiftlineError
from siftline.links.hosts import Site
from siftline.serve import log
from siftline.serve.endpoint import Endpoint
from siftline.serve.listing import Listing, index_mark, list_commit
from siftline.serve.pool import Pool
from siftline.serve.server import serve
from siftline.serve.snapshot import Snapshot
from siftline.serve.source import LISTING_SECONDS, Source, finishing

MAX_PARALLEL_SYNCS = 4


class SyncedRepository(Source):
    def __init__(self, clone: Clone) -> None:
        super().__init__(clone.repository.id, clone.repository.description)
        self._clone = clone
        self._state = State()
        self._signature: object = None
        self._state_lock = asyncio.Lock()
        self._listing, self._version = Listing(), tuple[object, ...]()
        self._listing_lock = asyncio.Lock()

    def forget(self) -> None:
        self._signature = None

    async def _current(self) -> tuple[object, State]:
        if self._clone.signature() == self._signature:
            return self._signature, self._state
        return await finishing(self._read_state())

    async def _read_state(self) -> tuple[object, State]:
        async with self._state_lock:
            while (signature := self._clone.signature()) != self._signature:
                self._state = await asyncio.to_thread(self._clone.state)
                self._signature = signature
            return signature, self._state

    async def entry(self) -> dict[str, Any]:
        keys = "id", "branch", "hosting", "hosting_base_url", "exclude_paths", "refresh_interval_seconds"
        entry = {key: getattr(self._clone.repository, key) for key in (*keys, "description")}
        return {**entry, "status": self._clone.status((await self._current())[1])}

    @asynccontextmanager
    async def snapshot(self, pool: Pool) -> AsyncIterator[Snapshot]:
        clone, repository = self._clone, self._clone.repository
        while True:
            signature, state = await self._current()
            if not state.commit:
                details = {"repository": self.id, "state": clone.status(state)["state"]}
                message = "The repository has not been synced yet; list_repositories shows its status"
                raise SiftlineError("REPO_NOT_READY", message, details)
            with clone.reading(state.side) as held:
                # A sync that got in first has already pointed the status elsewhere.
                if held and clone.signature() == signature:
                    listing = self._known(state) or await finishing(self._list(pool, state))
                    site = Site(repository.hosting, repository.hosting_base_url)
                    yield Snapshot(self.id, listing.root, listing, state.commit, site)
                    return
            await asyncio.sleep(0.005)

    def _known(self, state: State) -> Listing | None:
        listing, same = self._listing, self._version == (state.side, state.commit, state.generation)
        return listing if same and listing.index_mark == index_mark(listing.root) else None

    async def _list(self, pool: Pool, state: State) -> Listing:
        async with self._listing_lock:
            if listing := self._known(state):
                return listing
            listing = await pool.run(
                list_commit,
                LISTING_SECONDS,
                root=os.path.realpath(self._clone.checkout(state.side)),
                git_dir=self._clone.git_dir,
                commit=state.commit,
                exclude=self._clone.repository.exclude_paths,
                encodings=self._clone.repository.encodings,
            )
            listing.first_commit_time, listing.change_times = state.first_commit_time, state.change_times
            self._listing, self._version = listing, (state.side, state.commit, state.generation)
            return listing

    async def to_index(self, pool: Pool) -> Snapshot | None:
        """The standby is read only for a moment, so it is scanned."""
        async with self.snapshot(pool) as snapshot:
            return snapshot if snapshot.root == os.path.realpath(self._clone.checkout()) else None


def _keep_synced(config: Config, repository: Repository, turns: threading.Semaphore) -> None:
    while True:
        try:
            with turns:
                report = sync(config, repository)
            log.event("scheduled_sync", logging.INFO if report["success"] else logging.WARNING, **report)
        except Exception as error:
            log.event(
                "scheduler_unexpected_error", logging.ERROR, repository=repository.id, error=repr(error)
            )
        time.sleep(repository.refresh_interval_seconds)


def serve_team(config: Config, settings: ServerFile) -> None:
    endpoint = Endpoint(**{key: getattr(settings, key) for key in Endpoint._fields})
    sources = [
        SyncedRepository(Clone(config.workspace_root, repository)) for repository in config.repositories
    ]

    @contextmanager
    def while_serving() -> Iterator[None]:
        os.makedirs(config.workspace_root, exist_ok=True)
        with pid_file(config.workspace_root):
            turns = threading.Semaphore(MAX_PARALLEL_SYNCS)
            # A sync may be cut off at any point, so these threads need no shutdown.
            for repository in config.repositories if settings.enable_scheduler else ():
                threading.Thread(target=_keep_synced, args=(config, repository, turns), daemon=True).start()
            ids = [source.id for source in sources]
            log.event(
                "server_start",
                transport=endpoint.transport,
                repositories=ids,
                scheduler=settings.enable_scheduler,
            )
            yield

    serve("codesearch-mcp", sources, endpoint, ask=settings.enable_ask, during=while_serving())
