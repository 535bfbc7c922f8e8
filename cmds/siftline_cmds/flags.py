"""Flags for the commands whose start-up is timed against ripgrep's.

Importing typer takes 45 ms, a sixth of an indexed search of a large tree. So these commands declare their
flags in a form that needs no import, and a command line that is plainly valid is read with getopt. typer
gets the same declarations for all else: help, completion and every mistake.
"""

import getopt
import os
from collections.abc import Callable
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, get_args, get_origin

if TYPE_CHECKING:
    import typer

Command = Callable[..., int | None]


class Flag(NamedTuple):
    """Goes in a parameter's `Annotated`. With no names, it stands for the operands."""

    names: str = ""
    """Separated by spaces. `--on/--off` is a pair."""
    help: str | None = None
    metavar: str | None = None
    min: int | None = None


class Parameter(NamedTuple):
    name: str
    kind: Any
    default: Any
    flag: Flag

    @property
    def base(self) -> Any:
        """Its type without `| None`."""
        return get_args(self.kind)[0] if type(None) in get_args(self.kind) else self.kind

    def spellings(self) -> dict[str, bool]:
        """Each of its names, and what that sets a switch to."""
        pairs = (name.split("/") for name in self.flag.names.split())
        return {name: not at for pair in pairs for at, name in enumerate(pair)}


def parameters(command: Command) -> list[Parameter]:
    hints = [(name, get_args(hint)) for name, hint in command.__annotations__.items() if name != "return"]
    defaults = command.__defaults__ or ()
    return [
        Parameter(name, args[0], value, args[1]) for (name, args), value in zip(hints, defaults, strict=True)
    ]


def quick_parse(command: Command, words: list[str]) -> dict[str, Any] | None:
    """The command's arguments, or None if typer should look at the words."""
    declared = parameters(command)
    by_name = {name: (each, on) for each in declared for name, on in each.spellings().items()}
    takes = {name: each.base is not bool for name, (each, _) in by_name.items()}
    short = "".join(name[1] + ":" * value for name, value in takes.items() if name[1] != "-")
    long = [name[2:] + "=" * value for name, value in takes.items() if name[1] == "-"]
    try:
        found, operands = getopt.gnu_getopt(words, short, long)
    except getopt.GetoptError:
        return None
    # Unlike typer, getopt takes abbreviations, and under POSIXLY_CORRECT it stops at the first operand.
    spelled = (word.partition("=")[0] for word in takewhile("--".__ne__, words) if word.startswith("--"))
    if not all(name in by_name for name in spelled) or "POSIXLY_CORRECT" in os.environ:
        return None
    values: dict[str, Any] = {}
    for name, text in found:
        each, on = by_name[name]
        kind = each.base
        if kind is bool:
            values[each.name] = on
        elif get_origin(kind) is list:
            values.setdefault(each.name, []).append(text)
        elif kind is int and text.isdecimal() and len(text) < 19 and int(text) >= (each.flag.min or 0):
            values[each.name] = int(text)
        elif kind is str or text in get_args(kind):
            values[each.name] = text
        else:
            return None
    if operands and declared[0].flag.names:
        return None
    return values | ({declared[0].name: operands} if operands else {})


def declare(app: "typer.Typer", command: Command) -> "typer.Typer":
    """Make it the app's command."""
    import typer

    for name, kind, _, flag in parameters(command):
        option = typer.Option(*flag.names.split(), help=flag.help, metavar=flag.metavar, min=flag.min)
        meaning = option if flag.names else typer.Argument(metavar=flag.metavar, help=flag.help)
        command.__annotations__[name] = Annotated[kind, flag, meaning]
    app.command()(command)
    return app
