"""Chooses the printer for a style. Each is imported only when it is chosen, to keep start-up short."""

from collections.abc import Iterable, Iterator, Mapping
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
    # Under `quiet`, ripgrep still writes the summary of its JSON.
    is_silent = style.quiet and not (style.format == "rg-json" and (style.stats or style.ripgrep))
    if style.format in ("rg-json", "ndjson", "json") and style.budget is None and not is_silent:
        from siftline.ndjson import for_terminal

        pieces = _json(items, style, tally)
        return map(for_terminal, pieces) if style.terminal and not style.ripgrep else pieces
    # The bytes of a name or a line that is not UTF-8 go out as they came in.
    return (text.encode(errors="surrogateescape") for text in _text(items, style, tally, tree) if text)


def _json(items: Iterator[Item], style: Style, tally: Tally) -> Iterator[bytes]:
    if style.format == "rg-json":
        from siftline.render.ripgrep_json import messages

        return messages(items, style, tally)
    from siftline import ndjson
    from siftline.render.document import json_document

    return ndjson.encode(items) if style.format == "ndjson" else json_document(items, tally)


def _text(items: Iterator[Item], style: Style, tally: Tally, tree: Tree) -> Iterator[str]:
    started = monotonic()
    printed = 0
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
        if style.stats and style.ripgrep == "many-threads":
            yield printer.between_files()
    else:
        yield from _other_format(items, style, tally, tree)
    if style.stats:
        yield _statistics(tally.searched, printed, monotonic() - started)


def _other_format(items: Iterator[Item], style: Style, tally: Tally, tree: Tree) -> Iterable[str]:
    if style.budget is not None:
        from siftline.render.budget import RANKED_FORMATS, first_lines, within_budget

        if style.format in RANKED_FORMATS:
            return [within_budget(items, style.budget, style.format, tree=tree)]
        return [first_lines(render(items, Style(style.format, terminal=True)), tally, style.budget)]
    if style.format in ("files", "count", "tree"):
        from siftline.render import paths

        return {"files": paths.files, "count": paths.count, "tree": paths.tree}[style.format](items, style)
    if style.format == "markdown":
        from siftline.render.markdown import markdown

        return markdown(items, style, tally)
    if style.format == "ranked":
        from siftline.render.ranked import ranked

        return ranked(items, style)
    from siftline.render.outline import outline

    return (line + "\n" for line in outline(items, tree=tree))


def _statistics(counts: Mapping[str, int], printed: int, seconds: float) -> str:
    """The closing lines of `--stats`, in ripgrep's words."""
    return (
        f"\n{counts['matches']} matches\n"
        f"{counts['lines']} matched lines\n"
        f"{counts['files_with_hits']} files contained matches\n"
        f"{counts['files']} files searched\n"
        f"{printed} bytes printed\n"
        f"{counts['bytes']} bytes searched\n"
        f"{seconds:.6f} seconds spent searching\n"
        f"{seconds:.6f} seconds total\n"
    )
