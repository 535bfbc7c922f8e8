"""The generator: reads each commit's changes from the index or from Git, and makes spans of them."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from itertools import groupby, islice, starmap
from typing import cast

from siftline.blocks import MAX_LINE_BYTES
from siftline.checks import check_strings
from siftline.errors import SiftlineError
from siftline.history.changes import Changes, Commit
from siftline.history.commits import Range, in_batches, resolve_revisions
from siftline.history.database import DAMAGE, Database, Step
from siftline.history.patches import Lacking, changed_paths, read_changes
from siftline.history.screening import Candidate, Screening
from siftline.history.shown_paths import ShownPaths
from siftline.history.wide_text import wide_changes
from siftline.language.kinds import is_named_as_text
from siftline.pattern import Query
from siftline.records import Item, Record, diagnostic, stage, summary
from siftline.text import not_utf8
from siftline.tree import HERE, Tree
from siftline.tree.commit import CommitTree
from siftline.tree.repository_lookup import repository_of_operands
from siftline.walk.operands import stored_spelling
from siftline.walk.scope import Scope
from siftline.workers import in_parallel


@stage
def history(
    paths: Sequence[str] = (),
    revisions: Sequence[str] = ("HEAD",),
    scope: Scope = Scope(),
    *,
    tree: Tree = HERE,
    messages: bool = False,
    hint: Query | None = None,
    keep: Callable[[str], bool] | None = None,
    binary_as_text: bool = False,
) -> Generator[Item, None, None]:
    """The lines that commits changed under `paths`, or with `messages` the lines of their messages.

    `tree` gives the directory that paths start at, and the files' encodings. The scope's globs and types
    narrow the files, and so does `keep`. `hint` is the query that `match` will be given: lines that it
    cannot select may be left out, which is far faster. A file that Git takes for binary is read only if it
    is one of `paths`, or with `binary_as_text`.
    """
    check_strings("paths", paths)
    check_strings("revisions", revisions)
    git = tree.git if isinstance(tree, CommitTree) else repository_of_operands(tree.root, paths)
    paths = [stored_spelling(path, tree) for path in paths]
    shown_paths = ShownPaths(git, tree, paths, scope.checked(), keep)
    tops = tuple(shown_paths.starts)
    if tuple(revisions) == ("HEAD",) and not git.commit_at("HEAD"):
        raise SiftlineError("unknown_revision", f"the repository at {git.top} has no commit yet")
    commits = Range(git, resolve_revisions(git, revisions), tops if all(tops) else ())
    for top, path in shown_paths.starts.items():
        if not os.path.lexists(tree.location(path)) and not any(commits._replace(paths=(top,)).lines("-1")):
            raise SiftlineError(
                "path_not_found", f"{path}: no commit that is searched has it; check the path"
            )
    if shallow := set(git.shallow_commits()):
        yield from _warn_if_cut(commits, shallow)
    screening = Screening(hint, shown_paths.encoding if tree.encodings else None)
    search = _Search(commits, messages, shown_paths, screening, binary_as_text)
    yield from search.indexed() if scope.use_index else search.from_git(commits.lines())
    yield from starmap(_not_searched, search.unread)
    if lacking := search.lacking:
        cause = "this partial clone lacks their files, and a search never fetches"
        message = f"{lacking:,} of the commits could not be searched: {cause}"
        yield diagnostic("warning", "missing_objects", message, details={"commits": lacking})
    yield summary("history")


def _not_searched(path: str, change: str) -> Record:
    if change == "not_utf8":
        return not_utf8(path)
    if change == "oversized":
        message = f"a commit changes a line that is over the limit of {MAX_LINE_BYTES:,} bytes"
        return diagnostic("warning", "max_line_chars_exceeded", message, path)
    message = "Git takes the file for binary in a commit, and so gives no lines for that change"
    details = {"looks_like_text": is_named_as_text(path)}
    return diagnostic("warning", "binary_file_skipped", message, path, details=details)


def _warn_if_cut(commits: Range, shallow: set[str]) -> Iterator[Record]:
    if edge := next((commit for commit in commits._replace(paths=()).lines() if commit in shallow), None):
        message = (
            f"this clone is shallow: commits before {edge[:12]} were not searched, and it seems to add "
            "every line that it has; `git fetch --unshallow` brings the rest"
        )
        yield diagnostic("warning", "shallow_history", message, details={"commit": edge})


class _Search:
    def __init__(
        self,
        commits: Range,
        messages: bool,
        shown_paths: ShownPaths,
        screening: Screening,
        binary_as_text: bool,
    ) -> None:
        self.lacking = 0
        self.unread: dict[tuple[str, str], None] = {}
        self._paths = shown_paths
        self._binary_as_text = binary_as_text
        self._commits = commits
        self._messages = messages
        self._screening = screening
        self._touches_kept_file = lru_cache(maxsize=1)(self._has_kept_file)

    def from_git(self, commits: Iterable[str]) -> Iterator[Record]:
        with closing(in_parallel(self._ask_git, in_batches(commits))) as results:
            for result in results:
                if isinstance(result, Lacking):
                    self.lacking += result.commits
                else:
                    yield from self._spans(result)

    def _ask_git(self, commits: list[str]) -> Iterator[list[Candidate] | Lacking]:
        git, _, paths = self._commits
        for block in read_changes(
            git, commits, paths, messages=self._messages, screen=self._screening.screen
        ):
            if isinstance(block, Lacking):
                yield block
            else:
                yield self._screening.among(block.text, partial(getattr, block, "origins"))

    def indexed(self) -> Iterator[Record]:
        given = 0
        if database := Database.open(self._commits.git):
            with closing(database):
                try:
                    for found in self._from_index(database):
                        yield found
                        given += 1
                    return
                except DAMAGE:
                    # Git gives the same spans in the same order, so it can take over at any point.
                    self.lacking = 0
        yield from islice(self.from_git(self._commits.lines()), given, None)

    def _from_index(self, database: Database) -> Iterator[Record]:
        @lru_cache(maxsize=8)  # The commits of a few blocks may take turns.
        def candidates_in(block: int) -> list[Candidate]:
            return self._screening.among(database.text(block), partial(database.origins, block))

        for kind, steps in groupby(database.plan(self._commits, self._messages), type):
            if kind is str:
                yield from self.from_git(cast(Iterator[str], steps))
                continue
            for step in cast(Iterator[Step], steps):
                if found := candidates_in(step.block):
                    start = bisect_left(found, step.first, key=_position)
                    yield from self._spans(found[start : bisect_right(found, step.last, key=_position)])

    def _spans(self, candidates: list[Candidate]) -> Iterator[Record]:
        shown = self._paths.shown
        for _, header, path, change, line, text in candidates:
            commit, parent, date, author, subject = header
            span: Record = {"type": "span"}
            if change == "message":
                if self._paths.narrows and not self._touches_kept_file(commit):
                    continue
            elif not (name := shown(path)):
                continue
            elif change == "binary" and (self._binary_as_text or path in self._paths.starts):
                yield from self._of_binary_file(header, path)
                continue
            elif change == "binary" or change == "oversized" or change == "not_utf8":
                self.unread[name, change] = None
                continue
            else:
                span["path"] = name
            span |= {"line": line, "end_line": line, "text": text, "change": change, "commit": commit}
            if change == "removed":
                span["parent"] = parent
            span |= {"date": date, "author": author, "subject": subject}
            yield span

    def _of_binary_file(self, header: Commit, path: str) -> Iterator[Record]:
        git, commit = self._commits.git, header[0]
        if lines := wide_changes(git, commit, path, self._paths.encoding(path)):
            yield from self._spans([(0, header, path, *line) for line in lines])
            return
        for block in read_changes(git, [commit], [path], messages=False, as_text=True):
            if isinstance(block, Changes):
                yield from self._spans(self._screening.among(block.text, partial(getattr, block, "origins")))

    def _has_kept_file(self, commit: str) -> bool:
        return any(map(self._paths.shown, changed_paths(self._commits.git, commit)))


def _position(candidate: Candidate) -> int:
    return candidate[0]
