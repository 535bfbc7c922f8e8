"""Text to a syntax tree, within limits that keep the parsers safe and quick."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate, count
from operator import add

from siftline.language.grammars.description import Node
from siftline.language.languages import LANGUAGES

MAX_CHARACTERS = 4 << 20
"""A tree takes some fifty times the memory of its text."""
MAX_NESTING = 400
"""Kotlin's scanner aborts the process at 512 strings inside one another."""

Extent = tuple[int, int]
"""The offsets at which a piece of text starts and ends."""


def parse(text: str, language: str) -> Node | None:
    """The root of the tree, or None for text past the limits."""
    from ast_grep_py import SgRoot

    nesting = LANGUAGES[language].nesting
    if len(text) > MAX_CHARACTERS or (nesting and len(re.findall(nesting, text)) > MAX_NESTING):
        return None
    # Some grammars need the last line to be ended.
    return SgRoot(text + "\n", language).root()


def extent(node: Node) -> Extent:
    # `node.range()` also counts columns, which takes time in proportion to the length of the line.
    edit = node.replace("")
    return edit.start_pos, edit.end_pos


def blanked(text: str) -> str:
    """Spaces in place of a text, so that every offset and line stays as it was."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def rewritten(text: str, extents: Iterable[Extent], change: Callable[[str], str] = blanked) -> str:
    """A text with some extents changed. They are in order, and one inside another is passed over."""
    pieces, done = [], 0
    for start, end in extents:
        if start >= done:
            pieces += [text[done:start], change(text[start:end])]
            done = end
    return "".join(pieces) + text[done:]


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


class Lines:
    """A text's lines, which are numbered from 1."""

    def __init__(self, text: str) -> None:
        self.texts = text.split("\n")
        # Each line starts after the texts before it, and as many newlines.
        self.starts: list[int] = list(map(add, accumulate(map(len, self.texts), initial=0), count()))

    def number(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.texts))

    def start(self, number: int) -> int:
        return self.starts[number - 1]

    def text(self, number: int) -> str:
        return self.texts[number - 1]
