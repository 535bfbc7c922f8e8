"""The end of a search: its records on a console, what was left out, and grep's exit status."""

from collections.abc import Generator, Iterable
from typing import Any, cast

from siftline.console import Console
from siftline.records import Item, batches, stage
from siftline.render import Style, Tally, render
from siftline.tree import HERE, Tree

ABOUT_IGNORE_FILES = frozenset({"ignore_file_not_readable", "ignore_rule_malformed"})
_FORMATS_WITH_NOTICE = ("json", "ndjson", "markdown")


def display(
    records: Iterable[Item],
    style: Style,
    console: Console,
    *,
    tree: Tree = HERE,
    messages: bool = True,
    buffering: str | None = None,
) -> int:
    """Gives 0 if there is a hit, 1 if there is none, and 2 on an error.

    Without `messages`, only errors are said.
    """
    tally = Tally()
    if style.budget is not None:
        from siftline.priority import best_first

        records = best_first(records, style, tree=tree)
    console.write_pieces(render(records, style, tally, tree=tree), buffering)
    if style.quiet and tally.found:
        return 0
    said_inside = style.budget is not None or style.format in _FORMATS_WITH_NOTICE
    if tally.error or (messages and not said_inside and not style.quiet and tally.is_notable()):
        console.say(tally.notice())
    if tally.error:
        return 2
    return 0 if tally.found else 1


@stage
def without_ignore_messages(source: Iterable[Item]) -> Generator[Item, None, None]:
    for item in batches(source):
        if not isinstance(item, dict) or item.get("code") not in ABOUT_IGNORE_FILES:
            yield item


@stage
def with_debugging(source: Iterable[Item], console: Console) -> Generator[Item, None, None]:
    """`--debug`: says each thing that a traced walk and the later stages left out, and drops the trace."""
    for item in batches(source):
        record = cast(dict[str, Any], item) if isinstance(item, dict) else {"type": "batch"}
        if record["type"] == "left_out":
            console.say(f"debug: {record['path']}: left out, as {record['reason']}")
        elif record["type"] == "ignore_file":
            console.say(f"debug: {record['path']}: read for ignore rules")
        elif record["type"] not in ("entered", "too_deep"):
            if record["type"] == "diagnostic":
                console.say(f"debug: {record.get('path', record['code'])}: {record['message']}")
            yield item
