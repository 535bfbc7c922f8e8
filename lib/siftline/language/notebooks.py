"""The cells of a Jupyter notebook, with the line of the file on which each of their lines is written."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from siftline.language.parser import Lines

MAX_NOTEBOOK = 64 << 20
"""In characters, with the outputs."""

_BETWEEN_VALUES = re.compile(r"[\s,:\ufeff]*")


class Cell(NamedTuple):
    number: int
    """Counted from 1."""
    language: str
    """`markdown`, or what the notebook's kernel calls its language."""
    text: str
    lines: list[int]


def cells(text: str) -> list[Cell] | None:
    """The code and Markdown cells. None if the text is no notebook of format 4, or is over the limit."""
    if len(text) > MAX_NOTEBOOK:
        return None
    reader = _Reader(text)
    found, language = None, "python"
    try:
        for key in reader.keys():  # noqa: SIM118
            if key == "cells":
                found = [reader.cell(number) for number, _ in enumerate(reader.items(), 1)]
            elif key == "metadata":
                metadata = reader.value()
                named = metadata.get("kernelspec", {}).get("language")
                language = (named or metadata.get("language_info", {}).get("name") or language).lower()
            else:
                reader.value()
    except (ValueError, AttributeError, IndexError, RecursionError):
        return None
    if found is None:
        return None
    languages = {"code": language, "markdown": "markdown"}
    return [cell._replace(language=languages[cell.language]) for cell in found if cell.language in languages]


class _Reader:
    """Steps through JSON, as the library's parser does not say where it found a value."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.lines = Lines(text)
        self.decoder = json.JSONDecoder()

    def peek(self) -> str:
        between = _BETWEEN_VALUES.match(self.text, self.at)
        self.at = between.end() if between else self.at
        return self.text[self.at]

    def value(self) -> Any:
        self.peek()
        value, self.at = self.decoder.raw_decode(self.text, self.at)
        return value

    def items(self, brackets: str = "[]") -> Iterator[None]:
        """Stops before each item, which the caller must read."""
        if self.peek() != brackets[0]:
            raise ValueError(f"expected {brackets[0]}")
        self.at += 1
        while self.peek() != brackets[1]:
            yield
        self.at += 1

    def keys(self) -> Iterator[str]:
        return (self.value() for _ in self.items("{}"))

    def cell(self, number: int) -> Cell:
        """The next cell, with its type in place of its language."""
        kind, pieces, lines = "", [], []
        for key in self.keys():
            if key == "cell_type":
                kind = str(self.value())
            elif key == "source":
                starts_a_line = True
                for _ in self.items() if self.peek() == "[" else [None]:
                    line = self.lines.number(self.at)
                    # JSON can spell half of a surrogate pair, which is not text.
                    piece = self.value().encode(errors="replace").decode()
                    lines += [line] * (piece.removesuffix("\n").count("\n") + (1 if starts_a_line else 0))
                    starts_a_line = piece.endswith("\n")
                    pieces.append(piece)
            else:
                self.value()
        return Cell(number, kind, "".join(pieces), lines)
