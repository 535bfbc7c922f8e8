"""ripgrep's syntax, which is that of Rust's `regex` crate, plus look-around and back-references."""

from siftline.pattern.cases import Fold, simple_fold
from siftline.pattern.descent import CONTROL_ESCAPES, Parser
from siftline.pattern.nodes import (
    ASCII_WORD,
    Anchor,
    Backreference,
    Chars,
    Group,
    Node,
    Repeat,
    from_pairs,
    intersection,
    negation,
    union,
)
from siftline.posix_classes import POSIX_CLASSES

_NAMED_CLASSES = {**POSIX_CLASSES, "ascii": "\0\x7f", "word": "09AZ__az"}
_PERL_CLASSES = {"d": from_pairs("09"), "s": from_pairs(POSIX_CLASSES["space"]), "w": ASCII_WORD}
_ANCHORS = {
    "b{start}": "word_start",
    "b{end}": "word_end",
    "b{start-half}": "not_after_word",
    "b{end-half}": "not_before_word",
    "b": "boundary",
    "B": "not_boundary",
    "<": "word_start",
    ">": "word_end",
    "A": "start",
    "z": "end",
}
_HEX_DIGITS = {"x": 2, "u": 4, "U": 8}
_OPEN_CLASS = r"a [ is not closed; write \[ for the character itself"


