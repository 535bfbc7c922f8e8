"""ripgrep's syntax, which is that of Rust's `regex` crate, plus look-around and back-references."""

from siftline.pattern.cases import Fold, simple_fold
from siftline.pattern.descent import CONTROL_ESCAPES, LONE_BACKSLASH, OPEN_CLASS, Parser
from siftline.pattern.forms import cluster_at, in_any_form, with_decomposed
from siftline.pattern.nodes import (
    ASCII_WORD,
    Anchor,
    Backreference,
    Chars,
    Group,
    Node,
    Repeat,
    Sequence,
    difference,
    from_pairs,
    holds,
    intersection,
    is_one_character,
    negation,
    union,
)
from siftline.pattern.query import Query
from siftline.pattern.raw_bytes import ESCAPED_BYTES, as_bytes
from siftline.posix_classes import POSIX_CLASSES

NAMED_CLASSES = {**POSIX_CLASSES, "ascii": "\0\x7f", "word": "09AZ__az"}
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


def line_anchor(side: str, flags: frozenset[str], query: Query) -> Anchor:
    """What `^` (`start`) or `$` (`end`) means under a pattern's flags."""
    if "m" in flags and "R" in flags:
        return Anchor(f"crlf_{side}")
    return Anchor(f"line_{side}" if "m" in flags and (query.multiline or query.null_data) else side)


