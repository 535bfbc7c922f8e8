"""`match`: finds a pattern in files, spans or paths."""

from typing import Annotated

from siftline.render import Tally
from siftline_cmds import options as o
from siftline_cmds import process
from siftline_cmds.command import read_records, start_stage, write_records
from siftline_cmds.flags import Flag
from siftline_cmds.stages import matching, split_operands


def match(
    operands: Annotated[list[str] | None, Flag(metavar="PATTERN [FILE]...")] = None,
    patterns: o.Patterns = None,
    pattern_files: o.PatternFiles = None,
    fixed: o.Fixed = False,
    ignore_case: o.IgnoreCase = False,
    smart_case: o.SmartCase = False,
    word: o.Word = False,
    invert: o.Invert = False,
    max_count: o.MaxCount = None,
    after: o.After = None,
    before: o.Before = None,
    context: o.Context = 0,
    targets: o.Targets = None,
    encoding: o.Encoding = None,
    dialect: o.Dialect = "ripgrep",
    strict: o.Strict = None,
    ast: o.Ast = False,
    language: o.Language = None,
    no_index: o.NoIndex = False,
) -> int:
    """Write a span for each line that matches.

    With no FILE, reads the records of an earlier stage from stdin. A FILE of - is piped text.
    """
    flags = dict(locals())
    wanted, files = split_operands(operands, flags)
    if files:
        from siftline.walk import Scope, walk

        source = walk(files, Scope(use_index=not no_index))
    else:
        source = read_records()
    tally = Tally()
    write_records(tally.watch(matching(source, wanted, flags)))
    if tally.error_code == "regex_timeout":
        process.say(tally.error or "")
        return 2
    return 0


def main() -> None:
    start_stage(match)
