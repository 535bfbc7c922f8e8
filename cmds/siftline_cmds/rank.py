"""`rank`: orders records, best first."""

from typing import Annotated, Literal

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline import rank as stage
from siftline.errors import usage_error
from siftline.records import STDIN
from siftline_cmds.cli.command_line import Flag
from siftline_cmds.cli.functions import start_stage
from siftline_cmds.cli.named_files import read_question
from siftline_cmds.cli.process import own_console, read_records, write_records


def rank(
    query: Annotated[str | None, Flag(metavar="[QUERY]")] = None,
    top: Annotated[int | None, Flag("--top", "Keep the best N.", "N", min=1)] = None,
    profile: Annotated[
        Literal["code", "score", "miku"] | None, Flag("--profile", "How to rank when there is no query.")
    ] = None,
    ask: Annotated[str | None, Flag("--ask", "Rank by meaning.", "QUESTION")] = None,
    ask_file: Annotated[
        str | None, Flag("--ask-file", "Rank by the meaning of a file's text.", "FILE")
    ] = None,
) -> None:
    """Order the records on stdin, best first, and give each a score and its reasons.

    A QUERY is words to rank by.
    """
    if [query, profile, ask, ask_file].count(None) < 3:
        raise usage_error("give only one of a query, --profile, --ask and --ask-file")
    if STDIN in (ask, ask_file):
        raise usage_error("stdin has the records, so the question must be an argument or in a file")
    if ask_file is not None:
        ask = read_question(ask_file, own_console())
    if ask is not None:
        from siftline.ask import ask as answer

        write_records(answer(read_records(), ask, top=top or 10, say=own_console().say))
        return
    write_records(
        stage.rank(read_records(), query, top=top, profile=stage.named_profile(profile) if profile else None)
    )


def main() -> None:
    start_stage(rank)
