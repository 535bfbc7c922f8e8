"""Permalinks. In: any. Out: the same, with `url` on each file and span that its Git host has.

A link names a commit, so it stays right as the branch moves. A file that differs from that commit gets no
link, and a diagnostic says so.
"""

import os
from collections.abc import Generator, Iterable
from functools import lru_cache

from siftline.errors import SiftlineError
from siftline.git import find_root
from siftline.links.published import Published, find_published
from siftline.records import STDIN, Item, diagnostic, stage, unbatch


@stage
def link(source: Iterable[Item]) -> Generator[Item, None, None]:
    """Add `url` to the records of files in Git working trees."""
    trees: dict[str | None, Published | None] = {}
    reported = None
    for record in unbatch(source):
        path = record.get("path", STDIN)
        if record["type"] not in ("file", "span") or path == STDIN:
            yield record
            continue
        root, relative = _locate(os.path.abspath(path))
        if root not in trees:
            try:
                if root is None:
                    raise SiftlineError("no_links", "no links: not in a Git repository")
                trees[root] = find_published(root)
            except SiftlineError as error:
                trees[root] = None
                yield diagnostic("warning", "no_links", error.message, path)
        tree = trees[root]
        if tree and (url := tree.url(relative, record.get("line"), record.get("end_line"))):
            record = {**record, "url": url}
        elif tree and path != reported:
            reported = path
            message = f"no link: the file differs from commit {tree.commit[:12]}; commit and push it"
            yield diagnostic("warning", "no_link", message, path)
        yield record


@lru_cache(maxsize=256)
def _locate(path: str) -> tuple[str | None, str]:
    path = os.path.realpath(path)
    root = find_root(os.path.dirname(path))
    return root, os.path.relpath(path, root or "/")
