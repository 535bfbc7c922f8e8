"""The `ranked` format: each answer's location and symbol, why it is there, and the lines that matter."""

from collections.abc import Iterable, Iterator

from siftline.records import Item, Record, unbatch
from siftline.render.clip import clip
from siftline.render.paint import Painter
from siftline.render.style import Style
from siftline.text import printable

_LINES_OF_THE_FIRST = (3, 2, 2)
"""Each later answer shows one line, so that ten fit a screen of 24."""
_WIDTH = 110
_COPIES_NAMED = 2


def ranked(source: Iterable[Item], style: Style) -> Iterator[str]:
    paint = Painter(style)
    hits = (record for record in unbatch(source) if record["type"] in ("span", "file", "dir"))
    for position, record in enumerate(hits):
        yield _heading(record, paint) + "\n"
        if "text" in record:
            count = _LINES_OF_THE_FIRST[position] if position < len(_LINES_OF_THE_FIRST) else 1
            yield from _lines(record, count, style, paint)


def _heading(record: Record, paint: Painter) -> str:
    location = paint.path(record.get("path", "-"))
    if "line" in record:
        location += f":{paint.number(record['line'])}"
        if record.get("end_line", 0) > record["line"]:
            location += f"-{paint.number(record['end_line'])}"
    reasons = list(record.get("reasons", ()))
    if copies := record.get("copies"):
        more = f" and {len(copies) - _COPIES_NAMED} more" if len(copies) > _COPIES_NAMED else ""
        reasons.append(f"also at {', '.join(copies[:_COPIES_NAMED])}{more}")
    parts = [location, printable(record.get("symbol", ""))]
    if reasons:
        parts.append(f"({printable('; '.join(reasons))})")
    if "url" in record:
        parts.append(paint.aside(record["url"]))
    return " ".join(filter(None, parts))


def _lines(span: Record, count: int, style: Style, paint: Painter) -> Iterator[str]:
    """The first of the span's `focus` lines, or else its lines from the first match on."""
    text, first = span["text"], span.get("line", 1)
    lines = dict(enumerate(text.split("\n"), first))
    matched = text.count("\n", 0, min(span.get("ranges") or [(0, 0)])[0])
    wanted = span.get("focus", list(lines)[matched:])
    focus = [number for number in wanted if type(number) is int and lines.get(number, "").strip()]
    width = _WIDTH if style.max_columns is None else style.max_columns
    for number in sorted(focus[:count]):
        text = lines[number].strip()
        label = f"{paint.number(number)}: " if style.line_numbers and "line" in span else ""
        yield f"  {label}{printable(clip(text, [], width or len(text))[0])}\n"
