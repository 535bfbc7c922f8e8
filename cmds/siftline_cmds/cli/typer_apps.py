"""Runs typer, which gives shell completion, and reads the flags of commands that need not start fast."""

from collections.abc import Sequence
from inspect import Parameter, Signature
from typing import Any, NoReturn

import typer

from siftline import __version__
from siftline.errors import usage_error
from siftline_cmds.cli import process
from siftline_cmds.cli.command_line import Flag, completion_variable


def new_app(*, help_flags: tuple[str, ...] = ("-h", "--help")) -> typer.Typer:
    return typer.Typer(context_settings={"help_option_names": list(help_flags)}, rich_markup_mode=None)


def start(app: typer.Typer) -> NoReturn:
    """Run an app. Its function returns the exit status, or nothing for 0."""

    def command(argv: Sequence[str]) -> int:
        console = process.own_console()
        return process.exit_status(lambda: run_app(app, console.name, argv[1:]), console)

    process.run(command)


def run_app(app: typer.Typer, name: str, words: Sequence[str]) -> int:
    if list(words) == ["--version"]:
        print(name, __version__)
        return 0
    try:
        return typer.main.get_command(app).main(list(words), name, standalone_mode=False) or 0
    except SystemExit as stop:
        # typer exits with 1 on a closed pipe, which here would mean "no hit".
        return 0 if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except typer.TyperException as error:
        message = " ".join(error.format_message().split()).rstrip(".")
        raise usage_error(f"{message}; see `{name} --help`") from None


def completing_app(flags: dict[str, Flag]) -> typer.Typer:
    """An app that does nothing, but knows the flags well enough to complete them."""
    declared: list[tuple[Any, Any]] = [(list[str] | None, typer.Argument(None))]
    for name, flag in flags.items():
        if name.endswith("-completion") or name == "--help":
            continue
        if flag.metavar and flag.spellings[name]:
            option = typer.Option(None, name, help=flag.help, autocompletion=_offering(flag.choices))
            declared.append((str | None, option))
        else:
            declared.append((bool, typer.Option(False, name, help=flag.help)))

    def command(**_: object) -> None:
        pass

    parameters = [
        Parameter(f"flag_{at}", Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for at, (kind, default) in enumerate(declared)
    ]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    app = new_app(help_flags=("--help",))
    app.command()(command)
    return app


def _offering(choices: Sequence[str]) -> Any:
    return lambda: list(choices)


def completion_script(name: str, shell: str) -> str:
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    return get_completion_script(prog_name=name, complete_var=completion_variable(name), shell=shell)
