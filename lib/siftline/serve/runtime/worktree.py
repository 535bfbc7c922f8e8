"""A directory served as it is at the moment of each call, uncommitted and untracked files included."""

import asyncio
import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from siftline.errors import SiftlineError
from siftline.git import Git, resolve_range
from siftline.index.watcher import Watcher
from siftline.links.published import Links, find_published, unpushed
from siftline.serve import log
from siftline.serve.runtime.source import Remembered, Source
from siftline.serve.tools.snapshot import Snapshot
from siftline.tree.commit import CommitTree
from siftline.tree.stamps import stamp
from siftline.walk import Scope

_SCOPE = Scope(globs_from_root=True, fail_closed=True)
_SWEEP_SECONDS = 60


class _GitFacts(NamedTuple):
    files: Sequence[str] = ()
    """The files that a commit, checkout, fetch, push or change of settings alters."""
    branch: str | None = None
    head: str | None = None
    links: Links | None = None
    why_no_links: SiftlineError | None = None
    """The cause, unless it is only that there is no repository or no remote."""


def _ask_git(root: str) -> _GitFacts:
    own_settings = os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig")
    facts = _GitFacts([root + "/.git/HEAD", own_settings])
    try:
        if not (git := Git.find(root)):
            return facts
        branch, head = git.text("branch", "--show-current"), git.commit_at("HEAD")
        remotes = git.text("remote").split()
        names = ["HEAD", "logs/HEAD", "config", "packed-refs", "FETCH_HEAD", "reftable"]
        names.append(f"refs/heads/{branch}")
        for remote in remotes:
            # Git renames a ref into place, so the folder shows a push to a branch of another name.
            names += [f"refs/remotes/{remote}", f"refs/remotes/{remote}/{branch}"]
        paths = git.text("rev-parse", *(part for name in names for part in ("--git-path", name))).splitlines()
        files = [*facts.files, *(os.path.join(git.top, path) for path in paths)]
        facts = _GitFacts(files, branch or None, head or None)
        if remotes:
            facts = facts._replace(links=find_published(git)._replace(prefix=git.prefix(root)))
    except SiftlineError as error:
        return facts._replace(why_no_links=error)
    return facts


def _links_to_commits(snapshot: Snapshot, tree: CommitTree, revisions: Sequence[str]) -> Links | None:
    if not (links := snapshot.links):
        return None
    local = frozenset(unpushed(tree.git, links.remote, *revisions))
    return links._replace(commit=tree.commit, on_disk=None, unpushed=local)


class WorkingTree(Source):
    def __init__(self, id: str, path: str) -> None:
        """`path` is absolute, and may be a link that is later pointed elsewhere."""
        super().__init__(id, None)
        self._path = path
        self.root = os.path.realpath(path)
        self._watcher = Watcher(self.root)
        self._sweep_due: float | None = None
        self._facts: Remembered[_GitFacts] = Remembered(
            _GitFacts(), lambda: _ask_git(self.root), lambda: list(map(stamp, self._facts.value.files))
        )

    async def entry(self) -> dict[str, Any]:
        facts = await self._facts.current()
        site = facts.links and facts.links.site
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
        self._watcher.close()
        self._watcher, self._facts.known_stamps = Watcher(self.root), None

    def _follow_root(self) -> bool:
        """Whether there is a directory to serve."""
        if (root := os.path.realpath(self._path)) != self.root:
            self.root = root
            self.forget()
        return os.path.isdir(root) and ".git" not in root.lower().split("/")

    async def snapshot(self) -> Snapshot:
        if not self._follow_root():
            message = "The served directory is gone; it is served again as soon as it is back"
            raise SiftlineError("REPO_NOT_READY", message, {"repository": self.id, "state": "failed"})
        self._sweep_due = self._sweep_due or time.monotonic() + _SWEEP_SECONDS
        facts = await self._facts.current()
        return Snapshot(self.id, self._watcher.tree(), _SCOPE, facts.links, facts.why_no_links, is_local=True)

    def at_revision(self, snapshot: Snapshot, revision: str) -> Snapshot:
        tree = CommitTree.at_revision(revision, snapshot.tree.root)
        scope = snapshot.scope._replace(ignore_in_commits=True)
        return snapshot._replace(
            tree=tree, scope=scope, links=_links_to_commits(snapshot, tree, [tree.commit])
        )

    def with_history(self, snapshot: Snapshot, revision: str | None) -> Snapshot:
        tree = CommitTree.at_revision("HEAD", snapshot.tree.root)
        revisions = [resolve_range(revision, tree.git.resolve) if revision else tree.commit]
        return snapshot._replace(revisions=revisions, links=_links_to_commits(snapshot, tree, revisions))

    async def tend(self) -> None:
        if not self._follow_root():
            return
        watcher, counts = self._watcher, None
        # A sweep after calls finds what inotify cannot report, and without inotify it is all there is.
        sweep = self._sweep_due is not None and self._sweep_due < time.monotonic()
        if sweep:
            self._sweep_due = None
        if watcher.needs_refresh() or (sweep and watcher.failure):
            counts = await self.refresh_index(Snapshot(self.id, watcher.tree(), _SCOPE))
        if watcher.needs_sync() or sweep:
            had_failed = bool(watcher.failure)
            await asyncio.to_thread(watcher.sync)
            if watcher is not self._watcher:
                watcher.close()
            elif watcher.failure and not had_failed:
                facts = {"error": watcher.failure, "advice": "every call checks each file, which is slower"}
                log.event("watch_unavailable", repository=self.id, **facts)
        if counts:
            log.event("index_ready", repository=self.id, **counts)


def working_trees(directories: Sequence[str]) -> list[Source]:
    """A repository's id is its folder's name. A second folder of the same name gets `-2`, and so on."""
    trees: dict[str, WorkingTree] = {}
    for directory in directories or ["."]:
        path = os.path.abspath(os.path.expanduser(directory))
        root = os.path.realpath(path)
        if not os.path.isdir(root):
            raise SiftlineError("path_not_found", f"{directory} is not a directory; check the path")
        if ".git" in root.lower().split("/"):
            raise SiftlineError("invalid_path", f"{directory} is inside .git, which is never served")
        name = os.fsencode(os.path.basename(path) or "root").decode(errors="replace").replace("*", "_")[:60]
        ids = (name if number == 1 else f"{name}-{number}" for number in range(1, len(trees) + 2))
        id = next(id for id in ids if id not in trees or trees[id].root == root)
        trees.setdefault(id, WorkingTree(id, path))
    return list(trees.values())