class RustParser(Parser):
    COUNT = r"\{\s*([0-9]+)\s*(?:(,)\s*([0-9]*)\s*)?\}"

    def __init__(self, text: str, fold: Fold | None, groups_before: int, query: Query) -> None:
        super().__init__(text, fold, groups_before)
        self.query = query
        chosen = {
            "i": fold,
            "m": True,
            "s": query.multiline and query.dotall,
            "R": query.crlf and query.verbatim,
            "u": query.unicode,
        }
        self.flags = frozenset(flag for flag, is_set in chosen.items() if is_set)
        self.line_ends = "" if query.multiline else "\0" if query.null_data else "\n"
        """The characters that no match may hold."""
        if self.line_ends == "\n" and "R" in self.flags:
            self.line_ends = "\r\n"

    def literal(self) -> Node:
        """The whole text, with no character special."""
        items = []
        while self.peek():
            items.append(self._literal(self.next("")))
        return Sequence(tuple(items))

    def _set_flags(self, flags: frozenset[str]) -> None:
        self.flags = flags
        self.fold = simple_fold if "i" in flags else None

    def _skip_blanks(self) -> None:
        if "x" in self.flags:
            self.take_match(r"(?:\s+|#.*)*")

    def _need_extension(self, what: str) -> None:
        if self.query.dialect == "rust":
            cause = f"{what} is not supported here"
            raise self.error(cause, needs="pcre")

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
            chars = self._finished(self._class())
            return with_decomposed(chars) if self.query.normalize else chars
        if char == ".":
            ends = "" if "s" in self.flags else "\n\n\r\r" if "R" in self.flags else "\n\n"
            return self._finished(negation(from_pairs(ends)))
        if char in "^$":
            return line_anchor("start" if char == "^" else "end", self.flags, self.query)
        if char in "*+?{":
            raise self.error(
                f"the {char} repeats nothing or is malformed; write \\{char} for the character itself"
            )
        if char == "\\" and (special := self._anchor_or_reference()):
            return special
        if char != "\\":
            return self._literal(char)
        member = self._escape()
        if isinstance(member, Chars):
            return self._finished(member)
        return self._exactly(member)

    def _literal(self, char: str) -> Node:
        """A character that has just been read, with the marks that combine with it."""
        if not self.query.normalize or self.text.isascii():
            return self._exactly(ord(char))
        cluster = cluster_at(self.text, self.at - 1)
        self.at += len(cluster) - 1
        return in_any_form(cluster, self._exactly)

    def _exactly(self, code: int) -> Chars:
        if code in ESCAPED_BYTES:
            return as_bytes(Chars(((code & 0xFF, code & 0xFF),)))
        return self._without_line_ends(self.char(code))

    def _finished(self, chars: Chars) -> Chars:
        """A class as it is matched: of bytes, where Unicode is off."""
        return self._without_line_ends(chars if "u" in self.flags else as_bytes(chars))

    def _without_line_ends(self, chars: Chars) -> Chars:
        for end in self.line_ends:
            if holds(chars, ord(end)):
                if is_one_character(chars):
                    cause = "it holds a newline, but one line is matched at a time"
                    raise self.error(cause, needs="multiline")
                # No line holds its LF or NUL, and a set is simpler to match if it keeps them.
                if end == "\r":
                    chars = difference(chars, from_pairs("\r\r"))
        return chars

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
        may_refer = self.text[self.at : self.at + 1] in "123456789k"  # Compiling the expression takes 0.5 ms.
        if may_refer and (reference := self.take_match(r"([1-9][0-9]?)|k<(\w+)>")):
            return self._reference(reference[1] or reference[2])
        return None

    def _reference(self, name: str) -> Node:
        self._need_extension("a back-reference")
        number = self._number(name)
        if number not in self.closed:
            raise self.error(f"a back-reference names group {name}, but no such group ends before it")
        return Backreference(number, ignore_case=bool(self.fold), unset_is_empty=False)

    def _number(self, name: str) -> int:
        """The number of a group among those of all the patterns, or 0 if it is unknown."""
        is_number = name.isascii() and name.isdigit() and len(name) < 9
        return self.groups_before + int(name) if is_number else self.names.get(name, 0)

    def _escape(self) -> int | Chars:
        char = self.next(LONE_BACKSLASH)
        if chars := _PERL_CLASSES.get(char.lower()) if char.isascii() else None:
            chars = Chars(chars.spans, "\\" + char.lower()) if "u" in self.flags else chars
            return negation(chars) if char.isupper() else chars
        if char in "pP" and (name := self.take_match(r"\{([^}]*)\}|(\w)")):
            if "u" not in self.flags:
                raise self.error("a Unicode class needs Unicode, which is turned off here")
            return self.unicode_class(name[1] or name[2] or "", char == "P")
        if char in _HEX_DIGITS and (
            digits := self.take_match(rf"\{{([0-9a-fA-F]{{1,8}})\}}|([0-9a-fA-F]{{{_HEX_DIGITS[char]}}})")
        ):
            code = int(digits[1] or digits[2], 16)
            if 0xD800 <= code < 0xE000:
                raise self.error(f"there is no character {code:#x}")
            is_byte = char == "x" and digits[2] and code > 127 and "u" not in self.flags
            return ESCAPED_BYTES[code - 128] if is_byte else code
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
            operator = self.next(OPEN_CLASS) + self.next(OPEN_CLASS)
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
            if named := self.take_match(rf"\[:(\^?)({'|'.join(NAMED_CLASSES)}):\]"):
                chars = self.cased(from_pairs(NAMED_CLASSES[named[2]]))
                return negation(chars) if named[1] else chars
            self.at += 1
            return self._class()
        first = last = self._point()
        self._skip_blanks()
        blanks = r"\s*" if "x" in self.flags else ""
        if self.peek() == "-" and self.take_match(rf"-(?!{blanks}[\]-])"):
            self._skip_blanks()
            last = self._point()
        elif isinstance(first, Chars):
            return first
        return self._range(first, last)

    def _range(self, first: int | Chars, last: int | Chars) -> Chars:
        if isinstance(first, Chars) or isinstance(last, Chars):
            raise self.error(r"a range must run between two characters; write \- for a hyphen")
        if "u" in self.flags:
            return self.span(first, last)
        if any(code > 127 and code not in ESCAPED_BYTES for code in (first, last)):
            raise self.error(r"with Unicode turned off, a class holds bytes; write them as \xNN")
        return self.span(first & 0xFF, last & 0xFF)

    def _point(self) -> int | Chars:
        char = self.next(OPEN_CLASS)
        return self._escape() if char == "\\" else ord(char)
