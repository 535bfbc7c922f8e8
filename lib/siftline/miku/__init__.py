"""miku-grep: a JSON request in, a JSON result out. It is `walk | match | rank`, with its own shapes."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

from siftline.errors import SiftlineError
from siftline.miku.gates import Gates
from siftline.miku.items import Items, file_list, readfile_hints
from siftline.miku.names import Encodings, query_glob
from siftline.miku.notices import TRUNCATING, in_order
from siftline.miku.request import TARGETS, Json, effective_request
from siftline.miku.root import check_root, resolve_root
from siftline.miku.survey import Survey
from siftline.miku.units import order
from siftline.pattern import Query
from siftline.records import Files, Record, batches

_COUNTERS = (
    *("filesVisited", "directoriesVisited", "filesScanned", "directoriesScanned", "filesMatched"),
    *("directoriesMatched", "filesIgnored", "directoriesIgnored", "matches"),
)


def answer(request: object) -> Json:
    """The result for a parsed request. A request that cannot be run gives a result too, with `ok` false."""
    try:
        effective = effective_request(request)
    except SiftlineError as error:
        return _failure(error, {})
    try:
        root = find_root(effective)
    except SiftlineError as error:
        return _failure(error, effective, path=effective["root"])
    try:
        return (_search if effective["mode"] == "search" else _list_files)(root, effective)
    except SiftlineError as error:
        if error.code not in ("invalid_glob", "invalid_pattern"):
            raise
        return _failure(SiftlineError("invalid_request", error.message), {})


def find_root(request: Json) -> str:
    """The absolute root of an effective request, whose `root` it brings up to date."""
    root = resolve_root(request["root"], request["detectGitRoot"])
    if request["detectGitRoot"]:
        request["root"] = os.path.relpath(root)
    check_root(root)
    return root


def _search(root: str, request: Json) -> Json:
    output, targets = request["output"], request["search"]["targets"]
    survey, encodings = Survey(root, request), Encodings(request["encoding"])
    gates = Gates(request, encodings, root)

    records = survey.records(with_dirs="directory" in targets)
    if request["query"]["type"] == "glob":
        gates.take(_glob_hits(records, request))
    else:
        from siftline.match import Reading, Strict, match

        strict = Strict(request["search"]["maxFileBytes"], request["search"]["maxLineChars"])
        reading = Reading(encodings.of if encodings.rules else encodings.default, strict)
        with closing(match(records, _query(request), reading, root=root)) as matches:
            gates.take(matches)
    hits: Iterable[Record] = sorted(gates.hits, key=lambda hit: order(hit["path"]))
    if output["sort"] == "relevance" and output["mode"] != "detail":
        from siftline.rank import named_profile, rank

        hits = (hit for hit in rank(hits, profile=named_profile("miku")) if hit["type"] != "summary")
    body: Json = {"matches": Items(output, encodings, gates.long_lines).of(hits)}

    counts, notices, request["ignore"]["loadedSources"] = survey.until(gates.stopped_at)
    files = {hit["path"] for hit in gates.hits if hit["type"] != "dir"}
    if output["includeReadfileRequestHints"]:
        body["readfileHints"] = readfile_hints(request["root"], files)
    decoded = counts["admitted"] - gates.unread if "content" in targets else 0
    counts.update(
        filesScanned=counts["admitted"] if "filepath" in targets else decoded,
        directoriesScanned=counts["directoriesVisited"] - 1 if "directory" in targets else 0,
        filesMatched=len(files),
        directoriesMatched=sum(hit["type"] == "dir" for hit in gates.hits),
        matches=len(gates.hits),
    )
    return _result(request, body, counts, gates.notices + notices)


def _query(request: Json) -> Query:
    query, output = request["query"], request["output"]
    return Query(
        [query["text"]],
        dialect="ecma" if query["type"] == "regex" else "ecma-fixed",
        case=query["case"],
        targets=[TARGETS[target] for target in request["search"]["targets"]],
        # A limit is reported only when one more hit turns up.
        max_count=min(output["maxMatchesPerFile"], output["maxMatches"]) + 1,
        before=output["contextLinesBefore"],
        after=output["contextLinesAfter"],
    )


def _glob_hits(records: Iterable[Record], request: Json) -> Iterator[Record]:
    test, files = query_glob(request["query"]), "filepath" in request["search"]["targets"]
    for record in records:
        if (files or record["type"] == "dir") and test(record["path"]):
            yield {**record, "ranges": [(0, len(record["path"]))]}


def _list_files(root: str, request: Json) -> Json:
    survey = Survey(root, request)
    found = batches(survey.records(with_dirs=False))
    paths = [path for batch in found if isinstance(batch, Files) for path in batch.paths()]
    if "query" in request:
        paths = list(filter(query_glob(request["query"]), paths))
    counts, notices, request["ignore"]["loadedSources"] = survey.until(None)
    counts["filesScanned"] = counts["admitted"]
    return _result(request, {"matches": [], **file_list(paths)}, counts, notices)


def _failure(error: SiftlineError, request: Json, **where: str) -> Json:
    cause = {"code": error.code, "message": error.message}
    result = _result(request, {"matches": []}, Counter(), [{"severity": "error", **cause, **where}])
    return result | {"ok": False, "error": cause}


def _result(request: Json, body: Json, counts: Counter[str], notices: list[Json]) -> Json:
    """The notices that truncate must be in walk order."""
    reason = next((notice["code"] for notice in notices if notice["code"] in TRUNCATING), None)
    summary: Json = {key: counts[key] for key in _COUNTERS}
    summary |= {"diagnostics": len(notices), "truncated": bool(reason), "truncatedReason": reason}
    start = {"version": 1, "ok": True, "error": None, "effectiveRequest": request}
    return start | body | {"summary": summary, "diagnostics": in_order(notices)}
