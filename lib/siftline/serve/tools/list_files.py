"""`list_files`: `walk` with a glob, newest first."""

import heapq
import os
from itertools import islice
from operator import itemgetter

from siftline.records import unbatch
from siftline.serve.log import timestamp
from siftline.serve.tools.compact import Page
from siftline.serve.tools.paging import Paging
from siftline.serve.tools.replies import Answer, Call, Key, Reply, read_key
from siftline.serve.tools.snapshot import Snapshot
from siftline.text import printable
from siftline.tree.commit import CommitTree

_LAST_TIME = 253402300799 * 10**6


def list_files(call: Call, *, pattern: str, path: str | None, max_results: int, cursor: str | None) -> Reply:
    keys: list[Key] = []
    for snapshot, start in call.starts(path):
        found = unbatch(call.notices.watch(snapshot.names(start, pattern)))
        files, at = [record["path"] for record in found], call.snapshots.index(snapshot)
        keys += [(-time, at, file, 0) for file, time in zip(files, _times(snapshot, files), strict=True)]
    if not keys:
        call.notices.say("no_files_selected")
    if not call.compact:
        after = read_key(cursor)
        newest = heapq.nsmallest(max_results + 1, (key for key in keys if key > after))
        items = ((key, _describe(call, key)) for key in newest[:max_results])
        return call.json(call.page("files", items, len(newest) > max_results), found=bool(keys))
    heapq.heapify(keys)
    total = len(keys)
    paging = Paging(call, cursor, (heapq.heappop(keys) for _ in range(total)), itemgetter(1, 2))
    page, newest = Page(call), list(islice(paging.rest, max_results))
    paging.give(newest[: page.fill((call.snapshots[at], printable(file)) for _, at, file, _ in newest)])
    left = total - len(paging.given)
    note = f"{left} more of {total} files: cursor={paging.cursor}" if left else ""
    return call.text(page.lines or ["No files"], note, found=bool(total))


def _describe(call: Call, key: Key) -> Answer:
    snapshot, file = call.snapshots[key[1]], key[2]
    time = timestamp(min(max(-key[0], 0), _LAST_TIME) / 1e6)
    url = call.cite(snapshot, file)
    return {"repository": snapshot.id, "file_path": file, "last_modified": time, "git_url": url}


def _times(snapshot: Snapshot, files: list[str]) -> list[int]:
    """In microseconds: of the last write on disk, or else of the last commit known to have changed it."""
    tree = snapshot.tree
    if snapshot.times:
        return [snapshot.times.changed.get(file, snapshot.times.first) * 10**6 for file in files]
    if isinstance(tree, CommitTree):
        return [tree.git.commit_time(tree.commit) * 10**6] * len(files)
    return [_last_write(tree.location(file)) for file in files]


def _last_write(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns // 1000
    except OSError:
        return 0
