"""`siftline`: the everyday search, `walk | match | render` in one process."""

import os

from siftline.console import Console
from siftline.errors import SiftlineError, usage_error
from siftline.records import STDIN
from siftline.search import Search, run
from siftline.tree import Tree
from siftline_cmds.cli.command import Command
from siftline_cmds.cli.command_line import CommandLine
from siftline_cmds.cli.conflicts import refuse_conflicts
from siftline_cmds.cli.flags import NO_CONFIG
from siftline_cmds.cli.named_files import read_arguments, read_question
from siftline_cmds.cli.own_flags import GROUPS
from siftline_cmds.cli.searches import KINDS_WITH_PATTERN, print_information, search_of, worker_limit
from siftline_cmds.cli.settings import Settings

_PATIENCE_SECONDS = 1.5


def siftline(line: CommandLine, tree: Tree, console: Console) -> int:
    """Search the files under each PATH, or piped text, or the working directory.

    Examples:
      siftline -w upload src                   a whole word, under src
      siftline -i -t py -C2 'retry.*upload'    in any case, in Python files, with context
      siftline -w boil --top 3 --unit symbol   the three best hits, as whole functions
      siftline --ask 'where do we retry?'      by meaning
      siftline --def Kettle.boil               a definition, whole; --refs finds its uses
      siftline --ast 'print($A)'               by syntax
      siftline --rev v2.0 upload               in a tag, with no checkout
      siftline --history max_retries           the commits that added or removed it
      git log | siftline -i revert             piped text

    It takes ripgrep's flags, and of two that conflict the last one wins. `man siftline` has more.
    Exits with 0 if there is a hit, 1 if there is none, and 2 on an error.
    """
    configured = CommandLine((), {}) if line.has(NO_CONFIG) else _configuration(console)
    settings = Settings()
    configured.apply(settings)
    line.apply(settings)
    if print_information(command, settings, console):
        return 0
    if settings.question_file is not None:
        if settings.question_file == settings.path_list == STDIN:
            raise usage_error("stdin can be read only once; put the question or the paths in a file")
        settings.subject = read_question(settings.question_file, console)
    lacks_pattern = settings.kind == "pattern" and not line.operands and not settings.patterns
    shows_files = settings.format in ("outline", "tree")
    if lacks_pattern and shows_files:
        settings.kind = "files"  # With no pattern, these formats show the whole tree.
    takes_pattern = settings.kind in KINDS_WITH_PATTERN and not settings.patterns
    pattern, paths = (line.operands[:1], line.operands[1:]) if takes_pattern else ([], line.operands)
    piped = not paths and console.has_piped_input() and _may_search_stdin(settings)
    if settings.explain and (pattern or not takes_pattern):
        from siftline_cmds.cli.pipelines import explain

        refuse_conflicts(line, settings)
        console.print(explain(configured.given + line.given, settings, pattern, [STDIN] if piped else paths))
        return 0
    search = search_of(line, settings, console)
    if shows_files and pattern and not paths and search.messages and os.path.exists(pattern[0]):
        console.say(f"{pattern[0]} is taken as the pattern; to show what is at that path, add --files")
    with worker_limit(settings.threads):
        return _run_on_stdin(search, tree, console) if piped else run(search, tree, console)


def _configuration(console: Console) -> CommandLine:
    """The flags of the configuration file. Only one that is named must exist."""
    path = console.environ.get("SIFTLINE_CONFIG_PATH")
    if path is None:
        folder = console.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        usual = os.path.join(folder, "siftline", "config")
        path = usual if os.path.exists(usual) else ""
    if not path:
        return CommandLine((), {})
    words = read_arguments(path)
    try:
        configured = command.parse(words, console.name)
        configured.apply(Settings())
        # In `-g *.py`, the space would become a part of the value.
        spaced = [word for word in words if word[:1] == "-" and word[1:2].isalpha() and word[2:3].isspace()]
        if stray := [*configured.operands, *spaced]:
            raise usage_error(f"{stray[0]!r} is no flag; write one --flag=value on each line")
    except SiftlineError as error:
        raise usage_error(f"{path}: {error.message}") from None
    return configured


def _may_search_stdin(settings: Settings) -> bool:
    """Not if stdin has another use, or if a flag makes sense only for a tree."""
    about_a_tree = settings.git_root or settings.tracked or settings.changed is not None or settings.dirs
    about_the_past = settings.revision is not None or settings.history or settings.commit_messages
    is_taken = settings.path_list is not None or STDIN in settings.pattern_files
    searches_text = settings.kind == "pattern" and set(settings.targets) <= {"content"}
    return searches_text and not (about_a_tree or about_the_past or is_taken)


def _run_on_stdin(search: Search, tree: Tree, console: Console) -> int:
    """A program that leaves a pipe on stdin seldom means it to be searched, so silence is reported."""
    import fcntl
    import select
    import termios

    advice = f"to search files, name a path, as in `{console.name} PATTERN .`"
    stdin = console.stdin()
    arrived = bool(select.select([stdin], [], [], _PATIENCE_SECONDS)[0])
    if not arrived and search.messages:
        console.say(f"waiting for text on stdin; {advice}")
    is_empty = arrived and not any(fcntl.ioctl(stdin, termios.FIONREAD, bytes(4)))
    named = search.reading._replace(named={STDIN})
    status = run(search._replace(paths=[STDIN], reading=named), tree, console)
    if is_empty and status == 1 and search.messages:
        console.say(f"stdin is empty, so nothing was searched; {advice}")
    return status


command = Command(siftline, "PATTERN [PATH]...", GROUPS)
