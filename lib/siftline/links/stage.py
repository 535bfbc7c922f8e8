"""The `link` stage."""

import os
from collections.abc import Generator, Iterable
from functools import lru_cache

from siftline.errors import SiftlineError
from siftline.git import Git
from siftline.links.published import Links, find_published, find_site, unpushed
from siftline.records import STDIN, Item, Record, diagnostic, stage, unbatch
from siftline.tree import HERE
from siftline.tree.moved_spans import MovedSpans
from siftline.tree.repository_lookup import repository_of_record


@stage
def link(source: Iterable[Item]) -> Generator[Item, None, None]:
    """Add `url` to the records of files in Git working trees and commits."""
    known: dict[tuple[Git | None, bool], Links | None] = {}
    reported = None
    locate, moved = lru_cache(maxsize=256)(_locate), MovedSpans(HERE)
    for record in unbatch(source):
        commit = record.get("commit")
        path = record.get("path", "." if commit else STDIN)
        if record["type"] not in ("file", "span") or path == STDIN:
            yield record
            continue
        git, relative = locate(os.getcwd(), path, commit)
        key = (git, bool(commit))
        if key not in known:
            try:
                if git is None:
                    raise SiftlineError("no_links", "no links: not in a Git repository")
                known[key] = _links_of_commits(git, commit) if commit else find_published(git)
            except SiftlineError as error:
                known[key] = None
                yield diagnostic("warning", "no_links", error.message, path)
        links = known[key]
        url = links and _url(links, relative, record)
        if url and record in moved:
            if path != reported:
                yield diagnostic("warning", "no_link", "no link: an edit has moved this hit", path)
            reported = path
        elif url:
            record = {**record, "url": url}
        elif links and (commit or path) != reported:
            reported = commit or path
            yield diagnostic("warning", "no_link", _why_no_url(links, commit), path)
        yield record


def _links_of_commits(git: Git, commit: str) -> Links:
    remote, site = find_site(git)
    local = unpushed(git, remote, "--all", "--reflog", git.resolve(commit))
    return Links(site, commit, remote, unpushed=set(local))


def _url(links: Links, path: str, record: Record) -> str | None:
    """A line of history is linked to its commit's own page."""
    if "change" in record and "commit" in record:
        return links.commit_url(record["commit"])
    links = links._replace(commit=record.get("commit") or links.commit)
    return links.url(path, record.get("line"), record.get("end_line"))


def _why_no_url(links: Links, commit: str | None) -> str:
    if commit:
        return f"no link: commit {commit[:12]} is not on remote {links.remote}; push it"
    return f"no link: the file differs from commit {links.commit[:12]}; commit and push it"


def _locate(directory: str, path: str, commit: str | None) -> tuple[Git | None, str]:
    """A file's repository, and its path there."""
    if commit:
        git = repository_of_record(directory, path, commit)
        return git, git.from_top(git.prefix(directory), path)
    path = os.path.realpath(os.path.join(directory, path))
    found = Git.find(os.path.dirname(path))
    return found, os.path.relpath(path, found.top if found else "/")
