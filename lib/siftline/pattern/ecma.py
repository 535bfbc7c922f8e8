"""ECMAScript's syntax with no flags, web-legacy forms included, matching whole characters."""

import re

from siftline.pattern.cases import Fold
from siftline.pattern.descent import CONTROL_ESCAPES, LONE_BACKSLASH, OPEN_CLASS, Parser
from siftline.pattern.nodes import (
    ASCII_WORD,
    EMPTY,
    Anchor,
    Backreference,
    Chars,
    Group,
    Look,
    Node,
    from_pairs,
    negation,
    union,
)

_LINE_ENDS = "\n\n\r\r\u2028\u2029"
_SPACES = "\t\r  \xa0\xa0\u1680\u1680\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000\ufeff\ufeff"
_CLASSES = {"d": from_pairs("09"), "s": from_pairs(_SPACES + _LINE_ENDS), "w": ASCII_WORD}
_ANCHORS = {"b": "boundary", "B": "not_boundary", "A": "start", "z": "end", "Z": "end"}
_NAME = r"((?!\d)[\w$]+)"


class EcmaParser(Parser):
    COUNT = r"\{([0-9]+)(?:(,)([0-9]*))?\}"

    def __init__(self, text: str, fold: Fold | None, groups_before: int = 0) -> None:
        super().__init__(text, fold, groups_before)
        # What `\1` and `\k` mean depends on the groups of the whole pattern, later ones too.
        tokens = (
            re.finditer(rf"(?s)\\.|\[(?:\\.|[^\]\\])*\]|(\()(?:(?!\?)|\?<{_NAME}>)", text)
            if "(" in text
            else ()
        )
        self._all_groups = [token[2] for token in tokens if token[1]]

    def item(self) -> Node:
        if self.repeat(EMPTY):
            raise self.error(
                "a repeat follows nothing that can be repeated; put \\ before it to match it as text"
            )
        node = self._atom()
        if isinstance(node, Anchor) or (isinstance(node, Look) and node.opener.startswith("<")):
            return node
        return self.repeat(node) or node

    def _atom(self) -> Node:
        char = self.next("")
        if char == "(":
            return self._group()
        if char == "[":
            return self._class()
        if char == ".":
            return negation(from_pairs(_LINE_ENDS))
        if char in "^$":
            return Anchor("start" if char == "^" else "end")
        if char != "\\":
            return self.char(ord(char))
        if self.peek() in _ANCHORS:
            return Anchor(_ANCHORS[self.next("")], ascii=True)
        if (reference := self._reference()) is not None:
            return reference
        member = self._escape(in_class=False)
        return self.char(member) if isinstance(member, int) else member

    def _group(self) -> Node:
        if self.peek() != "?":
            return self.capture()
        if self.take("?:"):
            return Group(self.inside_group())
        if look := self.look():
            return look
        if named := self.take_match(rf"\?<{_NAME}>"):
            return self.capture(named[1])
        raise self.error("a (? starts no kind of group that ECMAScript knows; try (?:...) or (?<name>...)")

    def _reference(self) -> Node | None:
        start = self.at
        if self.peek() == "k" and any(self._all_groups):
            named = self.take_match(rf"k<{_NAME}>")
            if not named or named[1] not in self._all_groups:
                raise self.error(r"\k names no group")
            number = self._all_groups.index(named[1]) + 1
        else:
            digits = self.take_match("[1-9][0-9]{0,8}")
            number = int(digits[0]) if digits else 0
        if not 0 < number <= len(self._all_groups):
            self.at = start
            return None
        number += self.groups_before
        return Backreference(number, ignore_case=bool(self.fold), unset_is_empty=True)

    def _escape(self, in_class: bool) -> int | Chars:
        if octal := self.take_match("[0-3][0-7]{0,2}|[4-7][0-7]?"):
            return int(octal[0], 8)
        if pair := self.take_match(r"u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})"):
            return ord(bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be"))
        if digits := self.take_match(r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,6})\}"):
            return int(digits[1] or digits[2] or digits[3], 16)
        if name := self.take_match(r"([pP])\{([^}]*)\}"):
            return self.unicode_class(name[2], name[1] == "P")
        if self.peek() == "c":
            control = self.take_match("c[A-Za-z0-9_]" if in_class else "c[A-Za-z]")
            return ord(control[0][1]) % 32 if control else ord("\\")
        char = self.next(LONE_BACKSLASH)
        if char == "k" and any(self._all_groups):
            raise self.error(r"\k cannot stand in a class")
        if char in "dswDSW":
            return negation(_CLASSES[char.lower()]) if char.isupper() else _CLASSES[char]
        return 8 if char == "b" else CONTROL_ESCAPES.get(char, ord(char))

    def _class(self) -> Chars:
        negated = self.take("^")
        members = []
        while not self.take("]"):
            points = [self._point()]
            if self.take_match(r"-(?!\])"):
                points += [ord("-"), self._point()]
            if isinstance(points[0], int) and isinstance(points[-1], int):
                members.append(self.span(points[0], points[-1]))
            else:
                members += [self.char(point) if isinstance(point, int) else point for point in points]
        return negation(union(members)) if negated else union(members)

    def _point(self) -> int | Chars:
        char = self.next(OPEN_CLASS)
        return self._escape(in_class=True) if char == "\\" else ord(char)
