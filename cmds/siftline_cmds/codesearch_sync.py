"""codesearch-sync: brings the team server's clones up to date."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline.errors import SiftlineError
from siftline.text import printable
from siftline_cmds.cli.typer_apps import new_app, start

if TYPE_CHECKING:
    from siftline.codesearch.config import Config

Repos = Annotated[
    str | None, typer.Option(metavar="FILE", help="The catalogue; config/repos.toml by default.")
]
Secrets = Annotated[str | None, typer.Option(metavar="FILE", help="Tokens and keys; config/secrets.toml.")]
WorkspaceRoot = Annotated[str | None, typer.Option(metavar="DIR", help="Where the clones are; workspaces.")]

app = new_app()


@contextmanager
def configured(repos: str | None, secrets: str | None, workspace_root: str | None) -> Iterator["Config"]:
    """The configuration. A fault in it, now or within the block, is the line `config error: ...`."""
    from siftline.codesearch.config import load_config
    from siftline.serve import log

    try:
        log.start_logging()
        yield load_config(repos, secrets, workspace_root)
    except SiftlineError as error:
        if error.code != "invalid_config":
            raise
        sys.stderr.write(f"config error: {printable(log.mask(error.message))}\n")
        raise typer.Exit(2) from None


def print_json(value: object) -> None:
    sys.stdout.buffer.write(json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n")
    sys.stdout.flush()


@app.command()
def sync(
    repository: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this one; repeatable.")
    ] = None,
    repos: Repos = None,
    secrets: Secrets = None,
    workspace_root: WorkspaceRoot = None,
) -> int:
    """Clone or fetch each repository, and print how it went."""
    from siftline.codesearch.pidfile import notify_server
    from siftline.codesearch.sync import sync

    with configured(repos, secrets, workspace_root) as config:
        report = [sync(config, each) for each in config.select(repository or ())]
    print_json(report)
    notify_server(config.workspace_root)
    return 0 if all(line["success"] for line in report) else 1


def main() -> None:
    start(app)
