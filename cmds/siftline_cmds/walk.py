"""`walk`: lists the files that Git would not ignore."""

from siftline.console import Console
from siftline.errors import usage_error
from siftline.records import STDIN
from siftline.sources import open_source, with_commit
from siftline.tree import Tree
from siftline_cmds.cli.command import Command
from siftline_cmds.cli.command_line import CommandLine, for_stages
from siftline_cmds.cli.own_flags import GROUPS
from siftline_cmds.cli.process import write_records
from siftline_cmds.cli.settings import Settings
from siftline_cmds.cli.stage_options import past_of, scope_of, starts_of, type_list


def walk(line: CommandLine, tree: Tree, console: Console) -> int:
    """Write a record for each file that Git would not ignore, in path order.

    Examples:
      walk -t py src | match TODO | render
      git diff --name-only --diff-filter=d | walk --from - | match TODO | render
    """
    settings = Settings()
    line.apply(settings)
    if settings.type_list:
        console.print(type_list(settings))
        return 0
    if STDIN in line.operands:
        raise usage_error(
            "there is nothing to walk in piped text; use `match PATTERN -`, or `--from -` for a list of paths"
        )
    paths, listed = starts_of(settings, line.operands, console), settings.path_list is not None
    records, tree = open_source(paths, scope_of(settings), tree, past_of(settings), listed=listed)
    records = with_commit(records, tree.commit) if tree.commit else records
    if not listed:
        write_records(records, console)
        return 0
    from siftline.render import Tally

    tally = Tally()
    write_records(tally.watch(records), console)
    if tally.error:
        console.say(tally.error)
    return 2 if tally.error else 0


command = Command(walk, "[PATH]...", for_stages(GROUPS, "walk"), writes_records=True)
