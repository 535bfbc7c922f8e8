"""A query's patterns, ready to be matched against text."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from itertools import islice, pairwise
from operator import methodcaller
from time import monotonic
from typing import TYPE_CHECKING, Any

from siftline.errors import SiftlineError
from siftline.pattern import nodes
from siftline.pattern.nodes import Anchor, Chars, Choice, Node, Repeat, Sequence
from siftline.pattern.parsing import bounded, parse
from siftline.pattern.query import Query
from siftline.pattern.spelling import source
from siftline.records import Ranges

if TYPE_CHECKING:
    from siftline.pattern.linear import LinearEngine

_PATIENCE = 0.03
"""The seconds of backtracking after which the linear engine is tried. Each megabyte of text adds as much."""
_GAP = Repeat(Chars(((0, nodes.LAST_CHAR),)), 0, None)
_REFERENCE = r"\$(?:\$|\{(\w+)\}|(\w+))"


class Pattern:
    """The methods that match take the seconds that they may spend, and raise `TimeoutError` after them."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self.ecma = query.dialect.startswith("ecma")
        branches, self._names, _ = parse(query)
        self._tree = bounded(branches[0] if len(branches) == 1 else Choice(tuple(branches)), query)
        self.branches = [bounded(branch, query) for branch in branches]
        """One tree for each pattern."""
        self._leaves = {node for node in nodes.descendants(self._tree) if not nodes.children(node)}
        self._sets = [leaf for leaf in self._leaves if isinstance(leaf, Chars)]
        self.is_literal = all(map(_is_literal, self.branches))
        """Whether matching cannot run away, so that the standard engine will do and needs no clock."""
        self._may_be_empty = not nodes.shortest(self._tree)
        self._is_slow = False
        """Whether backtracking has run out of patience, so that the linear engine comes first."""
        self._linear: dict[object, LinearEngine] = {}
        self.has_bytes = any(chars.raw for chars in self._sets)
        self.is_bytewise = self.has_bytes or (
            query.verbatim and query.ranges and self._may_be_empty and query.dialect != "pcre"
        )
        """Whether a match may start or end inside a character. In ripgrep, an empty one may."""
        self.is_multiline = query.multiline and (query.dialect == "pcre" or self._touches_line_ends())
        """Whether a file must be matched as a whole, and not line by line."""
        self.spans_lines = self.is_multiline or query.null_data
        """Whether a match may hold a LF."""

    def _touches_line_ends(self) -> bool:
        if self._query.null_data:
            return any(nodes.holds(chars, 0) for chars in self._sets)
        has_anchor = any(
            isinstance(leaf, Anchor) and leaf.kind in nodes.LINE_ANCHORS for leaf in self._leaves
        )
        return has_anchor or any(nodes.holds(chars, 10) for chars in self._sets)

    @cached_property
    def tree(self) -> Node:
        """What every match is made of, with a gap for each raw byte and for each end of a line."""
        if not self.has_bytes and not self.spans_lines:
            return self._tree

        def is_gap(leaf: Node) -> bool:
            return isinstance(leaf, Chars) and (leaf.raw or (self.spans_lines and nodes.holds(leaf, 10)))

        return nodes.with_leaves(self._tree, lambda leaf: _GAP if is_gap(leaf) else leaf)

    @property
    def is_beyond_ascii(self) -> bool:
        """Whether it asks for a character that other encodings spell in another way."""
        return any(not (chars.raw or nodes.ascii_part(chars.spans)) for chars in self._sets)

    @cached_property
    def has_anchors(self) -> bool:
        return any(isinstance(leaf, Anchor) for leaf in self._leaves)

    @property
    def plain_text(self) -> str | None:
        """The one text that it matches wherever that stands, if it is as simple as that."""
        return None if self.has_anchors else self._only_text

    @cached_property
    def _only_text(self) -> str | None:
        """The one text that it matches, though anchors may limit where."""
        parts = reversed(list(nodes.descendants(self._tree)))
        items = [part for part in parts if not isinstance(part, Sequence | Anchor)]
        sets = [item for item in items if isinstance(item, Chars) and not item.raw]
        codes = [chars.spans[0][0] for chars in sets if nodes.is_one_character(chars)]
        return "".join(map(chr, codes)) if items and len(codes) == len(items) else None

    @property
    def needs_nul(self) -> bool:
        return Chars(((0, 0),)) in self._sets

    @property
    def names_cr(self) -> bool:
        """Whether every match has a CR that the pattern spells out."""
        return nodes.always_has(self._tree, Chars(((13, 13),)))

    @cached_property
    def needs_cr(self) -> bool:
        return any(nodes.holds(chars, 13) for chars in self._sets)

    def _compile(self, tree: Node) -> Any:
        if self.is_literal:
            return re.compile(source(tree))
        import regex

        try:
            return regex.compile(source(tree), regex.VERSION1)
        except (regex.error, RecursionError) as error:
            raise SiftlineError("invalid_pattern", f"the pattern cannot be compiled: {error}") from None

    @cached_property
    def _engine(self) -> Any:
        is_everyday = self.is_literal and all(last < 0xD800 for each in self._sets for _, last in each.spans)
        if self._query.verbatim and not is_everyday:
            from siftline.pattern.raw_bytes import avoiding_invalid

            return self._compile(nodes.with_leaves(self._tree, avoiding_invalid))
        return self._compile(self._tree)

    @cached_property
    def _byte_engine(self) -> Any:
        from siftline.pattern.raw_bytes import over_bytes

        return self._compile(nodes.with_leaves(self._tree, over_bytes))

    def is_in(self, text: str, seconds: float) -> bool:
        return bool(self._matches(text, seconds, 1))

    def ranges(self, text: str, seconds: float) -> Ranges:
        """Every match from left to right."""
        ranges = [match.span() for match in self._matches(text, seconds)]
        if self.is_bytewise and not text.isascii():
            from siftline.pattern.raw_bytes import in_characters

            return in_characters(text, ranges)
        return ranges

    def are_in(self, lines: list[str]) -> list[object] | None:
        """`is_in` for many lines at a fraction of the cost, or None if they must be taken one by one."""
        if self.is_bytewise or self._is_slow:
            return None
        search = self._engine.search if self.is_literal else partial(self._engine.search, timeout=_PATIENCE)
        try:
            return list(map(search, lines))
        except TimeoutError:
            return None

    def ranges_in(self, lines: list[str]) -> list[Ranges] | None:
        """The same for `ranges`."""
        if self._may_be_empty or self.is_bytewise or self._is_slow:
            return None
        if self._only_text:
            return self._ranges_of_text(self._only_text, lines)
        find = self._engine.finditer if self.is_literal else partial(self._engine.finditer, timeout=_PATIENCE)
        span = re.Match.span if self.is_literal else methodcaller("span")
        try:
            return [list(map(span, found)) for found in map(find, lines)]
        except TimeoutError:
            return None

    def _ranges_of_text(self, text: str, lines: list[str]) -> list[Ranges]:
        """Lines share the list for a lone match at the same column, which is cheap to make and to send."""
        lone, is_anchored = _lone_matches(len(text)), self.has_anchors
        return [
            lone[at]
            if 0 <= (at := line.find(text)) < len(lone)
            and at == line.rfind(text)
            and (not is_anchored or self._engine.match(line, at))
            else [match.span() for match in self._engine.finditer(line)]
            for line in lines
        ]

    def replacements(self, text: str, seconds: float) -> list[str]:
        """What the query's replacement makes of each match."""
        parts = self._template
        return [
            "".join([part if isinstance(part, str) else match[part] or "" for part in parts])
            for match in self._matches(text, seconds)
        ]

    @cached_property
    def _template(self) -> list[str | int]:
        """The replacement, as texts and the numbers of groups. An unknown group stands for nothing."""
        template = self._query.replacement or ""
        groups = {"": 0} | {name[1:]: number for name, number in self._engine.groupindex.items()}
        groups |= {name: groups[str(number)] for name, number in self._names.items()}
        parts: list[str | int] = []
        at = 0
        for found in re.finditer(_REFERENCE, template, re.ASCII):
            name = found[1] or found[2]
            parts += template[at : found.start()], groups.get(name.lstrip("0"), "") if name else "$"
            at = found.end()
        return [part for part in (*parts, template[at:]) if part != ""]

    def _matches(self, text: str, seconds: float, most: int | None = None) -> list[Any]:
        """Backtracking is the fastest on most text, and the linear engine takes over where it is not."""
        engine, is_in_bytes = self._engine, self.is_bytewise and not text.isascii()
        if is_in_bytes:
            from siftline.pattern.raw_bytes import byte_by_byte

            engine, text = self._byte_engine, byte_by_byte(text)
        matches = None
        if not self._is_slow:
            patience = min(seconds, _PATIENCE * (1 + len(text) / 1e6))
            try:
                matches = self._backtracking(engine, text, patience, most)
            except TimeoutError:
                self._is_slow = True
        if matches is None:
            matches = self._in_linear_time(text, is_in_bytes, most)
        if matches is None:
            matches = self._backtracking(engine, text, seconds, most)
        if self.ecma or not self._may_be_empty:
            return matches
        # An empty match does not count just after another match.
        return matches[:1] + [b for a, b in pairwise(matches) if b.end() != a.end()]

    def _backtracking(self, engine: Any, text: str, seconds: float, most: int | None) -> list[Any]:
        deadline = monotonic() + seconds
        matches = list(islice(engine.finditer(text, **self._limit(seconds)), most))
        if self._may_be_empty and any(a.start() == a.end() == b.start() for a, b in pairwise(matches)):
            return list(self._stepping_over_empty(engine, text, deadline))
        return matches

    def _in_linear_time(self, text: str, is_in_bytes: bool, most: int | None) -> list[Any] | None:
        from siftline.pattern.linear import LinearEngine, Unsupported
        from siftline.pattern.raw_bytes import avoiding_invalid, over_bytes

        has_invalid = self._query.verbatim and not text.isascii() and re.search("[\udc80-\udcff]", text)
        change = over_bytes if is_in_bytes else avoiding_invalid if has_invalid else None
        try:
            if change not in self._linear:
                self._linear[change] = LinearEngine(
                    nodes.with_leaves(self._tree, change) if change else self._tree
                )
            return list(islice(self._linear[change].matches(text), most))
        except Unsupported:
            return None

    def _limit(self, seconds: float) -> dict[str, float]:
        if seconds <= 0:
            raise TimeoutError
        return {} if self.is_literal else {"timeout": seconds}

    def _stepping_over_empty(self, engine: Any, text: str, deadline: float) -> Iterator[Any]:
        """Every dialect moves one character on after an empty match, where Python tries again in place."""
        at = 0
        while at <= len(text) and (match := engine.search(text, at, **self._limit(deadline - monotonic()))):
            yield match
            at = max(match.end(), match.start() + 1)


