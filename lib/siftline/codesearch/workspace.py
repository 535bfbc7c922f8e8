"""What is on disk for one repository, and how a reader holds on to one commit of it.

    <id>/                        an ordinary shallow clone, which is what calls normally read
    .siftline/<id>/standby/      a second checkout, which calls read while the clone moves to a new commit
    .siftline/<id>/status.json   a `State`, replaced atomically; unknown keys are ignored
    .siftline/<id>/*.lock        one for syncs, and one for each checkout, which its readers share

A sync points the status away from a checkout, waits for its readers, and only then changes it. A clone
with no status file is adopted if its checkout is complete.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO, Literal, NamedTuple

from pydantic import BaseModel

from siftline.codesearch.files import Repository
from siftline.errors import SiftlineError
from siftline.git import Git
from siftline.links.published import signature
from siftline.serve.log import timestamp

Side = Literal["clone", "standby"]


class State(BaseModel):
    side: Side = "clone"
    """The checkout to read."""
    commit: str | None = None
    """What it holds, or None if there is no complete checkout."""
    branch: str | None = None
    generation: int = 0
    """Goes up whenever a checkout is rewritten."""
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

    def checkout(self, side: Side = "clone") -> str:
        return f"{self.workspace_root}/{self.repository.id}" if side == "clone" else self.own(side)

    @property
    def git_dir(self) -> str:
        return f"{self.checkout()}/.git"

    @property
    def git(self) -> Git:
        return Git(self.checkout(), self.git_dir)

    def ask(self, *arguments: str) -> str:
        return os.fsdecode(self.git.run(*arguments))

    def signature(self) -> object:
        """Changes whenever `state()` may have, through our sync or anyone's Git."""
        in_git = (f"{self.git_dir}/{name}" for name in ("HEAD", "index", "logs/HEAD"))
        return tuple(map(signature, (self.own("status.json"), *in_git)))

    def stored(self) -> State:
        try:
            with open(self.own("status.json"), "rb") as file:
                return State.model_validate(json.load(file))
        except (OSError, ValueError, RecursionError):
            return State()

    def store(self, state: State) -> None:
        with open(self.own("status.tmp"), "w", encoding="ascii") as file:
            json.dump(state.model_dump(), file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(self.own("status.tmp"), self.own("status.json"))

    def state(self) -> State:
        """The stored state, corrected by what is really on disk."""
        state = self.stored()
        try:
            if state.side == "clone":
                self._inspect(state)
            elif state.commit and os.path.isdir(self.checkout("standby")):
                self.ask("cat-file", "-e", f"{state.commit}^{{tree}}")
            else:
                state.commit = None
        except SiftlineError:
            state.commit = None
        if state.branch != self.repository.branch:
            state.commit = None
        return state

    def _inspect(self, state: State) -> None:
        commit, ref = self.ask("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split()
        state.branch = self.repository.branch if ref == "HEAD" else ref.removeprefix("refs/heads/")
        if commit == state.commit:
            return
        self.ask("diff-index", "--cached", "--quiet", commit, "--")
        whole = not os.path.exists(os.path.join(self.git_dir, "index.lock")) and not self.ask(
            "ls-files", "-d"
        )
        state.commit = commit if whole else None
        state.first_commit_time, state.change_times = self.commit_time(commit), {}
        marks = (signature(f"{self.git_dir}/{name}") for name in ("FETCH_HEAD", "HEAD"))
        if not state.last_outcome and (mark := next(filter(None, marks), None)):
            state.last_sync_at = timestamp(mark[2] / 1e9)

    def commit_time(self, commit: str) -> int:
        return int(self.ask("log", "-1", "--no-show-signature", "--format=%ct", commit, "--").strip() or 0)

    def status(self, state: State) -> dict[str, Any]:
        failed = state.last_outcome == "failure"
        return {
            "repository": self.repository.id,
            "state": "ready" if state.commit else "failed" if failed else "uninitialized",
            "last_sync_at": state.last_sync_at,
            "last_outcome": state.last_outcome,
            "last_error": state.last_error,
            "last_commit": state.commit,
        }

    def open_lock(self, name: str) -> BinaryIO:
        os.makedirs(self.own(), exist_ok=True)
        return open(self.own(f"{name}.lock"), "a+b", buffering=0)

    @contextmanager
    def reading(self, side: Side) -> Iterator[bool]:
        """Keep syncs off a checkout. Gives False, at once, if one has it."""
        try:
            path = self.own(f"{side}.lock")
            file = open(path, "rb", buffering=0) if os.path.exists(path) else self.open_lock(side)  # noqa: SIM115
        except OSError:
            file = None  # A read-only workspace that no sync of ours has touched.
        with file or nullcontext():
            yield file is None or try_lock(file, fcntl.LOCK_SH)


def try_lock(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
