"""How results are shown."""

from typing import NamedTuple

FORMATS = ("grep", "vimgrep", "files", "count", "tree", "outline", "markdown", "json", "ndjson")
READABLE_WIDTH = 300
"""Where a person or a model is the reader, a longer line is cut."""


class Style(NamedTuple):
    format: str = "grep"
    terminal: bool = False
    """Escape control characters, cut long lines, and group `grep` output by file."""
    color: bool = False
    null: bool = False
    """End each path with a NUL."""
    paths: bool = True
    line_numbers: bool = True
    scores: bool = False
    max_columns: int | None = None
    """0 never cuts a line."""
    budget: int | None = None

    @property
    def width(self) -> int:
        if self.max_columns is not None:
            return self.max_columns
        return READABLE_WIDTH if self.terminal or self.format == "markdown" else 0
