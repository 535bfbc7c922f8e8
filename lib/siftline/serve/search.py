"""`search_code`: the files that the index cannot rule out, then `match`, then one page of the hits."""

import heapq
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import islice

from siftline.errors import SiftlineError
from siftline.match import Query, Reading, match
from siftline.records import Hits, Record, batch_files, batches
from siftline.serve.answers import NO_FILE_SELECTED, Answer, Key, left_out, page, read_cursor
from siftline.serve.excerpts import Excerpts
from siftline.serve.snapshot import Snapshot, places

_WORTH_COUNTING = 100
"""With fewer files left, starting a second scan costs more than it saves."""


def candidates(snapshot: Snapshot, query: Query) -> list[str]:
    """The sorted files that may hold a match."""
    listing = snapshot.listing
    narrowed = listing.index.candidates(query) if listing.index else None
    if narrowed is None:
        return listing.files
    return sorted({*filter(listing.names.__contains__, narrowed), *listing.unindexed, *snapshot.touched})


def checked(diagnostic: Record) -> Record:
    """A stage's warning. Its error fails the call, since a partial answer would look whole."""
    if diagnostic["severity"] == "error":
        raise SiftlineError(diagnostic["code"], diagnostic["message"])
    return diagnostic


def search_code(
    snapshots: Sequence[Snapshot],
    *,
    pattern: str,
    path: str | None,
    glob: str | None,
    type: str | None,
    case_sensitive: bool,
    output_mode: str,
    context_before: int,
    context_after: int,
    max_results: int,
    include_symbol: bool,
    cursor: str | None,
) -> Answer:
    query = Query(
        (pattern,),
        dialect="rust",
        case="sensitive" if case_sensitive else "insensitive",
        max_count=1 if output_mode == "files_with_matches" else None,
        ranges=output_mode == "count",
    )
    search = _Search(snapshots, query, path, glob, type)
    after = read_cursor(cursor)
    with closing(search.found):
        if output_mode == "content":
            excerpts = Excerpts(query, context_before, context_after, include_symbol)
            answer = _lines(search, after, max_results, excerpts)
        else:
            answer = _files(search, after, max_results, counted=output_mode == "count")
    has_hits = bool(answer.get("total_matches") or answer.get("files") or cursor)
    if not has_hits and not search.selects_any_file():
        answer["no_files_selected"] = True
        answer["notices"].append(NO_FILE_SELECTED)
    answer["notices"] += left_out(snapshots, search.skipped, has_hits)
    return answer


class _Search:
    def __init__(
        self,
        snapshots: Sequence[Snapshot],
        query: Query,
        path: str | None,
        glob: str | None,
        type: str | None,
    ) -> None:
        self.snapshots, self._query, self._filters = snapshots, query, (glob, type)
        self._places = places(snapshots, path)
        self.found = self._hits()
        """Batches of hits in order, each with the number of its repository."""
        self.has_enough = False
        """Once this is set, the lines of later files may go to `counted` instead, which is faster."""
        self.counted = 0
        self.skipped: list[Record] = []

    def selects_any_file(self) -> bool:
        snapshots = ((self.snapshots[at], place) for at, place in self._places.items())
        return any(each.select(each.listing.files, place, *self._filters) for each, place in snapshots)

    def _hits(self) -> Generator[tuple[int, Hits], None, None]:
        for at, place in self._places.items():
            snapshot, last = self.snapshots[at], None
            files = snapshot.select(candidates(snapshot, self._query), place, *self._filters)
            rest: list[str] = []
            with closing(self._match(snapshot, files, self._query)) as found:
                for hits in found:
                    if self.has_enough and hits.path != last:
                        start = bisect_left(files, hits.path)
                        if len(files) - start > _WORTH_COUNTING:
                            rest = files[start:]
                            break
                    last = hits.path
                    yield at, hits
            if rest:
                list(self._match(snapshot, rest, self._query._replace(count_only=True)))

    def _match(self, snapshot: Snapshot, files: list[str], query: Query) -> Generator[Hits, None, None]:
        reading = Reading(snapshot.encoding if snapshot.encodings else None)
        stream = match(batch_files(files), query, reading, root=snapshot.root, index=snapshot.listing.index)
        with closing(stream):
            for item in batches(stream):
                if isinstance(item, Hits):
                    yield item
                elif isinstance(item, dict) and item["type"] == "count":
                    self.counted += item["count"]
                elif isinstance(item, dict) and item["type"] == "diagnostic":
                    self.skipped.append(checked(item))


def _files(search: _Search, after: Key, most: int, counted: bool) -> Answer:
    snapshots, found = search.snapshots, search.found
    if counted:
        counts: Counter[tuple[int, str]] = Counter()
        for at, hits in found:
            counts[at, hits.path] += sum(len(ranges) or 1 for ranges in hits.ranges or ())
        ranked = ((-count, at, path, 0) for (at, path), count in counts.items())
        keys = heapq.nsmallest(most + 1, filter(after.__lt__, ranked))
    else:
        keys = list(islice(filter(after.__lt__, ((0, at, hits.path, 0) for at, hits in found)), most + 1))

    def describe(rank: int, at: int, path: str, _: int) -> Answer:
        count = {"match_count": -rank} if counted else {}
        return {
            "repository": snapshots[at].id,
            "file_path": path,
            **count,
            "git_url": snapshots[at].url(path),
        }

    return page("files", ((key, describe(*key)) for key in keys[:most]), len(keys) > most, [])


def _lines(search: _Search, after: Key, most: int, excerpts: Excerpts) -> Answer:
    shown: dict[tuple[int, str], dict[int, str]] = {}
    matching: dict[tuple[int, str], list[int]] = {}
    total = remaining = 0
    for at, hits in search.found:
        total += len(hits.lines)
        file = at, hits.path
        if (0, *file) < after[:3]:
            continue
        start = bisect_right(hits.lines, after[3]) if (0, *file) == after[:3] else 0
        if remaining < most or file in shown:
            matching.setdefault(file, []).extend(hits.lines)
        if wanted := range(start, min(len(hits.lines), start + most - remaining)):
            shown.setdefault(file, {}).update((hits.lines[n], hits.texts[n]) for n in wanted)
        remaining += len(hits.lines) - start
        search.has_enough = remaining > most
    items = (
        ((0, at, path, item["line_number"]), item)
        for (at, path), texts in shown.items()
        for item in excerpts.of_file(search.snapshots[at], path, texts, matching[at, path])
    )
    return {
        **page("matches", items, remaining > most, excerpts.notices),
        "total_matches": total + search.counted,
    }
