"""`list_files`, `list_tree` and `read_file`."""

import heapq
import os
from collections.abc import Sequence
from itertools import zip_longest

from siftline.errors import SiftlineError
from siftline.links.published import signature
from siftline.render.path_tree import tree_lines
from siftline.serve.answers import (
    MAX_ANSWER_BYTES,
    NO_FILE_SELECTED,
    Answer,
    Key,
    left_out,
    page,
    read_cursor,
    to_json,
)
from siftline.serve.listing import Listing
from siftline.serve.log import timestamp
from siftline.serve.snapshot import Snapshot, below, normalise, not_found, places
from siftline.text import Skipped, printable, read_text, split_lines

MAX_READ_BYTES = 10 << 20
MAX_READ_LINE = 32_000
_LAST_TIME = 253402300799 * 10**6
_INDENT_BYTES = len("├── ".encode()) + 1


def list_files(
    snapshots: Sequence[Snapshot], *, pattern: str, path: str | None, max_results: int, cursor: str | None
) -> Answer:
    after = read_cursor(cursor)
    keys: list[Key] = []
    for at, place in places(snapshots, path).items():
        files = snapshots[at].select(snapshots[at].listing.files, place, pattern)
        keys += [(-time, at, file, 0) for file, time in zip(files, _times(snapshots[at], files), strict=True)]
    newest = heapq.nsmallest(max_results + 1, filter(after.__lt__, keys))

    def describe(key: Key) -> Answer:
        snapshot, file = snapshots[key[1]], key[2]
        time = timestamp(min(max(-key[0], 0), _LAST_TIME) / 1e6)
        return {
            "repository": snapshot.id,
            "file_path": file,
            "last_modified": time,
            "git_url": snapshot.url(file),
        }

    notices = [] if keys else [NO_FILE_SELECTED, *left_out(snapshots, (), found=False)]
    items = ((key, describe(key)) for key in newest[:max_results])
    return page("files", items, len(newest) > max_results, notices)


def _times(snapshot: Snapshot, files: list[str]) -> list[int]:
    """In microseconds: of the commit for a synced file, and of the last write in a working tree."""
    if snapshot.commit:
        first, changed = snapshot.listing.first_commit_time, snapshot.listing.change_times
        return [changed.get(file, first) * 10**6 for file in files]
    return [((mark := signature(f"{snapshot.root}/{file}")) and mark[2] // 1000) or 0 for file in files]


def list_tree(
    snapshots: Sequence[Snapshot], *, path: str | None, max_depth: int, show_files: bool, max_entries: int
) -> Answer:
    (snapshot,) = snapshots
    folder = snapshot.resolve(path)
    if not snapshot.is_folder(folder):
        raise not_found(path, "directory")
    start, room = len(folder) + bool(folder), MAX_ANSWER_BYTES
    shown: list[str] = []
    withheld: list[str] = []
    level = [folder]
    for depth in range(1, max_depth + 1):
        # The level that does not fit is shared out between its folders.
        turns = zip_longest(*(_entries(snapshot.listing, parent, show_files) for parent in level))
        entries = [entry for turn in turns for entry in turn if entry]
        for entry in entries[: max_entries - len(shown)]:
            room -= len(to_json(printable(entry.rstrip("/").rpartition("/")[2]))) + _INDENT_BYTES * depth
            if room < 0:
                break
            shown.append(entry[start:])
        if withheld := sorted({entry[start:] for entry in entries}.difference(shown)):
            break
        level = [entry[:-1] for entry in entries if entry.endswith("/")]
    # Withheld entries are drawn and then dropped, so that no line before one looks like the last.
    kept = set(shown)
    lines = [line for line, entry in tree_lines(shown + withheld) if entry in kept]
    root_path = normalise(path)
    return {
        "repository": snapshot.id,
        "root_path": root_path,
        "tree": "\n".join((f"{root_path or snapshot.id}/", *lines)),
        "truncated": bool(withheld),
        "entry_count": len(lines),
    }


def _entries(listing: Listing, folder: str, show_files: bool) -> list[str]:
    """What is directly in a folder, by name. A subfolder ends in a slash, and its paths are stepped over."""
    found = set()
    for paths in (below(listing.files, folder), below(listing.others, folder)):
        at = 0
        while at < len(paths):
            if (end := paths[at].find("/", len(folder) + 1)) >= 0:
                found.add(paths[at][: end + 1])
                at += len(below(paths, paths[at][:end]))
            else:
                found.update(paths[at : at + show_files])
                at += 1
    return sorted(found, key=lambda entry: entry.removesuffix("/"))


def read_file(snapshots: Sequence[Snapshot], *, file_path: str, start_line: int, num_lines: int) -> Answer:
    (snapshot,) = snapshots
    path = snapshot.resolve(file_path)
    if not snapshot.is_file(path):
        raise not_found(file_path, "file")
    lines = split_lines(_read(snapshot, path))
    start = min(start_line, len(lines) + 1)
    wanted = lines[start - 1 : start - 1 + num_lines]
    texts: list[str] = []
    room, per_line = MAX_ANSWER_BYTES, len(str(len(lines))) + 2
    for line in wanted:
        text = line if len(line) <= MAX_READ_LINE else line[:MAX_READ_LINE] + "…"
        if (room := room - len(to_json(text)) - per_line) < 0:
            break
        texts.append(text)
    end = start + len(texts) - 1
    width = len(str(end))
    answer = {
        "repository": snapshot.id,
        "file_path": path,
        "start_line": start,
        "end_line": end,
        "total_lines": len(lines),
        "content": "".join(f"{number:{width}}\t{text}\n" for number, text in enumerate(texts, start)),
        "git_url": snapshot.url(path, start, end),
    }
    notices = []
    if clipped := [number for number, text in enumerate(texts, start) if len(text) > MAX_READ_LINE]:
        answer["clipped_lines"] = clipped
        notices.append(f"Lines are cut at {MAX_READ_LINE} characters; search_code shows any part of one")
    if len(texts) < len(wanted):
        answer["truncated"] = True
        notices.append(f"The text stops at the limit of {MAX_ANSWER_BYTES} bytes; go on from line {end + 1}")
    return {**answer, "notices": notices}


def _read(snapshot: Snapshot, path: str) -> str:
    try:
        return read_text(
            os.path.join(snapshot.root, path), snapshot.listing.encodings.get(path), MAX_READ_BYTES
        )
    except Skipped as error:
        if error.code == "binary_file_skipped":
            raise SiftlineError("FILE_BINARY", "The file is binary", {"path": path}) from None
        if error.code == "max_file_bytes_exceeded":
            sizes = {"path": path, "size_bytes": error.details["size"], "limit_bytes": MAX_READ_BYTES}
            message = "The file is too large to read; search_code with context shows parts of it"
            raise SiftlineError("FILE_TOO_LARGE", message, sizes) from None
        raise
