"""Reads files into segments of the word index, in tasks that workers can share."""

import os
from collections.abc import Iterator

from siftline.ask.lexicon import Lexicon
from siftline.ask.postings import MAX_DOCUMENTS, SegmentBuilder
from siftline.text import Skipped, decode
from siftline.tree import Tree, content_key
from siftline.workers import worker_count

MAX_FILE_BYTES = 8 << 20
_LEAST_TASK_BYTES = 1 << 20
_MOST_TASK_BYTES = 24 << 20


def tasks_for(files: list[int], paths: list[str], tree: Tree) -> Iterator[list[int]]:
    """Runs of files, each of which becomes a segment. They grow shorter, so that workers end together."""
    sizes = [_size(tree, paths[at]) for at in files]
    left = sum(sizes)
    # Workers are forked only after a task has taken some time, so the first of several is a short one.
    room = _LEAST_TASK_BYTES // 4 if left > 2 * _LEAST_TASK_BYTES else left + 1
    task: list[int] = []
    for at, size in zip(files, sizes, strict=True):
        task.append(at)
        room -= size
        left -= size
        if room <= 0 or len(task) == MAX_DOCUMENTS:
            yield task
            task = []
            room = min(max(left // (4 * worker_count()), _LEAST_TASK_BYTES), _MOST_TASK_BYTES)
    if task:
        yield task


def _size(tree: Tree, path: str) -> int:
    try:
        return min(tree.size(path), MAX_FILE_BYTES)
    except OSError:
        return 0


def analysed(
    paths: list[str], tree: Tree, known: set[bytes], lexicon: Lexicon
) -> tuple[list[bytes | Skipped], bytes]:
    """Each file's key or why it has none, and a segment for the contents that are not known."""
    builder = SegmentBuilder(lexicon)
    results: list[bytes | Skipped] = []
    for path in paths:
        try:
            data = decode(tree.read_bytes(path, MAX_FILE_BYTES), tree.encoding(path)).encode(errors="replace")
        except Skipped as skipped:
            results.append(skipped)
            continue
        # The name is one of the fields, and its suffix decides what the others are.
        name = os.path.basename(path)
        key = content_key(os.fsencode(name) + b"\0" + data)
        results.append(key)
        if key not in known:
            known.add(key)
            builder.add(key, name, data)
    return results, builder.to_bytes() if len(builder) else b""
