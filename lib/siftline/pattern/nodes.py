"""A parsed pattern. Every dialect parses to these nodes, with letter case already spelled out."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from siftline.errors import SiftlineError

LAST_CHAR = 0x10FFFF
REPLACEMENT_CHAR = 0xFFFD
"""In decoded text it also stands for invalid bytes, so it has no one spelling in a file."""
_ADVICE = {"multiline": "-U lifts that", "text": "-a searches them as text", "pcre": "-P allows it"}
Spans = tuple[tuple[int, int], ...]
if TYPE_CHECKING:
    Child: TypeAlias = "Node"
else:  # NamedTuple would start Python's compiler for a quoted name, which takes 0.8 ms.
    Child = object


class Chars(NamedTuple):
    """One character of a set."""

    spans: Spans
    """First and last code points, ascending. With `unicode`, only the ASCII members."""
    unicode: str = ""
    """The engine's spelling of a set that depends on Unicode's tables, such as `\\w`."""
    raw: bool = False
    """Whether the members from 128 to 255 are bytes and not characters."""


class Anchor(NamedTuple):
    kind: str
    """Of the text: start, end. Of a line within it: line_start, line_end, crlf_start, crlf_end.

    Of a word: boundary, not_boundary, word_start, word_end, not_after_word, not_before_word.
    """
    ascii: bool = False


class Sequence(NamedTuple):
    items: tuple[Child, ...]


class Choice(NamedTuple):
    items: tuple[Child, ...]


class Repeat(NamedTuple):
    node: Child
    least: int
    most: int | None
    lazy: bool = False


class Group(NamedTuple):
    node: Child
    number: int | None = None
    atomic: bool = False


class Look(NamedTuple):
    node: Child
    opener: str
    """`=`, `!`, `<=` or `<!`."""


class Backreference(NamedTuple):
    number: int
    ignore_case: bool
    unset_is_empty: bool


class Opaque(NamedTuple):
    """Something that only the confirming engine understands, such as recursion. It may match any text."""

    source: str


Node = Chars | Anchor | Sequence | Choice | Repeat | Group | Look | Backreference | Opaque
EMPTY = Sequence(())
LINE_ANCHORS = ("start", "end", "line_start", "line_end", "crlf_start", "crlf_end")


def invalid_pattern(pattern: str, cause: str, **details: str) -> SiftlineError:
    """The detail `needs` names what would make it valid: `pcre`, `multiline` or `text`."""
    shown = pattern if len(pattern) <= 60 else pattern[:60] + "..."
    message = f"invalid pattern '{shown}': {cause}"
    if advice := _ADVICE.get(details.get("needs", "")):
        return SiftlineError("invalid_pattern", f"{message}; {advice}", {**details, "cause": message})
    return SiftlineError("invalid_pattern", message, details)


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Sequence | Choice):
        return node.items
    return (node.node,) if isinstance(node, Repeat | Group | Look) else ()


def descendants(node: Node) -> Iterator[Node]:
    """The node and all below it, from right to left."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def with_leaves(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy in which each node that has no children has gone through `change`."""
    if isinstance(node, Sequence | Choice):
        return node._replace(items=tuple(with_leaves(item, change) for item in node.items))
    if isinstance(node, Repeat | Group | Look):
        return node._replace(node=with_leaves(node.node, change))
    return change(node)


def at_edge(node: Node, edge: int, test: Callable[[Chars], bool]) -> bool:
    """Whether every match has a first (0) or a last (-1) character, from a set that passes the test."""
    if isinstance(node, Chars):
        return test(node)
    if isinstance(node, Sequence):
        return bool(node.items) and at_edge(node.items[edge], edge, test)
    if isinstance(node, Choice):
        return all(at_edge(item, edge, test) for item in node.items)
    is_needed = isinstance(node, Group) or (isinstance(node, Repeat) and node.least > 0)
    return is_needed and at_edge(children(node)[0], edge, test)


def always_has(node: Node, chars: Chars) -> bool:
    """Whether no match can do without this very set."""
    if isinstance(node, Chars):
        return node == chars
    if isinstance(node, Choice):
        return all(always_has(item, chars) for item in node.items)
    is_needed = isinstance(node, Sequence | Group) or (isinstance(node, Repeat) and node.least > 0)
    return is_needed and any(always_has(child, chars) for child in children(node))


def holds(chars: Chars, code: int) -> bool:
    """Whether a set has an ASCII character."""
    return any(first <= code <= last for first, last in chars.spans)


def is_one_character(chars: Chars) -> bool:
    return not chars.unicode and len(chars.spans) == 1 and chars.spans[0][0] == chars.spans[0][1]


def has_surrogates(spans: Iterable[tuple[int, int]]) -> bool:
    """Where a text keeps its invalid bytes, surrogates stand for them."""
    return any(first < 0xE000 and last >= 0xD800 for first, last in spans)


def shortest(node: Node) -> int:
    """The fewest characters that a match can have."""
    if isinstance(node, Chars):
        return 1
    if isinstance(node, Choice):
        return min(map(shortest, node.items), default=1)
    if isinstance(node, Look):
        return 0
    return sum(map(shortest, children(node))) * (node.least if isinstance(node, Repeat) else 1)


def merged(spans: Iterable[tuple[int, int]]) -> Spans:
    result: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if result and first <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        else:
            result.append((first, last))
    return tuple(result)


def from_pairs(pairs: str) -> Chars:
    """The set whose ranges are given as first and last characters: `azAZ`."""
    return Chars(merged(zip(map(ord, pairs[::2]), map(ord, pairs[1::2]), strict=True)))


def ascii_part(spans: Spans) -> Spans:
    return tuple((first, min(last, 127)) for first, last in spans if first < 128)


def complement(spans: Spans) -> Spans:
    edges = [-1, *(edge for span in spans for edge in span), LAST_CHAR + 1]
    return tuple((a + 1, b - 1) for a, b in zip(edges[::2], edges[1::2], strict=True) if a + 1 < b)


def _escape(code: int) -> str:
    return chr(code) if code < 128 and chr(code).isalnum() else f"\\U{code:08x}"


def set_source(chars: Chars) -> str:
    """The set, as the engine spells it."""
    if chars.unicode:
        return chars.unicode
    if not chars.spans:
        return r"[^\x00-\U0010ffff]"
    if is_one_character(chars):
        return _escape(chars.spans[0][0])
    return f"[{''.join(_escape(a) if a == b else f'{_escape(a)}-{_escape(b)}' for a, b in chars.spans)}]"


def union(sets: list[Chars]) -> Chars:
    if len(sets) == 1:
        return sets[0]
    spans = merged(span for chars in sets for span in chars.spans)
    if not any(chars.unicode for chars in sets):
        return Chars(spans)
    return Chars(ascii_part(spans), f"[{''.join(map(set_source, sets))}]")


def negation(chars: Chars) -> Chars:
    spans = complement(chars.spans)
    return Chars(ascii_part(spans), f"[^{chars.unicode}]") if chars.unicode else Chars(spans)


def intersection(left: Chars, right: Chars) -> Chars:
    spans = complement(merged(complement(left.spans) + complement(right.spans)))
    if not left.unicode and not right.unicode:
        return Chars(spans)
    return Chars(spans, f"[{set_source(left)}&&{set_source(right)}]")


def difference(left: Chars, right: Chars) -> Chars:
    return intersection(left, negation(right))._replace(raw=left.raw)


ASCII_WORD = from_pairs("09AZ__az")
