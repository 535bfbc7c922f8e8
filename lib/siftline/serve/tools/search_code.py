"""`search_code`: the lines that match a pattern, or the files that have them."""

import heapq

from siftline.serve.tools import hits_as_json, hits_as_text
from siftline.serve.tools.hits import FileCount, HitFinder, pattern_query
from siftline.serve.tools.replies import Answer, Call, Key, Reply, read_key
from siftline.serve.tools.snapshot import Where


def search_code(
    call: Call,
    *,
    pattern: str,
    where: Where,
    literal: bool,
    multiline: bool,
    case_sensitive: bool,
    output_mode: str,
    context_before: int,
    context_after: int,
    include_symbol: bool | None,
    max_results: int,
    budget: int,
    cursor: str | None,
) -> Reply:
    query = pattern_query(pattern, literal=literal, case_sensitive=case_sensitive)
    query = query._replace(multiline=multiline, before=context_before, after=context_after)
    finder = HitFinder(call, query, where)
    if output_mode == "files_with_matches":
        counts = finder.count(max_count=1)
    else:
        counts = finder.count(count_matches=output_mode == "count")

    if call.compact:
        limits = hits_as_text.Limits(cursor, max_results, budget)
        if output_mode == "content":
            return hits_as_text.lines(finder, counts, limits, include_symbol)
        return hits_as_text.files(call, counts, limits, with_counts=output_mode == "count")

    if output_mode == "content":
        answer = hits_as_json.matches(finder, counts, read_key(cursor), max_results, bool(include_symbol))
    else:
        answer = _files(call, counts, read_key(cursor), max_results, with_counts=output_mode == "count")
    if "no_files_selected" in call.notices.said:
        answer["no_files_selected"] = True
    return call.json(answer, found=bool(counts))


def _files(call: Call, counts: list[FileCount], after: Key, most: int, *, with_counts: bool) -> Answer:
    keys = ((-file.hits if with_counts else 0, file.repository, file.path, 0) for file in counts)
    first = heapq.nsmallest(most + 1, (key for key in keys if key > after))

    def describe(key: Key) -> Answer:
        snapshot, path = call.snapshots[key[1]], key[2]
        count = {"match_count": -key[0]} if with_counts else {}
        return {"repository": snapshot.id, "file_path": path, **count, "git_url": call.cite(snapshot, path)}

    return call.page("files", ((key, describe(key)) for key in first[:most]), len(first) > most)
