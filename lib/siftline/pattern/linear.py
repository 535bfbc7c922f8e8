"""Matches in linear time, with RE2, where backtracking has turned out to be slow.

RE2's classes and word boundaries are not ripgrep's. So the characters of a text are grouped by how the
pattern treats them, and RE2 sees one byte for each. Offsets and groups then hold for the text itself.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import re2
import regex

from siftline.pattern import nodes
from siftline.pattern.nodes import Anchor, Chars, Choice, Group, Node, Repeat, Sequence
from siftline.pattern.spelling import source

_ASCII = "".join(map(chr, range(128)))
_WORD_BYTES = bytes(code for code in range(128) if nodes.holds(nodes.ASCII_WORD, code))
_OTHER_BYTES = bytes(code for code in range(256) if code not in _WORD_BYTES and code != 10)
_ANCHORS = {
    "start": r"\A",
    "end": r"\z",
    "line_start": "(?m:^)",
    "line_end": "(?m:$)",
    "boundary": r"\b",
    "not_boundary": r"\B",
}
_WORD_SIDE = {"word_start": 1, "not_after_word": 1, "word_end": -1, "not_before_word": -1}
"""These anchors are a plain boundary if a word character is sure to be on this side."""


class Unsupported(Exception):
    """The pattern needs backtracking, as look-around does."""


class Found:
    """A match, with as much of the interface of `re.Match` as `Pattern` uses."""

    def __init__(self, text: str, match: Any) -> None:
        self._text, self._match = text, match

    def span(self) -> tuple[int, int]:
        return self.start(), self.end()

    def start(self) -> int:
        return int(self._match.start())

    def end(self) -> int:
        return int(self._match.end())

    def __getitem__(self, group: int) -> str:
        return self._text[self._match.start(group) : self._match.end(group)]


class LinearEngine:
    def __init__(self, tree: Node) -> None:
        self._tree = tree
        leaves = list(nodes.descendants(tree))
        self._sets = list({leaf for leaf in leaves if isinstance(leaf, Chars)})
        self._kinds = {leaf.kind for leaf in leaves if isinstance(leaf, Anchor)}
        self._is_ascii = {
            leaf.ascii for leaf in leaves if isinstance(leaf, Anchor) and leaf.kind not in nodes.LINE_ANCHORS
        }
        word = source(nodes.ASCII_WORD) if True in self._is_ascii else r"\w"
        self._tests = [regex.compile(f"(?V1){each}") for each in (word, *map(source, self._sets))]
        self._codes: dict[tuple[bool, ...], int] = {}
        """The byte for each way of treating a character: whether it is in a word, and in each set."""
        self._table: dict[int, int] = {}
        self._compiled = cache(self._compile)
        self._learn(_ASCII)

    def _learn(self, chars: str) -> None:
        members = [set(test.findall(chars)) for test in self._tests]
        for char in chars:
            key = (*(char in each for each in members), char == "\n")
            if key not in self._codes:
                pool = b"\n" if char == "\n" else _WORD_BYTES if key[0] else _OTHER_BYTES
                if not (free := set(pool).difference(self._codes.values())):
                    raise Unsupported
                self._codes[key] = min(free)
            self._table[ord(char)] = self._codes[key]

    def matches(self, text: str) -> Iterator[Found]:
        """Raises `Unsupported` at once, if at all."""
        if len(self._is_ascii) > 1 or ("\r" in text and self._kinds & {"crlf_start", "crlf_end"}):
            raise Unsupported
        if not text.isascii():
            self._learn("".join(char for char in set(text) if ord(char) not in self._table))
        engine = self._compiled(len(self._codes))
        return self._each(engine, text, text.translate(self._table).encode("latin-1"))

    @staticmethod
    def _each(engine: Any, text: str, data: bytes) -> Iterator[Found]:
        at = 0
        while at <= len(data) and (match := engine.search(data, at)):
            yield Found(text, match)
            at = max(match.end(), match.start() + 1)

    def _compile(self, _known_codes: int) -> Any:
        options = re2.Options()
        options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
        try:
            return re2.compile(self._spell(self._tree).encode(), options)
        except re2.error:
            raise Unsupported from None

    def _spell(self, node: Node) -> str:
        if isinstance(node, Chars):
            column = 1 + self._sets.index(node)
            members = "".join(f"\\x{code:02x}" for key, code in self._codes.items() if key[column])
            return f"[{members}]" if members else r"[^\x00-\xff]"
        if isinstance(node, Sequence):
            return "".join(self._in_sequence(node.items, at) for at in range(len(node.items)))
        if isinstance(node, Choice) and node.items:
            return f"(?:{'|'.join(map(self._spell, node.items))})"
        if isinstance(node, Repeat):
            most = "" if node.most is None else node.most
            return f"(?:{self._spell(node.node)}){{{node.least},{most}}}{'?' if node.lazy else ''}"
        if isinstance(node, Group) and not node.atomic:
            return f"({'?:' if node.number is None else ''}{self._spell(node.node)})"
        if isinstance(node, Anchor) and (kind := node.kind.replace("crlf", "line")) in _ANCHORS:
            return _ANCHORS[kind]
        raise Unsupported

    def _in_sequence(self, items: tuple[Node, ...], at: int) -> str:
        item = items[at]
        if isinstance(item, Anchor) and (side := _WORD_SIDE.get(item.kind)):
            if 0 <= at + side < len(items) and self._is_word(items[at + side], 0 if side > 0 else -1):
                return r"\b"
            raise Unsupported
        return self._spell(item)

    def _is_word(self, node: Node, edge: int) -> bool:
        def is_word(chars: Chars) -> bool:
            column = 1 + self._sets.index(chars)
            return all(key[0] for key in self._codes if key[column])

        return nodes.at_edge(node, edge, is_word)
