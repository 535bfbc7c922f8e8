"""Finds the functions, classes and headings of a file. In: its path and text. Out: `Symbol`s.

This is the one place that decides what is a definition. A file is cut into `parts`; of each, `extraction`
reads the syntax tree, `recovery` mends what errors broke, and `symbol_builder` makes the symbols. The
result is kept in the `symbol_store`.
"""

import re
from bisect import bisect_left, bisect_right
from typing import Any, NamedTuple

from siftline.language import symbol_store
from siftline.language.languages import LANGUAGES, language_of, may_have_symbols
from siftline.language.parser import Extent, parse
from siftline.language.parts import Part, parts
from siftline.language.symbol_builder import (
    FUNCTIONS,
    MAX_SIGNATURE,
    TYPES,
    VALUES,
    Symbol,
    SymbolBuilder,
    headings,
)

__all__ = [
    "FUNCTIONS",
    "MAX_SIGNATURE",
    "TYPES",
    "VALUES",
    "Symbol",
    "Syntax",
    "is_prose",
    "language_of",
    "load_parsers",
    "may_have_symbols",
    "placed",
    "symbols",
    "symbols_on",
    "syntax_of",
]


class Syntax(NamedTuple):
    """What the parser found in one part. Lines and offsets count from the start of the part."""

    symbols: list[Symbol]
    members: list[Symbol]
    """The fields of structs and the attributes of objects. They can be looked up, but are in no outline."""
    is_parsed: bool
    """False if the part is past the parser's limits."""
    is_whole: bool
    """False also if it has errors or is minified."""
    names: dict[int, int]
    """For the offset at which each defined name ends, its place in `symbols`."""
    prose: list[int]
    """The offsets at which code turns into a comment or a string, and back, in order."""
    imports: list[Extent]
    types: list[Extent]
    parameters: list[Extent]
    scopes: list[Extent]


_UNPARSED = Syntax([], [], False, False, {}, [], [], [], [], [])


def symbols(path: str, text: str) -> list[Symbol] | None:
    """A file's symbols in order, each before those inside it. None if it has no parser or is all broken."""
    of_file = parts(path, text)
    if of_file is None:
        return None
    parsed = [(part, syntax_of(part)) for part in of_file]
    found = [placed(symbol, part) for part, syntax in parsed for symbol in syntax.symbols]
    return found if found or all(syntax.is_whole for _, syntax in parsed) else None


def symbols_on(path: str, text: str, lines: list[int]) -> list[Symbol] | None:
    """The symbols of only those parts of a file that hold any of some lines, which are in order."""
    of_file = parts(path, text)
    if of_file is None:
        return None
    found = []
    for part in of_file:
        at = bisect_left(lines, part.first_line)
        if at < len(lines) and lines[at] <= part.file_line(part.text.rstrip().count("\n") + 1):
            syntax = syntax_of(part)
            if not syntax.is_parsed:
                return None
            found += [placed(symbol, part) for symbol in syntax.symbols]
    return found


def placed(symbol: Symbol, part: Part) -> Symbol:
    """A symbol of a part, with the lines of the file."""
    if part.first_line == 1 and part.lines is None:
        return symbol
    at = part.file_line
    return symbol._replace(
        line=at(symbol.line), end_line=at(symbol.end_line), first_line=at(symbol.first_line)
    )


def syntax_of(part: Part) -> Syntax:
    entry = symbol_store.entry_path(part.code, part.language)
    stored: Any = symbol_store.load(entry)
    if stored is not None:
        return Syntax(list(map(Symbol._make, stored[0])), list(map(Symbol._make, stored[1])), *stored[2:])
    syntax = _parsed(part.code, part.language)
    symbol_store.save(
        entry, (list(map(tuple, syntax.symbols)), list(map(tuple, syntax.members)), *syntax[2:])
    )
    return syntax


def load_parsers() -> None:
    """Do ahead of time the importing and compiling that a first lookup would have to do."""
    symbol_store.entry_path("", "")
    for language in LANGUAGES:
        _parsed("", language)


def _parsed(text: str, language: str) -> Syntax:
    # A lookup that finds everything in the store should not pay for loading these.
    from siftline.language.extraction import extract, masked
    from siftline.language.recovery import recovered

    code = masked(text, language)
    if language == "markdown":
        root = parse(code, language)
        return (
            Syntax(list(headings(root, text)), [], True, True, {}, [0], [], [], [], []) if root else _UNPARSED
        )
    found = extract(code, language)
    if found is None:
        return _UNPARSED
    table, layers = LANGUAGES[language], found.layers
    definitions = recovered(text, code, language, found) if layers["errors"] else found.definitions
    builder = SymbolBuilder(text, language, layers["comments"], layers["decorators"])
    builder.add(definitions)
    if table.prose:
        prose = [edge for match in re.finditer(table.prose, text) for edge in match.span()]
    else:
        nested = layers["comments"] + layers["strings"] + layers["interpolations"]
        prose = sorted(edge for each in nested for edge in each)
    statements = layers["imports"]
    if table.import_calls:
        calls = (match.span() for match in re.finditer(table.import_calls, text))
        statements = sorted(statements + [call for call in calls if not is_prose(prose, call[0])])
    is_whole = not layers["errors"] and (bool(builder.symbols) or not definitions)
    rest = (layers["types"], layers["parameters"], layers["scopes"])
    return Syntax(
        builder.symbols,
        list(builder.members.values()),
        True,
        is_whole,
        builder.names,
        prose,
        statements,
        *rest,
    )


def is_prose(prose: list[int], offset: int) -> bool:
    """Whether an offset is in a comment or a string, given the `prose` of a `Syntax`."""
    return bisect_right(prose, offset) % 2 == 1
