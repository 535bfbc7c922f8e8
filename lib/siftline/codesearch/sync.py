"""Brings one clone to the tips of its branches. Readers always have a whole commit, even after a kill."""

import fcntl
import glob
import logging
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fnmatch import fnmatchcase
from typing import Any, BinaryIO

from siftline.codesearch.config import Config, warn
from siftline.codesearch.config_files import Repository
from siftline.codesearch.ownership import check_replaceable, mark_as_ours, take_over
from siftline.codesearch.remote import GitRunner, remote_of, without_remote
from siftline.codesearch.workspace import Clone, State
from siftline.errors import SiftlineError
from siftline.serve.log import event, mask, timestamp

_LOCK_SECONDS = 1300
_MAX_ERROR = 2000
_WHOLE_HISTORY = 2**31 - 1
"""Git's own depth for "all of it"."""
_BRANCHES = "refs/remotes/origin/"
_TAGS = "refs/siftline/tags/"
"""Fetched tags are kept apart, so that pruning them never touches a tag that someone made here."""


def sync(config: Config, repository: Repository) -> dict[str, Any]:
    """Sync a repository, store the outcome, and return its line of the report."""
    clone = Clone(config.workspace_root, repository)
    commit = error = None
    try:
        with _locked(clone) as lock:
            try:
                remote = remote_of(repository, config.secrets.get(repository.id))
                with closing(GitRunner(remote.environment, lock)) as runner:
                    state = _Update(clone, runner, remote.url).run()
                commit, state.git_signature = state.commit, clone.git_signature()
                _warn_of_idle_settings(clone, state)
            except (SiftlineError, OSError) as failure:
                state, error = clone.stored(), _reason(clone, failure)
                state.foreign = isinstance(failure, SiftlineError) and failure.code == "foreign_clone"
            state.last_outcome = "failure" if error else "success"
            state.last_sync_at, state.last_error = timestamp(time.time()), error
            clone.store(state)
    except (SiftlineError, OSError) as failure:
        commit, error = None, error or _reason(clone, failure)
    return {"repository": repository.id, "success": not error, "head_commit": commit, "error": error}


def _warn_of_idle_settings(clone: Clone, state: State) -> None:
    """A mistyped exclusion would serve, without a word, what was meant to be hidden."""
    repository = clone.repository
    if repository.exclude_paths and state.commit:
        paths = [f"{path}/" for path in clone.git.fields("ls-tree", "-r", "-z", "--name-only", state.commit)]
        for prefix in repository.exclude_paths:
            start = prefix.removeprefix("./")
            is_idle = not any(path.startswith(start) for path in paths)
            # An entry for a folder that is not there yet is no slip.
            if is_idle and any(fnmatchcase(path.lower(), start.strip().lower() + "*") for path in paths):
                advice = "write the start of a path, in its own letter case and with no wildcard"
                warn("exclusion_hides_nothing", advice, repository=repository.id, exclude_path=prefix)
    for pattern in repository.branches:
        if not any(fnmatchcase(name, pattern) for name in (repository.branch, *state.others)):
            warn("no_such_branch", "check its spelling", repository=repository.id, branch=pattern)


def _reason(clone: Clone, failure: Exception) -> str:
    text = mask(os.fsencode(str(failure)).decode(errors="replace"))
    return without_remote(text, clone.repository.remote)[:_MAX_ERROR]


@contextmanager
def _locked(clone: Clone) -> Iterator[BinaryIO]:
    deadline = time.monotonic() + _LOCK_SECONDS
    os.makedirs(clone.own(), exist_ok=True)
    with open(clone.own("sync.lock"), "a+b", buffering=0) as file:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise SiftlineError("sync_failed", "another process has held sync.lock for too long")
            time.sleep(0.02)
        yield file


