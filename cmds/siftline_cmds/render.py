"""`render`: shows records to their reader."""

from siftline_cmds import options as o
from siftline_cmds.command import read_records, start
from siftline_cmds.stages import rendering


def render(
    format: o.Format = "grep",
    files_only: o.FilesOnly = False,
    count_only: o.CountOnly = False,
    budget: o.Budget = None,
    links: o.Links = False,
    null: o.Null = False,
    color: o.Color = "auto",
    line_numbers: o.LineNumbers = True,
    max_columns: o.MaxColumns = None,
    no_messages: o.NoMessages = False,
) -> int:
    """Show the records on stdin. Exits with 0 if there is a hit, 1 if there is none, and 2 on an error."""
    return rendering(read_records(), locals())


def main() -> None:
    start(render)
