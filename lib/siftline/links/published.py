"""Which commit of a working tree its host has, and which files are still as they were in it."""

import hashlib
import os
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from siftline.errors import SiftlineError
from siftline.git import git
from siftline.links.hosts import Site, site_of
from siftline.text import Skipped, read_bytes


class Published(NamedTuple):
    """The newest commit under a working tree that is on its site."""

    root: str
    site: Site
    commit: str

    def url(self, path: str, line: int | None = None, end_line: int | None = None) -> str | None:
        """The link for a path relative to the root, or None if the file differs from the commit."""
        blob = _blobs_under(self.root)(self.commit).get(path)
        file = os.path.join(self.root, path)
        if blob is None or not _holds(file, blob, signature(file)):
            return None
        return self.site.url(self.commit, path, line, end_line)


def signature(path: str) -> tuple[int, ...] | None:
    """A value that changes when a file does."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def answer(root: str, *arguments: str) -> str:
    """What Git prints, or nothing if it has no answer."""
    try:
        return os.fsdecode(git(root, *arguments)).strip()
    except SiftlineError:
        return ""


def find_published(root: str) -> Published:
    """Raises `SiftlineError` with the reason if the working tree at `root` can have no links."""
    remotes = os.fsdecode(git(root, "remote")).split()
    if not remotes:
        raise SiftlineError("no_links", "no links: the repository has no remote")
    followed = answer(root, "config", f"branch.{answer(root, 'branch', '--show-current')}.remote")
    remote = next(name for name in (followed, "origin", remotes[0]) if name in remotes)
    hosting = answer(root, "config", "siftline.hosting").lower()
    site = (
        site_of(answer(root, "config", "siftline.url"), hosting)
        or site_of(answer(root, "config", f"remote.{remote}.url"), hosting)
        or site_of(answer(root, "remote", "get-url", "--", remote), hosting)
    )
    if not site:
        advice = "run `git config siftline.hosting github` (or gitlab, bitbucket, gitea)"
        raise SiftlineError("no_links", f"no links: remote {remote} is not on a known host; {advice}")
    commit = answer(root, "rev-parse", "--verify", "HEAD")
    # With no remote-tracking branch, nothing says that the host lacks HEAD.
    if answer(root, "for-each-ref", "--count=1", f"refs/remotes/{remote}/") and (
        unpushed := answer(root, "rev-list", "--boundary", "HEAD", "--not", f"--remotes={remote}", "--")
    ):
        commit = next((line[1:] for line in unpushed.split() if line[0] == "-"), "")
    if not commit:
        raise SiftlineError("no_links", f"no links: no commit of this branch is on remote {remote}")
    return Published(root, site, commit)


@lru_cache(maxsize=16)
def _blobs_under(root: str) -> Callable[[str], dict[str, str]]:
    """Only the latest commit is kept: a large tree's table takes many megabytes."""
    return lru_cache(maxsize=1)(partial(_blobs, root))


def _blobs(root: str, commit: str) -> dict[str, str]:
    entries = os.fsdecode(git(root, "ls-tree", "-rz", commit)).split("\0")[:-1]
    return {path: head[12:] for head, _, path in (entry.partition("\t") for entry in entries)}


@lru_cache(maxsize=1 << 14)
def _holds(file: str, blob: str, _signature: object) -> bool:
    """Whether a file has a blob's lines. Its bytes decide: Git's index can be told to overlook edits."""
    try:
        data = read_bytes(file)
    except Skipped:
        return False
    digest = hashlib.sha1 if len(blob) == 40 else hashlib.sha256

    def name(content: bytes) -> str:
        return digest(b"blob %d\0%b" % (len(content), content)).hexdigest()

    return name(data) == blob or name(data.replace(b"\r\n", b"\n")) == blob
