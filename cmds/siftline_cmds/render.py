"""`render`: shows records to their reader."""

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline.console import Console
from siftline.display import display, with_debugging, without_ignore_messages
from siftline.errors import usage_error
from siftline.tree import Tree
from siftline_cmds.cli.command import Command
from siftline_cmds.cli.command_line import CommandLine, for_stages
from siftline_cmds.cli.conflicts import refuse_layout_with_budget
from siftline_cmds.cli.own_flags import GROUPS
from siftline_cmds.cli.process import read_records
from siftline_cmds.cli.settings import Settings
from siftline_cmds.cli.stage_options import style_of


def render(line: CommandLine, tree: Tree, console: Console) -> int:
    """Show the records on stdin. Exits with 0 if there is a hit, 1 if there is none, and 2 on an error.

    Examples:
      walk | match TODO | render -l
      walk | match -w boil | rank | render --budget 2000
    """
    if line.operands:
        raise usage_error(f"unexpected argument {line.operands[0]!r}; records are read from stdin")
    settings = Settings()
    line.apply(settings)
    refuse_layout_with_budget(line, settings)
    style = style_of(settings, console)
    records = read_records(console)
    if settings.no_ignore_messages:
        records = without_ignore_messages(records)
    if settings.debug:
        records = with_debugging(records, console)
    if settings.links:
        from siftline.links import link

        records = link(records)
    return display(
        records, style, console, tree=tree, messages=not settings.no_messages, buffering=settings.buffering
    )


command = Command(render, "", for_stages(GROUPS, "render"))
main = command.main
