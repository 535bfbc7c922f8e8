"""A directory served as it is at the moment of each call, uncommitted and untracked files included."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from siftline.errors import SiftlineError
from siftline.git import Git
from siftline.links.published import Published, find_published, signature
from siftline.serve import log
from siftline.serve.listing import Listing, index_mark, list_working_tree, relist
from siftline.serve.pool import Pool
from siftline.serve.snapshot import Snapshot
from siftline.serve.source import LISTING_SECONDS, Source, finishing
from siftline.serve.watch import Watch
from siftline.walk import Scope


class _GitFacts(NamedTuple):
    published: Published | None = None
    branch: str | None = None
    head: str | None = None
    files: Sequence[str] = ()
    """Git's files that a commit, checkout, fetch or push changes."""


def _ask_git(root: str) -> _GitFacts:
    if not (git := Git.find(root)):
        return _GitFacts(files=[os.path.join(root, ".git")])
    top = git.top
    branch, head = git.text("branch", "--show-current"), git.answer("rev-parse", "-q", "--verify", "HEAD")
    names = ["HEAD", "logs/HEAD", "config", "packed-refs", "FETCH_HEAD", "reftable", f"refs/heads/{branch}"]
    for remote in git.text("remote").split():
        # Git renames a ref into place, so the folder shows a push to a branch of another name.
        names += [f"refs/remotes/{remote}", f"refs/remotes/{remote}/{branch}"]
    paths = git.text("rev-parse", *(part for name in names for part in ("--git-path", name))).splitlines()
    facts = _GitFacts(None, branch or None, head or None, [os.path.join(top, path) for path in paths])
    with suppress(SiftlineError):
        return facts._replace(published=find_published(top))
    return facts


def _rules_above(root: str) -> set[str]:
    """The ignore files that may apply from outside a tree, and Git's settings, which can name another."""
    names = (*Scope().ignore_files, ".git/config")
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return {
        *(str(folder / name) for folder in (Path(root), *Path(root).parents) for name in names),
        os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig"),
        os.path.join(config, "git", "config"),
    }


def _relist(snapshots: Sequence[Snapshot], folders: set[str]) -> Listing:
    """The listing comes in a snapshot, since the worker then already has it, with its index open."""
    return relist(snapshots[0].listing, folders)


