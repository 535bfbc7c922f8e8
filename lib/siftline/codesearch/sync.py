"""Brings one clone to the tip of its branch. Readers always have a whole commit, even after a kill."""

import fcntl
import glob
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, BinaryIO

from siftline.codesearch.config import Config
from siftline.codesearch.files import Repository
from siftline.codesearch.remote import GitRunner, remote_of
from siftline.codesearch.workspace import Clone, Side, State, try_lock
from siftline.errors import SiftlineError
from siftline.serve.log import mask, timestamp

_LOCK_SECONDS = 1300
_MAX_ERROR = 2000


def sync(config: Config, repository: Repository) -> dict[str, Any]:
    """Sync a repository, store the outcome, and return its line of the report."""
    clone = Clone(config.workspace_root, repository)
    commit = error = None
    try:
        with _locked(clone, "sync") as lock:
            try:
                remote = remote_of(repository, config.secrets.get(repository.id))
                with closing(GitRunner(remote.environment, lock)) as git:
                    state = _Update(clone, git, remote.url).run()
                commit = state.commit
            except (SiftlineError, OSError) as failure:
                state, error = clone.stored(), _reason(failure)
            state.last_outcome = "failure" if error else "success"
            state.last_sync_at, state.last_error = timestamp(time.time()), error
            clone.store(state)
    except (SiftlineError, OSError) as failure:
        commit, error = None, error or _reason(failure)
    return {"repository": repository.id, "success": not error, "head_commit": commit, "error": error}


def _reason(failure: Exception) -> str:
    return str(mask(os.fsencode(str(failure)).decode(errors="replace")))[:_MAX_ERROR]


@contextmanager
def _locked(clone: Clone, name: str) -> Iterator[BinaryIO]:
    deadline = time.monotonic() + _LOCK_SECONDS
    with clone.open_lock(name) as file:
        while not try_lock(file, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise SiftlineError("sync_failed", f"another process has held {name}.lock for too long")
            time.sleep(0.02)
        yield file


class _Update:
    def __init__(self, clone: Clone, git: GitRunner, url: str) -> None:
        self.clone = clone
        self.git = git
        self.url = url
        self.branch = clone.repository.branch
        self.place = {"GIT_DIR": clone.git_dir, "GIT_WORK_TREE": clone.checkout()}

    def run(self) -> State:
        clone = self.clone
        if not os.path.lexists(clone.git_dir):
            return self._first_clone()
        old = clone.state()
        self._remove_stale_locks()
        commit = self._fetch()
        if old.side == "clone" and old.commit == commit and not clone.ask("status", "--porcelain", "-uno"):
            return old
        new = self._following(old, commit)
        if old.side == "clone" and old.commit:
            self._check_out("standby", commit)
            clone.store(new.model_copy(update={"side": "standby"}))
        elif not old.commit:
            # There is nothing to serve meanwhile, and a half-written clone must not be adopted.
            clone.store(old.model_copy(update={"side": "standby"}))
        self._check_out("clone", commit)
        return new

    def _first_clone(self) -> State:
        clone, aside = self.clone, self.clone.own("cloning")
        target = clone.checkout()
        if os.path.lexists(target) and (not os.path.isdir(target) or os.listdir(target)):
            message = f"{clone.repository.id} exists in the workspace and is not a clone; move it away"
            raise SiftlineError("sync_failed", message)
        for leftover in (aside, clone.checkout("standby")):
            shutil.rmtree(leftover, ignore_errors=True)
        with suppress(FileNotFoundError):
            os.remove(clone.own("standby.index"))
        options = "--quiet", "--depth=1", "--single-branch", "--no-local", "--no-tags", "--origin=origin"
        try:
            self.git.run("clone", *options, f"--branch={self.branch}", "--", self.url, aside)
            old = clone.stored()
            clone.store(
                old.model_copy(update={"side": "clone", "commit": None, "generation": old.generation + 1})
            )
            os.rename(aside, target)
        finally:
            shutil.rmtree(aside, ignore_errors=True)
        state = clone.state()
        if not state.commit:
            raise SiftlineError("sync_failed", "the checkout is incomplete")
        return state

    def _remove_stale_locks(self) -> None:
        """We hold the sync's lock, so these are left by a Git that was killed."""
        for pattern in ("*.lock", "refs/**/*.lock", "logs/**/*.lock", "objects/pack/tmp_*"):
            for name in glob.glob(pattern, root_dir=self.clone.git_dir, recursive=True):
                os.remove(os.path.join(self.clone.git_dir, name))
        with suppress(FileNotFoundError):
            os.remove(self.clone.own("standby.index.lock"))

    def _in_clone(self, *arguments: str) -> None:
        self.git.run(*arguments, place=self.place)

    def _fetch(self) -> str:
        ref = f"refs/remotes/origin/{self.branch}"
        refspec = f"+refs/heads/{self.branch}:{ref}"
        try:
            origin = self.clone.ask("config", "--local", "--get-regexp", r"^remote\.origin\.").splitlines()
        except SiftlineError:
            origin = []
            self._in_clone("init", "--quiet")
        if not {f"remote.origin.url {self.url}", f"remote.origin.fetch {refspec}"} <= set(origin):
            # This also takes a token out of an adopted clone's URL.
            if origin:
                self._in_clone("remote", "remove", "origin")
            self._in_clone("remote", "add", "--no-tags", "-t", self.branch, "--", "origin", self.url)
        self._in_clone(
            "fetch", "--quiet", "--depth=1", "--prune", "--no-recurse-submodules", "origin", refspec
        )
        return self.clone.ask("rev-parse", "--verify", f"{ref}^{{commit}}").strip()

    def _following(self, old: State, commit: str) -> State:
        """The state once the clone holds `commit`."""
        first = when = self.clone.commit_time(commit)
        times = {}
        if old.commit:
            first, times = old.first_commit_time, dict(old.change_times)
            fields = self.clone.ask("diff-tree", "-r", "-z", "--name-status", old.commit, commit, "--").split(
                "\0"
            )
            for change, path in zip(fields[::2], fields[1::2], strict=False):
                times[path] = when
                if change == "D":
                    del times[path]
        changes = {"side": "clone", "commit": commit, "branch": self.branch, "generation": old.generation + 1}
        return old.model_copy(update={**changes, "first_commit_time": first, "change_times": times})

    def _check_out(self, side: Side, commit: str) -> None:
        """Files that stay the same are not touched, so the index stays good for them."""
        with _locked(self.clone, side):
            if side == "standby":
                work_tree, index = self.clone.checkout(side), self.clone.own("standby.index")
                os.makedirs(work_tree, exist_ok=True)
                place = {**self.place, "GIT_WORK_TREE": work_tree, "GIT_INDEX_FILE": index}
                self.git.run("read-tree", "--reset", "-u", "--no-recurse-submodules", commit, place=place)
                return
            if (current := self.clone.ask("branch", "--show-current").strip()) not in ("", self.branch):
                self._in_clone("branch", "-M", "--", current, self.branch)
            self._in_clone(
                "checkout", "--quiet", "--force", "--no-recurse-submodules", "-B", self.branch, commit, "--"
            )