class _Update:
    def __init__(self, clone: Clone, runner: GitRunner, url: str) -> None:
        self.clone = clone
        self.git = clone.git
        self.runner = runner
        self.url = url
        self.branch = clone.repository.branch
        self.depth = clone.repository.history_depth
        self.depth_option = f"--depth={_WHOLE_HISTORY if self.depth == 'all' else self.depth}"

    def run(self) -> State:
        clone = self.clone
        is_hollow = os.path.isdir(clone.git_dir) and not os.listdir(clone.git_dir)
        if is_hollow or not os.path.lexists(clone.git_dir):
            state = self._first_clone()
            if not clone.repository.branches:
                return state
        take_over(clone, self.runner, self.url)
        self._remove_leftovers()
        if (stored := clone.stored()).foreign:
            clone.store(stored.model_copy(update={"foreign": False}))
        self._keep_local_commits(stored)
        old = clone.state()
        commit, others, is_tag = self._fetch(old)
        new = self._following(old, commit).model_copy(update={"others": others, "history_depth": self.depth})
        self._check_out(commit, stored.branch, is_tag)
        return new

    def _first_clone(self) -> State:
        clone, aside = self.clone, self.clone.own("cloning")
        check_replaceable(clone)
        shutil.rmtree(aside, ignore_errors=True)
        options = "--quiet", "--single-branch", "--no-local", "--no-tags", "--origin=origin"
        try:
            self.runner.run(
                "clone", *options, self.depth_option, f"--branch={self.branch}", "--", self.url, aside
            )
            mark_as_ours(f"{aside}/.git")
            check_replaceable(clone, aside)
            anew: dict[str, Any] = {"commit": None, "others": {}, "foreign": False}
            clone.store(clone.stored().model_copy(update={**anew, "history_depth": self.depth}))
            if os.path.isdir(clone.git_dir):
                shutil.rmtree(clone.checkout())
            os.rename(aside, clone.checkout())
        finally:
            shutil.rmtree(aside, ignore_errors=True)
        state = clone.state()
        if not state.commit:
            raise SiftlineError("sync_failed", "the checkout is incomplete")
        clone.store(state)
        return state

    def _remove_leftovers(self) -> None:
        """We hold the sync's lock, so Git's locks are those of a Git that was killed."""
        for pattern in ("*.lock", "refs/**/*.lock", "logs/**/*.lock", "objects/pack/tmp_*"):
            for name in glob.glob(pattern, root_dir=self.clone.git_dir, recursive=True):
                os.remove(os.path.join(self.clone.git_dir, name))
        # A workspace that an earlier release made holds a second checkout, which nothing reads.
        shutil.rmtree(self.clone.own("standby"), ignore_errors=True)

    def _in_clone(self, *arguments: str, stdin: str = "") -> str:
        place = {"GIT_DIR": self.clone.git_dir, "GIT_WORK_TREE": self.clone.checkout()}
        return self.runner.run(*arguments, place=place, stdin=stdin)

    def _keep_local_commits(self, stored: State) -> None:
        """Commits that someone made by hand get a branch of their own, before ours is moved off them."""
        served = stored.commit and self.git.commit_at(stored.commit)
        fetched = [*([served] if served else []), *self.git.shallow_commits()]
        for tip in set(map(self.git.commit_at, ("HEAD", f"refs/heads/{self.branch}"))) - {"", *fetched}:
            if self.git.text("rev-list", "-1", tip, "--not", "--remotes=origin", *fetched, "--"):
                self._in_clone("branch", "--force", "--no-track", f"kept-{tip[:12]}", tip)
                self._report_kept(f"branch kept-{tip[:12]}")

    def _report_kept(self, where: str) -> None:
        event("local_work_kept", logging.WARNING, repository=self.clone.repository.id, kept_in=where)

    def _fetch(self, old: State) -> tuple[str, dict[str, str], bool]:
        """The commit of the branch, those of the further ones, and whether the branch is really a tag."""
        theirs = self.runner.list_remote(self.url)
        wanted: dict[str, tuple[str, str]] = {}
        for prefix, here in (("refs/tags/", _TAGS), ("refs/heads/", _BRANCHES)):  # A branch beats a tag.
            for name in (ref.removeprefix(prefix) for ref in theirs if ref.startswith(prefix)):
                if name == self.branch or self.clone.is_further(name):
                    wanted[name] = prefix + name, here + name
        if self.branch not in wanted:
            raise SiftlineError("sync_failed", f"the remote has no branch or tag {self.branch}")
        self._point_origin(":".join(wanted[self.branch]))
        ours, kept = self.clone.refs(_BRANCHES, _TAGS), {local for _, local in wanted.values()}
        if gone := ours.keys() - kept:
            self._in_clone(
                "update-ref", "--no-deref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in gone)
            )
        has_its_depth = old.commit and old.last_outcome == "success" and old.history_depth == self.depth
        is_behind = any(ours.get(local) != theirs[ref] for ref, local in wanted.values())
        # Git leaves the depth of an unchanged ref alone if another has changed, so both take a fetch each.
        for _ in range(is_behind + (not has_its_depth)):
            refspecs = "".join(f"+{ref}:{local}\n" for ref, local in wanted.values())
            options = "--quiet", self.depth_option, "--no-tags", "--no-recurse-submodules", "--stdin"
            self._in_clone("fetch", *options, "origin", stdin=refspecs)
        asked = "".join(f"{local}^{{commit}}\n" for _, local in wanted.values())
        answers = self.git.run(
            "cat-file", "--batch-check=%(objectname)", stdin=os.fsencode(asked)
        ).splitlines()
        # A tag may name something other than a commit.
        commits = {
            name: line.decode() for name, line in zip(wanted, answers, strict=True) if b" " not in line
        }
        if self.branch not in commits:
            raise SiftlineError("sync_failed", f"the tag {self.branch} does not name a commit")
        return commits.pop(self.branch), commits, wanted[self.branch][1].startswith(_TAGS)

    def _point_origin(self, refspec: str) -> None:
        """This also takes a token out of an adopted clone's URL."""
        settings = self.git.settings(r"^remote\.origin\.")
        for key, value in (("remote.origin.url", self.url), ("remote.origin.fetch", f"+{refspec}")):
            if settings.get(key) != value:
                self._in_clone("config", "--replace-all", "--", key, value)

    def _following(self, old: State, commit: str) -> State:
        """The state once `commit` is served."""
        if commit == old.commit:
            return old
        first = when = self.git.commit_time(commit)
        times = {}
        if old.commit:
            first, times = old.first_commit_time, dict(old.change_times)
            fields = self.git.fields("diff-tree", "-r", "-z", "--name-status", old.commit, commit, "--")
            for change, path in zip(fields[::2], fields[1::2], strict=True):
                times[path] = when
                if change == "D":
                    del times[path]
        changes = {"commit": commit, "branch": self.branch, "first_commit_time": first, "change_times": times}
        return old.model_copy(update=changes)

    def _check_out(self, commit: str, old_branch: str | None, is_tag: bool) -> None:
        """Files that stay the same are not touched, so the index stays good for them."""
        head, current = self.git.commit_at("HEAD"), self.git.text("branch", "--show-current")
        if head:
            self._keep_edits(commit)
        if head == commit and current == ("" if is_tag else self.branch) and self._is_clean():
            return
        is_free = not self.git.commit_at(f"refs/heads/{self.branch}")
        if current == old_branch and is_free and not is_tag:
            # The old name could stand in the new one's way, as `main` does for `main/next`.
            self._in_clone("branch", "-m", "--", current, self.branch)
        where = ["--detach"] if is_tag else ["-B", self.branch]
        self._in_clone("checkout", "--quiet", "--force", "--no-recurse-submodules", *where, commit, "--")

    def _is_clean(self) -> bool:
        return not self._in_clone("status", "--porcelain", "--untracked-files=no", "--ignore-submodules=all")

    def _keep_edits(self, commit: str) -> None:
        """Edits by hand go to a stash, and so do untracked files that the commit would overwrite."""
        if not os.path.exists(f"{self.clone.git_dir}/index"):
            return
        if untracked := self.git.fields("ls-files", "-z", "--others"):
            files = set(self.git.fields("ls-tree", "-r", "-z", "--name-only", commit))
            folders = {folder for path in files for folder in _folders_above(path)}
            in_the_way = [
                path
                for path in untracked
                if path in folders or files.intersection([path, *_folders_above(path)])
            ]
            if in_the_way:
                self._in_clone(
                    "update-index", "--add", "--replace", "-z", "--stdin", stdin="\0".join([*in_the_way, ""])
                )
        if not self._is_clean() and (stash := self._in_clone("stash", "create").strip()):
            self._in_clone(
                "stash", "store", "--quiet", "--message=Edits that a sync would have overwritten", stash
            )
            self._report_kept("git stash")


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
