"""Tells what a hit is: a definition, a use, an import or a comment.

The parser decides what is a definition. A guess from the hit's own line only says which files to parse first.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from siftline.language.guesses import COMMENT_LINE, IMPORT_LINE, LIKELY, POSSIBLE, REACH, UNLIKELY, guess
from siftline.language.kinds import is_document
from siftline.language.names import word_of
from siftline.language.symbols import Symbol, may_have_symbols, symbols_on
from siftline.records import Ranges, Record
from siftline.text import Skipped
from siftline.tree import HERE, Tree
from siftline.workers import in_parallel

PARSE_BYTES = 12 << 20
"""How much is parsed for one search, the likeliest files first."""
PARSE_BYTES_FOR_PARTS = 2 << 20
"""Files in which only a part of a longer name matched are parsed until this much has been."""
PARSE_BYTES_FOR_USES = 200_000
"""This much more is parsed of the files whose lines all look like uses."""
_MAX_RANGES = 16
_WORD = re.compile(r"[\w$]+")


class Role(NamedTuple):
    name: str
    """`definition`, `use`, `import` or `comment`."""
    whole: bool = True
    """False if the match is only a part of the name that is defined."""
    symbol: Symbol | None = None
    """What is defined, if a parser found it."""


class Prospect(NamedTuple):
    """What is known of a file before it is parsed. The greater is parsed first."""

    whole: bool
    guess: int
    standing: float


class _Word(NamedTuple):
    """A name that a hit touches."""

    row: int
    """Its line, counted from 0 in the hit's text."""
    name: str
    whole: bool
    guess: int


_USE, _IN_IMPORT, _IN_COMMENT = Role("use"), Role("import"), Role("comment")


def roles(hits: Sequence[Record], standing: Mapping[str, float], tree: Tree = HERE) -> list[Role]:
    """The role of each record. Among equally likely files, those of higher `standing` are parsed first."""
    by_commit: defaultdict[str | None, list[int]] = defaultdict(list)
    for at, hit in enumerate(hits):
        by_commit[hit.get("parent") or hit.get("commit")].append(at)
    found = [_USE] * len(hits)
    budget = Budget()
    for places in by_commit.values():
        of_commit = _roles([hits[at] for at in places], standing, tree, budget)
        for at, role in zip(places, of_commit, strict=True):
            found[at] = role
    return found


def _roles(hits: Sequence[Record], standing: Mapping[str, float], tree: Tree, budget: "Budget") -> list[Role]:
    found = [_by_its_line(hit.get("text", "")) for hit in hits]
    words: defaultdict[str, list[tuple[int, _Word]]] = defaultdict(list)
    for at, hit in enumerate(hits):
        path = hit.get("path", "")
        for word in _words(path, hit.get("text", ""), hit.get("ranges")):
            words[path if "line" in hit else ""].append((at, word))

    def parse(path: str) -> Iterator[tuple[str, list[Symbol | None]]]:
        wanted = [(hits[at]["line"] + word.row, word.name) for at, word in words[path]]
        try:
            text = tree.of(hits[words[path][0][0]]).read_text(path)
        except Skipped:
            return
        if (parsed := symbols_on(path, text, sorted(line for line, _ in wanted))) is not None:
            named = {(symbol.line, word_of(symbol)): symbol for symbol in reversed(parsed)}
            yield path, [named.get(key) for key in wanted]

    prospects = {
        path: Prospect(*max((word.whole, word.guess) for _, word in of_file), standing.get(path, 0))
        for path, of_file in words.items()
    }
    chosen = budget.worth_parsing(prospects, lambda path: tree.of(hits[words[path][0][0]]).size(path))
    confirmed = dict(in_parallel(parse, chosen))
    for path, of_file in words.items():
        for place, (at, word) in enumerate(of_file):
            symbol = confirmed[path][place] if path in confirmed else None
            defines = symbol is not None if path in confirmed else word.guess == LIKELY
            if defines and (found[at].name != "definition" or (word.whole and not found[at].whole)):
                found[at] = Role("definition", word.whole, symbol)
    return found


def definition_promise(path: str, text: str, ranges: Ranges | None) -> int:
    """How likely a hit is to define a name that it touches, from 0 to 2. Nothing is read or parsed."""
    return max((word.guess for word in _words(path, text, ranges)), default=UNLIKELY)


class Budget:
    """The bytes that one search may parse. Stored symbols count too, so that they never change an answer."""

    def __init__(self) -> None:
        self._spent = self._spent_on_uses = 0

    def worth_parsing(self, prospects: Mapping[str, Prospect], size_of: Callable[[str], int]) -> list[str]:
        """The files that fit, the likeliest first."""
        chosen = []
        for path in sorted(prospects, key=prospects.__getitem__, reverse=True):
            whole, likelihood, _ = prospects[path]
            if self._spent > (PARSE_BYTES if whole else PARSE_BYTES_FOR_PARTS):
                break
            if likelihood < POSSIBLE and self._spent_on_uses > PARSE_BYTES_FOR_USES:
                continue
            if not path or not may_have_symbols(path) or is_document(path):
                continue
            try:
                size = size_of(path)
            except (OSError, Skipped):
                continue
            self._spent += size
            if likelihood < POSSIBLE:
                self._spent_on_uses += size
            chosen.append(path)
        return chosen


def _by_its_line(text: str) -> Role:
    if "\n" in text:
        return _USE
    if COMMENT_LINE.match(text):
        return _IN_COMMENT
    return _IN_IMPORT if IMPORT_LINE.match(text) else _USE


def _words(path: str, text: str, ranges: Ranges | None) -> Iterator[_Word]:
    for start, end in (ranges or [(0, min(len(text), REACH))])[:_MAX_RANGES]:
        if not 0 <= start < end <= len(text):
            continue
        line_start = text.rfind("\n", 0, start) + 1
        line = text[line_start : start + REACH].partition("\n")[0]
        start, end = start - line_start, end - line_start
        first = start
        while first > max(start - REACH, 0) and (line[first - 1].isalnum() or line[first - 1] in "_$"):
            first -= 1
        for word in _WORD.finditer(line, first):
            if word.start() >= end:
                break
            whole = start <= word.start() and word.end() <= end
            yield _Word(text.count("\n", 0, line_start), word[0], whole, guess(path, line, *word.span()))