class RustParser(Parser):
    COUNT = r"\{\s*([0-9]+)\s*(?:(,)\s*([0-9]*)\s*)?\}"

    def __init__(
        self, text: str, fold: Fold | None, groups_before: int = 0, *, extended: bool = True
    ) -> None:
        super().__init__(text, fold, groups_before)
        self.extended = extended
        self.flags = frozenset("ui" if fold else "u")

    def _set_flags(self, flags: frozenset[str]) -> None:
        self.flags = flags
        self.fold = simple_fold if "i" in flags else None

    def _skip_blanks(self) -> None:
        if "x" in self.flags:
            self.take_match(r"(?:\s+|#.*)*")

    def _need_extension(self, what: str) -> None:
        if not self.extended:
            raise self.error(f"{what} is not supported here; search more broadly, or twice")

    def item(self) -> Node | None:
        self._skip_blanks()
        if self.peek() in ("", "|", ")") or (node := self._atom()) is None:
            return None
        depth = self.depth
        self._skip_blanks()
        while repeated := self.repeat(node):
            self.descend()
            self._skip_blanks()
            node = repeated
        self.depth = depth
        return node

    def _atom(self) -> Node | None:
        char = self.next("")
        if char == "(":
            return self._group()
        if char == "[":
            return self._class()
        if char == ".":
            return negation(from_pairs("\n\n"))
        if char in "^$":
            return Anchor("start" if char == "^" else "end")
        if char in "*+?{":
            raise self.error(
                f"the {char} repeats nothing or is malformed; write \\{char} for the character itself"
            )
        if char == "\\" and (special := self._anchor_or_reference()):
            return special
        member = self._escape() if char == "\\" else ord(char)
        if member == 10:
            raise self.error("a pattern is matched against one line at a time, so it cannot hold a newline")
        return self.char(member) if isinstance(member, int) else member

    def _group(self) -> Node | None:
        outer = self.flags
        node: Node | None
        if self.peek() != "?":
            node = self.capture()
        elif node := self.look():
            self._need_extension("look-around")
        elif named := self.take_match(r"\?P?<([^\W\d][\w.\[\]]*)>"):
            node = self.capture(named[1])
        elif reference := self.take_match(r"\?P=(\w+)\)"):
            node = self._reference(reference[1])
        elif flags := self.take_match(r"\?(?!\))([imsRUux]*)(?:-([imsRUux]+))?([:)])"):
            self._set_flags(outer.union(flags[1]).difference(flags[2] or ""))
            if flags[3] == ")":
                return None
            node = Group(self.inside_group())
        else:
            raise self.error("a (? starts no known kind of group; try (?:...), (?i) or (?<name>...)")
        self._set_flags(outer)
        return node

    def repeat(self, node: Node) -> Repeat | None:
        repeated = super().repeat(node)
        return repeated._replace(lazy=not repeated.lazy) if repeated and "U" in self.flags else repeated

    def cased(self, chars: Chars) -> Chars:
        either = super().cased(chars)
        return either if "u" in self.flags else union([chars, intersection(either, from_pairs("\0\x7f"))])

    def _anchor_or_reference(self) -> Node | None:
        for spelling, kind in _ANCHORS.items():
            if self.take(spelling):
                return Anchor(kind, ascii="u" not in self.flags)
        if reference := self.take_match(r"([1-9][0-9]?)|k<(\w+)>"):
            return self._reference(reference[1] or reference[2])
        return None

    def _reference(self, name: str) -> Node:
        self._need_extension("a back-reference")
        is_number = name.isascii() and name.isdigit() and len(name) < 9
        number = self.groups_before + int(name) if is_number else self.names.get(name, 0)
        if number not in self.closed:
            raise self.error(f"a back-reference names group {name}, but no such group ends before it")
        return Backreference(number, ignore_case=bool(self.fold), unset_is_empty=False)

    def _escape(self) -> int | Chars:
        char = self.next(r"it ends in a lone \; write \\ for the character itself")
        if chars := _PERL_CLASSES.get(char.lower()) if char.isascii() else None:
            chars = Chars(chars.spans, "\\" + char.lower()) if "u" in self.flags else chars
            return negation(chars) if char.isupper() else chars
        if char in "pP" and (name := self.take_match(r"\{([^}]*)\}|(\w)")):
            return self.unicode_class(name[1] or name[2] or "", char == "P")
        if char in _HEX_DIGITS and (
            digits := self.take_match(rf"\{{([0-9a-fA-F]{{1,8}})\}}|([0-9a-fA-F]{{{_HEX_DIGITS[char]}}})")
        ):
            code = int(digits[1] or digits[2], 16)
            if char == "x" and 127 < code < 256 and "u" not in self.flags:
                raise self.error("it asks for a raw byte, but text is searched; use --encoding latin-1")
            return code
        if char == "a" or char in CONTROL_ESCAPES:
            return CONTROL_ESCAPES.get(char, 7)
        if char.isalnum() or not char.isascii() or char in "<>":
            raise self.error(f"\\{char} is no known escape; write \\\\ for a backslash")
        return ord(char)

    def _class(self) -> Chars:
        self.descend()
        self._skip_blanks()
        negated = self.take("^")
        chars = self._members(first=True)
        while not self.take("]"):
            operator = self.next(_OPEN_CLASS) + self.next(_OPEN_CLASS)
            other = self._members(first=False)
            if operator == "~~":
                chars, other = union([chars, other]), intersection(chars, other)
            chars = intersection(chars, other if operator == "&&" else negation(other))
            if len(chars.unicode) > 20_000 or chars.unicode.count("&&") > 20:
                raise self.error("a class has too many operations")
        self.depth -= 1
        return negation(chars) if negated else chars

    def _members(self, first: bool) -> Chars:
        """The members of a class up to its end or its next operator."""
        members = []
        self._skip_blanks()
        while first and self.take("-"):
            members.append(self.char(ord("-")))
        if first and not members and self.take("]"):
            members.append(self.char(ord("]")))
        while not self.text.startswith(("]", "&&", "--", "~~"), self.at):
            members.append(self._member())
            self._skip_blanks()
        return union(members)

    def _member(self) -> Chars:
        if self.peek() == "[":
            if named := self.take_match(rf"\[:(\^?)({'|'.join(_NAMED_CLASSES)}):\]"):
                chars = self.cased(from_pairs(_NAMED_CLASSES[named[2]]))
                return negation(chars) if named[1] else chars
            self.at += 1
            return self._class()
        first = last = self._point()
        if self.peek() == "-" and self.take_match(r"-(?![\]-])"):
            last = self._point()
        elif isinstance(first, Chars):
            return first
        if isinstance(first, Chars) or isinstance(last, Chars):
            raise self.error(r"a range must run between two characters; write \- for a hyphen")
        return self.span(first, last)

    def _point(self) -> int | Chars:
        char = self.next(_OPEN_CLASS)
        return self._escape() if char == "\\" else ord(char)
