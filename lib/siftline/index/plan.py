"""Works out which grams a line must hold for a pattern to match it.

Whatever it does not understand asks for nothing, so a plan can only rule out text that cannot match.
"""

from collections.abc import Iterable
from typing import NamedTuple

from siftline.index.grams import BEYOND_ASCII, GRAM, fold, hashes
from siftline.pattern.nodes import Anchor, Chars, Choice, Group, Look, Node, Repeat, Sequence, children

_MAX_STRINGS = 32
_MAX_CLASS = 20
_MAX_COPIES = 8
_MAX_GRAMS = 24
_REPLACEMENT = 0xFFFD


class Plan(NamedTuple):
    needs_all: bool
    """Whether all the parts are needed, or any one."""
    parts: tuple["Plan | int", ...]
    """Plans, and hashes of grams."""


ANYTHING = Plan(True, ())
Strings = frozenset[bytes]
_EMPTY: Strings = frozenset([b""])


def plan(node: Node) -> Plan:
    needs = _Needs()
    needs.add(node)
    return needs.finish(_holding(BEYOND_ASCII) if _is_beyond_ascii(node) else ANYTHING)


def _is_beyond_ascii(node: Node) -> bool:
    """Whether every match has a character that is not ASCII."""
    if isinstance(node, Chars):
        return not node.spans or node.spans[0][0] > 127
    if isinstance(node, Look) or (isinstance(node, Repeat) and not node.least):
        return False
    return (all if isinstance(node, Choice) else any)(map(_is_beyond_ascii, children(node)))


def _any_of(plans: Iterable[Plan]) -> Plan:
    parts = tuple(dict.fromkeys(plans))
    return ANYTHING if ANYTHING in parts else parts[0] if len(parts) == 1 else Plan(False, parts)


def _holding(text: bytes) -> Plan:
    grams = hashes(text)
    return Plan(True, tuple(grams[:: len(grams) // _MAX_GRAMS + 1]))


def _product(left: Strings | None, right: Strings | None) -> Strings | None:
    if left is None or right is None or len(left) * len(right) > _MAX_STRINGS:
        return None
    return frozenset(a + b for a in left for b in right)


def _strings(node: Node) -> Strings | None:
    """All the folded texts that the node can match, if they are few."""
    if isinstance(node, Chars):
        spans = node.spans
        if node.unicode or sum(b - a + 1 for a, b in spans) > _MAX_CLASS:
            return None
        codes = [code for first, last in spans for code in range(first, last + 1)]
        if _REPLACEMENT in codes:  # It also stands for invalid bytes.
            return None
        return frozenset(fold(chr(code).encode(errors="surrogatepass")).lower() for code in codes)
    if isinstance(node, Anchor | Look):
        return _EMPTY
    if isinstance(node, Group):
        return _strings(node.node)
    if isinstance(node, Sequence):
        found: Strings | None = _EMPTY
        for item in node.items:
            if (found := _product(found, _strings(item))) is None:
                break
        return found
    options: list[Strings | None] = [None]
    if isinstance(node, Choice) and len(node.items) <= _MAX_STRINGS:
        options = list(map(_strings, node.items))
    elif isinstance(node, Repeat) and node.most is not None and node.most <= _MAX_COPIES:
        options, once = [_EMPTY], _strings(node.node)
        for _ in range(node.most):
            options.append(_product(options[-1], once))
        del options[: node.least]
    union = frozenset(text for option in options for text in option or ())
    return (
        None
        if None in options or len(union) > _MAX_STRINGS or max(map(len, union), default=0) > 999
        else union
    )


class _Needs:
    """Reads a sequence from left to right, keeping the texts that the match so far may end with."""

    def __init__(self) -> None:
        self._parts: list[Plan] = []
        self._tails = _EMPTY

    def add(self, node: Node) -> None:
        if isinstance(node, Sequence):
            for item in node.items:
                self.add(item)
        elif isinstance(node, Group):
            self.add(node.node)
        elif isinstance(node, Look) and "!" not in node.opener:
            self._parts.append(plan(node.node))
        elif (strings := _strings(node)) is not None:
            self._extend(strings)
        elif isinstance(node, Repeat) and node.least and (once := _strings(node.node)) is not None:
            for restart in (True, False):  # The run both starts and ends with its least copies.
                for _ in range(min(node.least, _MAX_COPIES)):
                    self._extend(once)
                if restart:
                    self._restart(_EMPTY)
        else:
            self._restart(_EMPTY)
            if isinstance(node, Choice):
                self._parts.append(_any_of(map(plan, node.items)))
            elif isinstance(node, Repeat) and node.least:
                self._parts.append(plan(node.node))

    def _extend(self, strings: Strings) -> None:
        if (longer := _product(self._tails, strings)) is not None and len(next(iter(longer), b"")) < 200:
            self._tails = longer
            return
        # Keep as much of the tails as still fits, for the grams that straddle the join.
        for keep in range(GRAM - 1, 0, -1):
            if (longer := _product(frozenset(tail[-keep:] for tail in self._tails), strings)) is not None:
                break
        self._restart(strings if longer is None else longer)

    def _restart(self, tails: Strings) -> None:
        self._parts.append(_any_of(map(_holding, sorted(self._tails))))
        self._tails = tails

    def finish(self, also: Plan) -> Plan:
        self._parts.append(also)
        self._restart(_EMPTY)
        return Plan(True, tuple(dict.fromkeys(part for part in self._parts if part != ANYTHING)))
