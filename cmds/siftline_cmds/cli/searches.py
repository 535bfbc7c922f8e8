"""From a command line to a `Search`, with siftline's defaults."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from siftline.console import Console
from siftline.errors import usage_error
from siftline.records import STDIN
from siftline.search import Search
from siftline.text import decode_names, split_lines
from siftline.walk.operands import tidy
from siftline.workers import worker_count
from siftline_cmds.cli.command import Command
from siftline_cmds.cli.command_line import CommandLine
from siftline_cmds.cli.conflicts import refuse_conflicts
from siftline_cmds.cli.named_files import read_list
from siftline_cmds.cli.settings import Settings
from siftline_cmds.cli.stage_options import (
    past_of,
    query_of,
    reading_of,
    scope_of,
    starts_of,
    style_of,
    type_list,
)

KINDS_WITH_PATTERN = ("pattern", "syntax")
"""For the other kinds, every operand is a path."""


def print_information(command: Command, settings: Settings, console: Console) -> bool:
    """Serve a flag such as `--type-list`, which takes the place of a search. False if there is none."""
    if settings.type_list:
        console.print(type_list(settings))
    elif settings.generate or settings.pcre2_version:
        from siftline_cmds.cli.usage import generated

        console.print(generated(settings.generate, command, console.name))
    else:
        return False
    return True


def search_of(line: CommandLine, settings: Settings, console: Console) -> Search:
    """`settings` are those that the line's flags gave."""
    refuse_conflicts(line, settings)
    patterns: list[str] = []
    operands = line.operands
    if settings.kind in KINDS_WITH_PATTERN:
        patterns, operands = split_operands(operands, settings, console)
        if not patterns:
            raise usage_error(f"there is no pattern in {settings.pattern_files[0]}; write one on each line")
        if settings.kind == "syntax" and len(patterns) > 1:
            raise usage_error("--ast takes one pattern")
    return Search(
        query_of(settings, patterns),
        starts_of(settings, operands, console),
        scope_of(settings),
        reading_of(settings, [tidy(path) for path in operands]),
        style_of(settings, console),
        kind=settings.kind,
        subject=settings.subject,
        language=settings.language,
        listed=settings.path_list is not None,
        past=past_of(settings),
        unit=settings.unit,
        rank=settings.rank,
        top=settings.top,
        links=settings.links,
        messages=not settings.no_messages,
        ignore_messages=not settings.no_ignore_messages,
        buffering=settings.buffering,
    )


def split_operands(
    operands: Sequence[str], settings: Settings, console: Console, *, verbatim: bool = False
) -> tuple[list[str], list[str]]:
    """The patterns and the paths. As in grep, with -e or -f every operand is a path.

    With `verbatim`, as in ripgrep, every line of a file is a pattern, even a blank one.
    """
    if not settings.patterns:
        if not operands:
            raise usage_error(f"a pattern is needed; see `{console.name} --help`")
        return [operands[0]], list(operands[1:])
    if STDIN in settings.pattern_files and [*settings.pattern_files, *operands].count(STDIN) > 1:
        raise usage_error("stdin can be read only once; with `-f -`, name the files to search")
    patterns = []
    for kind, word in settings.patterns:
        lines = split_lines(decode_names(read_list(word, console))) if kind == "file" else [word]
        if kind == "file" and not verbatim:
            if any("\r" in line for line in lines):
                raise usage_error(f"{word} has a CR with no LF; save it with LF or CRLF, or write \\r")
            lines = [line for line in lines if line.strip()]
        patterns += lines
    return list(dict.fromkeys(patterns)), list(operands)


@contextmanager
def worker_limit(most: int) -> Iterator[None]:
    """`--threads`, which lowers `SIFTLINE_WORKERS` for one search. 0 sets no limit."""
    if not most:
        yield
        return
    before = os.environ.get("SIFTLINE_WORKERS", "")
    os.environ["SIFTLINE_WORKERS"] = str(min(most, worker_count()))
    try:
        yield
    finally:
        os.environ["SIFTLINE_WORKERS"] = before
