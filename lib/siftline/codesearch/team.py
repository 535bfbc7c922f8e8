"""The team server: synced clones as the MCP server's sources, and the scheduler that syncs them."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from siftline.codesearch.config import Config
from siftline.codesearch.config_files import Repository, ServerFile
from siftline.codesearch.pidfile import pid_file
from siftline.codesearch.sync import sync
from siftline.codesearch.workspace import Clone, State
from siftline.errors import SiftlineError
from siftline.index.store import index_path
from siftline.links.hosts import Site
from siftline.links.published import Links
from siftline.serve import log
from siftline.serve.answer_settings import Settings
from siftline.serve.endpoint import Endpoint
from siftline.serve.protocol.server import serve
from siftline.serve.runtime.source import Remembered, Source
from siftline.serve.tools.snapshot import CommitTimes, Snapshot
from siftline.tree.commit import CommitTree
from siftline.tree.stamps import stamp
from siftline.walk import IGNORE_FILES, EncodingsByGlob, Scope

MAX_PARALLEL_SYNCS = 4


class SyncedRepository(Source):
    def __init__(self, clone: Clone) -> None:
        super().__init__(clone.repository.id, clone.repository.description)
        self._clone = clone
        self._state = Remembered(State(), clone.state, clone.signature)
        self._indexed: object = None
        repository = clone.repository
        self._root = os.path.realpath(clone.checkout())
        self._site = Site(repository.hosting, repository.hosting_base_url)
        self._encodings = (
            EncodingsByGlob(list(repository.encodings.items())) if repository.encodings else None
        )
        prefixes = tuple(prefix.removeprefix("./") or prefix for prefix in repository.exclude_paths)
        # Every tracked file of the branch is served, whatever the ignore files say.
        self._scope = Scope(ignore_files=(), excluded_prefixes=prefixes, globs_from_root=True)

    def forget(self) -> None:
        self._state.known_stamps = None

    async def entry(self) -> dict[str, Any]:
        keys = "id", "branch", "hosting", "hosting_base_url", "exclude_paths", "refresh_interval_seconds"
        entry = {key: getattr(self._clone.repository, key) for key in (*keys, "description")}
        return {**entry, "status": self._clone.status(await self._state.current())}

    async def snapshot(self) -> Snapshot:
        state = await self._state.current()
        if not state.commit:
            details = {"repository": self.id, "state": self._clone.status(state)["state"]}
            message = "The repository has not been synced yet; list_repositories shows its status"
            raise SiftlineError("REPO_NOT_READY", message, details)
        times = CommitTimes(state.first_commit_time, state.change_times)
        return self._at(state.commit)._replace(times=times)

    def _at(self, commit: str) -> Snapshot:
        tree = CommitTree(self._root, commit, self._encodings, git=self._clone.git)
        return Snapshot(self.id, tree, self._scope, Links(self._site, commit))

    def at_revision(self, snapshot: Snapshot, revision: str) -> Snapshot:
        commit = self._clone.commit_of(self._state.value, revision)
        if commit == snapshot.tree.commit:
            return snapshot
        return self._at(commit)._replace(scope=_with_ignore_rules(snapshot.scope))

    def with_history(self, snapshot: Snapshot, revision: str | None) -> Snapshot:
        revisions = [self._clone.range_of(self._state.value, revision)]
        return snapshot._replace(revisions=revisions, scope=_with_ignore_rules(snapshot.scope))

    async def tend(self) -> None:
        """The index is built from the checkout, which follows the served commit within moments."""
        with suppress(SiftlineError, OSError):
            snapshot = await self.snapshot()
            tips = tuple(self._clone.tips(self._state.value).values())
            if self._clone.has_history(self._state.value):
                snapshot = snapshot._replace(revisions=tips)
            # A sync that changes nothing costs no refresh, and one that ends a checkout does.
            version = tips, self._state.value.history_depth, stamp(f"{self._clone.git_dir}/index")
            is_current = version == self._indexed and os.path.exists(index_path(self._root))
            if not is_current and (counts := await self.refresh_index(snapshot)):
                self._indexed = version
                log.event("index_ready", repository=self.id, **counts)


def _with_ignore_rules(scope: Scope) -> Scope:
    """What the branch ignores today may be a secret that was once committed, so no revision shows it."""
    return scope._replace(ignore_files=IGNORE_FILES, ignore_in_commits=True, fail_closed=True)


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
            facts = {"transport": endpoint.transport, "repositories": [source.id for source in sources]}
            log.event("server_start", **facts, scheduler=settings.enable_scheduler)
            yield

    answering = Settings(**{key: getattr(settings, key) for key in Settings._fields})
    serve("codesearch-mcp", sources, endpoint, answering, during=while_serving())
