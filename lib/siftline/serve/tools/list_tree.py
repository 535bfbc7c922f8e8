"""`list_tree`: `walk`, drawn to a depth. When not all fits, the shallow levels are filled first."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from siftline.errors import SiftlineError
from siftline.records import Files, Item, batch_files, batches
from siftline.render.path_tree import tree_lines
from siftline.serve.tools.replies import Call, Reply, to_json
from siftline.serve.tools.snapshot import Snapshot
from siftline.text import printable

_INDENT_BYTES = len("├── ".encode()) + 1
_DRAWN_AS_FILES = ("symlink_skipped", "special_file_skipped")
_Children = dict[str, set[str]]
"""The entries of each folder. A folder's path is empty or ends in a slash."""


def list_tree(call: Call, *, path: str | None, max_depth: int, show_files: bool, max_entries: int) -> Reply:
    starts = [(snapshot, start) for snapshot, start in call.starts(path) if snapshot.is_folder(start)]
    if not starts:
        message = "This is a file; outline or read_file shows what is in it"
        raise SiftlineError("PATH_NOT_FOUND", message, {"path": path or ""})
    children = [_children(call, snapshot, start, show_files) for snapshot, start in starts]
    room, most = call.room() // len(starts), max(max_entries // len(starts), 1)
    lines: list[str] = []
    count = left = 0
    for (snapshot, _), found in zip(starts, children, strict=True):
        root_path = snapshot.relative(path)
        shown, cut = _shallowest(found, max_depth, most, room)
        # Entries that were cut are drawn and then dropped, so that no line before one looks like the last.
        drawn = [(line, entry) for line, entry in tree_lines(shown | cut) if entry in shown]
        top = f"{snapshot.id}/{root_path}" if len(call.snapshots) > 1 else root_path or snapshot.id
        lines.append(printable(top.removesuffix("/")) + "/")
        lines += [_indented(entry) if call.compact else line for line, entry in drawn]
        count, left = count + len(drawn), left + len(cut)
    if call.compact:
        note = f"{left} more entries at the last level; name a path or raise max_entries" if left else ""
        return call.text(lines, note, found=bool(count))
    repository = starts[0][0].id if len(starts) == 1 else "*"
    answer = {"repository": repository, "root_path": root_path, "tree": "\n".join(lines)}
    return call.json({**answer, "truncated": bool(left), "entry_count": count}, found=bool(count))


def _children(call: Call, snapshot: Snapshot, start: str, show_files: bool) -> _Children:
    """With paths from `start`. A folder that holds nothing served is left out."""
    children: _Children = {"": set()}
    skip = len(start) + 1 if start else 0
    for prefix, names in batch_files(_drawn_paths(call, snapshot.names(start))):
        folder = prefix[skip:]
        entries = {folder + name for name in names} if show_files else set()
        while folder not in children:
            children[folder] = entries
            entries, folder = {folder}, folder[: folder.rfind("/", 0, -1) + 1]
        children[folder] |= entries
    return children


def _drawn_paths(call: Call, walked: Iterable[Item]) -> Iterator[str]:
    for item in batches(walked):
        if isinstance(item, Files):
            yield from item.paths()
        elif isinstance(item, dict) and (item["type"] == "file" or item.get("code") in _DRAWN_AS_FILES):
            yield item["path"]
        elif isinstance(item, dict):
            call.notices.take(item)


def _shallowest(children: _Children, max_depth: int, most: int, room: int) -> tuple[set[str], set[str]]:
    """The entries that fit, and those of the last level that do not. That level's folders take turns."""
    shown: set[str] = set()
    level = [""]
    for depth in range(1, max_depth + 1):
        listings = (sorted(children[folder], key=lambda entry: entry.removesuffix("/")) for folder in level)
        entries = [entry for turn in zip_longest(*listings) for entry in turn if entry]
        for entry in entries[: most - len(shown)]:
            room -= len(to_json(_indented(entry))) + _INDENT_BYTES * depth
            if room < 0:
                break
            shown.add(entry)
        if cut := set(entries) - shown:
            return shown, cut
        level = [entry for entry in entries if entry.endswith("/")]
    return shown, set()


def _indented(entry: str) -> str:
    cut = entry.rfind("/", 0, -1) + 1
    return " " * (entry.count("/", 0, cut) + 1) + printable(entry[cut:])