def compile_query(query: Query) -> Pattern:
    """Raises `SiftlineError` with the code `invalid_pattern` or `invalid_option`."""
    query.check()
    # Queries that differ only in what they report share a pattern, and so its slowly compiled scanner.
    same = query._replace(
        patterns=tuple(query.patterns),
        targets=(),
        max_count=None,
        before=0,
        after=0,
        ranges=query.ranges and query.verbatim,
        count_only=False,
        count_matches=False,
        merge_context=False,
    )
    return _compiled(same)


_compiled = lru_cache(maxsize=16)(Pattern)


@lru_cache(maxsize=4)
def _lone_matches(length: int) -> list[Ranges]:
    return [[(start, start + length)] for start in range(200)]


def _is_literal(node: Node) -> bool:
    if isinstance(node, Chars):
        return not node.unicode
    if isinstance(node, Choice):
        return all(map(_is_literal, node.items))
    return isinstance(node, Sequence) and all(
        _is_literal(item) if type(item) is Chars else _is_spelling(item) for item in node.items
    )


def _is_spelling(node: Node) -> bool:
    """Whether it is a choice among literals that start differently, so that at most one is tried in full."""
    if not isinstance(node, Choice) or not all(isinstance(item, Sequence) for item in node.items):
        return False
    firsts = [nodes.children(item)[:1] for item in node.items]
    return _is_literal(node) and all(firsts) and len(set(firsts)) == len(firsts)
