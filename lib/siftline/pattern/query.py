"""What to look for, and what to say of each hit."""

from collections.abc import Sequence
from typing import NamedTuple

from siftline.checks import check_choice, check_count, check_strings, invalid_option

DIALECTS = ("regex", "rust", "pcre", "fixed", "ecma", "ecma-fixed")


class Query(NamedTuple):
    patterns: Sequence[str]
    dialect: str = "regex"
    """`rust` is ripgrep's default engine, and `regex` adds look-around and back-references to it."""
    case: str = "sensitive"
    """`sensitive`, `insensitive`, or `smart`: insensitive unless a pattern has a capital letter."""
    word: bool = False
    invert: bool = False
    targets: Sequence[str] = ("content",)
    """Of `content` and `path`; `file` or `dir` is the path of only that type of record."""
    max_count: int | None = None
    before: int = 0
    after: int = 0
    ranges: bool = True
    """Say where the matches are. Without that, most lines need no second look."""
    count_only: bool = False
    """Give one `count` record for each file that has selected lines, in place of its spans."""

    whole_line: bool = False
    """A match must be a whole line. This overrides `word`."""
    multiline: bool = False
    """A match may cross the ends of lines. Its span then has all the lines that it touches."""
    dotall: bool = False
    """With `multiline`, a dot matches a newline too."""
    unicode: bool = True
    """If not, classes and letter case are those of ASCII, and a dot matches one byte."""
    normalize: bool = True
    """Composed and decomposed forms of a character match each other. The `ecma` dialects never do this."""
    verbatim: bool = False
    """Lines keep the CR before their LF, and their invalid bytes as surrogate escapes, as in ripgrep."""
    crlf: bool = False
    """With `verbatim`, the pattern does not see the CR before a LF."""
    null_data: bool = False
    """NUL ends a line, and LF is an ordinary character."""
    stop_on_nonmatch: bool = False
    """Leave a file at the first line that is not selected after one that is."""
    passthru: bool = False
    """Give every line that is not selected as a `context` record. This overrides `before` and `after`."""
    replacement: str | None = None
    """Give spans `replacements`: this text for each match, with `$1` and `${name}` filled in."""
    offsets: bool = False
    """Give spans the `offset` in bytes at which they start."""
    merge_context: bool = False
    """Give each line of context once, as a `context` record, in place of `before` and `after`."""
    count_matches: bool = False
    """With `count_only`, count the matches and not the lines."""
    include_zero: bool = False
    """With `count_only`, give a count for the files with no hit too."""
    without_match: bool = False
    """Give a `file` record for each file that has no selected line, and nothing for the others."""
    binary_lines: bool = False
    """Give the lines of a file that `Reading.binary` would only report as matching."""
    stats: bool = False
    """Give `searched` records, which count the files, bytes, lines and matches."""

    def check(self) -> None:
        """Raises `SiftlineError` with the code `invalid_option`."""
        check_strings("Query.patterns", self.patterns)
        check_choice("Query.dialect", self.dialect, DIALECTS)
        check_choice("Query.case", self.case, ("sensitive", "insensitive", "smart"))
        check_strings("Query.targets", self.targets)
        for target in self.targets:
            check_choice("Query.targets", target, ("content", "path", "file", "dir"))
        check_count("Query.before", self.before)
        check_count("Query.after", self.after)
        if self.max_count is not None:
            check_count("Query.max_count", self.max_count)
        if not isinstance(self.replacement, str | None):
            raise invalid_option(f"Query.replacement must be a string, not {self.replacement!r}")
