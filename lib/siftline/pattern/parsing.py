"""Turns a query's patterns into trees, each with the parser of its dialect."""

from typing import TYPE_CHECKING, NamedTuple

from siftline.pattern.cases import Fold, any_case, ecma_fold, simple_fold
from siftline.pattern.nodes import Anchor, Chars, Node, Repeat, Sequence, children, invalid_pattern
from siftline.pattern.query import Query

if TYPE_CHECKING:
    from siftline.pattern.descent import Parser

MAX_PATTERN_CHARS = 2_000_000
"""Of all patterns together."""
MAX_UNROLLED = 100_000
"""The most characters in one pattern once its counted repeats are written out."""
_METACHARACTERS = frozenset("\\^$.|?*+()[]{}")


class Parsed(NamedTuple):
    branches: list[Node]
    """One for each pattern."""
    names: dict[str, int]
    """The numbers of the named groups."""
    letters: str
    """The characters that the patterns spell out."""


def parse(query: Query) -> Parsed:
    """Raises `SiftlineError` with the code `invalid_pattern`."""
    if sum(map(len, query.patterns)) > MAX_PATTERN_CHARS:
        raise invalid_pattern(query.patterns[0], f"the patterns have over {MAX_PATTERN_CHARS:,} characters")
    fold = ecma_fold if query.dialect.startswith("ecma") else simple_fold
    parsed = _parse(query, fold if query.case == "insensitive" else None)
    if query.case == "smart" and parsed.letters and parsed.letters == parsed.letters.lower():
        return _parse(query, fold)
    return parsed


def bounded(node: Node, query: Query) -> Node:
    """A tree held to whole lines or whole words, if the query asks for that."""
    if query.whole_line:
        from siftline.pattern.rust import line_anchor

        flags = frozenset("mR" if query.crlf and query.verbatim else "m")
        return Sequence((line_anchor("start", flags, query), node, line_anchor("end", flags, query)))
    if query.word:
        is_ascii = not query.unicode
        return Sequence((Anchor("not_after_word", is_ascii), node, Anchor("not_before_word", is_ascii)))
    return node


def _parse(query: Query, fold: Fold | None) -> Parsed:
    branches: list[Node] = []
    names: dict[str, int] = {}
    letters: list[str] = []
    groups = 0
    known: dict[str, Chars] = {}
    for text in query.patterns:
        is_fixed = query.dialect.endswith("fixed") or _METACHARACTERS.isdisjoint(text)
        is_simple = text.isascii() and text.isprintable() and (query.unicode or not fold)
        if is_fixed and (is_simple or query.dialect.startswith("ecma")):
            # The everyday pattern needs no parser, nor the time to import one.
            for char in set(text).difference(known):
                chars = Chars(((ord(char), ord(char)),))
                known[char] = any_case(chars, fold) if fold else chars
            branches.append(Sequence(tuple(map(known.__getitem__, text))))
            letters.append(text)
        else:
            branch, parser = _with_parser(text, fold, groups, query)
            branches.append(branch)
            letters += parser.letters
            names |= parser.names
            groups = parser.groups
        if _unrolled(branches[-1]) > MAX_UNROLLED:
            cause = f"with its repeats written out it has over {MAX_UNROLLED:,} characters"
            raise invalid_pattern(text, cause)
    return Parsed(branches, names, "".join(letters))


def _with_parser(text: str, fold: Fold | None, groups: int, query: Query) -> tuple[Node, "Parser"]:
    parser: Parser
    if query.dialect == "ecma":
        from siftline.pattern.ecma import EcmaParser

        parser = EcmaParser(text, fold, groups)
    elif query.dialect == "pcre":
        from siftline.pattern.pcre import PcreParser

        parser = PcreParser(text, fold, groups, query)
    else:
        from siftline.pattern.rust import RustParser

        parser = rust = RustParser(text, fold, groups, query)
        if query.dialect == "fixed":
            return rust.literal(), parser
    return parser.parse(), parser


def _unrolled(node: Node) -> int:
    size = sum(1 if type(child) is Chars else _unrolled(child) for child in children(node)) or 1
    if not isinstance(node, Repeat):
        return size
    return size * (node.least if node.most == node.least else node.least + 1)
