"""Runs a request, and puts its result together."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

from siftline import git
from siftline.errors import SiftlineError
from siftline.miku.diagnostics import TRUNCATING, in_order
from siftline.miku.hit_limits import HitLimits
from siftline.miku.items import Items, file_list, readfile_hints
from siftline.miku.name_patterns import Encodings, query_glob
from siftline.miku.request import TARGETS, Json, effective_request
from siftline.miku.utf16 import order
from siftline.miku.walk_log import WalkLog
from siftline.pattern import Query
from siftline.records import Files, Item, Record, batches
from siftline.tree import HERE, Tree

_COUNTERS = (
    *("filesVisited", "directoriesVisited", "filesScanned", "directoriesScanned", "filesMatched"),
    *("directoriesMatched", "filesIgnored", "directoriesIgnored", "matches"),
)


def answer(request: object, *, tree: Tree = HERE) -> Json:
    """The result for a parsed request. A request that cannot be run gives a result too, with `ok` false.

    The request's root starts at the tree's.
    """
    try:
        effective = effective_request(request)
    except SiftlineError as error:
        return _failure(error, {})
    try:
        root = find_root(effective, tree)
    except SiftlineError as error:
        return _failure(error, effective, path=effective["root"])
    try:
        return (_search if effective["mode"] == "search" else _list_files)(tree.rooted_at(root), effective)
    except SiftlineError as error:
        if error.code not in ("invalid_glob", "invalid_pattern"):
            raise
        return _failure(SiftlineError("invalid_request", error.message), {})


def find_root(request: Json, tree: Tree = HERE) -> str:
    """The absolute root of an effective request. With `detectGitRoot`, its `root` is changed to match."""
    root = "/" + os.path.abspath(tree.location(request["root"])).lstrip("/")
    if request["detectGitRoot"]:
        if os.path.exists(root):
            root = git.find_root(root) or root
        request["root"] = os.path.relpath(root, tree.location(""))
    home = os.environ.get("HOME") or os.path.expanduser("~")
    try:
        if {root, os.path.realpath(root)} & {"/", os.path.abspath(home), os.path.realpath(home)}:
            raise SiftlineError("root_too_broad", "the root is / or the home directory; name a project in it")
        os.scandir(root).close()
    except FileNotFoundError:
        raise SiftlineError("root_not_found", "the root does not exist") from None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SiftlineError("root_not_accessible", f"the root cannot be listed: {cause}") from None
    return root


def _search(tree: Tree, request: Json) -> Json:
    output, targets = request["output"], request["search"]["targets"]
    encodings = Encodings(request["encoding"])
    log = WalkLog(tree, request, with_dirs="directory" in targets)
    limits = HitLimits(request, encodings, tree)
    records = log.records()
    if request["query"]["type"] == "glob":
        limits.take(_glob_hits(records, request))
    else:
        from siftline.match import Reading, Strict, match

        strict = Strict(request["search"]["maxFileBytes"], request["search"]["maxLineChars"])
        reading = Reading(encodings.for_reading(), strict)
        with closing(match(records, _query(request), reading, tree=tree)) as matches:
            limits.take(matches)
    hits: Iterable[Record] = sorted(limits.hits, key=lambda hit: order(hit["path"]))
    if output["sort"] == "relevance" and output["mode"] != "detail":
        from siftline.rank import named_profile, rank

        hits = (hit for hit in rank(hits, profile=named_profile("miku")) if hit["type"] != "summary")
    body: Json = {"matches": Items(output, encodings, limits.long_lines).of(hits)}

    counts, notices, request["ignore"]["loadedSources"] = log.until(limits.stopped_at)
    files = {hit["path"] for hit in limits.hits if hit["type"] != "dir"}
    if output["includeReadfileRequestHints"]:
        body["readfileHints"] = readfile_hints(request["root"], files)
    decoded = counts["admitted"] - limits.unread if "content" in targets else 0
    counts.update(
        filesScanned=counts["admitted"] if "filepath" in targets else decoded,
        directoriesScanned=counts["directoriesVisited"] - 1 if "directory" in targets else 0,
        filesMatched=len(files),
        directoriesMatched=sum(hit["type"] == "dir" for hit in limits.hits),
        matches=len(limits.hits),
    )
    return _result(request, body, counts, limits.notices + notices)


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


def _glob_hits(items: Iterable[Item], request: Json) -> Iterator[Record]:
    select, wants_files = query_glob(request["query"]), "filepath" in request["search"]["targets"]
    for item in batches(items):
        if isinstance(item, dict):
            kind, paths = item["type"], [item["path"]]
        else:
            kind, paths = "file", item.paths() if wants_files and isinstance(item, Files) else []
        for path in select(paths):
            yield {"type": kind, "path": path, "ranges": [(0, len(path))]}


def _list_files(tree: Tree, request: Json) -> Json:
    log = WalkLog(tree, request, with_dirs=False)
    paths = [path for batch in batches(log.records()) if isinstance(batch, Files) for path in batch.paths()]
    if "query" in request:
        paths = query_glob(request["query"])(paths)
    counts, notices, request["ignore"]["loadedSources"] = log.until(None)
    counts["filesScanned"] = counts["admitted"]
    return _result(request, {"matches": [], **file_list(paths)}, counts, notices)


def _failure(error: SiftlineError, request: Json, **where: str) -> Json:
    cause = {"code": error.code, "message": error.message}
    result = _result(request, {"matches": []}, Counter(), [{"severity": "error", **cause, **where}])
    return result | {"ok": False, "error": cause}


def _result(request: Json, body: Json, counts: Counter[str], notices: list[Json]) -> Json:
    """`truncatedReason` is the first limit that the walk reached, so `notices` must come in its order."""
    reason = next((notice["code"] for notice in notices if notice["code"] in TRUNCATING), None)
    summary: Json = {key: counts[key] for key in _COUNTERS}
    summary |= {"diagnostics": len(notices), "truncated": bool(reason), "truncatedReason": reason}
    start = {"version": 1, "ok": True, "error": None, "effectiveRequest": request}
    return start | body | {"summary": summary, "diagnostics": in_order(notices)}
