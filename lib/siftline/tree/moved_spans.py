"""Tells the spans that an edit has moved since they were found, as in records that were saved."""

from array import array
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from siftline.text import Skipped
from siftline.tree.base import Tree

_MAX_CHECKED_BYTES = 8 << 20
_REMEMBERED_FILES = 256


class _LineHashes:
    def __init__(self, lines: Sequence[str]) -> None:
        self.in_order = array("q", map(hash, lines))

    @cached_property
    def distinct(self) -> set[int]:
        return set(self.in_order)


class MovedSpans:
    """A span has moved if its text is on another line and not on its own, or its matches are past the end.

    Text that is nowhere in the file proves nothing, since a span may hold a message about its line.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._lines = lru_cache(maxsize=_REMEMBERED_FILES)(self._read)

    def _read(self, path: str, encoding: str | None) -> _LineHashes | None:
        try:
            return _LineHashes(self._tree.with_encoding(encoding).read_lines(path, _MAX_CHECKED_BYTES))
        except Skipped:
            return None

    def __contains__(self, span: Any) -> bool:
        path, number = span.get("path"), span.get("line")
        # A commit never changes, and the code of a notebook is not spelled as its lines are.
        if not (path and number and "text" in span) or "commit" in span or path.lower().endswith(".ipynb"):
            return False
        if not (lines := self._lines(path, span.get("encoding"))):
            return False
        text = hash(span["text"].partition("\n")[0])
        if number > len(lines.in_order):
            return "ranges" in span or text in lines.distinct
        return text != lines.in_order[number - 1] and text in lines.distinct
