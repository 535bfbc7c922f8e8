"""`siftline`: the everyday search, `walk | match | render` in one process."""

import sys
from typing import Annotated, Literal

from siftline.records import Stream
from siftline_cmds import options as o
from siftline_cmds.command import start
from siftline_cmds.flags import Flag
from siftline_cmds.stages import (
    Flags,
    matching,
    output_format,
    rendering,
    split_operands,
    usage,
    uses_color,
    walking,
)


def siftline(
    operands: Annotated[list[str] | None, Flag(metavar="PATTERN [PATH]...")] = None,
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
    ask: Annotated[
        str | None,
        Flag("--ask", "Search by meaning, in place of a pattern.", "QUESTION"),
    ] = None,
    globs: o.Globs = None,
    types: o.Types = None,
    not_types: o.NotTypes = None,
    max_depth: o.MaxDepth = None,
    dirs: o.Dirs = False,
    hidden: o.Hidden = True,
    no_ignore: o.NoIgnore = False,
    no_ignore_parent: o.NoIgnoreParent = False,
    ignore_sources: o.IgnoreSources = None,
    git_root: o.GitRoot = False,
    tracked: o.Tracked = False,
    changed: o.Changed = None,
    from_list: o.From = None,
    no_index: o.NoIndex = False,
    unit: Annotated[
        Literal["paragraph", "window", "document", "symbol"] | None,
        Flag("--unit", "Widen each hit to the unit around it."),
    ] = None,
    rank: Annotated[bool, Flag("--rank", "Show the best hits first.")] = False,
    top: o.Top = None,
    format: o.Format = "grep",
    files_only: o.FilesOnly = False,
    count_only: o.CountOnly = False,
    budget: o.Budget = None,
    links: o.Links = False,
    null: o.Null = False,
    color: o.Color = "auto",
    line_numbers: o.LineNumbers = True,
    max_columns: o.MaxColumns = None,
    no_messages: o.NoMessages = False,
    explain: Annotated[bool, Flag("--explain", "Print the equivalent pipeline, and stop.")] = False,
) -> int:
    """Search the files under each PATH, or under the working directory. A PATH of - is piped text.

    Exits with 0 if there is a hit, 1 if there is none, and 2 on an error.
    """
    flags = dict(locals())
    if explain:
        from siftline_cmds.explain import explain_search

        print(explain_search(flags))
        return 0
    return rendering(_search(flags) if ask is None else _answer(ask, flags), flags)


def _search(flags: Flags) -> Stream:
    patterns, paths = split_operands(flags["operands"], flags)
    ranks = flags["rank"] or flags["top"]
    shown = (
        None
        if ranks or flags["unit"] or flags["budget"] is not None or flags["links"]
        else output_format(flags)
    )
    plain = shown == "grep" and not (uses_color(flags) or flags["max_columns"] or sys.stdout.isatty())
    counts = shown in ("files", "count", "tree") and "-" not in paths
    if counts and shown == "files" and flags["max_count"] is None and not flags["ast"]:
        flags = {**flags, "max_count": 1}
    records = matching(walking(paths, flags), patterns, flags, ranges=not plain, count_only=counts)
    if flags["unit"]:
        from siftline.chunk import Chunking, chunk

        encoding, *others = flags["encoding"] or [None]
        if others or "=" in (encoding or ""):
            raise usage("--unit takes one --encoding for all files")
        records = chunk(records, Chunking(flags["unit"], encoding=encoding))
    if ranks:
        from siftline.rank import rank

        records = rank(records, top=flags["top"])
    return records


def _answer(question: str, flags: Flags) -> Stream:
    from siftline.ask import ask

    matching_flags = (
        "patterns pattern_files fixed ignore_case smart_case word invert max_count after before context"
    )
    if any(flags[name] for name in f"{matching_flags} targets encoding ast language unit".split()):
        raise usage("--ask takes the flags of walk and render, and --top; those for patterns do not apply")
    return ask(walking(flags["operands"] or (), flags), question, top=flags["top"] or 10)


def main() -> None:
    start(siftline)
