"""The walk below one starting directory."""

import os
import stat
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from itertools import chain, islice
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from siftline.records import Files, Item, Record, diagnostic
from siftline.tree import Listing
from siftline.walk.filters import without
from siftline.walk.ignore import IgnoreRules, Verdicts
from siftline.walk.ignore_sources import AlreadyRead, IgnoreSources
from siftline.walk.selection import Selection
from siftline.walk.steps import Placed, Step, Visit, event, failed, in_order, skipped
from siftline.workers import in_parallel

if TYPE_CHECKING:
    from siftline.index.reader import IndexedFolder

_VISITS_PER_CHECK = 200
_BUSY_SHARE = 0.7
"""A walk that has taken more of the time than this goes on with every core."""
_VISITS_TO_SHARE = 100
"""With fewer subtrees than this, a large one would leave the other cores idle."""
_MAX_FILES_HELD = 100_000
_TASKS = 100
_ITEMS_PER_MESSAGE = 500


class Directory(NamedTuple):
    """A directory that has been read: what is in it, and what the ignore rules say of that."""

    location: str
    """Its absolute path and a slash."""
    listing: Listing
    rules: IgnoreRules
    verdicts: Verdicts
    notes: list[Record]
    is_refused: bool = False
    """Whether it is there, but may not be listed."""

    def child(self, visit: Visit, name: str) -> Visit:
        rules = self.rules.inside_ignored() if name in self.verdicts.committed else self.rules
        return Visit(f"{visit.folder}{name}/", rules, visit.depth + 1)


