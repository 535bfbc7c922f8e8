"""Walks a tree for its index, once under each set of rules that a later walk may want to replay."""

import time
from collections import Counter

from siftline.index.recording import Recording, Recordings
from siftline.records import Files
from siftline.tree import DiskTree, Listing
from siftline.tree.stamps import UNKNOWN, settled_stamp
from siftline.walk.filters import without
from siftline.walk.ignore_sources import REPOSITORY_NAMES, RULE_NAMES
from siftline.walk.replay import recording_names
from siftline.walk.scope import RIPGREP_SCOPE, Scope
from siftline.walk.selection import Selection
from siftline.walk.steps import Visit
from siftline.walk.walker import Directory, Walker


def record(root: str) -> tuple[list[str], bytes]:
    """The files of the default scope below a real path, and the packed `Recordings`."""
    tree = _ListedOnce(root)
    default, local = Scope(trace=True), Scope(trace=True, parents=False)
    scopes = [default, RIPGREP_SCOPE._replace(trace=True, hidden=True, dot_git=False)]
    if _top_key(tree, local) != _top_key(tree, default):
        scopes.append(local)
    indexed: list[str] = []
    recordings = {}
    for scope in scopes:
        recorder = _Recorder(tree)
        items = Walker(Selection(tree, "", scope, Counter()), observe=recorder.observe).run()
        files = [path for item in items if isinstance(item, Files) for path in item.paths()]
        if scope is default:
            indexed = files
        recordings[recording_names(scope)[0]] = recorder.recording(files, indexed)
    return indexed, Recordings.pack(recordings)


def _top_key(tree: DiskTree, scope: Scope) -> int:
    walker = Walker(Selection(tree, "", scope, Counter()))
    return walker.read(walker.first_visit()).rules.key


class _ListedOnce(DiskTree):
    """Gives every walk the same listings, each with the stamp that its folder had just before."""

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._listings: dict[str, Listing] = {}
        self.listed: dict[str, tuple[int, bytes]] = {}
        """By folder, when it was listed, and its stamp."""

    def list(self, folder: str) -> Listing:
        if folder not in self._listings:
            stamp = settled_stamp(self.location(folder))
            self.listed[folder] = (time.time_ns(), stamp)
            self._listings[folder] = super().list(folder)
        return self._listings[folder]


class _Recorder:
    def __init__(self, tree: _ListedOnce) -> None:
        self._tree = tree
        self._found = Recording({}, [], [], b"", [], [], [], [], [], [], {}, [], {}, [], {})
        self._stamps: dict[str, bytes] = {}

    def observe(self, visit: Visit, directory: Directory) -> None:
        found, folder = self._found, visit.folder
        _, (files, dirs, links, specials), rules, (ignored, allowed, committed), notes, _ = directory
        listed_at, stamp = self._tree.listed[folder]
        # What a repository means for the rules depends on the scope and on files elsewhere, and so may an
        # ignore file that is no regular file. Such a folder is always entered.
        is_plain = REPOSITORY_NAMES.isdisjoint(files + dirs + links) and RULE_NAMES.isdisjoint(links + dirs)
        found.rules[folder] = visit.rules.key
        self._stamps[folder] = stamp if is_plain else UNKNOWN
        if ignored:
            found.ignored_files.extend(folder + name for name in files if name in ignored)
            found.ignored_dirs.extend(folder + name for name in dirs if name in ignored)
        if rules.repository and (ignored or committed):
            found.tracked_keys[rules.repository.top] = rules.repository.tracked_key
        found.allowed.extend(folder + name for name in allowed if name.startswith("."))
        found.committed.extend(folder + name for name in committed)
        for is_link, names in ((True, links), (False, specials)):
            found.unread_kinds.update({folder + name: (is_link, name in ignored) for name in names})
        for note in notes:
            keys = {key: value for key, value in note.items() if key not in ("type", "path")}
            if keys.get("source") in RULE_NAMES:
                path = note["path"]
                found.ignore_file_notes[path] = keys
                self._stamps[path] = settled_stamp(self._tree.location(path), read_at=listed_at)
            else:
                self._stamps[folder] = UNKNOWN

    def recording(self, files: list[str], indexed: list[str]) -> Recording:
        found, dependencies = self._found, sorted(self._stamps)
        is_same = files == indexed
        return found._replace(
            folders=sorted(found.rules),
            dependencies=dependencies,
            stamps=b"".join(map(self._stamps.__getitem__, dependencies)),
            extra_files=[] if is_same else without(files, indexed),
            missing_files=[] if is_same else without(indexed, files),
            ignored_files=sorted(found.ignored_files),
            ignored_dirs=sorted(found.ignored_dirs),
            allowed=sorted(found.allowed),
            committed=sorted(found.committed),
            ignore_files=sorted(found.ignore_file_notes),
            unread=sorted(found.unread_kinds),
        )
