"""What is on disk for one repository.

    <id>/                        an ordinary shallow clone
    <id>/.git/siftline-clone     says that a sync made or adopted it
    .siftline/<id>/status.json   a `State`, replaced atomically; unknown keys are ignored
    .siftline/<id>/sync.lock     makes syncs take turns

Calls read a commit from Git's objects and never from the checkout, so neither a sync nor an edit by hand
can show them a mixture. A clone with no status file is served if its checkout is complete.
"""

import json
import os
import re
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from siftline.codesearch.config_files import Repository
from siftline.codesearch.remote import without_remote
from siftline.errors import SiftlineError
from siftline.git import Git, resolve_range
from siftline.serve.log import timestamp
from siftline.tree.stamps import stamp, stamps_of

_REVISION = re.compile(r"(?:refs/heads/|refs/tags/)?(?P<name>[^~^]+)(?P<steps>(?:[~^]\d{0,9}){0,64})")
_COMMIT_ID = re.compile(r"[0-9a-fA-F]{4,64}")
_MAX_NAMED = 20


class State(BaseModel):
    commit: str | None = None
    """The commit to serve, or None if there is none yet."""
    branch: str | None = None
    others: dict[str, str] = {}
    """The commit of each further branch and tag."""
    history_depth: int | Literal["all"] = 1
    foreign: bool = False
    """The last sync found a clone of something else, which must not be served."""
    git_signature: str = ""
    """While the clone still has it, nobody has moved its HEAD since the sync, and Git need not be asked."""
    first_commit_time: int = 0
    change_times: dict[str, int] = {}
    """The commit time for each file that has changed since the first commit seen."""
    last_sync_at: str | None = None
    last_outcome: Literal["success", "failure"] | None = None
    last_error: str | None = None


