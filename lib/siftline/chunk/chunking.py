"""How to cut."""

from typing import Literal, NamedTuple, get_args

from siftline.errors import SiftlineError
from siftline.text import codec_name

Unit = Literal["line", "paragraph", "window", "document", "symbol"]
Input = Literal["text", "jsonl"]

MAX_CHARS = 4_000_000
MAX_CONTEXT = 1000


class Chunking(NamedTuple):
    unit: Unit = "line"
    input: Input = "text"
    lines: int = 12
    """The height of a window."""
    overlap: int = 2
    """The lines that a window shares with the next."""
    context: int = 0
    """The neighbouring lines to attach as `before` and `after`."""
    text_field: str = "text"
    max_chars: int = MAX_CHARS
    """A longer paragraph, window or symbol is split. A longer line, document or record is reported."""
    encoding: str | None = None
    named: frozenset[str] = frozenset()
    """The paths that the user typed. They are cut despite a NUL, unless they are plainly binary."""

    def check(self) -> None:
        if self.encoding:
            codec_name(self.encoding)
        jsonl = self.input == "jsonl"
        faults = {
            f"--unit must be one of {', '.join(get_args(Unit))}": self.unit not in get_args(Unit),
            "--input must be text or jsonl": self.input not in get_args(Input),
            "--lines must be at least 1": self.lines < 1,
            "--overlap must be from 0 to one less than --lines": not 0 <= self.overlap < self.lines,
            f"--context-lines must be from 0 to {MAX_CONTEXT:,}": not 0 <= self.context <= MAX_CONTEXT,
            f"--chunk-chars must be from 1 to {MAX_CHARS:,}": not 1 <= self.max_chars <= MAX_CHARS,
            "--unit does not apply to --input jsonl, where a row is the unit": jsonl and self.unit != "line",
            "--context-lines does not apply to --input jsonl": jsonl and self.context > 0,
            "--text-field needs --input jsonl": not jsonl and self.text_field != "text",
        }
        for message, found in faults.items():
            if found:
                raise SiftlineError("usage", message)


def window_overlap(lines: int, overlap: int | None) -> int:
    """The overlap that was asked for, else the default as far as the window has room for it."""
    return min(Chunking().overlap, lines - 1) if overlap is None else overlap
