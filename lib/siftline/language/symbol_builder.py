"""Makes symbols of the definitions that were extracted: their names, owners, lines and signatures."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from siftline.language.extraction import Definition
from siftline.language.grammars.description import Node
from siftline.language.languages import JAVASCRIPTS, LANGUAGES
from siftline.language.parser import Extent, Lines, extent, indent_of

FUNCTIONS = frozenset({"function", "method", "constructor", "property"})
TYPES = frozenset({"class", "struct", "interface", "trait", "enum", "type", "module"})
VALUES = frozenset({"variable", "constant", "field"})
"""The other kinds are `macro`, `declaration` (a function with no body), `impl`, `namespace` and `heading`."""

MAX_SIGNATURE = 200
MAX_LINE = 100_000
"""A longer line is minified or is data, and what it defines could not be shown apart."""
MAX_DEPTH = 32
"""Symbols nested deeper count as part of the one around them."""

_OVERLOAD = ("@overload", "@typing.overload", "@t.overload")
_NO_OWNERS = ("", "prototype", "this", "module", "exports", "self")
_NOT_IN_A_NAME = VALUES | {"namespace", "type"}
# The line breaks at the ends of a list that has an item on each line.
_IN_BRACKETS = re.compile(r"(?<=\()\s++|(?<=\w<)\r?\n\s*+|,?(?<!\s)(?:\s++(?=\))|\r?\n\s*+(?=>))")


class Symbol(NamedTuple):
    name: str
    kind: str
    line: int
    """The line of the name."""
    end_line: int
    signature: str
    depth: int
    first_line: int
    """Where it starts, with the comments and decorators above it."""
    qualified: str
    """The name after those of its owners, as in `Kettle.boil`."""
    within: str = ""
    """The namespace or the variable directly around it, which is left out of `qualified`."""

    @property
    def owner(self) -> str:
        """The last name before its own in `qualified`, if there is one."""
        return self.qualified[: -len(self.name) - 1].rpartition(".")[2]

    @property
    def is_declaration(self) -> bool:
        """Whether it only announces or extends what is defined elsewhere."""
        is_external = self.kind == "variable" and self.signature.startswith("extern ")
        return is_external or self.kind in ("declaration", "impl")


def _name_parts(written: str, language: str) -> list[str]:
    """`A<T>::b` and `A.prototype.b` are both `b` of `A`."""
    written = normalize("NFC", written.removeprefix("r#") if language == "rust" else written)
    if written.isidentifier() or language == "bash":
        return [written]
    if not re.search(r"\w", written):
        return [written.strip("()") or written]
    written, keyword, operator = " ".join(written[:MAX_SIGNATURE].split()).partition("operator")
    if language == "php":
        written = written.removeprefix("$")
    if language != "haskell":
        written = re.sub(r"<.*>|[\"'`]", "", written)
    parts = re.split(r"::?|\.", written)
    if operator[:1].isspace():
        operator = operator.partition("(")[0] or operator
    parts[-1] += keyword + operator
    return [*(part for part in parts[:-1] if part not in _NO_OWNERS), parts[-1].strip()]


class SymbolBuilder:
    """The symbols of one text."""

    def __init__(self, text: str, language: str, comments: list[Extent], decorators: list[Extent]) -> None:
        self.text, self.language, self.comments = text, language, sorted(comments)
        self.lines = Lines(text)
        self.decorator_ends = dict(decorators)
        # For comments and decorators that start a line: from their last line to their first.
        self.lead_above: dict[int, int] = {}
        for start, end in sorted(comments + decorators):
            starts_its_line = self._before(start).strip() in ("", "template")
            # The parser may make up an empty node to get past an error.
            if starts_its_line and start < end and not text.startswith("#!/", start):
                self.lead_above.setdefault(self.lines.number(end - 1), self.lines.number(start))
        self.symbols: list[Symbol] = []
        self.members: dict[str, Symbol] = {}
        self.names: dict[int, int] = {}
        """For the offset at which each defined name ends, its index in `symbols`."""

    def _before(self, offset: int) -> str:
        """What precedes an offset on its line, or the end of that."""
        return self.text[max(offset - MAX_SIGNATURE, 0) : offset].rpartition("\n")[2].lstrip("\ufeff")

    def add(self, definitions: list[Definition]) -> None:
        around: list[tuple[Definition, int]] = []
        taken = 0  # The last line that belongs to an earlier symbol.
        for definition in sorted(definitions, key=lambda each: (each.start, -each.end, each.name_start)):
            previous = None
            while around and (around[-1][0].end <= definition.start or around[-1][0][:2] == definition[:2]):
                previous = around.pop()[1]
                taken = max(taken, self.symbols[previous].end_line)
            if len(around) >= MAX_DEPTH:
                continue
            if definition.kind == "member":
                if self.language != "cpp" or not self._is_followed_by_parameters(definition):
                    self._add_member(definition, [self.symbols[at] for _, at in around])
                    continue
                definition = definition._replace(kind="declaration")
            symbol = self._symbol(definition, [self.symbols[at] for _, at in around], taken)
            if symbol is None:
                continue
            if around and self._repeats(symbol, self.symbols[around[-1][1]]):
                self.names[definition.name_end] = around[-1][1]
                continue
            if previous is not None and self._is_clause_of(symbol, self.symbols[previous]):
                first = self.symbols[previous]
                kind = symbol.kind if first.kind == "declaration" else first.kind
                self.symbols[previous] = first._replace(end_line=symbol.end_line, kind=kind)
                index = previous
            else:
                index = len(self.symbols)
                self.symbols.append(symbol)
            self.names[definition.name_end] = index
            around.append((definition, index))
            taken = symbol.line

    def _is_followed_by_parameters(self, definition: Definition) -> bool:
        return self.text[definition.name_end : definition.name_end + 4].lstrip(" \t").startswith("(")

    def _add_member(self, definition: Definition, around: list[Symbol]) -> None:
        """Only the first assignment to `self.name` defines it."""
        owner = next((each for each in reversed(around) if each.kind in TYPES), None)
        name = normalize("NFC", self.text[definition.name_start : definition.name_end])
        line, last = self.lines.number(definition.name_start), self.lines.number(definition.end - 1)
        if owner and name and len(self.lines.text(line)) <= MAX_LINE:
            first, qualified = self.lines.number(definition.start), f"{owner.qualified}.{name}"
            member = Symbol(name, "field", line, last, "", len(around), first, qualified)
            self.members.setdefault(qualified, member)

    @staticmethod
    def _repeats(symbol: Symbol, parent: Symbol) -> bool:
        """`pot.fill = function fill() {}` defines one function."""
        same = (symbol.name, symbol.line, symbol.end_line) == (parent.name, parent.line, parent.end_line)
        return same and symbol.kind in ("function", "class") and parent.kind in (symbol.kind, "method")

    def _is_clause_of(self, symbol: Symbol, previous: Symbol) -> bool:
        return (
            LANGUAGES[self.language].clauses
            and symbol.qualified == previous.qualified
            and symbol.kind in ("function", "method", "macro")
            and previous.kind in (symbol.kind, "declaration")
        )

    def _symbol(self, definition: Definition, around: list[Symbol], taken: int) -> Symbol | None:
        parent = around[-1] if around else None
        kind = definition.kind
        parts = _name_parts(self.text[definition.name_start : definition.name_end], self.language)
        line = self.lines.number(definition.name_start)
        if not parts[-1] or len(self.lines.text(line)) > MAX_LINE:
            return None
        if kind in VALUES and self._is_local(definition, around):
            return None
        if kind == "variable" and self._is_followed_by_parameters(definition):
            kind = "declaration"
        elif kind == "function" and parent and (parent.kind in TYPES or parent.kind == "impl"):
            kind = "method"
        if self.language == "python" and self.lines.text(max(line - 1, 1)).strip().endswith(_OVERLOAD):
            kind = "declaration"
        if definition.owner:
            parts.insert(0, definition.owner)
        if owner := next((each for each in reversed(around) if each.kind not in _NOT_IN_A_NAME), None):
            parts.insert(0, owner.qualified)
        first = self.lines.number(definition.start)
        while self.lead_above.get(first - 1, 0) > taken:
            first = self.lead_above[first - 1]
        last = self._last_line(definition, line)
        within = parent.name if parent and parent is not owner else ""
        signature = self._signature(definition, kind)
        return Symbol(parts[-1], kind, line, last, signature, len(around), first, ".".join(parts), within)

    def _last_line(self, definition: Definition, line: int) -> int:
        """Where indentation ends a body, its node takes in the blank lines and comments that follow it."""
        lines = self.lines
        level, last = indent_of(lines.text(lines.number(definition.start))), lines.number(definition.end - 1)
        while last > line:
            lead = self.lead_above.get(last, 0)
            if not lines.text(last)[: definition.end - lines.start(last)].strip():
                last -= 1
            elif lead > line and indent_of(lines.text(lead)) <= level and self._is_in_comment(last):
                last = lead - 1
            else:
                break
        return max(last, line)

    def _is_in_comment(self, line: int) -> bool:
        """Whether the last comment to start on or above a line runs to that line's end."""
        end = self.lines.start(line) + len(self.lines.text(line).rstrip())
        at = bisect_left(self.comments, (end, 0))
        return at > 0 and self.comments[at - 1][1] >= end

    def _is_local(self, definition: Definition, around: list[Symbol]) -> bool:
        """A function's variables are no symbols. In JavaScript the rules have chosen already."""
        owner = next((each for each in reversed(around) if each.kind not in VALUES), None)
        if owner is None or owner.kind not in FUNCTIONS or definition.kind == "field":
            return False
        return self.language not in (*JAVASCRIPTS, "php")

    def _signature(self, definition: Definition, kind: str) -> str:
        """The text up to the body, on one line, without comments or decorators."""
        text = self.text
        start = at = definition.start
        if re.fullmatch(r"[\w \t@]*", keywords := self._before(start)):
            start -= len(keywords)
        while at in self.decorator_ends:
            start = at = self.decorator_ends[at]
            while text[at : at + 1].isspace():
                at += 1
        end = definition.body_start
        if end is None:
            name_end = definition.name_end
            rest = text[name_end : min(definition.end, name_end + 4 * MAX_SIGNATURE)]
            # Type parameters may have a line each.
            parameters = re.match(r"(?s)<\s*?\n.*?\n\s*>", rest)
            stop = re.compile(self._signature_end(kind)).search(rest, parameters.end() if parameters else 0)
            end = name_end + (stop.start() if stop else 0)
        pieces = []
        if kind == "type" and (closing := text.rfind("}", start, definition.name_start)) >= 0:
            # `typedef struct { ... } name`
            pieces.append(text[start:closing].partition("{")[0] + "{…}")
            start = closing + 1
        end = min(end, start + 20 * MAX_SIGNATURE)
        at = bisect_left(self.comments, (start, 0))
        while at < len(self.comments) and self.comments[at][0] < end:
            pieces.append(text[start : self.comments[at][0]])
            start = self.comments[at][1]
            at += 1
        signature = " ".join(_IN_BRACKETS.sub("", " ".join([*pieces, text[start:end]])).split())
        return _shortened(signature.rstrip(" {[(:;=\\"))

    def _signature_end(self, kind: str) -> str:
        """With no body to go by, a function runs to its brace and anything else to the end of its line."""
        if self.language == "elixir":
            return r",?\s+do\b|\n\s*\n|$"
        if self.language == "haskell":
            return r"\s=\s|\swhere\b|$" if kind in FUNCTIONS or kind == "declaration" else r"\swhere\b|\n|$"
        return r"\{|(?<=\))\s*=|\send$|$" if kind in FUNCTIONS or kind == "declaration" else r"\n|$"


def headings(root: Node, text: str) -> Iterator[Symbol]:
    """A heading of Markdown runs to the next one of its level or above."""
    lines = Lines(text)
    found: list[Symbol] = []
    around: list[tuple[int, int]] = []
    for node in root.find_all(any=[{"kind": "atx_heading"}, {"kind": "setext_heading"}]):
        name = node.find(kind="inline")
        marker = re.search(r"_h(\d)_", " ".join(child.kind() for child in node.children()))
        if name is None or marker is None:
            continue
        level, line = int(marker[1]), lines.number(extent(node)[0])
        while around and around[-1][0] >= level:
            at = around.pop()[1]
            found[at] = found[at]._replace(end_line=line - 1)
        title = _shortened(re.sub(r" #+$", "", " ".join(name.text()[: 2 * MAX_SIGNATURE].split())))
        found.append(Symbol(title, "heading", line, 0, f"{'#' * level} {title}", len(around), line, title))
        around.append((level, len(found) - 1))
    for symbol in found:
        end = max(symbol.end_line or len(lines.texts), symbol.line)
        while end > symbol.line and not lines.text(end).strip():
            end -= 1
        yield symbol._replace(end_line=end)


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_SIGNATURE else text[: MAX_SIGNATURE - 1] + "…"
