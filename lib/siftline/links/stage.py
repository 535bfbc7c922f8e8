"""The `link` stage."""

import os
from collections.abc import Generator, Iterable
from functools import lru_cache

from siftline.errors import SiftlineError
from siftline.git import Git
from siftline.links.published import find_published, find_site, unpushed
from siftline.records import STDIN, Item, Record, diagnostic, stage, unbatch
from siftline.tree.repository_lookup import repository_of_record


class _WorkingTreeLinks:
    def __init__(self, git: Git) -> None:
        self._published = find_published(git.top)

    def url(self, path: str, record: Record) -> str | None:
        return self._published.url(path, record.get("line"), record.get("end_line"))

    def why_not(self, record: Record) -> str:
        return f"no link: the file differs from commit {self._published.commit[:12]}; commit and push it"


class _CommitLinks:
    """For records that name their commit. A line of history is linked to the commit's own page."""

    def __init__(self, git: Git, commit: str) -> None:
        self._remote, self._site = find_site(git)
        self._unpushed = set(unpushed(git, self._remote, "--all", "--reflog", git.resolve(commit)))

    def url(self, path: str, record: Record) -> str | None:
        if record["commit"] in self._unpushed:
            return None
        if "change" in record:
            return self._site.commit_url(record["commit"])
        return self._site.url(record["commit"], path, record.get("line"), record.get("end_line"))

    def why_not(self, record: Record) -> str:
        return f"no link: commit {record['commit'][:12]} is not on remote {self._remote}; push it"


@stage
def link(source: Iterable[Item]) -> Generator[Item, None, None]:
    """Add `url` to the records of files in Git working trees and commits."""
    known: dict[tuple[Git | None, bool], _WorkingTreeLinks | _CommitLinks | None] = {}
    reported = None
    locate = lru_cache(maxsize=256)(_locate)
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
                known[key] = _CommitLinks(git, commit) if commit else _WorkingTreeLinks(git)
            except SiftlineError as error:
                known[key] = None
                yield diagnostic("warning", "no_links", error.message, path)
        links = known[key]
        if links and (url := links.url(relative, record)):
            record = {**record, "url": url}
        elif links and (commit or path) != reported:
            reported = commit or path
            yield diagnostic("warning", "no_link", links.why_not(record), path)
        yield record


def _locate(directory: str, path: str, commit: str | None) -> tuple[Git | None, str]:
    """A file's repository, and its path there."""
    if commit:
        git = repository_of_record(directory, path, commit)
        return git, git.from_top(git.prefix(directory), path)
    path = os.path.realpath(os.path.join(directory, path))
    found = Git.find(os.path.dirname(path))
    return found, os.path.relpath(path, found.top if found else "/")
