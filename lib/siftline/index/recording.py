"""What a default walk found, kept so that a later one can skip the subtrees that have not changed."""

import os
import time
from bisect import bisect_left
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from siftline.tree.stamps import STAMP_BYTES, UNKNOWN, changed, settled_stamp


def below(paths: list[str], folder: str) -> slice:
    """The part of a sorted list that is in a folder. "0" is the character after the slash."""
    return slice(bisect_left(paths, folder), bisect_left(paths, folder[:-1] + "0"))


class Recording(NamedTuple):
    """Paths are from the index's root, and lists are sorted. The files are those of the index."""

    rules: dict[str, int]
    """For each folder that was entered, the key of the ignore rules that it inherited."""
    folders: list[str]
    witnesses: list[str]
    """The folders and ignore files on which the walk depended."""
    stamps: bytes
    ignored_files: list[str]
    ignored_dirs: list[str]
    ignore_files: dict[str, list[dict[str, Any]]]
    """By folder, the keys of its `ignore_file` records."""
    unread: list[str]
    """Links and special files."""
    unread_kinds: dict[str, tuple[bool, bool]]
    """Whether each is a link, and whether it is ignored."""

    def changed(self, root: str, folder: str) -> list[str]:
        """The witnesses in a folder that are not provably unchanged."""
        part = below(self.witnesses, folder)
        paths = self.witnesses[part]
        stamps = self.stamps[part.start * STAMP_BYTES : part.stop * STAMP_BYTES]
        return [paths[at] for at in changed(root, paths, stamps)]


class Recorder:
    """Is told of each directory by a walk that traces."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._found = Recording({}, [], [], b"", [], [], {}, [], {})
        self._stamps: dict[str, bytes] = {}
        self._before = (0, UNKNOWN)

    def entering(self, folder: str, rules_key: int) -> None:
        self._found.rules[folder] = rules_key
        self._stamps[folder] = UNKNOWN
        stamp = settled_stamp(os.path.join(self._root, folder))
        self._before = (time.time_ns(), stamp)

    def listed(
        self,
        folder: str,
        dirs: list[str],
        files: list[str],
        links: list[str],
        specials: list[str],
        ignored: Collection[str],
        notes: Iterable[Any],
    ) -> None:
        found, (started, stamp) = self._found, self._before
        # What a nested repository means for the rules depends on the scope, so it is always entered.
        self._stamps[folder] = UNKNOWN if ".git" in dirs or ".git" in files or ".git" in links else stamp
        if ignored:
            found.ignored_files.extend(folder + name for name in files if name in ignored)
            found.ignored_dirs.extend(folder + name for name in dirs if name in ignored)
        for is_link, names in ((True, links), (False, specials)):
            found.unread_kinds.update({folder + name: (is_link, name in ignored) for name in names})
        for note in notes:
            if note["type"] == "ignore_file":
                keys = {key: value for key, value in note.items() if key not in ("type", "path")}
                found.ignore_files.setdefault(folder, []).append(keys)
                self._stamps[folder + note["source"]] = settled_stamp(note["path"], read_at=started)
            else:
                self._stamps[folder] = UNKNOWN

    def recording(self) -> Recording:
        found, witnesses = self._found, sorted(self._stamps)
        return found._replace(
            folders=sorted(found.rules),
            witnesses=witnesses,
            stamps=b"".join(map(self._stamps.__getitem__, witnesses)),
            ignored_files=sorted(found.ignored_files),
            ignored_dirs=sorted(found.ignored_dirs),
            unread=sorted(found.unread_kinds),
        )
