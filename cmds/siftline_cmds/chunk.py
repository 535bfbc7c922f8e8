"""`chunk`: cuts files into spans, or widens hits to their units."""

from typing import Annotated

import typer

from siftline.chunk import Chunking
from siftline.chunk import chunk as chunk_stage
from siftline.chunk.options import MAX_CHARS, window_overlap
from siftline_cmds import meaning_options as shared
from siftline_cmds.command import new_app, read_records, start_stage, write_records

app = new_app()


@app.command()
def chunk(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Files, or - for piped text.")
    ] = None,
    unit: shared.Unit = "line",
    input: shared.Input = "text",
    lines: shared.Lines = 12,
    overlap: shared.Overlap = None,
    context_lines: shared.ContextLines = 0,
    text_field: shared.TextField = "text",
    chunk_chars: Annotated[int, typer.Option(metavar="N", help="The most characters in a span.")] = MAX_CHARS,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="For files with no BOM.")] = None,
) -> None:
    """Cut files into spans, or widen each span to the unit around it.

    With no FILE, reads the records of `walk` or `match` from stdin.
    """
    overlap = window_overlap(lines, overlap)
    options = Chunking(unit, input, lines, overlap, context_lines, text_field, chunk_chars, encoding)
    options.check()
    if files:
        from siftline.walk import walk

    write_records(chunk_stage(walk(files) if files else read_records(), options))


def main() -> None:
    start_stage(app)
