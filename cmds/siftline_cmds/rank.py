"""`rank`: orders records, best first."""

from typing import Annotated, Literal

from siftline import rank as stage
from siftline.errors import usage_error
from siftline_cmds.cli.command_line import Flag
from siftline_cmds.cli.functions import start_stage
from siftline_cmds.cli.process import read_records, write_records


def rank(
    query: Annotated[str | None, Flag(metavar="[QUERY]")] = None,
    top: Annotated[int | None, Flag("--top", "Keep the best N.", "N", min=1)] = None,
    profile: Annotated[
        Literal["code", "score", "miku"] | None, Flag("--profile", "How to rank when there is no query.")
    ] = None,
    ask: Annotated[str | None, Flag("--ask", "Rank by meaning.", "QUESTION")] = None,
) -> None:
    """Order the records on stdin, best first, and give each a score and its reasons.

    A QUERY is words to rank by.
    """
    if [query, profile, ask].count(None) < 2:
        raise usage_error("give only one of a query, --profile and --ask")
    if ask is not None:
        from siftline.ask import ask as answer

        write_records(answer(read_records(), ask, top=top or 10))
        return
    write_records(
        stage.rank(read_records(), query, top=top, profile=stage.named_profile(profile) if profile else None)
    )


def main() -> None:
    start_stage(rank)
