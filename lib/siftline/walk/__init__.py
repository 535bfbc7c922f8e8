"""Finds files. In: paths. Out: `file` and `dir` records in path order, diagnostics, and a summary.

By default it lists what Git would not ignore, and follows no symbolic link that it finds. A path that is
named is taken even if it is ignored or is a link. A `Scope` says what else to do, ripgrep's rules included.

`stage` starts a `walker` at each operand. For each directory, `ignore_sources` reads the rules, `ignore`
applies them, and `selection` applies the scope's flags. `replay` answers for whole subtrees from what
`recorder` stored in an index.
"""

from siftline.walk.filters import EncodingsByGlob
from siftline.walk.operands import git_root, read_path_list, stored_spelling
from siftline.walk.path_lookup import PathLookup, why_left_out
from siftline.walk.scope import GLOBAL_EXCLUDES, IGNORE_FILES, INFO_EXCLUDE, RIPGREP_SCOPE, Scope
from siftline.walk.stage import walk, walk_list
from siftline.walk.type_names import file_types

__all__ = [
    "GLOBAL_EXCLUDES",
    "IGNORE_FILES",
    "INFO_EXCLUDE",
    "RIPGREP_SCOPE",
    "EncodingsByGlob",
    "PathLookup",
    "Scope",
    "file_types",
    "git_root",
    "read_path_list",
    "stored_spelling",
    "walk",
    "walk_list",
    "why_left_out",
]
