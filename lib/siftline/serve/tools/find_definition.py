"""`find_definition`: `walk | find_definition`, with each definition whole if the budget allows."""

import re

from siftline.records import Record, unbatch
from siftline.serve.tools.budgeted import within
from siftline.serve.tools.call_notices import some_of
from siftline.serve.tools.compact import Page
from siftline.serve.tools.replies import Call, Found, Reply
from siftline.serve.tools.snapshot import Where, not_found
from siftline.text import printable

POSITION = re.compile(r"(.*[^:]):([1-9][0-9]{0,9})(?:-[0-9]+)?")
"""A path with a line, or with the range that heads an answer."""
_MAX_LINE = 1000


def find_definition(call: Call, *, name: str, where: Where, max_results: int, budget: int) -> Reply:
    found = definitions_of(call, name, max_results, where)
    return _as_text(call, found, budget) if call.compact else within(call, budget, found, "markdown")


def definitions_of(call: Call, name: str, most: int, where: Where) -> Found:
    """The best in all the repositories. A name such as `src/a.py:12` means the one around that line."""
    from siftline import definitions

    if position := POSITION.fullmatch(name):
        return _around(call, position[1], int(position[2]))
    found = call.gather(
        where, lambda files, tree: definitions.find_definition(files, name, tree=tree, top=most)
    )
    call.notices.count("cut", len(found[most:]))
    said = call.notices.said
    if found or "near_names" in said:
        said.pop("no_definition", None)
    if found:
        said.pop("near_names", None)
    return found[:most]


def _around(call: Call, asked: str, line: int) -> Found:
    """The innermost symbol that holds a line, or the lines near it if it is in none."""
    from siftline.chunk import Chunking, chunk

    found: Found = []
    for snapshot, path in call.starts(asked):
        if not snapshot.is_file(path):
            raise not_found(asked, "file")
        hit: list[Record] = [
            {"type": "span", "path": path, "line": line, "end_line": line, "text": text}
            for text in snapshot.read_lines(path)[line - 1 : line]
        ]
        units = call.notices.watch(chunk(hit, Chunking(unit="symbol"), tree=snapshot.tree))
        found += [(snapshot, unit) for unit in unbatch(units)]
    if not found:
        call.notices.say("no_line", line=line)
    return found


def _as_text(call: Call, found: Found, budget: int) -> Reply:
    """The best is cut if it must be. Any other that does not fit whole is only named."""
    page, notes, unshown = Page(call, budget), [], []
    for snapshot, span in found:
        path, first, last = span["path"], span["line"], span["end_line"]
        heading = printable(f"{path}:{first}-{last} {span.get('symbol', '')}".rstrip())
        lines = [printable(_clipped(line)) for line in span["text"].split("\n")]
        if not page.lines:
            page.add(snapshot, heading)
            count = page.fill((snapshot, line) for line in lines)
            if count < len(lines):
                notes.append(f"left out {path}:{first + count}-{last}; read_file takes that range")
        elif not page.add(snapshot, "", heading, *lines):
            unshown.append(f"{path}:{first}-{last}")
        call.cite(snapshot, path)
    notes += [f"also defined at {some_of(unshown)}"] if unshown else []
    return call.text(page.lines, *notes, found=bool(found))


def _clipped(line: str) -> str:
    return line if len(line) <= _MAX_LINE else line[:_MAX_LINE] + "…"
