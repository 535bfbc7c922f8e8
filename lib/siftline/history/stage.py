"""The generator: reads each commit's changes from the index or from Git, and makes spans of them."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING

from siftline.errors import SiftlineError
from siftline.history.candidates import Candidate, Candidates
from siftline.history.commits import Range, in_batches, resolve_revisions
from siftline.history.patches import Lacking, changed_paths, read_changes
from siftline.pattern import Query
from siftline.records import Item, Record, diagnostic, stage, summary
from siftline.tree import HERE, Tree
from siftline.tree.commit import repository_of_operands
from siftline.walk import Scope
from siftline.workers import in_parallel

if TYPE_CHECKING:
    from siftline.history.database import Database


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
) -> Generator[Item, None, None]:
    """The lines that commits changed under `paths`, or with `messages` the lines of their messages.

    `tree` gives the directory that paths start at, and the files' encodings. The scope's globs and types
    narrow the files, and so does `keep`. `hint` is the query that `match` will be given: lines that it
    cannot select may be left out, which is far faster.
    """
    git = getattr(tree, "git", None) or repository_of_operands(tree.root, paths)
    prefix = git.prefix(tree.root)
    tops = tuple(git.from_top(prefix, path) for path in paths or ["."])
    if tuple(revisions) == ("HEAD",) and not git.answer("rev-parse", "-q", "--verify", "HEAD"):
        raise SiftlineError("unknown_revision", f"the repository at {git.top} has no commit yet")
    commits = Range(git, resolve_revisions(git, revisions), tops if all(tops) else ())
    for path, top in zip(paths, tops, strict=False):
        if not os.path.lexists(tree.location(path)) and not any(commits._replace(paths=(top,)).lines("-1")):
            raise SiftlineError("path_not_found", f"{path}: no commit that is searched has it; check the path")
    if shallow := set(git.shallow_commits()):
        yield from _warn_if_cut(commits, shallow)
    search = _Search(commits, messages, Candidates(tree, prefix, scope, hint, keep))
    lacking = 0
    for found in search.indexed() if scope.use_index else search.from_git(commits.lines()):
        if isinstance(found, Lacking):
            lacking += found.commits
        else:
            yield found
    if lacking:
        message = f"{lacking:,} commits were not searched: this partial clone lacks their files, and a search never fetches"
        yield diagnostic("warning", "missing_objects", message, details={"commits": lacking})
    yield summary("history")


def _warn_if_cut(commits: Range, shallow: set[str]) -> Iterator[Record]:
    if edge := next((commit for commit in commits._replace(paths=()).lines() if commit in shallow), None):
        message = (
            f"this clone is shallow: commits before {edge[:12]} were not searched, and it seems to add "
            "every line that it has; `git fetch --unshallow` brings the rest"
        )
        yield diagnostic("warning", "shallow_history", message, details={"commit": edge})


class _Search:
    def __init__(self, commits: Range, messages: bool, candidates: Candidates) -> None:
        self._commits = commits
        self._messages = messages
        self._candidates = candidates
        self._touches_kept_file = lru_cache(maxsize=1)(self._has_kept_file)

    def from_git(self, commits: Iterable[str]) -> Iterator[Record | Lacking]:
        with closing(in_parallel(self._ask_git, in_batches(commits))) as results:
            for result in results:
                if isinstance(result, Lacking):
                    yield result
                else:
                    yield from self._spans(result)

    def _ask_git(self, commits: list[str]) -> Iterator[list[Candidate] | Lacking]:
        git, _, paths = self._commits
        for block in read_changes(git, commits, paths, messages=self._messages, screen=self._candidates.screen):
            if isinstance(block, Lacking):
                yield block
            else:
                yield self._candidates.among(block.text, partial(getattr, block, "origins"))

    def indexed(self) -> Iterator[Record | Lacking]:
        from siftline.history.database import DAMAGE, Database

        given = 0
        if database := Database.open(self._commits.git):
            with closing(database):
                try:
                    for found in self._from_index(database):
                        yield found
                        given += isinstance(found, dict)
                    return
                except DAMAGE:
                    pass  # Git gives the same spans in the same order, so it can take over at any point.
        yield from islice(self.from_git(self._commits.lines()), given, None)

    def _from_index(self, database: "Database") -> Iterator[Record | Lacking]:
        @lru_cache(maxsize=8)  # The commits of a few blocks may take turns.
        def candidates_in(block: int) -> list[Candidate]:
            return self._candidates.among(database.text(block), partial(database.origins, block))

        for _, steps in groupby(database.plan(self._commits, self._messages), type):
            for step in steps:
                if isinstance(step, str):
                    yield from self.from_git(map(str, chain([step], steps)))
                elif found := candidates_in(step.block):
                    start = bisect_left(found, step.first, key=_position)
                    yield from self._spans(found[start : bisect_right(found, step.last, key=_position)])

    def _spans(self, candidates: list[Candidate]) -> Iterator[Record]:
        covers, shown = self._commits.covers, self._candidates.shown
        for _, (commit, parent, date, author, subject), path, change, line, text in candidates:
            span: Record = {"type": "span"}
            if change == "message":
                if self._candidates.narrows and not self._touches_kept_file(commit):
                    continue
            elif covers(path) and (name := shown(path)):
                span["path"] = name
            else:
                continue
            span.update(line=line, end_line=line, text=text, change=change, commit=commit)
            if change == "removed":
                span["parent"] = parent
            span.update(date=date, author=author, subject=subject)
            yield span

    def _has_kept_file(self, commit: str) -> bool:
        paths = filter(self._commits.covers, changed_paths(self._commits.git, commit))
        return any(map(self._candidates.shown, paths))


def _position(candidate: Candidate) -> int:
    return candidate[0]
