"""How results are shown."""

from collections.abc import Sequence
from typing import NamedTuple

from siftline.checks import check_choice, check_count, check_strings
from siftline.errors import SiftlineError

FORMATS = (
    *("grep", "vimgrep", "files", "count", "tree", "outline", "ranked", "markdown"),
    *("json", "ndjson", "rg-json"),
)
READABLE_WIDTH = 300
"""Where a person or a model is the reader, a longer line is cut."""


class Style(NamedTuple):
    format: str = "grep"
    terminal: bool = False
    """Escape control characters and cut long lines. Headings and hyperlinks are then on by default."""
    color: bool = False
    null: bool = False
    """End each path with a NUL."""
    paths: bool = True
    line_numbers: bool = True
    scores: bool = False
    """Show the score of each span before its text."""
    max_columns: int | None = None
    """0 never cuts a line."""
    budget: int | None = None

    long_lines: str = "cut"
    """Past `max_columns`: `cut` to the characters around the hit, or ripgrep's `omit` or `preview`."""
    heading: bool | None = None
    """Show each path once, above its lines."""
    column: bool | None = None
    """Show the column of the first match, in bytes. By default only `vimgrep` does."""
    byte_offset: bool = False
    only_matching: bool = False
    """Show each match on a line of its own, without the text around it."""
    trim: bool = False
    """Drop the ASCII white space at the start of each line."""
    quiet: bool = False
    """Show no hits. Without `stats`, stop at the first."""
    stats: bool = False
    """End with counts of what was searched and found."""
    context_separator: str | None = "--"
    match_field_separator: str = ":"
    context_field_separator: str = "-"
    path_separator: str = "/"
    line_end: str = "\n"
    """What ends the lines that the printer makes: LF, CRLF or NUL."""
    colors: Sequence[str] = ()
    """Changes to the colours, such as `match:fg:blue`."""
    hyperlink: str | None = None
    """With `color`, the link of a path: a template such as `file://{host}{path}`, an alias, or `none`."""
    hostname: str | None = None
    """The `{host}` of a hyperlink, if it is not this machine's name."""
    ripgrep: str | None = None
    """Print exactly as ripgrep does. It is `one-thread` or `many-threads`, whose separators differ."""

    @property
    def width(self) -> int:
        if self.max_columns is not None:
            return self.max_columns
        return READABLE_WIDTH if self.terminal or self.format == "markdown" else 0

    def check(self) -> None:
        """Raises `SiftlineError`."""
        if self.format not in FORMATS:
            message = f"unknown format {self.format!r}; use one of {', '.join(FORMATS)}"
            raise SiftlineError("unknown_format", message)
        check_choice("Style.long_lines", self.long_lines, ("cut", "omit", "preview"))
        check_choice("Style.line_end", self.line_end, ("\n", "\r\n", "\0"))
        check_strings("Style.colors", self.colors)
        if self.ripgrep is not None:
            check_choice("Style.ripgrep", self.ripgrep, ("one-thread", "many-threads"))
        if self.budget is not None:
            check_count("Style.budget", self.budget)
        if self.max_columns is not None:
            check_count("Style.max_columns", self.max_columns)
