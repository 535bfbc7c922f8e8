"""`search_code`, in two steps. Each free core tallies its share of the files, and one makes the page."""

import heapq
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from siftline.match import Query
from siftline.records import Hits, Record
from siftline.serve.answers import NO_FILE_SELECTED, Answer, Key, checked, left_out, page, read_cursor
from siftline.serve.excerpts import Excerpts
from siftline.serve.scan import Extents, Share, candidates, scan
from siftline.serve.snapshot import Snapshot, places


class _Request(NamedTuple):
    pattern: str
    path: str | None
    glob: str | None
    type: str | None
    case_sensitive: bool
    output_mode: str
    context_before: int
    context_after: int
    max_results: int
    include_symbol: bool
    cursor: str | None

    def query(self, **settings: Any) -> Query:
        case = "sensitive" if self.case_sensitive else "insensitive"
        return Query((self.pattern,), dialect="rust", case=case, **{"ranges": False, **settings})


class Tally(NamedTuple):
    first: dict[Key, Extents]
    """Enough of the files with hits, from the cursor on, to fill the page and tell if there is more."""
    total: int
    skipped: list[Record]


def tally(snapshots: Sequence[Snapshot], share: Share, **arguments: Any) -> Tally:
    request = _Request(**arguments)
    mode, after, wanted = request.output_mode, read_cursor(request.cursor), request.max_results + 2
    only_names = mode == "files_with_matches"
    query = request.query(ranges=mode == "count", count_only=mode != "count", max_count=only_names or None)
    counts: Counter[tuple[int, str]] = Counter()
    extents: dict[int, Extents] = {}
    skipped = []
    for at, place in places(snapshots, request.path).items():
        files, extents[at] = candidates(snapshots[at], query, share)
        files = snapshots[at].select(files, place, request.glob, request.type)
        if only_names:
            files = files[bisect_right(files, after, key=lambda path: (0, at, path, 0)) :]
        item: Any
        for item in scan(snapshots[at], query, files, extents[at]):
            if isinstance(item, Hits):
                counts[at, item.path] += sum(len(ranges) or 1 for ranges in item.ranges or ())
            elif item["type"] == "count":
                counts[at, item["path"]] = item["count"]
            else:
                skipped.append(checked(item))
            if only_names and len(counts) >= wanted:
                break
    keys = ((-count if mode == "count" else 0, at, path, 0) for (at, path), count in counts.items())
    # The cursor's own file may have more lines.
    start = (*after[:3], -1) if mode == "content" else after
    first = heapq.nsmallest(wanted, filter(start.__lt__, keys))
    parts = {key: {key[2]: found} if (found := extents[key[1]].get(key[2])) else {} for key in first}
    return Tally(parts, counts.total(), skipped)


def search_code(snapshots: Sequence[Snapshot], tallies: Sequence[Tally], **arguments: Any) -> Answer:
    request = _Request(**arguments)
    tallies = tallies or [tally(snapshots, Share(0, 1), **arguments)]
    first = dict(sorted(row for each in tallies for row in each.first.items()))
    total = sum(each.total for each in tallies)
    if request.output_mode == "content":
        answer = {**_lines(snapshots, request, first), "total_matches": total}
    else:
        keys = list(first)[: request.max_results]
        answer = page("files", ((key, _file(snapshots, key)) for key in keys), len(first) > len(keys), [])
    has_hits = bool(total or request.cursor)
    if not has_hits and not any(
        snapshots[at].selects_any(place, request.glob, request.type)
        for at, place in places(snapshots, request.path).items()
    ):
        answer["no_files_selected"] = True
        answer["notices"].append(NO_FILE_SELECTED)
    # A list of names stops early, at a point that depends on the shares. The notices must not.
    stopped_early = request.output_mode == "files_with_matches" and answer["truncated"]
    skipped = [] if stopped_early else [record for each in tallies for record in each.skipped]
    answer["notices"] += left_out(snapshots, skipped, has_hits)
    return answer


def _file(snapshots: Sequence[Snapshot], key: Key) -> Answer:
    rank, at, path, _ = key
    count = {"match_count": -rank} if rank else {}
    return {"repository": snapshots[at].id, "file_path": path, **count, "git_url": snapshots[at].url(path)}


def _hits(
    snapshots: Sequence[Snapshot], query: Query, first: dict[Key, Extents]
) -> Iterator[tuple[int, Hits]]:
    for at, group in groupby(first, lambda key: key[1]):
        keys = list(group)
        extents = {path: parts for key in keys for path, parts in first[key].items()}
        for item in scan(snapshots[at], query, [key[2] for key in keys], extents):
            if isinstance(item, Hits):
                yield at, item
            elif isinstance(item, dict):
                checked(item)


def _lines(snapshots: Sequence[Snapshot], request: _Request, first: dict[Key, Extents]) -> Answer:
    after, most = read_cursor(request.cursor), request.max_results
    shown: dict[tuple[int, str], dict[int, str]] = {}
    matching: dict[tuple[int, str], list[int]] = {}
    seen = 0
    for at, hits in _hits(snapshots, request.query(), first):
        file = at, hits.path
        # Hits just past the page still matter: they must not be shown as context.
        if seen > most and (file not in shown or hits.lines[0] > max(shown[file]) + request.context_after):
            break
        matching.setdefault(file, []).extend(hits.lines)
        start = bisect_right(hits.lines, after[3]) if (0, *file) == after[:3] else 0
        if wanted := range(start, min(len(hits.lines), start + most - seen)):
            shown.setdefault(file, {}).update((hits.lines[n], hits.texts[n]) for n in wanted)
        seen += len(hits.lines) - start
    excerpts = Excerpts(
        request.query(), request.context_before, request.context_after, request.include_symbol
    )
    items = (
        ((0, at, path, item["line_number"]), item)
        for (at, path), texts in shown.items()
        for item in excerpts.of_file(snapshots[at], path, texts, matching[at, path])
    )
    return page("matches", items, seen > most, excerpts.notices)
