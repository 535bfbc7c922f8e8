"""A block of changed lines: one text for a pattern to scan, and a table of where each line is from."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

Change = Literal["added", "removed", "message", "binary", "oversized", "not_utf8"]
UNREAD = ("binary", "oversized")
PLACEHOLDER = b"\0\n"
"""The line that stands for what is `UNREAD`: a change to a binary file, or a line that is too long."""
Commit = tuple[str, str, str, str, str]
"""Its id, its first parent's, and its date, author and subject."""
Source = tuple[int, str, Change]
"""A commit's position in the block, a path from the top of the repository, and what happened to the lines."""


class Origins(NamedTuple):
    """The text is a series of runs. A run's lines are consecutive in one file, and come from one source."""

    commits: list[Commit]
    sources: list[Source]
    runs: bytes
    """Three int32 for each run: its first line in the text, its first line in the file, and its source."""

    def locate(self, lines: Sequence[int]) -> Iterator[tuple[Source, int]]:
        """For each line of the text, counted from 1: its source, and its number in the file."""
        runs = memoryview(self.runs).cast("i")
        starts, sources = runs[::3].tolist(), self.sources
        for line in lines:
            run = bisect_right(starts, line) - 1
            yield sources[runs[3 * run + 2]], runs[3 * run + 1] + line - starts[run]

    def run_lengths(self, total: int) -> Iterator[tuple[Source, int]]:
        """Each run's source and count of lines, in a text of `total` lines."""
        runs = memoryview(self.runs).cast("i")
        starts = runs[::3].tolist()
        for source, start, end in zip(runs[2::3], starts, [*starts[1:], total + 1], strict=False):
            yield self.sources[source], end - start


class Changes(NamedTuple):
    text: bytes
    """Whole lines, as their files had them."""
    origins: Origins
    is_unfinished: bool
    """The last commit goes on in the next block, as its first."""
    renames: dict[int, list[tuple[str, str]]]
    """The old and new paths of the files that each commit moved, by its position."""


class ChangesBuilder:
    def __init__(self) -> None:
        self.size = 0
        self.commits: list[Commit] = []
        self.renames: dict[int, list[tuple[str, str]]] = {}
        self._texts: list[bytes] = []
        self._sources: dict[Source, int] = {}
        self._runs = array("i")
        self._next_line = 1

    def add(self, text: bytes, count: int, path: str, change: Change, line: int) -> None:
        """A run of `count` lines in the latest commit."""
        source = self._sources.setdefault((len(self.commits) - 1, path, change), len(self._sources))
        self._runs.extend((self._next_line, line, source))
        self._texts.append(text)
        self._next_line += count
        self.size += len(text)

    def build(self, *, is_unfinished: bool) -> Changes:
        origins = Origins(self.commits, list(self._sources), self._runs.tobytes())
        return Changes(b"".join(self._texts), origins, is_unfinished, self.renames)