class WorkingTree(Source):
    index_slack = 32

    def __init__(self, id: str, root: str) -> None:
        super().__init__(id, None)
        self._root = root
        self._lock = asyncio.Lock()
        self._listing = Listing()
        self._listed_at = 0.0
        self._touched: set[str] = set()
        self._changed_folders: set[str] = set()
        self._rules_above = _rules_above(root)
        self._unwatched: list[str] = []
        self._marks: object = None
        self._facts = _GitFacts()
        self._facts_marks: object = None
        self._facts_lock = asyncio.Lock()
        self._watch: Watch | None = None
        try:
            self._watch = Watch(root)
        except OSError as error:
            self._stop_watching(error)

    def _stop_watching(self, error: OSError) -> None:
        if self._watch:
            self._watch.close()
        self._watch = None
        advice = "every call checks each file instead, which is slower"
        log.event("watch_unavailable", logging.INFO, repository=self.id, error=error.strerror, advice=advice)

    async def entry(self) -> dict[str, Any]:
        facts = await self._git_facts()
        site = facts.published and facts.published.site
        status = {"repository": self.id, "state": "ready", "last_sync_at": None, "last_outcome": None}
        return {
            "id": self.id,
            "branch": facts.branch,
            "hosting": site and site.hosting,
            "hosting_base_url": site and site.base_url,
            "exclude_paths": [],
            "refresh_interval_seconds": 0,
            "description": "A working tree, with its uncommitted and untracked files",
            "status": {**status, "last_error": None, "last_commit": facts.head},
        }

    def forget(self) -> None:
        self._marks = self._facts_marks = None

    async def _git_facts(self) -> _GitFacts:
        if self._facts_marks != list(map(signature, self._facts.files)):
            await finishing(self._read_git_facts())
        return self._facts

    async def _read_git_facts(self) -> None:
        async with self._facts_lock:
            for _ in range(2):  # The first answer says which files to look at.
                if (marks := list(map(signature, self._facts.files))) != self._facts_marks:
                    self._facts = await asyncio.to_thread(_ask_git, self._root)
                    self._facts_marks = marks

    @asynccontextmanager
    async def snapshot(self, pool: Pool) -> AsyncIterator[Snapshot]:
        if self._lock.locked() or self._is_outdated():
            await finishing(self._update(pool, time.monotonic()))
        links = (await self._git_facts()).published
        yield Snapshot(self.id, self._root, self._listing, None, links, frozenset(self._touched))

    async def to_index(self, pool: Pool) -> Snapshot | None:
        if not self._listing.root:
            await self._update(pool, time.monotonic())
        return Snapshot(self.id, self._root, self._listing, touched=frozenset(self._touched))

    def _current_marks(self) -> object:
        """What inotify does not watch: the root's identity, the index, and ignore files outside the tree."""
        return (
            (signature(self._root) or (None,))[0],
            index_mark(self._root),
            list(map(signature, self._unwatched)),
        )

    def _is_outdated(self) -> bool:
        unsure = not self._watch or self._watch.drain(self._listing, self._touched, self._changed_folders)
        if unsure or self._marks != self._current_marks():
            self._marks = None
        return not self._marks or bool(self._changed_folders)

    async def _update(self, pool: Pool, asked_at: float) -> None:
        async with self._lock:
            if self._listed_at > asked_at or not self._is_outdated():
                return
            # Until an update is complete, the listing counts as out of date.
            started, marks, self._marks = time.monotonic(), self._marks, None
            folders, self._changed_folders = self._changed_folders, set()
            if marks:
                with suppress(SiftlineError):  # A folder has gone since.
                    old = [Snapshot(self.id, self._root, self._listing)]
                    self._listing = await pool.run(_relist, LISTING_SECONDS, old, folders=folders)
                    self._listed_at, self._marks = started, marks
                    return
            await self._list_all(pool)

    async def _list_all(self, pool: Pool) -> None:
        """A listing stays good only if all its folders were watched before it began, so it may take two."""
        for _ in range(3):
            started, marks = time.monotonic(), self._current_marks()
            self._listing, folders, ignore_files = await pool.run(
                list_working_tree, LISTING_SECONDS, root=self._root
            )
            self._listed_at, self._touched = started, set()
            outside = [path for path in ignore_files if not path.endswith((".gitignore", ".ignore"))]
            unwatched = sorted(self._rules_above.union(outside, filter(None, [self._listing.excludes])))
            is_new, self._unwatched = unwatched != self._unwatched, unwatched
            if not await self._cover(folders) and not (is_new and self._watch):
                self._marks = marks
                return

    async def _cover(self, folders: list[str]) -> bool:
        try:
            return self._watch is not None and await asyncio.to_thread(self._watch.cover, folders)
        except OSError as error:
            self._stop_watching(error)
            return False


def working_trees(directories: Sequence[str]) -> list[Source]:
    """A repository's id is its folder's name. A second folder of the same name gets `-2`, and so on."""
    roots: dict[str, str] = {}
    for directory in directories or ["."]:
        root = os.path.realpath(os.path.expanduser(directory))
        if not os.path.isdir(root):
            raise SiftlineError("path_not_found", f"{directory} is not a directory; check the path")
        if ".git" in root.lower().split("/"):
            raise SiftlineError("invalid_path", f"{directory} is inside .git, which is never served")
        name = os.path.basename(os.path.abspath(directory)) or "root"
        name = os.fsencode(name).decode(errors="replace").replace("*", "_")[:60]
        ids = (name if number == 1 else f"{name}-{number}" for number in range(1, len(roots) + 2))
        roots[next(id for id in ids if roots.get(id, root) == root)] = root
    return [WorkingTree(id, root) for id, root in roots.items()]
