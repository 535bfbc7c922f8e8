"""The stage: chooses the printer for a style."""

from collections.abc import Iterable, Iterator
from time import monotonic

from siftline.records import Item
from siftline.render.commit_log import by_commit, starts_with_history
from siftline.render.style import Style
from siftline.render.tally import Tally
from siftline.tree import HERE, Tree


def render(
    source: Iterable[Item], style: Style = Style(), tally: Tally | None = None, *, tree: Tree = HERE
) -> Iterator[bytes]:
    """The output, piece by piece. Afterwards `tally` knows what was found and what was not searched."""
    style.check()
    tally = tally or Tally()
    items = tally.watch(source)
    if (
        style.budget is None
        and style.format == "rg-json"
        and (style.stats or style.ripgrep or not style.quiet)
    ):
        from siftline.render.events import events

        return events(items, style, tally)
    if style.budget is None and not style.quiet:
        if style.format == "ndjson":
            from siftline import ndjson

            return ndjson.encode(items)
        if style.format == "json":
            from siftline.render.document import json_document

            return json_document(items, tally)
    # The bytes of a name or a line that is not UTF-8 go out as they came in.
    return (text.encode(errors="surrogateescape") for text in _with_stats(items, style, tally, tree) if text)


def _with_stats(items: Iterator[Item], style: Style, tally: Tally, tree: Tree) -> Iterator[str]:
    started = monotonic()
    printed, parting = 0, ""
    is_history = False
    if style.format in ("grep", "markdown", "ranked") and not style.quiet and not style.ripgrep:
        is_history, items = starts_with_history(items)
    if is_history:
        from siftline.render.grep import GrepPrinter

        yield from by_commit(items, style, tally, lambda lines, style: GrepPrinter(style).all(lines))
    elif style.quiet:
        for _ in items:
            if tally.found and not style.stats:
                break
    elif style.budget is None and style.format in ("grep", "vimgrep"):
        from siftline.render.grep import GrepPrinter

        printer = GrepPrinter(style)
        yield from printer.all(items)
        printed = printer.printed
        parting = printer.between_files() if style.ripgrep == "many-threads" else ""
    else:
        yield from _text(items, style, tally, tree)
    if style.stats:
        from siftline.render.statistics import stats_text

        yield parting + stats_text(tally.searched, printed, monotonic() - started)


def _text(items: Iterator[Item], style: Style, tally: Tally, tree: Tree) -> Iterable[str]:
    if style.budget is not None:
        from siftline.render.budget import RANKED_FORMATS, first_lines, within_budget

        if style.format in RANKED_FORMATS:
            return [within_budget(items, style.budget, style.format, tree=tree)]
        return [first_lines(render(items, Style(style.format, terminal=True)), tally, style.budget)]
    if style.format in ("files", "count", "tree"):
        from siftline.render.paths import count, files
        from siftline.render.paths import tree as drawn_tree

        return {"files": files, "count": count, "tree": drawn_tree}[style.format](items, style)
    if style.format == "markdown":
        from siftline.render.markdown import markdown

        return markdown(items, style, tally)
    if style.format == "ranked":
        from siftline.render.ranked import ranked

        return ranked(items, style)
    from siftline.render.outline import outline

    return (line + "\n" for line in outline(items, tree=tree))
