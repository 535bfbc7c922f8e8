"""PCRE2's syntax, as far as it differs from that of Rust's `regex` crate."""

import re

from siftline.pattern.descent import OPEN_CLASS
from siftline.pattern.nodes import (
    ASCII_WORD,
    Anchor,
    Chars,
    Choice,
    Group,
    Look,
    Node,
    Opaque,
    Repeat,
    Sequence,
    from_pairs,
    negation,
    union,
)
from siftline.pattern.rust import NAMED_CLASSES, RustParser
from siftline.pattern.spelling import source

_BLANKS = from_pairs("\t\t  \xa0\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000")
_BREAKS = from_pairs("\n\r\x85\x85\u2028\u2029")
_CR, _LF = from_pairs("\r\r"), from_pairs("\n\n")
_SETS = {"h": _BLANKS, "H": negation(_BLANKS), "v": _BREAKS, "V": negation(_BREAKS), "N": negation(_LF)}
_SPECIALS: dict[str, Node] = {
    "K": Opaque(r"\K"),
    "X": Opaque(r"\X"),
    "G": Opaque(r"\G"),
    "R": Group(Choice((Sequence((_CR, _LF)), _BREAKS)), atomic=True),
    "Z": Look(Sequence((Repeat(_LF, 0, 1), Anchor("end"))), "="),
}
_UNICODE_CLASSES = {"alpha": "L", "lower": "Ll", "upper": "Lu", "digit": "Nd"}


class PcreParser(RustParser):
    COUNT = r"\{[ \t]*([0-9]+|(?=,[ \t]*[0-9]))[ \t]*(?:(,)[ \t]*([0-9]*)[ \t]*)?\}"

    def parse(self) -> Node:
        self.line_ends = ""
        # Between \Q and \E nothing is special.
        self.text = re.sub(
            r"(?s)\\Q(.*?)(?:\\E|\Z)|\\E|(\\.)",
            lambda found: found[2] or re.sub(r"[^\w\x80-\U0010ffff]", r"\\\g<0>", found[1] or ""),
            self.text,
        )
        return super().parse()

    def item(self) -> Node | None:
        self._skip_blanks()
        if self.peek() in ("", "|", ")") or (node := self._atom()) is None:
            return None
        self._skip_blanks()
        if not (repeated := self.repeat(node)):
            return node
        return Group(repeated, atomic=True) if self.take("+") else repeated

    def _atom(self) -> Node | None:
        if self.peek() == "{" and not re.match(self.COUNT, self.text[self.at :]):
            return self._literal(self.next(""))
        return super()._atom()

    def _group(self) -> Node | None:
        if self.take_match(r"\?#[^)]*\)"):
            return None
        if verb := self.take_match(r"\*(SKIP|PRUNE|FAIL|F)\)"):
            return Opaque(f"(*{verb[1]})")
        if call := self.take_match(r"\?(?:R|([0-9]{1,4})|(?:&|P>)(\w+))\)"):
            return Opaque(f"(?&g{self._number(call[1] or call[2])})" if call[1] or call[2] else "(?R)")
        if named := self.take_match(r"\?'(\w+)'"):
            return self.capture(named[1])
        if condition := self.take_match(r"\?\([<']?(\w+)[>']?\)"):
            body = self.inside_group()
            branches = body.items if isinstance(body, Choice) else [body]
            return Opaque(f"(?(g{self._number(condition[1])}){'|'.join(map(source, branches))})")
        if re.match(r"\?[a-zA-Z-]*u[a-zA-Z-]*[:)]", self.text[self.at :]):
            raise self.error("PCRE2 has no flag u; use --no-unicode")
        if self.take("?>"):
            outer = self.flags
            group = Group(self.inside_group(), atomic=True)
            self._set_flags(outer)
            return group
        return super()._group()

    def _anchor_or_reference(self) -> Node | None:
        if self.peek() in ("<", ">"):
            return None
        if self.peek() in _SPECIALS:
            return _SPECIALS[self.next("")]
        if relative := self.take_match(r"g(?:\{-([0-9]{1,4})\}|-([0-9]{1,4}))"):
            return self._reference(
                str(self.groups - self.groups_before + 1 - int(relative[1] or relative[2]))
            )
        if reference := self.take_match(r"g([0-9]{1,4})|[gk]\{(\w+)\}|k'(\w+)'"):
            return self._reference(reference[1] or reference[2] or reference[3])
        return super()._anchor_or_reference()

    def _escape(self) -> int | Chars:
        if self.peek() in _SETS:
            return _SETS[self.next("")]
        if octal := self.take_match(r"(0[0-7]{0,2})|o\{([0-7]{1,7})\}"):
            return int(octal[1] or octal[2], 8)
        if control := self.take_match(r"c([ -~])"):
            return ord(control[1].upper()) ^ 64
        if digit := self.take_match(r"x([0-9a-fA-F])(?![0-9a-fA-F])"):
            return int(digit[1], 16)
        if char := self.take_match(r"[eb<>]|[^\0-\x7f]"):
            return {"e": 27, "b": 8}.get(char[0], ord(char[0]))
        return super()._escape()

    def _class(self) -> Chars:
        """Classes neither nest nor have operators."""
        negated = self.take("^")
        members = [self._member()]
        while not self.take("]"):
            members.append(self._member())
        return negation(union(members)) if negated else union(members)

    def _member(self) -> Chars:
        if named := self.take_match(rf"\[:(\^?)({'|'.join(NAMED_CLASSES)}):\]"):
            chars = self._named_class(named[2])
            return negation(chars) if named[1] else chars
        if not self.peek():
            raise self.error(OPEN_CLASS)
        first = self._point()
        if isinstance(first, Chars):
            return first
        return self._range(first, self._point() if self.take_match(r"-(?!\])") else first)

    def _named_class(self, name: str) -> Chars:
        if "u" not in self.flags:
            return self.cased(from_pairs(NAMED_CLASSES[name]))
        if name == "alnum":
            return union([self.unicode_class("L", False), self.unicode_class("N", False)])
        if name in _UNICODE_CLASSES:
            return self.unicode_class(_UNICODE_CLASSES[name], False)
        return Chars(ASCII_WORD.spans, r"\w") if name == "word" else from_pairs(NAMED_CLASSES[name])
