"""The end of a search: its records on a console, what was left out, and grep's exit status."""

from collections.abc import Iterable

from siftline.console import Console
from siftline.records import Item
from siftline.render import Style, Tally, render

_FORMATS_WITH_NOTICE = ("json", "ndjson", "markdown")


def display(
    records: Iterable[Item],
    style: Style,
    console: Console,
    *,
    messages: bool = True,
    buffering: str | None = None,
) -> int:
    """Gives 0 if there is a hit, 1 if there is none, and 2 on an error.

    Without `messages`, only errors are said.
    """
    tally = Tally()
    console.write_pieces(render(records, style, tally), buffering)
    if style.quiet and tally.found:
        return 0
    said_inside = style.budget is not None or style.format in _FORMATS_WITH_NOTICE
    if tally.error or (messages and not said_inside and not style.quiet and tally.is_notable()):
        console.say(tally.notice())
    if tally.error:
        return 2
    return 0 if tally.found else 1
