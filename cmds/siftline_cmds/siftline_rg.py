"""`siftline-rg`: the same stages, with ripgrep's flags, defaults and output."""

from siftline import __version__
from siftline.console import Console
from siftline.errors import SiftlineError, as_siftline_error
from siftline.records import STDIN
from siftline.ripgrep.defaults import as_ripgrep, can_match
from siftline.ripgrep.messages import run
from siftline.search import Search
from siftline.tree import Tree
from siftline.walk import RIPGREP_SCOPE
from siftline_cmds.cli.command import Command
from siftline_cmds.cli.command_line import CommandLine
from siftline_cmds.cli.flags import NO_CONFIG, RIPGREP_GROUPS
from siftline_cmds.cli.named_files import read_arguments
from siftline_cmds.cli.searches import print_information, split_operands, worker_limit
from siftline_cmds.cli.settings import Settings
from siftline_cmds.cli.stage_options import query_of, reading_of, scope_of, style_of


class RipgrepSettings(Settings):
    hidden = False
    no_require_git = False
    engine = "default"


def siftline_rg(line: CommandLine, tree: Tree, console: Console) -> int:
    """Search as ripgrep does, through siftline's index if the tree has one. It may be linked as `rg`.

    Examples:
      siftline-rg -n upload src          with line numbers, under src
      siftline-rg -i -t py -C2 retry     in any case, in Python files, with context
      siftline-rg --files -g '*.md'      the files that would be searched

    Of two flags that conflict, the last one wins. `man siftline-rg` has more.
    Exits with 0 if there is a hit, 1 if there is none, and 2 on an error.
    """
    settings = RipgrepSettings()
    line.apply(settings)
    if not line.has(NO_CONFIG) and (configured := _configuration(console, settings)):
        line = command.parse([*configured, *line.words], console.name)
        settings = RipgrepSettings()
        line.apply(settings)
    if print_information(command, settings, console):
        return 0
    patterns: list[str] = []
    paths = line.operands
    if settings.kind == "pattern":
        patterns, paths = split_operands(paths, settings, console, verbatim=True)
        if not paths and console.has_piped_input() and STDIN not in settings.pattern_files:
            paths = [STDIN]
    search = Search(
        query_of(settings, patterns),
        paths,
        scope_of(settings, RIPGREP_SCOPE),
        reading_of(settings, paths),
        style_of(settings, console),
        kind=settings.kind,
        messages=not settings.no_messages,
        ignore_messages=not settings.no_ignore_messages,
        buffering=settings.buffering,
    )
    if search.kind == "pattern" and not can_match(search):
        return 1
    names, numbers = settings.with_filename, settings.line_numbers
    search = as_ripgrep(search, names, numbers, settings.mmap, settings.threads, settings.vimgrep)
    with worker_limit(settings.threads):
        return run(search, tree, console)


def _configuration(console: Console, settings: Settings) -> list[str]:
    """As in ripgrep, a file that cannot be read is mentioned, and the search goes on without it."""
    path = console.environ.get("RIPGREP_CONFIG_PATH")
    try:
        return read_arguments(path) if path else []
    except (OSError, SiftlineError) as error:
        if not settings.no_messages:
            cause = as_siftline_error(error).message
            console.say(f"failed to read the file specified in RIPGREP_CONFIG_PATH: {cause}")
        return []


# Editors read ripgrep's version to learn which flags they may send.
_AS_RG = f"ripgrep 15.2.0 (siftline {__version__})\n\nfeatures:+pcre2"
command = Command(siftline_rg, "PATTERN [PATH]...", RIPGREP_GROUPS, versions={"rg": _AS_RG})
