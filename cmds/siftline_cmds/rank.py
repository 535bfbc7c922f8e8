"""`rank`: orders records, best first."""

from typing import Annotated, Literal

import typer

from siftline import rank as stage
from siftline_cmds import options as o
from siftline_cmds.command import new_app, read_records, start_stage, write_records
from siftline_cmds.stages import usage

app = new_app()


@app.command()
def rank(
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="Words to rank by.")] = None,
    top: o.Top = None,
    profile: Annotated[
        Literal["code", "score", "miku"] | None, typer.Option(help="How to rank when there is no query.")
    ] = None,
) -> None:
    """Order the records on stdin, best first, and give each a score and its reasons."""
    if profile and query is not None:
        raise usage("give a query or a --profile, not both")
    write_records(
        stage.rank(read_records(), query, top=top, profile=stage.named_profile(profile) if profile else None)
    )


def main() -> None:
    start_stage(app)
