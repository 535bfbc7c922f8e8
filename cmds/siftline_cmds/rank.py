"""`rank`: orders records, best first."""

from typing import Annotated, Literal

import typer

from siftline import rank as stage
from siftline_cmds.command import new_app, read_records, start_stage, write_records
from siftline_cmds.stages import usage

app = new_app()


@app.command()
def rank(
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="Words to rank by.")] = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep the best N.")] = None,
    profile: Annotated[
        Literal["code", "score", "miku"] | None, typer.Option(help="How to rank when there is no query.")
    ] = None,
    ask: Annotated[
        str | None, typer.Option(metavar="QUESTION", help="Rank the symbols of files by meaning.")
    ] = None,
) -> None:
    """Order the records on stdin, best first, and give each a score and its reasons."""
    if [query, profile, ask].count(None) < 2:
        raise usage("give only one of a query, --profile and --ask")
    if ask is not None:
        from siftline.ask import ask as answer

        write_records(answer(read_records(), ask, top=top or 10))
        return
    write_records(
        stage.rank(read_records(), query, top=top, profile=stage.named_profile(profile) if profile else None)
    )


def main() -> None:
    start_stage(app)