class Walker:
    def __init__(
        self,
        selection: Selection,
        others: Collection[str] = (),
        indexed: "IndexedFolder | None" = None,
        observe: Callable[[Visit, Directory], None] | None = None,
        already: AlreadyRead | None = None,
    ) -> None:
        """`others` are starting points that are walked separately. `observe` is called for each directory."""
        self._selection = selection
        self._scope = scope = selection.scope
        self._tree = selection.tree
        self._prefix = selection.prefix
        self._others = others
        self._observe = observe
        self._sources = IgnoreSources(self._tree, self._prefix, scope, already or AlreadyRead())
        on_disk = self._tree.commit is None
        self._follows = scope.follow_links and on_disk
        self._device = os.stat(self._sources.start).st_dev if scope.one_file_system and on_disk else None
        can_replay = on_disk and not others and self._device is None
        self._replay = None
        if indexed and can_replay:
            from siftline.walk.replay import Replay

            self._replay = Replay(indexed, selection)
        self._may_fork = on_disk and not observe
        self._seconds_busy = 0.0

    def first_visit(self) -> Visit:
        return Visit("", self._sources.above(), 0)

    def run(self) -> Iterator[Item]:
        first = self.first_visit()
        yield from self._take_notes()
        stack: list[Step] = [first]
        started = perf_counter()
        while stack:
            yield from self._depth_first(stack, _VISITS_PER_CHECK)
            # While the next stage has enough to do, forks would only take its cores.
            if stack and self._may_fork and self._seconds_busy > _BUSY_SHARE * (perf_counter() - started):
                yield from self._on_every_core(stack[::-1])
                return

    def _depth_first(self, stack: list[Step], most_visits: int = sys.maxsize) -> Iterator[Item]:
        """Take the steps, the last one first. Those that the limit leaves stay on the stack."""
        while stack and most_visits:
            step = stack.pop()
            if isinstance(step, Visit):
                started = perf_counter()
                stack += reversed(self._steps_of(step))
                self._seconds_busy += perf_counter() - started
                most_visits -= 1
            else:
                yield step

    def _opened(self, steps: list[Step]) -> list[Step]:
        """The same walk in smaller subtrees: the shallowest directories are entered until they are many."""
        while depths := [step.depth for step in steps if isinstance(step, Visit)]:
            top, held = min(depths), sum(len(step.names) for step in steps if isinstance(step, Files))
            if depths.count(top) >= _VISITS_TO_SHARE or held > _MAX_FILES_HELD:
                break
            opened: list[Step] = []
            for step in steps:
                opened += self._steps_of(step) if isinstance(step, Visit) and step.depth == top else [step]
            steps = opened
        return steps

    def _on_every_core(self, steps: list[Step]) -> Iterator[Item]:
        """Deal the steps out to forks, in runs."""
        steps = self._opened(steps)
        # From here on, the counts travel with the items, since a fork cannot add to the totals.
        totals = self._selection.counts
        self._selection.counts = counts = Counter[str]()
        run = len(steps) // _TASKS + 1

        def work(start: int) -> Iterator[tuple[list[Any], Counter[str]]]:
            # A batch is sent as two strings, since pickle is slow for each name and each named tuple.
            items = (
                (item.prefix, "\0".join(item.names)) if isinstance(item, Files) else item
                for item in self._depth_first(steps[start : start + run][::-1])
            )
            while (message := list(islice(items, _ITEMS_PER_MESSAGE))) or counts:
                found = counts.copy()
                counts.clear()
                yield message, found

        with closing(in_parallel(work, range(0, len(steps), run))) as messages:
            for message, found in messages:
                totals.update(found)
                for item in message:
                    yield Files(item[0], item[1].split("\0")) if type(item) is tuple else item

    def _steps_of(self, visit: Visit) -> list[Step]:
        """All that a directory leads to, in order."""
        scope = self._scope
        if scope.max_depth is not None and visit.depth >= scope.max_depth:
            return [event("too_deep", self._shown(visit.folder))] if scope.trace else []
        steps = self._replay.steps(visit) if self._replay else None
        if steps is None:
            steps = self._enter(visit)
        else:
            self._may_fork = False  # The index serves this walk, which is faster than forks would be.
        return [event("entered", self._shown(visit.folder)), *steps] if scope.trace else steps

    def _shown(self, folder: str) -> str:
        path = self._prefix + folder
        return path[:-1] or path or "."

    def _take_notes(self) -> list[Record]:
        notes, self._sources.notes = self._sources.notes, []
        return notes

    def read(self, visit: Visit) -> Directory:
        """List a directory and judge its entries. One that cannot be listed is empty, and has a note."""
        scope, (folder, rules, _) = self._scope, visit
        location, nothing = self._sources.start + folder, Listing([], [], [], [])
        try:
            listing = self._tree.list(self._prefix + folder)
        except OSError as error:
            if self._tree.commit is not None:  # Today's rules may have a folder that the commit lacks.
                rules = self._sources.within(rules, folder, nothing)
            note = failed("directory_not_readable", "cannot list the directory", self._shown(folder), error)
            return Directory(location, nothing, rules, Verdicts(), [note], isinstance(error, PermissionError))
        rules = self._sources.within(rules, folder, listing)
        notes = self._take_notes()
        if scope.fail_closed and not rules.complete:
            message = "the directory is not listed, since its ignore rules cannot be read"
            notes.append(diagnostic("warning", "directory_not_readable", message, self._shown(folder)))
            return Directory(location, nothing, rules, Verdicts(), notes, is_refused=True)
        if self._follows and listing.links:
            listing = self._followed(folder, listing, notes)
        files, dirs, links, specials = listing
        others = files + links + specials if links or specials else files
        verdicts = rules.judge(location, others, dirs)
        if verdicts.ignored and rules.repository and (failure := rules.repository.tracked_failure):
            message = f"tracked files that a rule matches are left out: {failure}"
            notes.append(diagnostic("warning", "git_failed", message, self._shown(folder)))
        return Directory(location, listing, rules, verdicts, notes)

    def _followed(self, folder: str, listing: Listing, notes: list[Record]) -> Listing:
        """The listing with each link counted as what it leads to."""
        files, dirs, specials = listing.files[:], listing.dirs[:], listing.specials[:]
        for name in sorted(listing.links):
            path = self._prefix + folder + name
            try:
                kind = self._tree.kind(path)
                if kind != stat.S_IFDIR:
                    (files if kind == stat.S_IFREG else specials).append(name)
                elif (ancestor := self._ancestor_at(path, folder)) is None:
                    dirs.append(name)
                else:
                    message, details = f"the link leads back to {ancestor}", {"ancestor": ancestor}
                    notes.append(diagnostic("warning", "symlink_loop", message, path, details=details))
            except OSError as error:
                notes.append(failed("symlink_broken", "cannot follow the link", path, error))
        return Listing(sorted(files), dirs, [], specials)

    def _ancestor_at(self, link: str, folder: str) -> str | None:
        """The directory between the start and this folder that a link leads to, if there is one."""
        target = os.stat(self._tree.location(link))
        while not os.path.samestat(target, os.stat(self._sources.start + folder)):
            if not folder:
                return None
            folder = folder[: folder.rfind("/", 0, -1) + 1]
        return self._shown(folder)

    def _is_on_device(self, folder: str) -> bool:
        try:
            return os.stat(self._sources.start + folder).st_dev == self._device
        except OSError:  # Listing it will report why.
            return True

    def _enter(self, visit: Visit) -> list[Step]:
        directory = self.read(visit)
        if self._observe:
            self._observe(visit, directory)
        selection, folder, listing = self._selection, visit.folder, directory.listing
        prefix, others = self._prefix + folder, self._others
        unwanted = [name for name in chain(*listing) if prefix + name in others] if others else []
        if not self._scope.dot_git and any(".git" in names for names in listing):
            unwanted.append(".git")
        if unwanted:
            listing = Listing(*(without(names, unwanted) for names in listing))
        files, dirs, links, specials = listing
        ignored, allowed, _ = directory.verdicts
        if ignored and selection.overrides:
            restored = selection.restored_files(folder, files + links + specials)
            ignored = ignored - {*restored, *selection.restored_dirs(folder, dirs)}

        placed: Placed = []
        if ignored:
            files = selection.keep(prefix, "file", "ignored", files, without(files, ignored), placed)
        files = selection.keep_files(folder, files, allowed, placed)
        if dirs:
            if selection.narrows_dirs:
                kept = selection.dirs(folder, dirs, allowed)
                dirs = selection.keep(prefix, "dir", "filtered", dirs, kept, placed)
            if ignored:
                dirs = selection.keep(prefix, "dir", "ignored", dirs, without(dirs, ignored), placed)
            if self._device is not None:
                here = [name for name in dirs if self._is_on_device(folder + name)]
                dirs = selection.keep(prefix, "dir", "filtered", dirs, here, placed)
            selection.counts["dirs"] += len(dirs)
            mark, shown = selection.dir_mark, selection.shown_dirs(folder, dirs)
            placed += [(name + mark, event("dir", prefix + name)) for name in shown]
            placed += [(name + mark, directory.child(visit, name)) for name in dirs]
        if unread := links + specials:
            if not self._scope.trace:
                unread = selection.files(folder, without(unread, ignored), allowed)
            placed += [(name, skipped(prefix + name, name in links, self._tree.commit)) for name in unread]
        key = selection.sort_key(files, placed, nested=False)
        return [*directory.notes, *in_order(prefix, files, placed, key)]
