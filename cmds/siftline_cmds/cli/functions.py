"""Makes a command of a function whose parameters are its flags, each `Annotated` with a `Flag`.

It suits a command that shares no flags with `siftline`, and whose flags do not override each other.
"""

from collections.abc import Callable
from copy import copy
from types import SimpleNamespace
from typing import Any, NoReturn, get_args, get_origin

from siftline.console import Console
from siftline.errors import usage_error
from siftline.tree import Tree
from siftline_cmds.cli.command import Command
from siftline_cmds.cli.command_line import CommandLine, Flag, Group

Function = Callable[..., int | None]
"""It returns the exit status, or nothing for 0."""


def start(function: Function) -> NoReturn:
    command_of(function).main()


def start_stage(function: Function) -> NoReturn:
    """Run one that writes records, so that a failure also reaches the stages after it."""
    command_of(function, writes_records=True).main()


def command_of(function: Function, *, writes_records: bool = False) -> Command:
    hints = {name: get_args(hint) for name, hint in function.__annotations__.items() if name != "return"}
    defaults = function.__defaults__ or ()
    flags = [
        _flag(name, kind, declared, default)
        for (name, (kind, declared)), default in zip(hints.items(), defaults, strict=True)
    ]
    operands = next((flag for flag in flags if not flag.spellings), None)

    def call(line: CommandLine, tree: Tree, console: Console) -> int:
        arguments = SimpleNamespace()
        line.apply(arguments)
        for word in line.operands:
            if not operands or operands.sets in vars(arguments):
                raise usage_error(f"unexpected argument {word!r}; see `{console.name} --help`")
            operands.apply(arguments, word)
        return function(**vars(arguments)) or 0

    call.__doc__ = function.__doc__
    options = Group("Options", None, *(flag for flag in flags if flag.spellings))
    return Command(call, operands.metavar if operands else "", [options], writes_records=writes_records)


def _flag(name: str, kind: Any, declared: Flag, default: object) -> Flag:
    """The flag, completed from its parameter's name, type and default."""
    flag = copy(declared)
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    if get_origin(kind) is list:
        flag.adds = name
    else:
        flag.sets = name
        flag.choices = get_args(kind)
    if kind in (int, float):
        flag.read = kind
    if kind is not bool:
        flag.metavar = flag.metavar or "|".join(flag.choices) or "TEXT"
        if default is not None:
            flag.help += f"  [default: {default}]"
    return flag
