"""The two passes of a search: `walk | match` counts each file's hits, and `match` reads those of a page."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import compress, groupby
from operator import attrgetter, not_
from typing import NamedTuple

from siftline.language.kinds import size_or_zero
from siftline.match import Query, Reading, match
from siftline.pattern import compile_query
from siftline.records import Files, Hits, Ranges, batches
from siftline.serve.tools.replies import Call
from siftline.serve.tools.snapshot import Where
from siftline.text import Skipped
from siftline.tree import Tree

_MAX_SCANNED_BYTES = 8 << 20
_MAX_SPARE_HITS = 500
"""A file with this many more hits than are wanted is read under a limit, which is slower for a small one."""
_RANGES_SECONDS = 0.2


class FileCount(NamedTuple):
    repository: int
    """Its position among the call's snapshots."""
    path: str
    hits: int


class FileHits(NamedTuple):
    lines: list[int]
    """The first line of each hit."""
    texts: list[str]
    context: dict[int, str]
    """The lines near the hits that are not hits themselves."""


class Enclosing(NamedTuple):
    """The symbol around a hit."""

    name: str
    start_line: int
    end_line: int


def pattern_query(pattern: str, *, literal: bool, case_sensitive: bool) -> Query:
    case = "sensitive" if case_sensitive else "insensitive"
    return Query((pattern,), dialect="fixed" if literal else "rust", case=case, ranges=False)


class HitFinder:
    def __init__(self, call: Call, query: Query, where: Where) -> None:
        self.call, self.query, self._where = call, query, where
        self._named: list[str] = []
        """A file that the client named is searched even if it is binary."""

    def count(self, **options: bool | int) -> list[FileCount]:
        """The files with hits, in the order of repository and path. `options` are those of `Query`."""
        query = self.query._replace(count_only=True, before=0, after=0, **options)  # type: ignore[arg-type]
        notices, counts = self.call.notices, []
        for snapshot, start, files in self.call.walks(self._where):
            at = self.call.snapshots.index(snapshot)
            self._named.append(start)
            for record in match(notices.watch(files), query, Reading(named=(start,)), tree=snapshot.tree):
                if record["type"] == "count":
                    counts.append(tuple.__new__(FileCount, (at, record["path"], record["count"])))
                else:
                    notices.take(record)
        return counts

    def read(self, files: Iterable[FileCount], most: int) -> dict[FileCount, FileHits]:
        """At least the first `most` hits of each file. One that was saved since the count may have fewer."""
        found = {file: FileHits([], [], {}) for file in sorted(files)}
        query = self.query._replace(merge_context=bool(self.query.before or self.query.after))
        if any(file.hits > most + _MAX_SPARE_HITS for file in found):
            # A hit just past the last one that is wanted must not pass for its context.
            query = query._replace(max_count=most + query.after)
        for at, group in groupby(found, attrgetter("repository")):
            by_path = {file.path: found[file] for file in group}
            for rows in self._rows(self.call.snapshots[at].tree, list(by_path), query):
                hits, is_context = by_path[rows.path], rows.context or [False] * len(rows.lines)
                hits.lines.extend(compress(rows.lines, map(not_, is_context)))
                hits.texts.extend(compress(rows.texts, map(not_, is_context)))
                if rows.context:
                    hits.context.update(compress(zip(rows.lines, rows.texts, strict=True), is_context))
        return found

    def _rows(self, tree: Tree, paths: list[str], query: Query) -> Iterator[Hits]:
        # These files are known to match, so the index pays only for long ones, or in place of Git.
        use_index = bool(tree.commit) or sum(size_or_zero(path, tree) for path in paths) > _MAX_SCANNED_BYTES
        reading = Reading(named=self._named)
        with closing(match([Files("", paths)], query, reading, tree=tree, use_index=use_index)) as found:
            yield from (item for item in batches(found) if isinstance(item, Hits))

    def ranges(self, texts: list[str]) -> list[Ranges]:
        """Where the pattern is in some hits. It only places a cut or orders a page, so it may give up."""
        pattern = compile_query(self.query)
        with suppress(TimeoutError):
            return pattern.ranges_in(texts) or [pattern.ranges(text, _RANGES_SECONDS) for text in texts]
        return [[] for _ in texts]

    def symbols(self, file: FileCount, lines: list[int]) -> dict[int, Enclosing]:
        """The symbol around each of some lines that has one."""
        from siftline.language.units import enclosing

        try:
            text = self.call.snapshots[file.repository].tree.read_text(file.path)
        except Skipped:
            return {}
        units = zip(lines, enclosing(file.path, text, lines), strict=True)
        return {line: Enclosing(name, first, last) for line, (first, last, name) in units if name}
