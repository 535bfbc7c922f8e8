"""Starts `walk`, `match` and `render` from parsed flags, for their own commands and for `siftline`."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from siftline.errors import SiftlineError
from siftline.records import STDIN, Item, Stream
from siftline.text import codec_name, decode_names, split_lines
from siftline_cmds import process

if TYPE_CHECKING:
    from siftline.match import Reading

Flags = Mapping[str, Any]
_MAX_LIST_BYTES = 256 << 20


def usage(message: str) -> SiftlineError:
    return SiftlineError("usage", message)


def _read_list(name: str) -> bytes:
    with open(0 if name == STDIN else name, "rb", closefd=name != STDIN) as file:
        data = bytearray()
        while chunk := file.read(1 << 20):
            data += chunk
            if len(data) > _MAX_LIST_BYTES:
                raise usage(f"{name} has over {_MAX_LIST_BYTES >> 20} MiB, the limit for a list")
        return bytes(data)


def walking(paths: Sequence[str], flags: Flags) -> Stream:
    from siftline.walk import Scope, git_root, read_path_list, walk, walk_list
    from siftline.walk.ignore import IGNORE_FILES

    scope = Scope(
        globs=flags["globs"] or (),
        types=flags["types"] or (),
        not_types=flags["not_types"] or (),
        max_depth=flags["max_depth"],
        dirs=flags["dirs"],
        hidden=flags["hidden"],
        ignore_files=() if flags["no_ignore"] else flags["ignore_sources"] or IGNORE_FILES,
        parents=not flags["no_ignore_parent"],
        tracked=flags["tracked"],
        changed=flags["changed"],
        use_index=not flags["no_index"],
    )
    if not set(scope.ignore_files) <= set(IGNORE_FILES):
        raise usage(f"--ignore-source must be one of {', '.join(IGNORE_FILES)}")
    if flags["git_root"]:
        paths = [git_root(path) for path in paths or ["."]]
    if flags["from_list"] is None:
        return walk(paths, scope)
    return walk_list([*paths, *read_path_list(_read_list(flags["from_list"]), null=flags["null"])], scope)


def split_operands(operands: Sequence[str] | None, flags: Flags) -> tuple[list[str], list[str]]:
    """The patterns and the paths. As in grep, with -e or -f every operand is a path."""
    operands = list(operands or ())
    patterns = list(flags["patterns"] or ())
    if not patterns and not flags["pattern_files"]:
        if not operands:
            raise usage(f"a pattern is needed; see `{os.path.basename(sys.argv[0])} --help`")
        patterns.append(operands.pop(0))
    for name in flags["pattern_files"] or ():
        lines = split_lines(decode_names(_read_list(name)))
        if any("\r" in line for line in lines):
            raise usage(f"{name} has a CR with no LF; save it with LF or CRLF, or write \\r")
        patterns += filter(str.strip, lines)
    if not patterns:
        raise usage(f"there is no pattern in {flags['pattern_files'][0]}; write one on each line")
    return patterns, operands


def matching(
    source: Iterable[Item],
    patterns: list[str],
    flags: Flags,
    *,
    ranges: bool = True,
    count_only: bool = False,
) -> Stream:
    if flags["ast"]:
        return _matching_syntax(source, patterns, flags)
    from siftline.match import Query, match

    targets = flags["targets"] or ["content"]
    if unknown := set(targets) - {"content", "path", "file", "dir"}:
        raise usage(f"there is no target {unknown.pop()!r}; use content or path")
    if flags["language"]:
        raise usage("--lang goes with --ast; to search one kind of file, use --type")
    if "content" in targets and any("\udc80" <= char <= "\udcff" for char in set("".join(patterns))):
        raise usage("a pattern is not valid UTF-8; write it in UTF-8, and give the files' --encoding")
    query = Query(
        patterns,
        dialect=("ecma", "ecma-fixed")[flags["fixed"]]
        if flags["dialect"] == "ecma"
        else ("regex", "fixed")[flags["fixed"]],
        case="insensitive" if flags["ignore_case"] else "smart" if flags["smart_case"] else "sensitive",
        word=flags["word"],
        invert=flags["invert"],
        targets=targets,
        max_count=flags["max_count"],
        before=flags["context"] if flags["before"] is None else flags["before"],
        after=flags["context"] if flags["after"] is None else flags["after"],
        ranges=ranges,
        count_only=count_only,
    )
    return match(source, query, _reading(flags), use_index=not flags["no_index"])


def _reading(flags: Flags) -> "Reading":
    from siftline.match import Reading, Strict

    strict = None
    if flags["strict"] is not None:
        if not re.fullmatch("[0-9]{1,12},[1-9][0-9]{0,11}", flags["strict"]):
            raise usage(
                "--strict takes the most bytes in a file and characters in a line, as in 10485760,1000000"
            )
        strict = Strict(*map(int, flags["strict"].split(",")))
    rules = [
        (glob, codec_name(name)) for glob, _, name in (e.rpartition("=") for e in flags["encoding"] or ())
    ]
    default = next((name for glob, name in rules if not glob), None)
    output = os.fstat(1)
    reading = Reading(default, strict, output if stat.S_ISREG(output.st_mode) else None)
    if not any(glob for glob, _ in rules):
        return reading
    from siftline.walk.filters import PathFilter

    filters = [(PathFilter([glob]), name) for glob, name in rules if glob]
    return reading._replace(
        encoding=lambda path: next((name for each, name in filters if each.keeps(path)), default)
    )


def _matching_syntax(source: Iterable[Item], patterns: list[str], flags: Flags) -> Stream:
    from siftline.match.syntax import match_syntax

    textual = (
        "fixed ignore_case smart_case word invert max_count before after context targets encoding strict"
    )
    if len(patterns) != 1 or any(flags[name] for name in textual.split()):
        raise usage("--ast takes one pattern, and of the flags for matching only --lang")
    return match_syntax(source, patterns[0], language=flags["language"])


def output_format(flags: Flags) -> str:
    return "files" if flags["files_only"] else "count" if flags["count_only"] else str(flags["format"])


def uses_color(flags: Flags) -> bool:
    if flags["color"] != "auto":
        return bool(flags["color"] == "always")
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def rendering(source: Iterable[Item], flags: Flags) -> int:
    """Print the results. Gives grep's exit status."""
    from siftline.render import Style, Tally, render

    style = Style(
        output_format(flags),
        terminal=sys.stdout.isatty(),
        color=uses_color(flags),
        null=flags["null"],
        line_numbers=flags["line_numbers"],
        max_columns=flags["max_columns"],
        budget=flags["budget"],
    )
    if style.budget is not None and (style.null or style.max_columns is not None or not style.line_numbers):
        raise usage("--budget lays the answer out itself; drop -0, -N and --max-columns")
    if flags["links"]:
        from siftline.links import link

        source = link(source)
    tally = Tally()
    process.write(render(source, style, tally))
    said_inside = style.budget is not None or style.format in ("json", "ndjson", "markdown")
    if tally.error or (tally.is_notable() and not said_inside and not flags["no_messages"]):
        sys.stdout.flush()
        process.say(tally.notice())
    return 2 if tally.error else 0 if tally.found else 1
