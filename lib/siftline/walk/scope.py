"""The options of a walk: which files it lists, and in what order."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

from siftline.checks import check_choice, check_count, check_strings, invalid_option

INFO_EXCLUDE = ".git/info/exclude"
GLOBAL_EXCLUDES = "core.excludesFile"
IGNORE_FILES = (".gitignore", ".ignore", INFO_EXCLUDE, GLOBAL_EXCLUDES)
RIPGREP_IGNORE_FILES = (*IGNORE_FILES, ".rgignore")

Sort = Literal["path", "utf-16", "modified", "accessed", "created"]
TIME_SORTS = ("modified", "accessed", "created")

_LISTS = ("globs", "iglobs", "types", "not_types", "ignore_files", "extra_ignore_files", "excluded_prefixes")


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
    """The sources of ignore rules: any of the default ones, and `.rgignore`."""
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
    """None is the order of whole paths. `path` orders each directory's names by their bytes, and `utf-16`
    by their code units."""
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
        for field in _LISTS:
            check_strings(f"Scope.{field}", getattr(self, field))
        for source in self.ignore_files:
            check_choice("each of Scope.ignore_files", source, RIPGREP_IGNORE_FILES)
        check_choice("Scope.dialect", self.dialect, ("git", "ripgrep"))
        if self.sort is not None:
            check_choice("Scope.sort", self.sort, get_args(Sort))
        for field in ("max_depth", "max_filesize"):
            if getattr(self, field) is not None:
                check_count(f"Scope.{field}", getattr(self, field))
        tuples: dict[str, Any] = {field: tuple(getattr(self, field)) for field in _LISTS}
        tuples["type_changes"] = changes = tuple(map(tuple, self.type_changes))
        if not all(len(change) == 2 and change[0] in ("add", "clear") for change in changes):
            raise invalid_option("Scope.type_changes must be pairs that start with 'add' or 'clear'")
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
