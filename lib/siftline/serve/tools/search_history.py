"""`search_history`: `history | match`, newest first, read only as far as one page."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import lru_cache
from heapq import merge
from itertools import islice
from typing import cast

from siftline.errors import SiftlineError
from siftline.match import Query, match
from siftline.records import Record, unbatch
from siftline.render.clip import clip
from siftline.serve.tools.compact import Page, hit_text
from siftline.serve.tools.disguised import disguised_among
from siftline.serve.tools.hits import pattern_query
from siftline.serve.tools.hits_as_json import MAX_LINE
from siftline.serve.tools.replies import Answer, Call, Reply, read_offset
from siftline.serve.tools.snapshot import Snapshot, Where, not_found
from siftline.text import printable
from siftline.tree.commit import CommitTree
from siftline.walk import PathLookup

_SIGNS = {"added": "+", "removed": "-", "message": ""}
_JSON_PAGE = 50
_MAX_SUBJECT = 200
_Change = tuple[Snapshot, Record]


def search_history(
    call: Call,
    *,
    pattern: str,
    where: Where,
    literal: bool,
    case_sensitive: bool,
    messages: bool,
    budget: int,
    cursor: str | None,
) -> Reply:
    query = pattern_query(pattern, literal=literal, case_sensitive=case_sensitive)._replace(ranges=True)
    offset = read_offset(cursor)
    streams = [_changes(call, snapshot, query, where, messages) for snapshot in call.snapshots]
    try:
        changes = islice(merge(*streams, key=lambda each: each[1]["date"], reverse=True), offset, None)
        return _as_text(call, changes, offset, budget) if call.compact else _as_json(call, changes, offset)
    finally:
        for stream in streams:
            stream.close()


def _changes(
    call: Call, snapshot: Snapshot, query: Query, where: Where, messages: bool
) -> Generator[_Change, None, None]:
    from siftline.history import history

    tree, lookup = snapshot.tree, PathLookup(snapshot.scope, tree=snapshot.tree)

    def is_served(path: str) -> bool:
        return lookup.why_left_out(path) in (None, "missing")

    earlier_names = snapshot.renames(cast(CommitTree, tree.at(snapshot.revisions[0].rpartition(".")[2])))

    @lru_cache(maxsize=16)
    def is_withheld(commit: str, path: str) -> bool:
        if not snapshot.scope.withhold_credentials:
            return False
        # A name may have been used again since, so the whole history only says which commits to ask about.
        was_renamed = path in earlier_names() and path in earlier_names(f"^{commit}")
        return was_renamed or bool(disguised_among(tree.at(commit), [path]))

    start, scope = snapshot.relative(where.path), snapshot.narrowed(where.glob, where.type)
    # With no file's text to show, a message need not have changed a file that is served.
    keep = None if messages and not start else is_served
    spans = history(
        ["./" + start], snapshot.revisions, scope, tree=tree, messages=messages, hint=query, keep=keep
    )
    try:
        with closing(match(spans, query, tree=tree)) as found:
            for span in unbatch(call.notices.watch(found)):
                if "path" not in span or not is_withheld(span.get("parent", span["commit"]), span["path"]):
                    yield snapshot, span
    except SiftlineError as error:
        if error.code != "path_not_found":
            raise
        if len(call.snapshots) == 1:
            raise not_found(where.path, "file or directory, now or in any commit,") from None


def _as_text(call: Call, changes: Iterator[_Change], end: int, budget: int) -> Reply:
    page, notes, links = Page(call, budget), [], {}
    last_commit = last_file = None
    for snapshot, span in changes:
        commit, file = span["commit"], (span["commit"], span.get("path"))
        about = f"{commit[:12]} {span['date'][:10]} {span['author']}: {span['subject']}"
        headings = [printable(about[:_MAX_SUBJECT])] if commit != last_commit else []
        headings += [printable(span["path"])] if file != last_file and "path" in span else []
        row = f"{_SIGNS[span['change']]}{span['line']}:{hit_text(span['text'], span.get('ranges', []))}"
        is_in_heading = (
            "path" not in span and span["line"] == 1 and about[:_MAX_SUBJECT].endswith(span["text"])
        )
        if not page.add(snapshot, *headings, *([] if is_in_heading else [row])):
            notes.append(f"older changes follow: cursor={end}")
            break
        last_commit, last_file, end = commit, file, end + 1
        if snapshot.links and snapshot.links.commit_url(commit):
            links[snapshot.id] = f"link: {snapshot.links.site.commit_url('COMMIT')}"
    if not page.lines:
        call.notices.say("history_rules")
    return call.text(page.lines or ["No changes"], *notes, *links.values())


def _as_json(call: Call, changes: Iterator[_Change], offset: int) -> Reply:
    first = list(islice(changes, _JSON_PAGE + 1))
    if not first:
        call.notices.say("history_rules")
    items = ((at, _describe(*each)) for at, each in enumerate(first[:_JSON_PAGE], offset + 1))
    return call.json(call.page("changes", items, len(first) > _JSON_PAGE))


def _describe(snapshot: Snapshot, span: Record) -> Answer:
    links, commit = snapshot.links, span["commit"]
    return {
        "repository": snapshot.id,
        "commit": commit,
        "date": span["date"],
        "author": span["author"][:_MAX_SUBJECT],
        "subject": span["subject"][:_MAX_SUBJECT],
        "change": span["change"],
        "file_path": span.get("path"),
        "line_number": span["line"],
        "line_content": clip(span["text"], span.get("ranges", []), MAX_LINE)[0],
        "git_url": links and links.commit_url(commit),
    }
