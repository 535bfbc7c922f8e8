"""The walk below one starting directory."""

import os
from collections.abc import Collection, Iterator

from siftline.git import find_root
from siftline.index.reader import IndexedFolder
from siftline.index.recording import Recorder
from siftline.records import Item, diagnostic
from siftline.text import Skipped, read_bytes
from siftline.tree import Listing
from siftline.walk.ignore import (
    IGNORE_FILES,
    INFO_EXCLUDE,
    MAX_IGNORE_BYTES,
    IgnoreFile,
    IgnoreRules,
    exclude_file,
)
from siftline.walk.replay import Replay
from siftline.walk.selection import Selection
from siftline.walk.steps import Marks, Step, Visit, event, in_order, skipped


class Walker:
    def __init__(
        self,
        selection: Selection,
        others: Collection[str] = (),
        place: IndexedFolder | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        """`others` are starting points that are walked separately. `place` is the start in an index."""
        self._selection = selection
        self._scope = selection.scope
        self._prefix = selection.prefix
        self._real = os.path.join(os.path.realpath(selection.tree.location(self._prefix)), "")
        self._others = others
        self._recorder = recorder
        self._sources = self._scope.ignore_files if selection.named is None else ()
        as_recorded = [source for source in self._sources if source != INFO_EXCLUDE] == list(IGNORE_FILES[:2])
        self._replay = Replay(place, selection) if place and as_recorded and not others else None

    def run(self) -> Iterator[Item]:
        max_depth, replay = self._scope.max_depth, self._replay
        steps: list[Step] = []
        steps.append(Visit("", self._rules_above(steps), 0))
        steps.reverse()
        while steps:
            step = steps.pop()
            if not isinstance(step, Visit):
                yield step
            elif max_depth is None or step.depth < max_depth:
                if self._scope.trace:
                    yield event("entered", (self._prefix + step.folder)[:-1] or ".")
                recorded = replay.steps(step) if replay else None
                steps += reversed(self._enter(step) if recorded is None else recorded)

    def _rules_above(self, notes: list[Step]) -> IgnoreRules:
        rules = IgnoreRules()
        if self._scope.parents and self._sources:
            directory = os.path.join(find_root(self._real[:-1] or "/") or "/", "")
            for name in self._real[len(directory) :].split("/")[:-1]:
                paths = {source: directory + source for source in self._sources}
                present = [
                    s for s, path in paths.items() if os.path.isfile(path) and not os.path.islink(path)
                ]
                is_top = os.path.exists(directory + ".git")
                rules = self._read_rules(rules, directory, directory, present, is_top, notes)
                rules = rules.entering(directory, name)
                directory += name + "/"
        return rules

    def _read_rules(
        self,
        rules: IgnoreRules,
        directory: str,
        shown: str,
        names: list[str],
        is_top: bool,
        notes: list[Step],
    ) -> IgnoreRules:
        """The rules in force in a directory that has these entries."""
        sources = [source for source in self._sources if source in names and source != INFO_EXCLUDE]
        if is_top and INFO_EXCLUDE in self._sources:
            sources += filter(None, (INFO_EXCLUDE, self._scope.global_excludes))
        for source in sources:
            path, is_global = os.path.join(directory, source), source == self._scope.global_excludes
            try:
                if is_global and not os.path.isfile(path):
                    continue
                if source == INFO_EXCLUDE:
                    path = exclude_file(directory) if self._scope.parents else path
                    if not os.path.exists(path) or not (
                        self._scope.parents or os.path.realpath(path) == path
                    ):
                        continue
                file = IgnoreFile(read_bytes(path, MAX_IGNORE_BYTES))
            except (Skipped, OSError) as error:
                notes.append(
                    diagnostic("warning", "ignore_file_not_readable", str(error), os.path.join(shown, source))
                )
                continue
            rules = rules.plus(directory, file, weakest=is_global or source == INFO_EXCLUDE)
            if self._scope.trace:
                notes.append(event("ignore_file", os.path.join(shown, source), **file.describe(source)))
        return rules

    def _enter(self, visit: Visit) -> list[Step]:
        scope, (folder, rules, depth) = self._scope, visit
        prefix = self._prefix + folder
        if self._recorder:
            self._recorder.entering(folder, rules.key)
        try:
            files, dirs, links, specials = listing = self._selection.tree.list(prefix)
        except OSError as error:
            message = f"cannot list the directory: {error.strerror}"
            return [diagnostic("warning", "directory_not_readable", message, prefix[:-1] or ".")]

        steps: list[Step] = []
        has_git = ".git" in dirs or ".git" in files
        if has_git and scope.parents:
            rules = IgnoreRules()
        names = files + dirs if dirs else files
        if has_git or not folder or ".gitignore" in names or ".ignore" in names:
            is_top = has_git if scope.parents else not folder
            rules = self._read_rules(
                rules, self._real + folder, prefix, names if scope.trace else files, is_top, steps
            )
        ignored = rules.ignored(
            self._real + folder, files + links + specials if links or specials else files, dirs
        )
        if self._recorder:
            self._recorder.listed(folder, dirs, files, links, specials, ignored, steps)

        if has_git and not scope.dot_git:
            listing = Listing(*([name for name in names if name != ".git"] for names in listing))
        if self._others:
            listing = Listing(
                *([name for name in names if prefix + name not in self._others] for names in listing)
            )
        return steps + self._select(Visit(folder, rules, depth), listing, ignored)

    def _select(self, visit: Visit, listing: Listing, ignored: Collection[str]) -> list[Step]:
        selection, (folder, rules, depth), (files, dirs, links, specials) = self._selection, visit, listing
        prefix = self._prefix + folder
        marks: Marks = []
        if ignored:
            files = selection.keep(
                prefix, "file", "ignored", files, [n for n in files if n not in ignored], marks
            )
        if selection.narrows_files:
            files = selection.keep(prefix, "file", "filtered", files, selection.files(folder, files), marks)
        selection.counts["files"] += len(files)
        if dirs:
            if selection.narrows_dirs:
                dirs = selection.keep(prefix, "dir", "filtered", dirs, selection.dirs(folder, dirs), marks)
            if ignored:
                dirs = selection.keep(
                    prefix, "dir", "ignored", dirs, [n for n in dirs if n not in ignored], marks
                )
            selection.counts["dirs"] += len(dirs)
            for name in dirs:
                if selection.shows_dir(folder + name):
                    marks.append((name + selection.dir_mark, {"type": "dir", "path": prefix + name}))
                marks.append((name + selection.dir_mark, Visit(f"{folder}{name}/", rules, depth + 1)))
        if links or specials:
            unread, is_link = links + specials, set(links).__contains__
            if not self._scope.trace:
                unread = selection.files(folder, [name for name in unread if name not in ignored])
            marks += [(name, skipped(prefix + name, is_link(name))) for name in unread]
        return in_order(prefix, files, marks, selection.sort_key(files, marks, nested=False))
