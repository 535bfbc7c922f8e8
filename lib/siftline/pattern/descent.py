"""What the dialects' parsers share: alternation, sequences, groups and Unicode properties."""

import re
from abc import ABC, abstractmethod

from siftline.errors import SiftlineError
from siftline.pattern.cases import Fold, any_case
from siftline.pattern.nodes import (
    LAST_CHAR,
    Chars,
    Choice,
    Group,
    Look,
    Node,
    Repeat,
    Sequence,
    invalid_pattern,
    merged,
    negation,
)

MAX_NESTING = 50
CONTROL_ESCAPES = {"f": 12, "n": 10, "r": 13, "t": 9, "v": 11}
OPEN_CLASS = r"a [ is not closed; write \[ for the character itself"
LONE_BACKSLASH = r"it ends in a lone \; write \\ for the character itself"
_BOUNDS: dict[str, tuple[int, int | None]] = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_ANY_CASE = {
    **dict.fromkeys(("lu", "ll", "lt", "uppercaseletter", "lowercaseletter", "titlecaseletter"), "LC"),
    **dict.fromkeys(("upper", "lower", "uppercase", "lowercase"), "Cased"),
}


class Parser(ABC):
    COUNT: str
    """A regular expression for `{n,m}`, whose groups are n, the comma and m."""

    def __init__(self, text: str, fold: Fold | None, groups_before: int = 0) -> None:
        self.text = text
        self.at = 0
        self.fold = fold
        self.groups = self.groups_before = groups_before
        self.names: dict[str, int] = {}
        self.closed: set[int] = set()
        self.depth = 0
        self.letters: list[str] = []
        """The characters that the pattern spells out, for smart case."""

    @abstractmethod
    def item(self) -> Node | None:
        """One atom with its repeats, or None for something that matches nothing itself."""

    def parse(self) -> Node:
        node = self.choice()
        if self.at < len(self.text):
            raise self.error(r"a ) has no (; write \) for the character itself")
        return node

    def error(self, cause: str, **details: str) -> SiftlineError:
        return invalid_pattern(self.text, cause, **details)

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def next(self, missing: str) -> str:
        if not (char := self.peek()):
            raise self.error(missing)
        self.at += 1
        return char

    def take(self, text: str) -> bool:
        found = self.text.startswith(text, self.at)
        if found:
            self.at += len(text)
        return found

    def take_match(self, expression: str) -> re.Match[str] | None:
        if found := re.compile(expression).match(self.text, self.at):
            self.at = found.end()
        return found

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"it is nested more than {MAX_NESTING} deep")

    def choice(self) -> Node:
        branches = [self.sequence()]
        while self.take("|"):
            branches.append(self.sequence())
        return Choice(tuple(branches)) if len(branches) > 1 else branches[0]

    def sequence(self) -> Node:
        items: list[Node] = []
        while self.peek() not in ("", "|", ")"):
            match self.item():
                case Group(Sequence(inner), number=None, atomic=False):
                    items += inner  # Then `(?i:text)` is known to be as simple as `text`.
                case item if item is not None:
                    items.append(item)
        return Sequence(tuple(items))

    def inside_group(self) -> Node:
        self.descend()
        node = self.choice()
        self.next(r"a ( is not closed; write \( for the character itself")
        self.depth -= 1
        return node

    def capture(self, name: str | None = None) -> Group:
        number = self.groups = self.groups + 1
        if name is not None and self.names.setdefault(name, number) != number:
            raise self.error(f"two groups are named {name}")
        group = Group(self.inside_group(), number)
        self.closed.add(number)
        return group

    def look(self) -> Look | None:
        """Look-around, just after its opening parenthesis."""
        for opener in ("=", "!", "<=", "<!"):
            if self.take("?" + opener):
                return Look(self.inside_group(), opener)
        return None

    def repeat(self, node: Node) -> Repeat | None:
        """The node with the repeat that follows it, if one does."""
        if bounds := _BOUNDS.get(self.peek()):
            self.at += 1
        elif self.peek() == "{" and (count := self.take_match(self.COUNT)):
            least, comma, most = count[1] or "0", count[2], count[3] or ""
            if max(len(least), len(most)) > 9:
                raise self.error("a repeat count is too large")
            bounds = (int(least), int(most) if most else None if comma else int(least))
            if bounds[1] is not None and bounds[0] > bounds[1]:
                raise self.error(f"the counts of {count[0]} are in the wrong order")
        return Repeat(node, *bounds, lazy=self.take("?")) if bounds else None

    def span(self, first: int, last: int) -> Chars:
        if max(first, last) > LAST_CHAR:
            raise self.error(f"there is no character {max(first, last):#x}")
        if first > last:
            raise self.error(f"the range {chr(first)}-{chr(last)} is in the wrong order")
        self.letters += chr(first), chr(last)
        return self.cased(Chars(((first, last),)))

    def char(self, code: int) -> Chars:
        return self.span(code, code)

    def cased(self, chars: Chars) -> Chars:
        return any_case(chars, self.fold) if self.fold else chars

    def unicode_class(self, name: str, negated: bool) -> Chars:
        import regex

        if "!=" in name:
            name, negated = name.replace("!=", "=", 1), not negated
        if self.fold:
            name = _ANY_CASE.get(re.sub(r"^.*[=:]|[ _-]", "", name).lower(), name)
        source = f"\\p{{{name}}}"
        try:
            if not re.fullmatch(r"[\w .-]+([=:][\w .-]+)?", name, re.ASCII):
                raise ValueError(name)
            members = regex.findall(source, "".join(map(chr, range(128))))
        except (regex.error, ValueError, OverflowError):
            raise self.error(f"there is no Unicode class {name!r}; try L, Greek or Han") from None
        chars = Chars(merged((ord(char), ord(char)) for char in members), source)
        return negation(chars) if negated else chars
