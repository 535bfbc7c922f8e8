"""Which commit of a working tree its host has, and which files are still as they were in it."""

import hashlib
import os
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from siftline.errors import SiftlineError
from siftline.git import Git
from siftline.links.hosts import HOSTINGS, Site
from siftline.links.remotes import site_of
from siftline.text import Skipped, read_bytes
from siftline.tree.stamps import stamp


class Published(NamedTuple):
    """The newest commit under a working tree that is on its site."""

    root: str
    remote: str
    site: Site
    commit: str

    def url(self, path: str, line: int | None = None, end_line: int | None = None) -> str | None:
        """The link for a path relative to the root, or None if the file differs from the commit."""
        blob = _blobs_under(self.root)(self.commit).get(path)
        file = os.path.join(self.root, path)
        if blob is None or not _holds(file, blob, stamp(file)):
            return None
        return self.site.url(self.commit, path, line, end_line)


def find_site(git: Git) -> tuple[str, Site]:
    """The name of the remote to link to, and its site. Raises `SiftlineError` if there is none."""
    remotes = git.text("remote").split()
    if not remotes:
        raise SiftlineError("no_links", "no links: the repository has no remote")
    settings = git.settings(r"^(siftline|remote|branch)\.")
    followed = settings.get(f"branch.{git.text('branch', '--show-current')}.remote")
    remote = next(name for name in (followed, "origin", remotes[0]) if name in remotes)
    hosting = settings.get("siftline.hosting", "").lower()
    # `get-url` applies `insteadOf`, which may expand a short name, or may lead to a mirror with no site.
    site = (
        site_of(settings.get("siftline.url", ""), hosting)
        or site_of(git.text("remote", "get-url", "--", remote), hosting)
        or site_of(settings.get(f"remote.{remote}.url", ""), hosting)
    )
    if not site:
        advice = (
            f"if it is a repository on one of {', '.join(HOSTINGS)}, name that with "
            "`git config siftline.hosting`, and its page with `git config siftline.url`"
        )
        raise SiftlineError("no_links", f"no links: remote {remote} has no known address for lines; {advice}")
    return remote, site


def unpushed(git: Git, remote: str, *arguments: str) -> list[str]:
    """What `rev-list` gives for some revisions, less the commits that the remote has."""
    # With no remote-tracking branch, nothing says that the host lacks a commit.
    if not git.text("for-each-ref", "--count=1", f"refs/remotes/{remote}/"):
        return []
    return git.text("rev-list", *arguments, "--not", f"--remotes={remote}", "--").split()


def find_published(root: str) -> Published:
    """Raises `SiftlineError` with the reason if the working tree at `root` can have no links."""
    git = Git(root)
    remote, site = find_site(git)
    commit = git.commit_at("HEAD")
    if commit and (commits := unpushed(git, remote, "--boundary", commit)):
        commit = next((line[1:] for line in commits if line[0] == "-"), "")
    if not commit:
        raise SiftlineError("no_links", f"no links: no commit of this branch is on remote {remote}")
    return Published(root, remote, site, commit)


@lru_cache(maxsize=16)
def _blobs_under(root: str) -> Callable[[str], dict[str, str]]:
    """Only the latest commit is kept: a large tree's table takes many megabytes."""
    return lru_cache(maxsize=1)(partial(_blobs, root))


def _blobs(root: str, commit: str) -> dict[str, str]:
    try:
        entries = Git(root).fields("ls-tree", "-rz", commit)
    except SiftlineError:
        return {}  # A partial clone may lack the commit's folders. No file is then known to equal it.
    return {path: head[12:] for head, _, path in (entry.partition("\t") for entry in entries)}


@lru_cache(maxsize=1 << 14)
def _holds(file: str, blob: str, _stamp: bytes) -> bool:
    """Whether a file has a blob's lines. Its bytes decide: Git's index can be told to overlook edits."""
    try:
        data = read_bytes(file)
    except Skipped:
        return False
    digest = hashlib.sha1 if len(blob) == 40 else hashlib.sha256

    def name(content: bytes) -> str:
        return digest(b"blob %d\0%b" % (len(content), content)).hexdigest()

    return name(data) == blob or name(data.replace(b"\r\n", b"\n")) == blob
