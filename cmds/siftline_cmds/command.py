"""Makes a command of a function whose parameters are its flags."""

import os
import sys
from collections.abc import Callable, Iterable
from io import BufferedIOBase
from types import FunctionType
from typing import TYPE_CHECKING, NoReturn, cast

from siftline import __version__
from siftline.errors import SiftlineError
from siftline.records import Item, Stream, diagnostic
from siftline_cmds import process
from siftline_cmds.flags import Command, declare, quick_parse

if TYPE_CHECKING:
    import typer


def new_app(*, help_flags: tuple[str, ...] = ("-h", "--help")) -> "typer.Typer":
    import typer

    return typer.Typer(context_settings={"help_option_names": list(help_flags)}, rich_markup_mode=None)


def start(
    command: "typer.Typer | Command", on_failure: Callable[[SiftlineError], None] | None = None
) -> NoReturn:
    """Run an app, or a function with `Flag`s. The function returns the exit status, or nothing for 0."""

    def invoke() -> int:
        name, *words = os.path.basename(sys.argv[0]), *sys.argv[1:]
        if words == ["--version"]:
            print(name, __version__)
            return 0
        if not isinstance(command, FunctionType):
            return _run_app(cast("typer.Typer", command), name)
        completing = f"_{name.upper()}_COMPLETE" in os.environ
        if not completing and (arguments := quick_parse(command, words)) is not None:
            return command(**arguments) or 0
        return _run_app(declare(new_app(), command), name)

    process.run(invoke, on_failure)


def _run_app(app: "typer.Typer", name: str) -> int:
    import typer

    try:
        return typer.main.get_command(app).main(standalone_mode=False) or 0
    except SystemExit as stop:
        # typer exits with 1 on a closed pipe, which here would mean "no hit".
        return 0 if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except typer.TyperException as error:
        message = " ".join(error.format_message().split()).rstrip(".")
        raise SiftlineError("usage", f"{message}; see `{name} --help`") from None


def start_stage(command: "typer.Typer | Command") -> NoReturn:
    """Run one that writes records, so that a failure also reaches the stages after it."""
    start(command, lambda error: write_records([diagnostic("error", error.code, error.message)]))


def read_records() -> Stream:
    from siftline import ndjson

    if sys.stdin.isatty():
        raise SiftlineError("no_input", "no input: pipe records in, as in `walk | match PATTERN | render`")
    return ndjson.read(cast(BufferedIOBase, sys.stdin.buffer))


def write_records(source: Iterable[Item]) -> None:
    from siftline import ndjson

    process.write(ndjson.encode(source))
