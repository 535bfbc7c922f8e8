"""The stage: chooses the printer for a style."""

from collections.abc import Iterable, Iterator

from siftline.errors import SiftlineError
from siftline.records import Item
from siftline.render.commits import by_commit, starts_with_history
from siftline.render.style import FORMATS, Style
from siftline.render.tally import Tally


def render(source: Iterable[Item], style: Style = Style(), tally: Tally | None = None) -> Iterator[bytes]:
    """The output, piece by piece. Afterwards `tally` knows what was found and what was not searched."""
    style.check()
    tally = tally or Tally()
    items = tally.watch(source)
    if style.format == "ndjson" and style.budget is None:
        from siftline import ndjson

        return ndjson.encode(items)
    if style.format == "json" and style.budget is None:
        from siftline.render.document import json_document

        return json_document(items, tally)
    # The bytes of a name that is not UTF-8 go out as they came in.
    return (text.encode(errors="surrogateescape") for text in _text(items, style, tally) if text)


def _text(items: Iterator[Item], style: Style, tally: Tally) -> Iterable[str]:
    if style.format in ("grep", "markdown", "ranked"):
        is_history, items = starts_with_history(items)
        if is_history:
            from siftline.render.grep import grep

            return by_commit(items, style, tally, grep)
    if style.budget is not None:
        from siftline.render.budget import within_budget

        return [within_budget(items, style.budget, style.format)]
    if style.format in ("grep", "vimgrep"):
        from siftline.render.grep import grep, vimgrep

        return (grep if style.format == "grep" else vimgrep)(items, style)
    if style.format in ("files", "count", "tree"):
        from siftline.render.paths import count, files, tree

        return {"files": files, "count": count, "tree": tree}[style.format](items, style)
    if style.format == "markdown":
        from siftline.render.markdown import markdown

        return markdown(items, style, tally)
    if style.format == "ranked":
        from siftline.render.ranked import ranked

        return ranked(items, style)
    if style.format == "outline":
        from siftline.render.outline import outline

        return (line + "\n" for line in outline(items))
    raise SiftlineError("unknown_format", f"unknown format {style.format!r}; use one of {', '.join(FORMATS)}")
