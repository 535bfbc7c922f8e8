"""The walk below one starting directory."""

import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, cast

from siftline.git import find_root
from siftline.index.listings import Listings
from siftline.listing import Listing, list_directory
from siftline.records import Files, Item, Record, diagnostic
from siftline.text import Skipped, read_bytes
from siftline.walk.filters import PathFilter
from siftline.walk.ignore import INFO_EXCLUDE, MAX_IGNORE_BYTES, IgnoreFile, IgnoreRules, exclude_file
from siftline.walk.scope import Scope

_BATCH = 1000


class _Visit(NamedTuple):
    """A directory yet to be entered."""

    folder: str
    """Its path from the start: empty, or ending in a slash."""
    rules: IgnoreRules
    depth: int


_Step = Item | _Visit
_Marks = list[tuple[str, list[_Step]]]


def _event(kind: str, path: str, /, **keys: Any) -> Record:
    return cast(Record, {"type": kind, "path": path, **keys})


def special_file(path: str) -> Record:
    return diagnostic("warning", "special_file_skipped", "not a regular file", path)


class Walker:
    def __init__(
        self,
        prefix: str,
        scope: Scope,
        counts: Counter[str],
        path_filter: PathFilter | None = None,
        others: Collection[str] = (),
    ) -> None:
        """`prefix` goes before every path. `others` are starting points that are walked separately."""
        self.prefix = prefix
        self.real = os.path.join(os.path.realpath(prefix or "."), "")
        self.scope = scope
        self.counts = counts
        self.filter = path_filter
        self.others = others
        self.listings: Listings | None = None
        self.named: set[str] | None = None
        self.sources = scope.ignore_files
        if scope.tracked or scope.changed is not None:
            from siftline.walk.revisions import named_by_git

            self.named = named_by_git(prefix or ".", scope.tracked, scope.changed)
            self.sources = ()
        self._narrows = bool(path_filter or scope.keep_file or not scope.hidden or self.named is not None)

    def run(self) -> Iterator[Item]:
        steps: list[_Step] = []
        steps.append(_Visit("", self._rules_above(steps), 0))
        steps.reverse()
        while steps:
            step = steps.pop()
            if not isinstance(step, _Visit):
                yield step
            elif self.scope.max_depth is None or step.depth < self.scope.max_depth:
                if self.scope.trace:
                    yield _event("entered", (self.prefix + step.folder)[:-1] or ".")
                steps += reversed(self._enter(step))

    def _rules_above(self, notes: list[_Step]) -> IgnoreRules:
        rules = IgnoreRules()
        if self.scope.parents and self.sources:
            directory = os.path.join(find_root(self.real[:-1] or "/") or "/", "")
            for name in self.real[len(directory) :].split("/")[:-1]:
                paths = {source: directory + source for source in self.sources}
                present = [
                    s for s, path in paths.items() if os.path.isfile(path) and not os.path.islink(path)
                ]
                rules = self._read_rules(
                    rules, directory, directory, present, os.path.exists(directory + ".git"), notes
                )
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
        notes: list[_Step],
    ) -> IgnoreRules:
        """The rules in force in a directory that has these entries."""
        sources = [source for source in self.sources if source in names and source != INFO_EXCLUDE]
        if is_top and INFO_EXCLUDE in self.sources:
            sources.append(INFO_EXCLUDE)
        for source in sources:
            path = directory + source
            try:
                if source == INFO_EXCLUDE:
                    path = exclude_file(directory) if self.scope.parents else path
                    if not os.path.exists(path):
                        continue
                file = IgnoreFile(read_bytes(path, MAX_IGNORE_BYTES))
            except (Skipped, OSError) as error:
                notes.append(diagnostic("warning", "ignore_file_not_readable", str(error), shown + source))
                continue
            rules = rules.plus(directory, file, weakest=source == INFO_EXCLUDE)
            if self.scope.trace:
                usable = len(file.rules.rules)
                notes.append(
                    _event(
                        "ignore_file", shown + source, source=source, rules=usable, malformed=file.malformed
                    )
                )
        return rules

    def _enter(self, visit: _Visit) -> list[_Step]:
        scope, folder, rules = self.scope, visit.folder, visit.rules
        prefix, directory = self.prefix + folder, self.real + folder
        steps: list[_Step] = []
        try:
            listing = (
                self.listings.list(folder, prefix or ".") if self.listings else list_directory(prefix or ".")
            )
        except OSError as error:
            message = f"cannot list the directory: {error.strerror}"
            return [diagnostic("warning", "directory_not_readable", message, prefix[:-1] or ".")]
        files, dirs, links, specials = listing

        has_git = ".git" in dirs or ".git" in files
        if has_git and scope.parents:
            rules = IgnoreRules()
        if has_git or not folder or ".gitignore" in files or ".ignore" in files or (scope.trace and dirs):
            is_top = has_git if scope.parents else not folder
            rules = self._read_rules(
                rules, directory, prefix, files + dirs if scope.trace else files, is_top, steps
            )
        ignored = self._ignored(folder, listing, rules)

        marks: _Marks = []
        if has_git and not scope.dot_git:
            files, dirs = ([name for name in names if name != ".git"] for names in (files, dirs))
        if self.others:
            files, dirs = (
                [name for name in names if prefix + name not in self.others] for names in (files, dirs)
            )
        if ignored:
            files = self._keep(
                prefix, "file", "ignored", files, [n for n in files if n not in ignored], marks
            )
        if self._narrows:
            files = self._keep(prefix, "file", "filtered", files, self._select_files(folder, files), marks)
        if dirs:
            dirs = self._keep(prefix, "dir", "filtered", dirs, self._select_dirs(folder, dirs), marks)
            if ignored:
                dirs = self._keep(
                    prefix, "dir", "ignored", dirs, [n for n in dirs if n not in ignored], marks
                )
            self._mark_dirs(_Visit(folder, rules, visit.depth + 1), dirs, marks)
        if links or specials:
            self._mark_skipped(folder, listing, ignored, marks)
        self.counts["files"] += len(files)
        self._interleave(prefix, files, marks, steps)
        return steps

    def _ignored(self, folder: str, listing: Listing, rules: IgnoreRules) -> Collection[str]:
        if not rules.files:
            return ()
        ignored = self.listings.ignored(rules.key) if self.listings else None
        if ignored is None:
            files, dirs, links, specials = listing
            ignored = tuple(rules.ignored(self.real + folder, files + links + specials, dirs))
            if self.listings:
                self.listings.remember_ignored(rules.key, ignored)
        return set(ignored) if ignored else ()

    def _visible(self, folder: str, names: list[str]) -> list[str]:
        if not self.scope.hidden:
            names = [name for name in names if not name.startswith(".")]
        if self.named is not None:
            names = [name for name in names if folder + name in self.named]
        return names

    def _spellings(self, folder: str) -> tuple[str, ...]:
        """A glob with a slash may start at the starting directory or at the working directory."""
        return (folder, self.prefix + folder) if self.prefix else (folder,)

    def _select_files(self, folder: str, names: list[str]) -> list[str]:
        names = self._visible(folder, names)
        if self.filter:
            names = self.filter.files(self._spellings(folder), names)
        if keep := self.scope.keep_file:
            names = [name for name in names if keep(self.prefix + folder + name)]
        return names

    def _select_dirs(self, folder: str, names: list[str]) -> list[str]:
        names = self._visible(folder, names)
        if self.filter:
            names = self.filter.dirs(self._spellings(folder), names)
        if keep := self.scope.keep_dir:
            names = [name for name in names if keep(self.prefix + folder + name)]
        return names

    def _keep(
        self, prefix: str, kind: str, reason: str, names: list[str], kept: list[str], marks: _Marks
    ) -> list[str]:
        """`kept`, once the other names are accounted for."""
        if len(kept) != len(names):
            self.counts[reason] += len(names) - len(kept)
            if self.scope.trace:
                for name in set(names).difference(kept):
                    marks.append((name, [_event("left_out", prefix + name, kind=kind, reason=reason)]))
        return kept

    def _mark_dirs(self, parent: _Visit, dirs: list[str], marks: _Marks) -> None:
        folder, rules, depth = parent
        slash = "" if self.scope.name_order else "/"
        self.counts["dirs"] += len(dirs)
        for name in dirs:
            steps: list[_Step] = [_Visit(f"{folder}{name}/", rules, depth)]
            if self.scope.dirs and (not self.filter or self.filter.shows_dir(self._spellings(folder), name)):
                steps.insert(0, {"type": "dir", "path": self.prefix + folder + name})
            marks.append((name + slash, steps))

    def _mark_skipped(self, folder: str, listing: Listing, ignored: Collection[str], marks: _Marks) -> None:
        prefix = self.prefix + folder
        links, specials = listing.links, listing.specials
        if not self.scope.trace:
            links, specials = (
                self._select_files(
                    folder, [n for n in names if n not in ignored and prefix + n not in self.others]
                )
                for names in (links, specials)
            )
        for name in links:
            marks.append(
                (
                    name,
                    [diagnostic("info", "symlink_skipped", "a symbolic link is not followed", prefix + name)],
                )
            )
        marks += [(name, [special_file(prefix + name)]) for name in specials]

    def _interleave(self, prefix: str, files: list[str], marks: _Marks, steps: list[_Step]) -> None:
        """Add the files to `steps` in batches, with the marks' steps at their places among them."""
        order = self.scope.name_order
        if order and not ("".join(files).isascii() and all(name.isascii() for name, _ in marks)):
            files = sorted(files, key=order)
            cuts = [(bisect_left(files, order(name), key=order), order(name), found) for name, found in marks]
        elif not marks and len(files) <= _BATCH:
            if files:
                steps.append(Files(prefix, files))
            return
        else:
            cuts = cast(Any, [(bisect_left(files, name), name, found) for name, found in marks])
        cuts.sort(key=lambda cut: cut[1])
        start = 0
        for end, _, found in (*cuts, (len(files), b"", [])):
            while start < end:
                steps.append(Files(prefix, files[start : min(end, start + _BATCH)]))
                start = min(end, start + _BATCH)
            steps += found
