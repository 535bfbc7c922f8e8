"""Which commit of a working tree its host has, and which files are still as they were in it."""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from siftline.errors import SiftlineError
from siftline.git import Git
from siftline.links.hosts import HOSTINGS, Site
from siftline.links.remotes import site_of
from siftline.text import Skipped, read_bytes
from siftline.tree.commit_entries import entries_of
from siftline.tree.stamps import stamp


class Links(NamedTuple):
    """How the files of a commit are found on its Git host."""

    site: Site
    commit: str
    remote: str = "origin"
    prefix: str = ""
    """The path from the top of the repository to the directory at which paths start."""
    on_disk: Git | None = None
    """For the files of a working tree, which have a link only while they equal those of the commit."""
    unpushed: Collection[str] = ()

    def url(self, path: str, line: int | None = 1, end_line: int | None = None) -> str | None:
        path = self.prefix + path
        if self.commit in self.unpushed or (
            self.on_disk and not _is_as_committed(self.on_disk, self.commit, path)
        ):
            return None
        return self.site.url(self.commit, path, line, end_line)

    def commit_url(self, commit: str) -> str | None:
        return None if commit in self.unpushed else self.site.commit_url(commit)

    def form(self) -> str:
        """A link in which a reader puts any path and lines."""
        return self.site.url(self.commit, self.prefix + "PATH", 1, 9)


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


def find_published(git: Git) -> Links:
    """For a working tree, by the newest commit under it that is on its site. Raises `no_links`."""
    remote, site = find_site(git)
    commit = git.commit_at("HEAD")
    if commit and (commits := unpushed(git, remote, "--boundary", commit)):
        commit = next((line[1:] for line in commits if line[0] == "-"), "")
    if not commit:
        raise SiftlineError("no_links", f"no links: no commit of this branch is on remote {remote}")
    return Links(site, commit, remote, on_disk=git)


def _is_as_committed(git: Git, commit: str, path: str) -> bool:
    file = os.path.join(git.top, path)
    with suppress(SiftlineError):  # A partial clone may lack the commit's folders.
        return _holds(file, entries_of(git, commit).entry(path).split()[2], stamp(file))
    return False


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
