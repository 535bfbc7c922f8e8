"""Works out which grams a line must hold for a pattern to match it.

Whatever it does not understand asks for nothing, so a plan can only rule out text that cannot match.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from siftline.index import grams
from siftline.index.grams import BEYOND_ASCII, GRAM, SHAPE_BYTES, SHAPE_STARTS, SHAPES
from siftline.pattern.nodes import (
    REPLACEMENT_CHAR,
    Anchor,
    Chars,
    Choice,
    Group,
    Look,
    Node,
    Repeat,
    Sequence,
    ascii_part,
    children,
    descendants,
)
from siftline.pattern.pages import pages

_MAX_STRINGS = 32
_MAX_CLASS = 20
_MAX_COPIES = 8
_MAX_GRAMS = 32
_ENOUGH_GRAMS = 12
_EITHER_CASE = 0x100
"""It is added to a small letter that stands for its capital too."""
_SMALL = {_EITHER_CASE + code: code for code in range(128)}


class Plan(NamedTuple):
    needs_all: bool
    """Whether all the parts are needed, or any one."""
    parts: tuple["Plan | int", ...]
    """Plans, and hashes of grams."""
    is_one_text: bool = False
    """Whether the parts are the grams of one text, which lies within a line and so within a block."""


ANYTHING = Plan(True, ())
Strings = frozenset[str]
"""Texts with one character for each byte."""
_EMPTY: Strings = frozenset([""])


class _Alphabet(NamedTuple):
    """A way to read a pattern: as the text that it spells, or as the shape of that text."""

    spell: Callable[[Chars], Strings | None]
    """The texts that one character of a set may be, if they are few."""
    holding: Callable[[str], Plan]
    """What a block must have to hold a text."""
    overlap: int
    """One less than the length of a gram."""


def plan(node: Node, *, spans_lines: bool = False) -> Plan:
    beyond_ascii = _holding_text(BEYOND_ASCII.decode("latin-1"))
    parts = [_plan(node, _TEXT), beyond_ascii if _is_beyond_ascii(node) else ANYTHING]
    if not spans_lines and any(map(_is_class_of_digits, descendants(node))):
        # A shape is read from the ASCII members of each set, so it says nothing about other blocks.
        is_ascii = not any(isinstance(part, Chars) and _has_wide(part) for part in descendants(node))
        parts.append(_any_of([_plan(node, _SHAPE), *([] if is_ascii else [beyond_ascii])]))
    return _all_of(parts)


def _plan(node: Node, alphabet: _Alphabet) -> Plan:
    needs = _Needs(alphabet)
    needs.add(node)
    return needs.finish()


def _has_wide(chars: Chars) -> bool:
    return bool(chars.unicode) or any(last > 127 for _, last in chars.spans)


def _is_class_of_digits(node: Node) -> bool:
    return (
        isinstance(node, Chars)
        and _spell_shape(node) == frozenset("0")
        and node.spans[0][0] != node.spans[0][1]
    )


def _is_beyond_ascii(node: Node) -> bool:
    """Whether every match has a character that is not ASCII."""
    if isinstance(node, Chars):
        return not node.spans or node.spans[0][0] > 127
    if isinstance(node, Look) or (isinstance(node, Repeat) and not node.least):
        return False
    return (all if isinstance(node, Choice) else any)(map(_is_beyond_ascii, children(node)))


def _all_of(needs: Iterable[Plan | int]) -> Plan:
    return Plan(True, tuple(dict.fromkeys(need for need in needs if need != ANYTHING)))


def _any_of(plans: Iterable[Plan]) -> Plan:
    parts = tuple(dict.fromkeys(plans))
    if ANYTHING in parts:
        return ANYTHING
    return parts[0] if len(parts) == 1 else Plan(False, parts)


@lru_cache(maxsize=1024)
def _spell_text(chars: Chars) -> Strings | None:
    if chars.unicode or sum(last - first + 1 for first, last in chars.spans) > _MAX_CLASS:
        return None
    codes = [code for first, last in chars.spans for code in range(first, last + 1)]
    if REPLACEMENT_CHAR in codes:
        return None
    texts = {grams.fold(chr(code).encode(errors="surrogatepass")).decode("latin-1") for code in codes}
    both = {text for text in texts if "a" <= text <= "z" and text.upper() in texts}
    others = (text for text in texts if text.lower() not in both)
    return frozenset([*others, *(chr(_EITHER_CASE + ord(text)) for text in both)])


def _holding_text(text: str) -> Plan:
    if "\n" in text:
        return _all_of(map(_holding_text, text.split("\n")))
    data = text.translate(_SMALL).encode("latin-1")
    needs: list[Plan | int] = []
    for end in range(GRAM, len(data) + 1):
        gram = data[end - GRAM : end]
        small = grams.gram_hash(gram)
        is_either = ord(text[end - 1]) > _EITHER_CASE
        needs.append(Plan(False, (small, grams.gram_hash(gram.upper()))) if is_either else small)
    # A short gram says nothing that the long ones do not, except where one of them is a false positive.
    short = [grams.gram_hash(data[end - 3 : end]) for end in range(3, len(data) + 1)]
    needs = [*needs[:: len(needs) // _MAX_GRAMS + 1], *short[: max(_ENOUGH_GRAMS - len(needs), 0)]]
    return Plan(True, tuple(dict.fromkeys(needs)), is_one_text=bool(needs))


@lru_cache(maxsize=1024)
def _spell_shape(chars: Chars) -> Strings | None:
    classes = b"".join(SHAPES[first : last + 1] for first, last in ascii_part(chars.spans))
    return frozenset(classes.decode()) or None


def _holding_shape(shape: str) -> Plan:
    starts = (at for at in range(1, len(shape)) if shape.startswith("000", at) and shape[at - 1] != "0")
    windows = (shape[at - lead :][:SHAPE_BYTES] for at in starts for lead in SHAPE_STARTS if lead <= at)
    whole = [window.encode() for window in windows if len(window) == SHAPE_BYTES]
    return _all_of(each for window in whole for each in grams.shape_hashes(window))


_TEXT = _Alphabet(_spell_text, _holding_text, GRAM - 1)
_SHAPE = _Alphabet(_spell_shape, _holding_shape, SHAPE_BYTES - 1)


def _product(left: Strings | None, right: Strings | None) -> Strings | None:
    if left is None or right is None or len(left) * len(right) > _MAX_STRINGS:
        return None
    return frozenset(a + b for a in left for b in right)


def _strings(node: Node, alphabet: _Alphabet) -> Strings | None:
    """All the texts that the node can match, if they are few."""
    if isinstance(node, Chars):
        return alphabet.spell(node)
    if isinstance(node, Anchor | Look):
        return _EMPTY
    if isinstance(node, Group):
        return _strings(node.node, alphabet)
    if isinstance(node, Sequence):
        found: Strings | None = _EMPTY
        for item in node.items:
            if (found := _product(found, _strings(item, alphabet))) is None:
                break
        return found
    options: list[Strings | None] = [None]
    if isinstance(node, Choice) and len(node.items) <= _MAX_STRINGS:
        options = [_strings(item, alphabet) for item in node.items]
    elif isinstance(node, Repeat) and node.most is not None and node.most <= _MAX_COPIES:
        options, once = [_EMPTY], _strings(node.node, alphabet)
        for _ in range(node.most):
            options.append(_product(options[-1], once))
        del options[: node.least]
    union = frozenset(text for option in options for text in option or ())
    if None in options or len(union) > _MAX_STRINGS or max(map(len, union), default=0) > 999:
        return None
    return union


class _Needs:
    """Reads a sequence from left to right, keeping the texts that the match so far may end with."""

    def __init__(self, alphabet: _Alphabet) -> None:
        self._alphabet = alphabet
        self._parts: list[Plan] = []
        self._tails = _EMPTY

    def add(self, node: Node) -> None:
        alphabet = self._alphabet
        if isinstance(node, Sequence):
            for item in node.items:
                self.add(item)
        elif isinstance(node, Group):
            self.add(node.node)
        elif isinstance(node, Look) and "!" not in node.opener:
            self._parts.append(_plan(node.node, alphabet))
        elif (strings := _strings(node, alphabet)) is not None:
            self._extend(strings)
        elif isinstance(node, Repeat) and node.least and (once := _strings(node.node, alphabet)) is not None:
            for restart in (True, False):  # The run both starts and ends with its least copies.
                for _ in range(min(node.least, _MAX_COPIES)):
                    self._extend(once)
                if restart:
                    self._restart(_EMPTY)
        else:
            self._restart(_EMPTY)
            if isinstance(node, Chars) and (found := pages(node)):
                texts = (grams.page_text(page).decode("latin-1") for page in found)
                self._parts.append(_any_of(map(_holding_text, texts)))
            elif isinstance(node, Choice):
                self._parts.append(_any_of(_plan(item, alphabet) for item in node.items))
            elif isinstance(node, Repeat) and node.least:
                self._parts.append(_plan(node.node, alphabet))

    def _extend(self, strings: Strings) -> None:
        if (longer := _product(self._tails, strings)) is not None and len(next(iter(longer), "")) < 200:
            self._tails = longer
            return
        # Keep as much of the tails as still fits, for the grams that straddle the join.
        for keep in range(self._alphabet.overlap, 0, -1):
            if (longer := _product(frozenset(tail[-keep:] for tail in self._tails), strings)) is not None:
                break
        self._restart(strings if longer is None else longer)

    def _restart(self, tails: Strings) -> None:
        self._parts.append(_any_of(map(self._alphabet.holding, sorted(self._tails))))
        self._tails = tails

    def finish(self) -> Plan:
        self._restart(_EMPTY)
        return _all_of(self._parts)
