"""Finds the functions, classes and headings of a file. In: its path and text. Out: `Symbol`s.

This is the one place that decides what is a definition. A file is cut into `parts`; of each, `extraction`
reads the syntax tree, `recovery` mends what errors broke, and `symbol_builder` makes the symbols. The
result is kept in the `symbol_store`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from siftline.language import symbol_store
from siftline.language.extraction import extract, masked
from siftline.language.languages import LANGUAGES
from siftline.language.parser import Extent, parse
from siftline.language.parts import Part, parts
from siftline.language.recovery import Recovery
from siftline.language.symbol_builder import Symbol, SymbolBuilder, headings


class Syntax(NamedTuple):
    """What the parser found in one part. Lines and offsets count from the start of the part."""

    is_parsed: bool = False
    """False if the part is past the parser's limits."""
    is_whole: bool = False
    """False also if it has errors or is minified."""
    symbols: Sequence[Symbol] = ()
    members: Sequence[Symbol] = ()
    """The fields of structs and the attributes of objects. They can be looked up, but are in no outline."""
    names: Mapping[int, int] = {}
    """For the offset at which each defined name ends, its index in `symbols`."""
    prose: Sequence[int] = ()
    """The offsets at which code turns into a comment or a string, and back, in order."""
    imports: Sequence[Extent] = ()
    types: Sequence[Extent] = ()
    parameters: Sequence[Extent] = ()
    scopes: Sequence[Extent] = ()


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
    first, line, last = map(part.file_line, (symbol.first_line, symbol.line, symbol.end_line))
    return symbol._replace(first_line=first, line=line, end_line=last)


def syntax_of(part: Part) -> Syntax:
    if not part.language:
        return Syntax()
    entry = symbol_store.entry_path(part.code, part.language)
    # The store takes plain tuples only.
    if (stored := symbol_store.load(entry)) is not None:
        found, members = ([*map(Symbol._make, rows)] for rows in stored[2:4])
        return Syntax._make((*stored[:2], found, members, *stored[4:]))
    syntax = _parsed(part.code, part.language)
    plain = ([*map(tuple, each)] for each in (syntax.symbols, syntax.members))
    symbol_store.save(entry, (*syntax[:2], *plain, *syntax[4:]))
    return syntax


def load_parsers() -> None:
    """Do ahead of time the importing and compiling that a first lookup would have to do."""
    symbol_store.entry_path("", "")
    for language in LANGUAGES:
        _parsed("", language)


def _parsed(text: str, language: str) -> Syntax:
    code = masked(text, language)
    if language == "markdown":
        root = parse(code, language)
        return Syntax(True, True, list(headings(root, text)), prose=[0]) if root else Syntax()
    found = extract(code, language)
    if found is None:
        return Syntax()
    table, (definitions, layers) = LANGUAGES[language], found
    if layers["errors"]:
        definitions = Recovery(text, code, language, found).definitions()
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
    members, rest = list(builder.members.values()), (layers["types"], layers["parameters"], layers["scopes"])
    return Syntax(True, is_whole, builder.symbols, members, builder.names, prose, statements, *rest)


def is_prose(prose: Sequence[int], offset: int) -> bool:
    """Whether an offset is in a comment or a string, given the `prose` of a `Syntax`."""
    return bisect_right(prose, offset) % 2 == 1
