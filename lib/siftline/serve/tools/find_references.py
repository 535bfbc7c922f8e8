"""`find_references`: `walk | find_references`, with the sure uses first and source before tests."""

from collections.abc import Iterator

from siftline.errors import SiftlineError
from siftline.records import Record
from siftline.render.clip import clip
from siftline.serve.tools.compact import Page, by_kind, hit_text
from siftline.serve.tools.find_definition import POSITION
from siftline.serve.tools.hits_as_json import MAX_LINE
from siftline.serve.tools.paging import Paging
from siftline.serve.tools.replies import Answer, Call, Found, Reply
from siftline.serve.tools.snapshot import Snapshot, Where
from siftline.text import printable


def find_references(call: Call, *, name: str, where: Where, budget: int, cursor: str | None) -> Reply:
    from siftline import references

    if POSITION.fullmatch(name):
        message = "This is a place and not a name; find_definition gives the name of the symbol there"
        raise SiftlineError("invalid_pattern", message)
    found = call.gather(where, lambda files, tree: references.find_references(files, name, tree=tree))
    paging = Paging(call, cursor, found, lambda use: (use[1]["path"], use[1]["line"], use[1]["text"]))
    if call.compact:
        return _as_text(call, found, paging, budget)

    def items() -> Iterator[tuple[int, Answer]]:
        for use in paging.rest:
            paging.give([use])
            yield paging.cursor, _describe(call, *use)

    return call.json({**call.page("references", items(), False), "total": len(found)}, found=bool(found))


def _describe(call: Call, snapshot: Snapshot, span: Record) -> Answer:
    return {
        "repository": snapshot.id,
        "file_path": span["path"],
        "line_number": span["line"],
        "line_content": clip(span["text"], span.get("ranges", []), MAX_LINE)[0],
        "role": span["role"],
        "symbol": span.get("symbol"),
        "sure": span["sure"],
        "git_url": call.cite(snapshot, span["path"], span["line"]),
    }


def _as_text(call: Call, found: Found, paging: Paging[tuple[Snapshot, Record]], budget: int) -> Reply:
    page = Page(call, budget)
    last_file, last_symbol, was_sure = None, None, True
    for snapshot, span in paging.rest:
        file, symbol = (snapshot.id, span["path"], span["sure"]), span.get("symbol")
        headings = ["[by name only]"] if was_sure and not span["sure"] else []
        if file != last_file:
            headings.append(printable(span["path"]))
            last_symbol = None
        if symbol != last_symbol:
            headings.append(printable(f"@{symbol or '(top level)'}"))
        row = f"{span['line']} {span['role']}:{hit_text(span['text'], span.get('ranges', []))}"
        if not page.add(snapshot, *headings, row):
            break
        call.cite(snapshot, span["path"])
        paging.give([(snapshot, span)])
        last_file, last_symbol, was_sure = file, symbol, span["sure"]
    note = ""
    if left := [span for _, span in found[len(paging.given) :]]:
        kinds, certain = by_kind(span["path"] for span in left), sum(1 for span in left if span["sure"])
        note = (
            f"{len(left)} more of {len(found)} uses ({kinds}), {certain} of them sure: cursor={paging.cursor}"
        )
    return call.text(page.lines or ["No uses"], note, found=bool(found), is_first=paging.is_first)
