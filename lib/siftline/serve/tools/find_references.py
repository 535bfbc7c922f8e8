"""`find_references`: `walk | find_references`, with the sure uses first and source before tests."""

from siftline.records import Record
from siftline.render.clip import clip
from siftline.serve.tools.compact import Page, by_kind, hit_text
from siftline.serve.tools.hits_as_json import MAX_LINE
from siftline.serve.tools.replies import Answer, Call, Found, Reply, read_offset
from siftline.serve.tools.snapshot import Snapshot, Where
from siftline.text import printable


def find_references(call: Call, *, name: str, where: Where, budget: int, cursor: str | None) -> Reply:
    from siftline import references

    found = call.gather(where, lambda files, tree: references.find_references(files, name, tree=tree))
    offset = read_offset(cursor)
    if call.compact:
        return _as_text(call, found, offset, budget)
    items = ((at, _describe(call, *each)) for at, each in enumerate(found[offset:], offset + 1))
    return call.json({**call.page("references", items, False), "total": len(found)}, found=bool(found))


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


def _as_text(call: Call, found: Found, offset: int, budget: int) -> Reply:
    page, end = Page(call, budget), offset
    last_file, last_symbol, was_sure = None, None, True
    for snapshot, span in found[offset:]:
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
        last_file, last_symbol, was_sure, end = file, symbol, span["sure"], end + 1
    note = ""
    if left := [span for _, span in found[end:]]:
        kinds, certain = by_kind(span["path"] for span in left), sum(1 for span in left if span["sure"])
        note = f"{len(left)} more of {len(found)} uses ({kinds}), {certain} of them sure: cursor={end}"
    return call.text(page.lines or ["No uses"], note, found=bool(found), is_first=not offset)
