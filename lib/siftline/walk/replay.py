"""Answers for a whole subtree from an index's recording, when nothing that shaped its walk has changed."""

from siftline.index.reader import IndexedFolder
from siftline.index.recording import below
from siftline.records import batch_files
from siftline.walk.selection import Selection
from siftline.walk.steps import Marks, Step, Visit, event, in_order, skipped


class Replay:
    def __init__(self, place: IndexedFolder, selection: Selection) -> None:
        self._index, self._base = place
        self._selection = selection
        self._checked: str | None = None
        self._unfit: set[str] = set()
        """Folders that must be entered for real."""

    def _below(self, paths: list[str], folder: str) -> list[str]:
        """Those of the recording's paths that are in a folder, from the walk's start."""
        found, cut = paths[below(paths, self._base + folder)], len(self._base)
        return [path[cut:] for path in found] if cut else found

    def steps(self, visit: Visit) -> list[Step] | None:
        """All that entering a directory would lead to, or None."""
        recording, folder = self._index.recording, visit.folder
        if not folder or recording.rules.get(self._base + folder) != visit.rules.key:
            return None
        if self._checked is None or not folder.startswith(self._checked):
            self._checked = folder
            for path in self._obstacles(folder):
                while path and (path := path[: path.rfind("/") + 1]) not in self._unfit:
                    self._unfit.add(path)
                    path = path[:-1]
        return None if folder in self._unfit else self._recorded(folder)

    def _obstacles(self, folder: str) -> list[str]:
        """Paths in a subtree whose directory a walk would not find as it was recorded."""
        recording, selection = self._index.recording, self._selection
        found = [
            path[len(self._base) :]
            for path in recording.changed(self._index.tables.root, self._base + folder)
        ]
        depth = selection.scope.max_depth
        if selection.narrows_dirs or depth is not None:
            dirs = [path[:-1] for path in self._below(recording.folders, folder)[1:]]
            found += [path for path in dirs if depth is not None and path.count("/") + 1 >= depth]
            for parent, names in batch_files(sorted(dirs + self._below(recording.ignored_dirs, folder))):
                if len(selection.dirs(parent, names)) != len(names):
                    found.append(parent)
        return found

    def _recorded(self, folder: str) -> list[Step]:
        recording, selection = self._index.recording, self._selection
        prefix, scope = selection.prefix, selection.scope
        marks: Marks = []
        files = self._below(self._index.paths, folder)
        if selection.narrows_files:
            kept = [
                parent + name
                for parent, names in batch_files(files)
                for name in selection.files(parent, names)
            ]
            files = selection.keep(prefix, "file", "filtered", files, kept, marks)
        selection.keep(prefix, "file", "ignored", self._below(recording.ignored_files, folder), [], marks)
        selection.keep(prefix, "dir", "ignored", self._below(recording.ignored_dirs, folder), [], marks)
        folders = self._below(recording.folders, folder)
        selection.counts.update(files=len(files), dirs=len(folders) - 1)
        if scope.dirs or scope.trace:
            self._mark_folders(folders, marks)
        for path in self._below(recording.unread, folder):
            is_link, is_ignored = recording.unread_kinds[self._base + path]
            cut = path.rfind("/") + 1
            if scope.trace or (not is_ignored and selection.files(path[:cut], [path[cut:]])):
                marks.append((path, skipped(prefix + path, is_link)))
        return in_order(prefix, files, marks, selection.sort_key(files, marks, nested=True))

    def _mark_folders(self, folders: list[str], marks: Marks) -> None:
        selection, ignore_files = self._selection, self._index.recording.ignore_files
        for at, folder in enumerate(folders):
            path = folder[:-1]
            name, shown = path + selection.dir_mark, selection.prefix + path
            if at and selection.shows_dir(path):
                marks.append((name, {"type": "dir", "path": shown}))
            if selection.scope.trace:
                if at:
                    marks.append((name, {"type": "entered", "path": shown}))
                for keys in ignore_files.get(self._base + folder, ()):
                    marks.append((name, event("ignore_file", f"{shown}/{keys['source']}", **keys)))
