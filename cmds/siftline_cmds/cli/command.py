"""A command: its flags, and the function that it runs once they are read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NoReturn

from siftline import __version__
from siftline.console import Console
from siftline.errors import SiftlineError
from siftline.tree import HERE, Tree
from siftline_cmds.cli import process
from siftline_cmds.cli.command_line import CommandLine, Flag, Group, completion_variable

HELP = Flag("-h --help", "Show this help, and stop.")
VERSION = Flag("-V --version", "Show the version, and stop.")
INSTALL_COMPLETION = Flag("--install-completion", "Set up completion for your shell, and stop.")
SHOW_COMPLETION = Flag("--show-completion", "Print that completion, and stop.")
COMMON = Group("Other", None, HELP, VERSION, INSTALL_COMPLETION, SHOW_COMPLETION)


class Command:
    """Call it as `command(argv, tree, console)` for an exit status. It keeps no state between calls.

    The docstring of `function` opens its help. A stage's command `writes_records`, so its failure is also
    written as a record, for the stages after it. `versions` has what `--version` prints under another name.
    """

    def __init__(
        self,
        function: Callable[[CommandLine, Tree, Console], int],
        operands: str,
        groups: Sequence[Group],
        *,
        writes_records: bool = False,
        versions: Mapping[str, str] | None = None,
    ) -> None:
        self.function, self.operands, self.writes_records = function, operands, writes_records
        self.description = function.__doc__ or ""
        self.groups = [*groups, COMMON]
        # A command may have a use of its own for a common name, as intentgrep has for -h.
        flags = [flag for group in (COMMON, *groups) for flag in group.flags]
        self.flags = {name: flag for flag in flags for name in flag.spellings}
        self.versions = versions or {}

    def __call__(self, argv: Sequence[str], tree: Tree, console: Console) -> int:
        return process.exit_status(lambda: self._run(argv[1:], tree, console), console, self.writes_records)

    def main(self) -> NoReturn:
        process.run(lambda argv: self(argv, HERE, process.own_console()))

    def parse(self, words: Iterable[str], name: str) -> CommandLine:
        try:
            return CommandLine(words, self.flags)
        except SiftlineError as error:
            from siftline_cmds.cli.usage import with_hint

            raise with_hint(error, self.flags, name) from None

    def _run(self, words: Sequence[str], tree: Tree, console: Console) -> int:
        line = self.parse(words, console.name)
        is_completing = completion_variable(console.name) in console.environ
        if line.has(HELP):
            from siftline_cmds.cli.usage import help_page

            console.print(help_page(self, console.name))
        elif line.has(VERSION):
            console.print(self.versions.get(console.name, f"{console.name} {__version__}"))
        elif is_completing or line.has(INSTALL_COMPLETION) or line.has(SHOW_COMPLETION):
            from siftline_cmds.cli.typer_apps import completing_app, run_app

            console.need_real_streams()
            return run_app(completing_app(self.flags), console.name, words)
        else:
            return self.function(line, tree, console)
        return 0
