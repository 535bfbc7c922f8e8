"""`walk`: lists the files that Git would not ignore."""

from typing import Annotated

from siftline_cmds import options as o
from siftline_cmds.command import start_stage, write_records
from siftline_cmds.flags import Flag
from siftline_cmds.stages import usage, walking


def walk(
    paths: Annotated[list[str] | None, Flag(metavar="[PATH]...", help="Where to start.")] = None,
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
    null: o.Null = False,
    no_index: o.NoIndex = False,
    type_list: Annotated[bool, Flag("--type-list", "Print the file types, and stop.")] = False,
) -> None:
    """Write a record for each file that Git would not ignore, in path order."""
    flags = dict(locals())
    if type_list:
        from siftline.walk.filters import file_types

        for name, patterns in file_types().items():
            print(f"{name}: {', '.join(patterns)}")
    elif "-" in (paths or ()):
        raise usage(
            "there is nothing to walk in piped text; use `match PATTERN -`, or `--from -` for a list of paths"
        )
    else:
        write_records(walking(paths or (), flags))


def main() -> None:
    start_stage(walk)
