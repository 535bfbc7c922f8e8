"""A query's patterns, ready to be matched against text."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from time import monotonic
from typing import TYPE_CHECKING, Any

from siftline.errors import SiftlineError
from siftline.pattern import nodes
from siftline.pattern.cases import any_case, ecma_fold, simple_fold
from siftline.pattern.nodes import Anchor, Chars, Choice, Node, Repeat, invalid_pattern
from siftline.pattern.query import Query
from siftline.pattern.spelling import source
from siftline.records import Ranges

if TYPE_CHECKING:
    from siftline.pattern.descent import Parser

MAX_PATTERN_CHARS = 2_000_000
"""Of all patterns together."""
MAX_UNROLLED = 100_000
"""The most characters in one pattern once its counted repeats are written out."""


class Pattern:
    def __init__(self, patterns: Sequence[str], dialect: str, case: str, word: bool) -> None:
        if sum(map(len, patterns)) > MAX_PATTERN_CHARS:
            raise invalid_pattern(patterns[0], f"the patterns have over {MAX_PATTERN_CHARS:,} characters")
        self.ecma = dialect.startswith("ecma")
        branches, letters = _parse(patterns, dialect, case == "insensitive")
        if case == "smart" and letters and letters == letters.lower():
            branches, _ = _parse(patterns, dialect, True)
        self.tree = branches[0] if len(branches) == 1 else Choice(tuple(branches))
        self.is_literal = not word and all(map(_is_literal, branches))
        if word:
            branches = list(map(_whole_word, branches))
            self.tree = _whole_word(self.tree)
        self.branches = branches
        """One for each pattern."""

    @cached_property
    def _engine(self) -> Any:
        if self.is_literal:
            return re.compile(source(self.tree))
        import regex

        try:
            return regex.compile(source(self.tree), regex.VERSION1)
        except (regex.error, RecursionError) as error:
            raise SiftlineError("invalid_pattern", f"the pattern cannot be compiled: {error}") from None

    def finder(self, deadline: float) -> Callable[[str], object]:
        """A test of one line. It raises `TimeoutError` once `time.monotonic()` passes the deadline."""
        search = self._engine.search
        if self.is_literal:
            return search  # type: ignore[no-any-return]
        return lambda line: search(line, timeout=_left(deadline))

    def ranges(self, line: str, deadline: float, stop: int | None = None) -> Ranges:
        """Every match from left to right, if none starts at or after `stop`. Raises `TimeoutError`."""
        engine = self._engine
        found = engine.finditer(line) if self.is_literal else engine.finditer(line, timeout=_left(deadline))
        if stop is None or self._may_be_empty:
            ranges = [match.span() for match in found]
        else:
            ranges = []
            for match in found:
                ranges.append(match.span())
                if match.end() >= stop:
                    break
        return self._stepping_over_empty(ranges, line, deadline) if self._may_be_empty else ranges

    @cached_property
    def _may_be_empty(self) -> bool:
        return not nodes.shortest(self.tree)

    def _stepping_over_empty(self, ranges: Ranges, line: str, deadline: float) -> Ranges:
        """Both dialects move one character on after an empty match, where Python tries again in place."""
        if any(a[0] == a[1] == b[0] for a, b in pairwise(ranges)):
            ranges, at = [], 0
            limit = {} if self.is_literal else {"timeout": 0.0}
            while at <= len(line) and (
                match := self._engine.search(line, at, **dict.fromkeys(limit, _left(deadline)))
            ):
                ranges.append(match.span())
                at = max(match.end(), match.start() + 1)
        if self.ecma:
            return ranges
        return [b for a, b in zip([(-1, -1), *ranges], ranges, strict=False) if b[1] != a[1]]


def compile_query(query: Query) -> Pattern:
    """Raises `SiftlineError` with the code `invalid_pattern`."""
    query.check()
    return _compiled(tuple(query.patterns), query.dialect, query.case, query.word)


_compiled = lru_cache(maxsize=16)(Pattern)


def _left(deadline: float) -> float:
    left = deadline - monotonic()
    if left <= 0:
        raise TimeoutError
    return left


def _parse(patterns: Sequence[str], dialect: str, ignore_case: bool) -> tuple[list[Node], str]:
    """The patterns' trees, and the characters that they spell out."""
    fold = (ecma_fold if dialect.startswith("ecma") else simple_fold) if ignore_case else None
    branches: list[Node] = []
    letters = []
    groups = 0
    known: dict[str, Chars] = {}
    for text in patterns:
        if dialect.endswith("fixed") or _METACHARACTERS.isdisjoint(text):
            if "\n" in text and not dialect.startswith("ecma"):
                raise invalid_pattern(
                    text, "it holds a newline, but one line is matched at a time; use -e for each"
                )
            for char in set(text).difference(known):
                chars = Chars(((ord(char), ord(char)),))
                known[char] = any_case(chars, fold) if fold else chars
            branches.append(nodes.Sequence(tuple(map(known.__getitem__, text))))
            letters.append(text)
        else:
            if dialect == "ecma":
                from siftline.pattern.ecma import EcmaParser

                parser: Parser = EcmaParser(text, fold, groups)
            else:
                from siftline.pattern.rust import RustParser

                parser = RustParser(text, fold, groups, extended=dialect == "regex")
            branches.append(parser.parse())
            letters += parser.letters
            groups = parser.groups
        if _unrolled(branches[-1]) > MAX_UNROLLED:
            raise invalid_pattern(
                text, f"with its repeats written out it has over {MAX_UNROLLED:,} characters"
            )
    return branches, "".join(letters)


_METACHARACTERS = frozenset("\\^$.|?*+()[]{}\n")


def _unrolled(node: Node) -> int:
    size = sum(1 if type(child) is Chars else _unrolled(child) for child in nodes.children(node)) or 1
    return size * (node.least + (node.most != node.least)) if isinstance(node, Repeat) else size


def _is_literal(node: Node) -> bool:
    """Whether matching cannot run away, so that the standard engine will do and needs no clock."""
    if isinstance(node, Choice):
        return all(map(_is_literal, node.items))
    return isinstance(node, nodes.Sequence) and all(
        type(item) is Chars and not item.unicode for item in node.items
    )


def _whole_word(node: Node) -> Node:
    return nodes.Sequence((Anchor("not_after_word"), node, Anchor("not_before_word")))
