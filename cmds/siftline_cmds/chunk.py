"""`chunk`: cuts files into spans, or widens hits to their units."""

import os
from collections.abc import Iterator
from typing import Annotated

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline.chunk import Chunking
from siftline.chunk import chunk as chunk_stage
from siftline.chunk.chunking import MAX_CHARS, window_overlap
from siftline.errors import SiftlineError
from siftline.records import STDIN, Item, batches
from siftline_cmds import meaning_options as shared
from siftline_cmds.cli.command_line import Flag
from siftline_cmds.cli.functions import start_stage
from siftline_cmds.cli.process import read_records, write_records


def chunk(
    files: Annotated[list[str] | None, Flag(metavar="[FILE]...", help="Files, or - for piped text.")] = None,
    unit: shared.Unit = "line",
    input: shared.Input = "text",
    lines: shared.Lines = 12,
    overlap: shared.Overlap = None,
    context_lines: shared.ContextLines = 0,
    text_field: shared.TextField = "text",
    chunk_chars: Annotated[int, Flag("--chunk-chars", "The most characters in a span.", "N")] = MAX_CHARS,
    encoding: Annotated[str | None, Flag("--encoding", "For files with no BOM.", "NAME")] = None,
) -> None:
    """Cut files into spans, or widen each span to the unit around it.

    With no FILE, reads the records of `walk` or `match` from stdin.
    """
    overlap = window_overlap(lines, overlap)
    options = Chunking(unit, input, lines, overlap, context_lines, text_field, chunk_chars, encoding)
    options = options._replace(named=frozenset(files or ()))
    options.check()
    write_records(chunk_stage(_named(files) if files else _piped(), options))


def _piped() -> Iterator[Item]:
    try:
        yield from batches(read_records())
    except SiftlineError as error:
        raise SiftlineError(error.code, f"{error.message}; `chunk -` cuts piped text or JSONL") from None


def _named(paths: list[str]) -> Iterator[Item]:
    """Operands in the order given. A plain file name saves importing the walker."""
    for path in dict.fromkeys(paths):
        if path == STDIN:
            yield {"type": "stdin"}
        elif os.path.isfile(path) and not os.access(path, os.R_OK):
            raise SiftlineError("file_not_readable", f"{path}: cannot read the file: Permission denied")
        elif os.path.isfile(path) and "./" not in path:
            yield {"type": "file", "path": path}
        else:
            from siftline.walk import walk

            yield from batches(walk([path]))


def main() -> None:
    start_stage(chunk)
