"""Text to a syntax tree, within limits that keep the parsers safe and quick."""

import re
from typing import TYPE_CHECKING

from siftline.language.languages import LANGUAGES, language_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_CHARACTERS = 4 << 20
"""A tree takes some fifty times the memory of its text."""
MAX_NESTING = 400
"""Kotlin's scanner aborts the process at 512 strings inside one another."""

_CPP_ONLY = r"\n[ \t]*(?:namespace\b[\w: ]*\s*\{|template ?<|class \w[\w ]*\s*[:;{]|(?:public|private):)"


def dialect_of(path: str, text: str) -> str | None:
    """A file's language. C and C++ headers share a suffix, so there the text decides."""
    if path.endswith(".h") and re.search(_CPP_ONLY, "\n" + text):
        return "cpp"
    return language_of(path)


def parse(text: str, language: str) -> "SgNode | None":
    """The root of the tree, or None for text past the limits."""
    from ast_grep_py import SgRoot

    nesting = LANGUAGES[language].nesting
    if len(text) > MAX_CHARACTERS or (nesting and len(re.findall(nesting, text)) > MAX_NESTING):
        return None
    # Some grammars need the last line to be ended.
    return SgRoot(text + "\n", language).root()
