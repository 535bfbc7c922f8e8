"""Tells what a hit is: a definition, a use, an import or a comment.

The parser decides what is a definition. A guess from the hit's own line only says which files to parse first.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

from siftline.language.guesses import COMMENT_LINE, IMPORT_LINE, LIKELY, POSSIBLE, REACH, UNLIKELY, guess
from siftline.language.kinds import is_document, size_or_zero
from siftline.language.languages import may_have_symbols
from siftline.language.names import word_of
from siftline.language.symbol_builder import Symbol
from siftline.language.symbols import symbols_on
from siftline.records import Ranges, Record, version_of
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


class Unparsed(NamedTuple):
    """A file that may be worth parsing."""

    path: str
    tree: Tree
    whole: bool
    """Whether a whole name was matched in it, and not only a part of one."""
    guess: int
    file_score: float


class _Word(NamedTuple):
    """A name that a hit touches."""

    row: int
    """Its line, counted from 0 in the hit's text."""
    name: str
    whole: bool
    guess: int


_USE, _IN_IMPORT, _IN_COMMENT = Role("use"), Role("import"), Role("comment")


def roles(hits: Sequence[Record], file_scores: Mapping[str, float], tree: Tree = HERE) -> list[Role]:
    """The role of each record. Among equally likely files, those with higher scores are parsed first."""
    found = [_by_its_line(hit.get("text", "")) for hit in hits]
    by_file: defaultdict[object, list[tuple[int, _Word]]] = defaultdict(list)
    for at, hit in enumerate(hits):
        for word in _words(hit.get("path", ""), hit.get("text", ""), hit.get("ranges")):
            by_file[version_of(hit) if "line" in hit else None].append((at, word))
    words = list(by_file.values())
    files = []
    for of_file in words:
        first = hits[of_file[0][0]]
        path = first.get("path", "") if "line" in first else ""
        best = max((word.whole, word.guess) for _, word in of_file)
        files.append(Unparsed(path, tree.of(first), *best, file_scores.get(path, 0)))

    def parse(index: int) -> Iterator[tuple[int, list[Symbol | None]]]:
        file, wanted = files[index], [(hits[at]["line"] + word.row, word.name) for at, word in words[index]]
        try:
            text = file.tree.read_text(file.path)
        except Skipped:
            return
        if (parsed := symbols_on(file.path, text, sorted(line for line, _ in wanted))) is not None:
            named = {(symbol.line, word_of(symbol)): symbol for symbol in reversed(parsed)}
            yield index, [named.get(key) for key in wanted]

    confirmed = dict(in_parallel(parse, worth_parsing(files)))
    for index, of_file in enumerate(words):
        for (at, word), symbol in zip(of_file, confirmed.get(index) or repeat(None), strict=False):
            defines = symbol is not None if index in confirmed else word.guess == LIKELY
            if defines and (found[at].name != "definition" or (word.whole and not found[at].whole)):
                found[at] = Role("definition", word.whole, symbol)
    return found


def definition_promise(path: str, text: str, ranges: Ranges | None) -> int:
    """How likely a hit is to define a name that it touches, from 0 to 2. Nothing is read or parsed."""
    return max((word.guess for word in _words(path, text, ranges)), default=UNLIKELY)


def worth_parsing(files: Sequence[Unparsed]) -> Iterator[int]:
    """The indexes of the files that one search may parse, the likeliest first.

    Files whose symbols are stored count too, so that the store never changes an answer.
    """
    spent = spent_on_uses = 0
    for index, file in sorted(enumerate(files), key=lambda each: each[1][2:], reverse=True):
        if spent > (PARSE_BYTES if file.whole else PARSE_BYTES_FOR_PARTS):
            break
        if file.guess < POSSIBLE and spent_on_uses > PARSE_BYTES_FOR_USES:
            continue
        if file.path and may_have_symbols(file.path) and not is_document(file.path):
            size = size_or_zero(file.path, file.tree)
            spent += size
            spent_on_uses += size if file.guess < POSSIBLE else 0
            yield index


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
