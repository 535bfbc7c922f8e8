"""Hits as Markdown, in which the text that was found stays text."""

import re
from collections.abc import Iterable, Iterator

from siftline.records import Item, unbatch
from siftline.render.clip import clip
from siftline.render.rows import Row, Rows, has_role, role_of
from siftline.render.style import Style
from siftline.render.tally import Tally
from siftline.text import printable

_LINES_PER_BLOCK = 2000


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def fence(text: str, language: str = "") -> str:
    """A code block that nothing in the text can close."""
    marks = _backticks(text, 3)
    return f"{marks}{language}\n{text}\n{marks}\n"


def code(text: str) -> str:
    """Inline code that nothing in the text can close."""
    text = printable(text)
    marks = _backticks(text, 1)
    pad = " " if text[:1] in "` " or text[-1:] in "` " else ""
    return f"{marks}{pad}{text}{pad}{marks}"


def link(label: str, url: str | None) -> str:
    if not url:
        return label
    from urllib.parse import quote

    return f"[{label}]({quote(url, safe='%/:?#=&@+,;~', errors='replace')})"


def markdown(source: Iterable[Item], style: Style, tally: Tally) -> Iterator[str]:
    """A heading and a block of numbered lines for each file, and a last line on what was left out."""
    rows = Rows()
    block: list[Row] = []
    is_in_list = False
    for record in unbatch(source):
        if record["type"] in ("span", "context"):
            for row in rows.add(record):
                # Each link needs a heading of its own.
                linked = not row.follows and "url" in record
                if block and (row.path != block[0].path or linked or len(block) >= _LINES_PER_BLOCK):
                    yield _section(block, style)
                if is_in_list:
                    yield "\n"
                is_in_list = False
                block.append(row)
        elif record["type"] in ("file", "dir", "binary") and "path" in record:
            block += rows.flush()
            yield f"{_section(block, style)}- {link(code(record['path']), record.get('url'))}\n"
            is_in_list = True
    block += rows.flush()
    yield _section(block, style)
    if not tally.found and not tally.error:
        yield "No hits.\n\n"
    if notice := tally.notice():
        yield ("\n" if is_in_list else "") + f"> {code(notice)}\n"


def _section(block: list[Row], style: Style) -> str:
    """The rows as Markdown. It empties the list."""
    if not block:
        return ""
    lines: list[str] = []
    has_context = any(row.span is None or "\n" in row.span["text"] for row in block)
    for row in block:
        if lines and has_context and not row.follows:
            lines.append("--")
        number = "" if row.number is None else f"{row.number}{':' if row.span else '-'} "
        role = f"\t[{role_of(row.span)}]" if row.span and has_role(row.span) else ""
        lines.append(number + printable(clip(row.text, row.ranges, style.width or len(row.text))[0] + role))
    url = next((row.span.get("url") for row in block if row.span), None)
    heading = f"### {link(code(block[0].path), url)}\n\n" if block[0].path else ""
    block.clear()
    return heading + fence("\n".join(lines)) + "\n"
