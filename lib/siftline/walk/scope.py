"""What a walk takes in."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from siftline.errors import SiftlineError

INFO_EXCLUDE = ".git/info/exclude"
GLOBAL_EXCLUDES = "core.excludesFile"
IGNORE_FILES = (".gitignore", ".ignore", INFO_EXCLUDE, GLOBAL_EXCLUDES)
RIPGREP_IGNORE_FILES = (*IGNORE_FILES, ".rgignore")

Sort = Literal["path", "utf-16", "modified", "accessed", "created"]

_LISTS = ("globs", "iglobs", "types", "not_types", "ignore_files", "extra_ignore_files", "excluded_prefixes")
_CHOICES: dict[str, tuple[str | None, ...]] = {
    "dialect": ("git", "ripgrep"),
    "sort": (None, "path", "utf-16", "modified", "accessed", "created"),
}


class Scope(NamedTuple):
    globs: Sequence[str] = ()
    types: Sequence[str] = ()
    """A name with `!` before it is a type to leave out. The last type to match wins."""
    not_types: Sequence[str] = ()
    max_depth: int | None = None
    """1 lists what is directly in the starting directory."""
    dirs: bool = False
    hidden: bool = True
    ignore_files: Sequence[str] = IGNORE_FILES
    """The sources of ignore rules: any of `RIPGREP_IGNORE_FILES`."""
    parents: bool = True
    """Read the ignore files above the start. Without it, the git dialect takes no notice of repositories."""
    tracked: bool = False
    changed: str | None = None
    """Only the files that differ from this revision, untracked ones included."""
    use_index: bool = True

    dialect: Literal["git", "ripgrep"] = "git"
    """Whose rules hold. With ripgrep's, globs outrank ignore rules, and a `!` rule shows a hidden file."""
    iglobs: Sequence[str] = ()
    """Globs that ignore case. They come after `globs`."""
    globs_from_root: bool = False
    """A glob with a slash starts only at the tree's root, and not also at the directory that is named."""
    type_changes: Sequence[tuple[str, str]] = ()
    """In order, `("add", "NAME:GLOB")`, `("add", "NAME:include:TYPE,TYPE")` or `("clear", "NAME")`."""
    extra_ignore_files: Sequence[str] = ()
    """Paths of more ignore files, the weakest of all. Their rules start at the tree's root."""
    ignore_files_fold_case: bool = False
    require_git: bool = False
    """Obey Git's ignore files only inside a repository."""
    follow_links: bool = False
    one_file_system: bool = False
    max_filesize: int | None = None
    """In bytes. A file that is named is taken whatever its size."""
    sort: Sort | None = None
    """None is the order of whole paths. `path` and `utf-16` order each directory's names, as bytes or so."""
    sort_reverse: bool = False
    as_given: bool = False
    """Operands keep their spelling and their order, and one that is missing does not stop the others."""
    dot_git: bool = False
    """Treat `.git` like any other name."""

    withhold_credentials: bool = False
    """Leave out what `siftline.credentials` names, even if it is an operand, and count it as `withheld`."""
    excluded_prefixes: Sequence[str] = ()
    """Leave out every path, from the tree's root, that starts with one of these, even an operand."""
    fail_closed: bool = False
    """List nothing in a directory whose ignore rules cannot all be read, and open no ignored operand."""
    ignore_in_commits: bool = False
    """Leave out of a commit what would be ignored in the working tree today."""

    trace: bool = False
    """Also emit `entered`, `ignore_file` and `left_out` records, each at its position in the walk."""
    trace_subtrees: bool = False
    """Where an index answers for a subtree, trace it in one `subtree` record that precedes its files."""

    def checked(self) -> "Scope":
        """The same scope with tuples for lists, so that it can be hashed. Raises `SiftlineError`."""
        tuples: dict[str, Any] = {}
        for field in _LISTS:
            value = getattr(self, field)
            tuples[field] = tuple(value) if isinstance(value, Sequence | set) else None
            if isinstance(value, str) or tuples[field] is None or not all(isinstance(v, str) for v in value):
                raise _invalid(field, value, "a list of strings")
        for field, choices in _CHOICES.items():
            if getattr(self, field) not in choices:
                raise _invalid(field, getattr(self, field), f"one of {', '.join(map(repr, choices))}")
        for field, value in (("max_depth", self.max_depth), ("max_filesize", self.max_filesize)):
            if value is not None and (not isinstance(value, int) or value < 0):
                raise _invalid(field, value, "None or a whole number that is not negative")
        if not set(self.ignore_files) <= set(RIPGREP_IGNORE_FILES):
            raise _invalid("ignore_files", self.ignore_files, f"some of {', '.join(RIPGREP_IGNORE_FILES)}")
        tuples["type_changes"] = changes = tuple(map(tuple, self.type_changes))
        if not all(len(change) == 2 and change[0] in ("add", "clear") for change in changes):
            raise _invalid("type_changes", self.type_changes, "pairs that start with 'add' or 'clear'")
        return self._replace(**tuples)


RIPGREP_SCOPE = Scope(
    dialect="ripgrep",
    hidden=False,
    ignore_files=RIPGREP_IGNORE_FILES,
    require_git=True,
    as_given=True,
    dot_git=True,
)
"""What ripgrep searches when it is given no flags."""


def _invalid(field: str, value: object, wanted: str) -> SiftlineError:
    return SiftlineError("invalid_option", f"Scope.{field} must be {wanted}, not {value!r}")
