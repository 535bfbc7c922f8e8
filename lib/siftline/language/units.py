"""Cuts a file into the pieces that a reader would take in at once."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from siftline.language.languages import is_notebook
from siftline.language.notebooks import cells
from siftline.language.parser import indent_of
from siftline.language.symbol_builder import FUNCTIONS, TYPES, Symbol
from siftline.language.symbols import symbols, symbols_on
from siftline.text import split_lines

Unit = tuple[int, int, str | None]
"""The first line, the last line, and the qualified name of the symbol, if any."""

WINDOW = 40
"""The most lines in a unit that is not a whole symbol."""
LONG_FUNCTION = 150
"""A function of more lines is cut along the functions inside it."""
_ALWAYS_A_UNIT = FUNCTIONS | TYPES | {"heading", "impl"}


def symbol_units(path: str, text: str) -> list[Unit]:
    """Units in order, which hold each line that is not blank exactly once.

    A function is one unit. So is a type without methods; one with methods is cut into them and what lies
    between. The rest, and any file without symbols, is cut into windows. Of a notebook, only the
    source of the cells is in a unit.
    """
    return _cut(_standing_alone(symbols(path, text)), source_lines(path, text))


def enclosing(path: str, text: str, lines: Sequence[int]) -> list[Unit]:
    """For each of `lines`, the innermost whole symbol around it, or else its window."""
    wanted = sorted(set(lines))

    def cover(units: Iterable[Unit]) -> dict[int, Unit]:
        """Inner symbols come after outer ones, and take their lines."""
        return {
            line: unit
            for unit in units
            for line in wanted[bisect_left(wanted, unit[0]) : bisect_right(wanted, unit[1])]
        }

    found = _standing_alone(symbols_on(path, text, wanted))
    whole = (each for each in found if each.kind != "heading")
    around = cover((each.first_line, each.end_line, each.qualified) for each in whole)
    if len(around) < len(wanted):
        around = cover(symbol_units(path, text)) | around
    return [around.get(line) or (line, line, None) for line in lines]


def source_lines(path: str, text: str) -> list[str | None]:
    """A file's lines. A notebook's have the source that they spell in JSON, or None if they have none."""
    lines = split_lines(text)
    of_notebook = cells(text) if is_notebook(path) else None
    if of_notebook is None:
        return list(lines)
    source: dict[int, list[str]] = {}
    for cell in of_notebook:
        for number, line in zip(cell.lines, split_lines(cell.text), strict=False):
            source.setdefault(number, []).append(line)
    return ["\n".join(source[at]) if at in source else None for at in range(1, len(lines) + 1)]


def _standing_alone(found: list[Symbol] | None) -> list[Symbol]:
    """A constant or a prototype of a line or two reads better among its neighbours."""
    shown = (each for each in found or () if each.kind != "namespace")
    return [each for each in shown if each.kind in _ALWAYS_A_UNIT or each.end_line - each.line >= 2]


def _cut(found: list[Symbol], lines: list[str | None]) -> list[Unit]:
    units: list[Unit] = []
    done = 0

    def advance(last: int, name: str | None, whole: bool) -> None:
        nonlocal done
        last = min(last, len(lines))
        if last > done:
            spans = [(done + 1, last)] if whole else _windows(lines, done + 1, last)
            for first, end in spans:
                # The brace that closes a class should not stand for the class.
                only_closes = first == end and (lines[end - 1] or "").strip(" \t});") in ("", "end")
                units.append((first, end, None if only_closes else name))
            done = last

    around: list[Symbol] = []
    for at, symbol in enumerate(found):
        if symbol.end_line <= done:
            continue
        while around and around[-1].end_line < symbol.line:
            closed = around.pop()
            advance(closed.end_line, closed.qualified, whole=False)
        advance(symbol.first_line - 1, around[-1].qualified if around else None, whole=False)
        if _is_cut_up(found, at):
            around.append(symbol)
        else:
            advance(symbol.end_line, symbol.qualified, whole=True)
    for symbol in reversed(around):
        advance(symbol.end_line, symbol.qualified, whole=False)
    advance(len(lines), None, whole=False)
    return units


def _is_cut_up(found: list[Symbol], at: int) -> bool:
    symbol = found[at]
    if symbol.kind in FUNCTIONS and symbol.end_line - symbol.line < LONG_FUNCTION:
        return False
    for after in range(at + 1, len(found)):
        inner = found[after]
        if inner.depth <= symbol.depth or inner.line > symbol.end_line:
            break
        if inner.kind == "heading" or (inner.kind in FUNCTIONS and inner.line > symbol.line):
            return True
    return False


def _windows(lines: list[str | None], first: int, last: int) -> Iterator[tuple[int, int]]:
    """Windows with no blank line at either end, which end at a blank line where one is near."""

    def is_blank(number: int) -> bool:
        return not (lines[number - 1] or "").strip()

    while first <= last:
        if is_blank(first):
            first += 1
            continue
        end = min(first + WINDOW - 1, last)
        if None in (window := lines[first - 1 : end]):
            end = first + window.index(None) - 1
        elif end < last:
            end = next((at for at in range(end, end - WINDOW // 2, -1) if is_blank(at + 1)), end)
        while is_blank(end):
            end -= 1
        yield first, end
        first = end + 1


def indented_end(lines: list[str], first: int) -> int:
    """With no parser: the last line of what starts on a line, going by indentation."""
    level, last = indent_of(lines[first - 1]), first
    for number in range(first + 1, min(len(lines), first + LONG_FUNCTION) + 1):
        line = lines[number - 1]
        if not line.strip():
            continue
        if indent_of(line) <= level and not re.match(r"(?i)\s*(?:[{)]|begin\b)", line):
            return number if indent_of(line) == level and re.match(r"(?i)\s*(?:\}|end)", line) else last
        last = number
    return last