class Clone(NamedTuple):
    workspace_root: str
    repository: Repository

    def own(self, name: str = "") -> str:
        """A path in the directory that holds our files for this repository."""
        return f"{self.workspace_root}/.siftline/{self.repository.id}/{name}"

    def checkout(self) -> str:
        return f"{self.workspace_root}/{self.repository.id}"

    @property
    def git_dir(self) -> str:
        return f"{self.checkout()}/.git"

    @property
    def git(self) -> Git:
        return Git(self.checkout(), self.git_dir)

    def signature(self) -> object:
        """Changes whenever `state()` may have, through our sync or anyone's Git."""
        return stamp(self.own("status.json")), self.git_signature()

    def git_signature(self) -> str:
        return stamps_of(self.git_dir, ("HEAD", "index", "logs/HEAD")).hex()

    def refs(self, *prefixes: str) -> dict[str, str]:
        """The id of each ref, by its full name."""
        lines = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.split(" ") for line in lines.split("\n") if line)

    def stored(self) -> State:
        try:
            with open(self.own("status.json"), "rb") as file:
                return State.model_validate(json.load(file))
        except (FileNotFoundError, NotADirectoryError, PermissionError, ValueError, RecursionError):
            return State()

    def store(self, state: State) -> None:
        with open(self.own("status.tmp"), "w", encoding="ascii") as file:
            json.dump(state.model_dump(), file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(self.own("status.tmp"), self.own("status.json"))

    def state(self) -> State:
        """The stored state, corrected by what is on disk. It raises if Git cannot even be started."""
        state = self.stored()
        try:
            if state.foreign or not os.path.exists(self.git_dir):
                state.commit = None
            elif not state.commit or state.git_signature != self.git_signature():
                self._inspect(state)
        except SiftlineError as error:
            if error.details.get("status") is None:
                raise
            state.commit = None
        if state.branch != self.repository.branch:
            state.commit = None
        return state

    def _inspect(self, state: State) -> None:
        git, branch = self.git, self.repository.branch
        head, ref = git.text("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split()
        if head == state.commit:
            return
        # Someone else's fetch and reset is followed. A commit made by hand is not: the host lacks it.
        is_fetched = head == git.commit_at(f"refs/remotes/origin/{branch}")
        if not is_fetched and state.commit and git.commit_at(state.commit):
            return
        git.run("diff-index", "--cached", "--quiet", head, "--")
        is_whole = not os.path.exists(f"{self.git_dir}/index.lock") and not git.run("ls-files", "-d")
        state.commit = head if is_whole else None
        state.branch = branch if ref == "HEAD" else ref.removeprefix("refs/heads/")
        state.first_commit_time, state.change_times = git.commit_time(head), {}
        if not state.last_outcome:
            fetched = f"{self.git_dir}/FETCH_HEAD"
            newest = fetched if os.path.exists(fetched) else f"{self.git_dir}/HEAD"
            state.last_sync_at = timestamp(os.path.getmtime(newest))

    def status(self, state: State) -> dict[str, Any]:
        unready = "failed" if state.last_outcome == "failure" else "uninitialized"
        return {
            "repository": self.repository.id,
            "state": "ready" if state.commit else unready,
            "last_sync_at": state.last_sync_at,
            "last_outcome": state.last_outcome,
            "last_error": state.last_error and without_remote(state.last_error, self.repository.remote),
            "last_commit": state.commit,
        }

    def is_further(self, name: str) -> bool:
        """Whether the settings ask for a branch or tag besides the main one."""
        return any(fnmatchcase(name, pattern) for pattern in self.repository.branches)

    def tips(self, state: State) -> dict[str, str]:
        """The branches and tags that clients may name, and their commits."""
        tips = {name: commit for name, commit in state.others.items() if self.is_further(name)}
        return {**tips, self.repository.branch: state.commit} if state.commit else {}

    def has_history(self, state: State) -> bool:
        """A clone may hold more than the settings now allow, until the next sync cuts it."""
        allowed, held = self.repository.history_depth, state.history_depth
        return 1 not in (allowed, held) and (allowed == "all" or (held != "all" and held <= allowed))

    def commit_of(self, state: State, revision: str) -> str:
        """The commit that a client names: a tip, or with history an ancestor of one.

        A clone also holds commits that were pushed away, and those raise `unknown_revision` like any other.
        """
        tips = self.tips(state)
        if parts := _REVISION.fullmatch(revision):
            name, steps = parts["name"], parts["steps"]
            start = tips.get(self.repository.branch if name == "HEAD" else name)
            if not start and _COMMIT_ID.fullmatch(name):
                start = name
            if start and (commit := self._allowed_commit(state, start + steps)):
                return commit
        names = sorted(tips, key=lambda name: (name != self.repository.branch, name))
        known = ", ".join(names[:_MAX_NAMED]) + (
            f" and {len(names[_MAX_NAMED:])} more" if names[_MAX_NAMED:] else ""
        )
        older = "their older commits" if self.has_history(state) else "no older commits (see history_depth)"
        message = f"The repository serves no revision {revision!r}; it has {known}, and {older}"
        raise SiftlineError("unknown_revision", message, {"revision": revision})

    def _allowed_commit(self, state: State, revision: str) -> str | None:
        tips = self.tips(state).values()
        if revision in tips:
            return revision
        commit = self.git.commit_at(revision)
        if commit in tips:
            return commit
        if not commit or not self.has_history(state):
            return None
        wanted = "\n".join([commit, *(f"^{tip}" for tip in tips)]).encode()
        return None if self.git.run("rev-list", "-1", "--stdin", stdin=wanted) else commit

    def range_of(self, state: State, revision: str | None) -> str:
        """A client's revision or `A..B` for a search of history, with each side checked by `commit_of`."""
        if not self.has_history(state):
            message = "The repository keeps no history; its administrator can set history_depth, and sync"
            raise SiftlineError("no_history", message, {"repository": self.repository.id})
        return resolve_range(revision or "HEAD", lambda side: self.commit_of(state, side))
