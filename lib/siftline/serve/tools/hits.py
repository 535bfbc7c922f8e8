"""The two passes of a search: `walk | match` counts each file's hits, and `match` reads those of a page."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from siftline.match import Query, Reading, match
from siftline.records import Files, Record
from siftline.serve.tools.replies import Call
from siftline.serve.tools.snapshot import Snapshot
from siftline.text import Skipped
from siftline.tree import Tree

_MAX_SCANNED_BYTES = 8 << 20


class FileCount(NamedTuple):
    repository: int
    """Its position among the call's snapshots."""
    path: str
    hits: int


class FileHits(NamedTuple):
    repository: int
    path: str
    spans: list[Record]
    context: dict[int, str]
    """The lines near the spans that are not hits themselves."""


def pattern_query(pattern: str, *, literal: bool, case_sensitive: bool) -> Query:
    case = "sensitive" if case_sensitive else "insensitive"
    return Query((pattern,), dialect="fixed" if literal else "rust", case=case, ranges=False)


class HitFinder:
    def __init__(self, call: Call, query: Query, path: str | None) -> None:
        self.call, self.query = call, query
        self._starts = call.starts(path)
        self._reading = Reading(named=tuple(start for _, start in self._starts))

    def count(self, glob: str | None, type: str | None, **options: bool | int) -> list[FileCount]:
        """The files with hits, in the order of repository and path. `options` are those of `Query`."""
        query = self.query._replace(count_only=True, before=0, after=0, **options)  # type: ignore[arg-type]
        notices, counts = self.call.notices, []
        for snapshot, start in self._starts:
            at = self.call.snapshots.index(snapshot)
            found = match(snapshot.walk(notices, start, glob, type), query, self._reading, tree=snapshot.tree)
            counts += [
                FileCount(at, item["path"], item["count"])
                for item in notices.watch(found)
                if isinstance(item, dict) and item["type"] == "count"
            ]
        notices.note_empty_filters(glob, type)
        return counts

    def read(self, files: Iterable[FileCount], most: int) -> Iterator[FileHits]:
        """At least the first `most` hits of each file that still has any."""
        # A hit just past the last one that is wanted must not pass for its context.
        query = self.query._replace(
            max_count=most + self.query.after,
            merge_context=bool(self.query.before or self.query.after),
            ranges=True,
        )
        for at, group in groupby(files, lambda file: file.repository):
            paths, tree = Files("", [file.path for file in group]), self.call.snapshots[at].tree
            # These files are known to match, so the index pays only for long ones, or in place of Git.
            use_index = (
                bool(tree.commit) or sum(size_of(tree, path) for path in paths.names) > _MAX_SCANNED_BYTES
            )
            with closing(match([paths], query, self._reading, tree=tree, use_index=use_index)) as found:
                lines = (record for record in found if record["type"] in ("span", "context"))
                for path, of_file in groupby(lines, lambda record: record["path"]):
                    hits = FileHits(at, path, [], {})
                    for record in of_file:
                        if record["type"] == "span":
                            hits.spans.append(record)
                        else:
                            hits.context[record["line"]] = record["text"]
                    yield hits


def size_of(tree: Tree, path: str) -> int:
    try:
        return tree.size(path)
    except OSError:
        return 0


def enclosing_symbols(snapshot: Snapshot, hits: FileHits) -> dict[int, tuple[int, int, str]]:
    """The first line, last line and name of the symbol around each hit that has one, by the hit's line."""
    from siftline.language.units import enclosing

    lines = [span["line"] for span in hits.spans]
    try:
        units = enclosing(hits.path, snapshot.tree.read_text(hits.path), lines)
    except Skipped:
        return {}
    return {line: (first, last, name) for line, (first, last, name) in zip(lines, units, strict=True) if name}
