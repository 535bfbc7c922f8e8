"""Makes a command of a function whose parameters are typer options."""

import os
import sys
from collections.abc import Callable, Iterable
from io import BufferedIOBase
from typing import NoReturn, cast

import typer

from siftline import __version__
from siftline.errors import SiftlineError
from siftline.records import Item, Stream, diagnostic
from siftline_cmds import process


def new_app(*, help_flags: tuple[str, ...] = ("-h", "--help")) -> typer.Typer:
    return typer.Typer(context_settings={"help_option_names": list(help_flags)}, rich_markup_mode=None)


def start(app: typer.Typer, on_failure: Callable[[SiftlineError], None] | None = None) -> NoReturn:
    """Run an app. Its function returns the exit status, or nothing for 0."""

    def invoke() -> int:
        name = os.path.basename(sys.argv[0])
        if sys.argv[1:] == ["--version"]:
            print(name, __version__)
            return 0
        try:
            return typer.main.get_command(app).main(standalone_mode=False) or 0
        except SystemExit as stop:
            # typer exits with 1 on a closed pipe, which here would mean "no hit".
            return 0 if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
        except typer.TyperException as error:
            message = " ".join(error.format_message().split()).rstrip(".")
            raise SiftlineError("usage", f"{message}; see `{name} --help`") from None

    process.run(invoke, on_failure)


def start_stage(app: typer.Typer) -> NoReturn:
    """Run an app that writes records, so that a failure also reaches the stages after it."""
    start(app, lambda error: write_records([diagnostic("error", error.code, error.message)]))


def read_records() -> Stream:
    from siftline import ndjson

    if sys.stdin.isatty():
        raise SiftlineError("no_input", "no input: pipe records in, as in `walk | match PATTERN | render`")
    return ndjson.read(cast(BufferedIOBase, sys.stdin.buffer))


def write_records(source: Iterable[Item]) -> None:
    from siftline import ndjson

    process.write(ndjson.encode(source))
