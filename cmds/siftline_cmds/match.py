"""`match`: finds a pattern in files, spans or paths."""

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline.console import Console
from siftline.errors import usage_error
from siftline.render import Tally
from siftline.search import find_for
from siftline.tree import HERE, Tree
from siftline_cmds.cli.command import Command
from siftline_cmds.cli.command_line import CommandLine, for_stages
from siftline_cmds.cli.own_flags import GROUPS
from siftline_cmds.cli.process import read_records, write_records
from siftline_cmds.cli.searches import print_information, search_of, worker_limit
from siftline_cmds.cli.settings import Settings
from siftline_cmds.client import watched_trees
from siftline_cmds.resident.reports import ReportedTree

_OWN_FLAGS = {flag for group in for_stages(GROUPS, "match") for flag in group.flags}


def match(line: CommandLine, tree: Tree, console: Console) -> int:
    """Write a span for each line that matches.

    With no FILE, reads the records of an earlier stage from stdin. A FILE of - is piped text.
    A FILE may be a directory, and the flags of `walk` say how it is walked.

    Examples:
      walk | match -w upload | render
      walk | match upload | match -v test | render
    """
    settings = Settings()
    line.apply(settings)
    # With no flag that says how the records will be shown, they must have all that a later stage may need.
    settings.format = settings.format or "ndjson"
    if tree is HERE and watched_trees():
        tree = ReportedTree()
    if print_information(command, settings, console):
        return 0
    search = search_of(line, settings, console)
    source = None
    if not search.paths and not search.listed:
        for flag, _ in line.given:
            if flag not in _OWN_FLAGS:
                raise usage_error(f"{flag.name()} chooses files, so give it to `walk`, or name a FILE here")
        source = read_records(console)
    tally = Tally()
    with worker_limit(settings.threads):
        write_records(tally.watch(find_for(console, search, tree, source)), console, settings.buffering)
    # An earlier stage has said its own error. These are this stage's.
    if tally.error and (source is None or tally.error_code == "regex_timeout"):
        console.say(tally.error)
        return 2
    return 0


command = Command(match, "PATTERN [FILE]...", for_stages(GROUPS, "match", "walk"), writes_records=True)
main = command.main
