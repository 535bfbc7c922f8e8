"""What a walk takes in."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from siftline.walk.ignore import IGNORE_FILES


class Scope(NamedTuple):
    globs: Sequence[str] = ()
    types: Sequence[str] = ()
    not_types: Sequence[str] = ()
    max_depth: int | None = None
    """1 lists what is directly in the starting directory."""
    dirs: bool = False
    hidden: bool = True
    ignore_files: Sequence[str] = IGNORE_FILES
    global_excludes: str | None = None
    """The absolute path of an ignore file for every repository, the weakest of all."""
    parents: bool = True
    """Know about repositories: read ignore files above the start, and start afresh in a nested one."""
    tracked: bool = False
    changed: str | None = None
    """Only the files that differ from this revision, untracked ones included."""
    use_index: bool = True
    keep_dir: Callable[[str], bool] | None = None
    """A test of each directory's name."""
    dot_git: bool = False
    """Treat `.git` like any other name."""
    name_order: Callable[[str], bytes] | None = None
    """Take each directory's entries by this key of their names, and not in the order of whole paths.

    It must keep ASCII names in ASCII order.
    """
    trace: bool = False
    """Also emit `entered`, `ignore_file` and `left_out` records, each at its place in the walk."""
