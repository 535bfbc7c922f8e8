"""Answers for a whole subtree from an index's recording, when nothing that shaped its walk has changed."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import cast

from siftline.index.reader import IndexedFolder
from siftline.index.recording import Recording, below, has
from siftline.records import batch_files
from siftline.tree.stamps import STAMP_BYTES, changed
from siftline.walk.filters import without
from siftline.walk.memo import Memo, memo_for
from siftline.walk.repository import Repository
from siftline.walk.scope import Scope
from siftline.walk.selection import Selection
from siftline.walk.steps import Placed, Step, Visit, by_segment, event, in_order, skipped


def recording_names(scope: Scope) -> list[str]:
    """The recordings whose rules are likely to be a scope's, the likeliest first."""
    return ["no parents", "git"] if scope.dialect == "git" and not scope.parents else [scope.dialect]


class Replay:
    """Its paths start where the walk does. Those of the recording start at the index's root."""

    def __init__(self, indexed: IndexedFolder, selection: Selection) -> None:
        self._index, self._base = indexed
        self._selection = selection
        self._checked: str | None = None
        """The last folder whose whole subtree was checked for changes."""
        self._to_enter: set[str] = set()
        """The folders that the recording cannot answer for."""
        self._memo: Memo | None = None
        scope, tree = selection.scope, selection.tree
        if tree.version is not None and not scope.tracked and scope.changed is None:
            here = os.path.abspath(tree.root)
            self._memo = memo_for(self._index.identity, self._base, here, selection.prefix, scope)

    @cached_property
    def _recording(self) -> Recording | None:
        recordings = map(self._index.recordings.get, recording_names(self._selection.scope))
        return next(filter(None, recordings), None)

    @cached_property
    def _changes(self) -> Collection[str] | None:
        return self._selection.tree.changes_since(self._index.identity)

    def _below(self, paths: list[str], folder: str, pruned: Sequence[str] = ()) -> list[str]:
        """Those of the recording's paths that are in a folder, and in none of the pruned directories."""
        if not paths:
            return []
        found, cut = paths[below(paths, self._base + folder)], len(self._base)
        for path in reversed(pruned):
            del found[below(found, f"{self._base}{path}/")]
        return [path[cut:] for path in found] if cut else found

    def steps(self, visit: Visit) -> list[Step] | None:
        """All that entering a directory would lead to, or None."""
        folder = visit.folder
        if not folder or not (recording := self._recording) or not visit.rules.complete:
            return None
        if recording.rules.get(self._base + folder) != visit.rules.key:
            return None
        if self._checked is None or not folder.startswith(self._checked):
            self._checked = folder
            diverging = self._remembered(self._diverging, recording, folder)
            self._must_enter(self._changed(recording, folder) + diverging)
        if folder not in self._to_enter:  # Then the subtree lies within one repository.
            self._must_enter(self._tracking_changed(recording, folder, visit.rules.repository))
        if folder in self._to_enter:
            return None
        if self._memo is None:
            steps, counts = self._subtree(recording, folder)
        else:
            steps, counts = self._memo.get(folder) or self._memo.keep(
                folder, self._selection.prefix, *self._subtree(recording, folder)
            )
        self._selection.counts.update(counts)
        return steps

    def _remembered(
        self, find: Callable[[Recording, str], list[str]], recording: Recording, folder: str
    ) -> list[str]:
        """What a method finds in a folder, which a long-lived process works out only once."""
        if self._memo is None:
            return find(recording, folder)
        key = find.__name__, folder
        if key not in self._memo:
            self._memo[key] = find(recording, folder)
        return cast(list[str], self._memo[key])

    def _must_enter(self, paths: list[str]) -> None:
        """Have the walk enter every directory above these paths."""
        for path in paths:
            while path and (path := path[: path.rfind("/") + 1]) not in self._to_enter:
                self._to_enter.add(path)
                path = path[:-1]

    def _changed(self, recording: Recording, folder: str) -> list[str]:
        """The folders and ignore files of a subtree that are not provably unchanged."""
        index, folder = self._index, self._base + folder
        if (changes := self._changes) is not None:
            # A file's own change is no change to the walk, unless the walk depended on it.
            inside = (path for path in changes if path.startswith(folder))
            return [path[len(self._base) :] for path in inside if has(recording.dependencies, path)]
        part = below(recording.dependencies, folder)
        paths = recording.dependencies[part]
        stamps = recording.stamps[part.start * STAMP_BYTES : part.stop * STAMP_BYTES]
        return [paths[at][len(self._base) :] for at in changed(index.root, paths, stamps)]

    def _diverging(self, recording: Recording, folder: str) -> list[str]:
        """The entries of a subtree at which the scope makes the walk go elsewhere than the recording did."""
        selection, scope = self._selection, self._selection.scope
        found = self._below(recording.unread, folder) if scope.follow_links else []
        if (depth := scope.max_depth) is not None:
            folders = self._below(recording.folders, folder)[1:]
            found += [path[:-1] for path in folders if path.count("/") >= depth]
        if selection.overrides:
            found += selection.restored_dirs("", self._below(recording.ignored_dirs, folder))
        return found

    def _pruned(self, recording: Recording, folder: str, allowed: list[str]) -> list[str]:
        """The outermost directories of a subtree that the scope's flags leave out, in order."""
        pruned: list[str] = []
        if self._selection.narrows_dirs:
            dirs = [path[:-1] for path in self._below(recording.folders, folder)[1:]]
            dirs += self._below(recording.ignored_dirs, folder)
            for path in sorted(without(dirs, self._selection.dirs("", dirs, allowed)), key=by_segment):
                if not pruned or not path.startswith(pruned[-1] + "/"):
                    pruned.append(path)
        return pruned

    def _tracking_changed(
        self, recording: Recording, folder: str, repository: Repository | None
    ) -> list[str]:
        """The entries that a rule matches and that Git has begun or ceased to track."""
        if not repository:
            return self._below(recording.committed, folder)
        # Git is asked only if a rule matches something.
        matched = self._remembered(self._matched_by_rules, recording, folder)
        if not matched or recording.tracked_keys.get(repository.top) == repository.tracked_key:
            return []
        start = f"{self._index.root.rstrip('/')}/{self._base}"
        tracked = {
            parent + name
            for parent, names in batch_files(matched)
            for name in repository.tracked_in(start + parent).intersection(names)
        }
        return list(tracked.symmetric_difference(self._below(recording.committed, folder)))

    def _matched_by_rules(self, recording: Recording, folder: str) -> list[str]:
        lists = (recording.committed, recording.ignored_files, recording.ignored_dirs)
        unread = self._below(recording.unread, folder)
        matched = [path for path in unread if recording.unread_kinds[self._base + path][1]]
        return matched + [path for paths in lists for path in self._below(paths, folder)]

    def _subtree(self, recording: Recording, folder: str) -> tuple[list[Step], Counter[str]]:
        """A subtree's steps and counts. They depend only on the index, scope, start and folder."""
        selection = self._selection.counting_apart()
        prefix, scope = selection.prefix, selection.scope
        placed: Placed = []
        traced = None if scope.trace_subtrees else placed
        allowed = self._below(recording.allowed, folder)
        pruned = self._pruned(recording, folder, allowed)
        selection.keep(prefix, "dir", "filtered", pruned, [], traced)
        files = self._below(self._index.paths, folder, pruned)
        files = without(files, self._below(recording.missing_files, folder))
        ignored_files = self._below(recording.ignored_files, folder, pruned)
        ignored_dirs = without(self._below(recording.ignored_dirs, folder, pruned), pruned)
        restored = selection.restored_files("", ignored_files)
        ignored_files = without(ignored_files, restored)
        if added := self._below(recording.extra_files, folder, pruned) + restored:
            files = sorted(files + added)
        kept = selection.keep_files("", files, allowed, traced)
        selection.keep(prefix, "file", "ignored", ignored_files, [], traced)
        selection.keep(prefix, "dir", "ignored", ignored_dirs, [], traced)
        folders = self._below(recording.folders, folder, pruned)[1:]
        selection.counts["dirs"] += len(folders)
        if scope.dirs:
            for path in selection.shown_dirs("", [path[:-1] for path in folders]):
                placed.append((path + selection.dir_mark, event("dir", prefix + path)))
        notes = self._notes(recording, folder, allowed, pruned)
        steps: list[Step] = []
        if scope.trace and scope.trace_subtrees:
            ordered = in_order(prefix, [], notes, selection.sort_key([], notes, nested=True))
            ignored = {"ignored_files": ignored_files, "ignored_dirs": ignored_dirs}
            path = prefix + folder[:-1]
            steps.append(event("subtree", path, notes=ordered, files=files, folders=folders, **ignored))
        else:
            if scope.trace:
                for each in folders:
                    placed.append((each[:-1] + selection.dir_mark, event("entered", prefix + each[:-1])))
            placed += notes
        steps += in_order(prefix, kept, placed, selection.sort_key(kept, placed, nested=True))
        return steps, selection.counts

    def _notes(self, recording: Recording, folder: str, allowed: list[str], pruned: list[str]) -> Placed:
        """The records for a subtree's ignore files, links and special files."""
        selection, prefix = self._selection, self._selection.prefix
        notes: Placed = []
        unread = self._below(recording.unread, folder, pruned)
        kinds = {path: recording.unread_kinds[self._base + path] for path in unread}
        if selection.scope.trace:
            for path in self._below(recording.ignore_files, folder, pruned):
                note = event("ignore_file", prefix + path, **recording.ignore_file_notes[self._base + path])
                notes.append((path[: path.rfind("/")] + selection.dir_mark, note))
        else:
            ignored = [path for path, (_, is_ignored) in kinds.items() if is_ignored]
            unread = without(unread, without(ignored, selection.restored_files("", ignored)))
            unread = selection.files("", unread, allowed)
        return notes + [(path, skipped(prefix + path, is_link=kinds[path][0])) for path in unread]
