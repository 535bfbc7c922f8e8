"""Finds the functions, classes and headings of a file. In: its path and text. Out: `Symbol`s.

`languages` is the table that describes each language, and `units` cuts a file along its symbols.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from siftline.language.languages import KIND_OF_VALUE, LANGUAGES, Form, language_of
from siftline.language.parser import dialect_of, parse

if TYPE_CHECKING:
    from ast_grep_py import Range, SgNode

__all__ = ["FUNCTIONS", "TYPES", "VALUES", "Symbol", "language_of", "symbols"]

FUNCTIONS = frozenset({"function", "method", "constructor", "property"})
TYPES = frozenset({"class", "struct", "interface", "trait", "enum", "type", "module"})
VALUES = frozenset({"variable", "constant", "field"})
"""The other kinds are `macro`, `declaration` (a function with no body), `impl`, `namespace` and `heading`."""

MAX_SIGNATURE = 200
MAX_LINE = 100_000
"""A file with a longer line is minified, and finding a position in it takes time for each symbol."""
MAX_DEPTH = 32
"""Symbols nested deeper count as part of the one around them."""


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


def symbols(path: str, text: str) -> list[Symbol] | None:
    """A file's symbols in order, each before those inside it. None if it has no parser or is broken."""
    language = dialect_of(path, text)
    if language is None or (len(text) > MAX_LINE and max(map(len, text.split("\n"))) > MAX_LINE):
        return None
    mask = LANGUAGES[language].mask
    masked = re.sub(mask, _blanked, text) if mask else text
    root = parse(masked, language)
    if root is None:
        return None
    source = _Source(text, language, root)
    found = list(source.headings() if language == "markdown" else source.definitions())
    return found if found or not (root.kind() == "ERROR" or root.find(kind="ERROR")) else None


def _blanked(found: re.Match[str]) -> str:
    """Spaces in place of the text, so that every position stays as it was."""
    text, offset = found[0], found.start()
    for start, end in [span for span in found.regs[1:] if span[0] >= 0] or [found.span()]:
        text = text[: start - offset] + re.sub(".", " ", found.string[start:end]) + text[end - offset :]
    return text


@cache
def _search(language: str) -> Any:
    """One rule for all that is wanted of a tree, so that only those nodes cross into Python."""
    table = LANGUAGES[language]
    forms = [{"all": [{"kind": kind}, form.when or {"kind": kind}]} for kind, form in table.forms.items()]
    leads = [{"kind": kind} for kind in f"{table.comments} {table.decorators}".split()]
    return {"rule": {"any": forms + leads}}


def _follow(node: "SgNode", route: str) -> "SgNode | None":
    """The end of a `Form`'s route, or None if no step applies."""
    steps = route.split()
    end = None
    while steps and not node.is_leaf():
        step = node.field(steps[0])
        if step is None:
            children = {child.kind(): child for child in reversed(node.children())}
            step = next(filter(None, (node.field(name) or children.get(name) for name in steps)), None)
        if step is None:
            break
        node = end = step
        # `A::B` is split later, as text, so that its owner is kept.
        if node.kind() in ("qualified_identifier", "scope_resolution"):
            break
    return end


def _last_line(extent: "Range") -> int:
    end = extent.end
    return end.line + (end.column > 0)


def _name_parts(written: str) -> list[str]:
    """`A<T>::b` and `A.prototype.b` are both `b` of `A`."""
    if written.isidentifier():
        return [written]
    written, keyword, operator = " ".join(written[:MAX_SIGNATURE].split()).partition("operator")
    parts = re.split(r"::|\.", re.sub(r"<.*>|[\"']", "", written))
    parts[-1] += keyword + operator
    owners = [part for part in parts[:-1] if part not in ("", "prototype", "this", "module", "exports")]
    return [*owners, parts[-1].strip()]


class _Source:
    """One parsed file."""

    def __init__(self, text: str, language: str, root: "SgNode") -> None:
        self.text = text
        table = LANGUAGES[language]
        comment_kinds = table.comments.split()
        self.nodes: list[tuple[SgNode, Form]] = []
        self.comments: list[tuple[int, int]] = []
        # Comments and decorators that start a line: last line to first, and first line to end offset.
        self.lead_above: dict[int, int] = {}
        self.decorator_ends: dict[int, int] = {}
        for node in root.find_all(_search(language)):
            kind = node.kind()
            if form := table.forms.get(kind):
                self.nodes.append((node, form))
                continue
            extent = node.range()
            start = extent.start
            if kind in comment_kinds:
                self.comments.append((start.index, extent.end.index))
            else:
                self.decorator_ends[start.index] = extent.end.index
            if start.column < MAX_SIGNATURE and self._before(start.index).strip() in ("", "template"):
                self.lead_above.setdefault(_last_line(extent), start.line + 1)

    def _before(self, index: int) -> str:
        """What precedes an offset on its line, if that is not long."""
        return self.text[max(index - MAX_SIGNATURE, 0) : index].rpartition("\n")[2].lstrip("\ufeff")

    def definitions(self) -> Iterator[Symbol]:
        around: list[tuple[int, Symbol]] = []
        taken = 0  # The last line that belongs to an earlier symbol.
        for node, form in self.nodes:
            extent = node.range()
            while around and around[-1][0] <= extent.start.index:
                taken = max(taken, around.pop()[1].end_line)
            parent = around[-1][1] if around else None
            local = parent is not None and parent.kind in FUNCTIONS
            if len(around) >= MAX_DEPTH or (local and form.kind in VALUES and not form.value):
                continue
            name = _follow(node, form.name)
            if name is None or not (parts := _name_parts(name.text()))[-1]:
                continue
            if owner := _follow(node, form.owner):
                parts.insert(0, owner.text())
            value = _follow(node, form.value)
            kind = KIND_OF_VALUE.get(value.kind(), form.kind) if value else form.kind
            place = name.range()
            if kind == "variable" and self.text.startswith("(", place.end.index):
                kind = "declaration"
            elif kind == "function" and parent and (parent.kind in TYPES or parent.kind == "impl"):
                kind = "method"
            if parent and parent.kind not in ("namespace", "type") and parent.kind not in VALUES:
                parts.insert(0, parent.qualified)
            first = extent.start.line + 1
            while self.lead_above.get(first - 1, 0) > taken:
                first = self.lead_above[first - 1]
            signature = self._signature(value if value and kind in FUNCTIONS else node, kind, extent, place)
            line = taken = place.start.line + 1
            end_line = max(self._last_filled_line(extent), line)
            symbol = Symbol(parts[-1], kind, line, end_line, signature, len(around), first, ".".join(parts))
            around.append((extent.end.index, symbol))
            yield symbol

    def _last_filled_line(self, extent: "Range") -> int:
        """Some nodes take in the line ends that follow them."""
        end = extent.end
        tail = self.text[max(extent.start.index, end.index - MAX_SIGNATURE) : end.index]
        return end.line + 1 - tail.count("\n", len(tail.rstrip())) - (end.index > len(self.text))

    def _signature(self, node: "SgNode", kind: str, extent: "Range", name: "Range") -> str:
        """The text up to the body, on one line, without comments or decorators."""
        text = self.text
        start = extent.start.index
        if re.fullmatch(r"[\w \t]*", keywords := self._before(start)):
            start -= len(keywords)
        at = extent.start.index
        while at in self.decorator_ends:
            start = at = self.decorator_ends[at]
            while text[at : at + 1].isspace():
                at += 1
        if body := node.field("body"):
            end = body.range().start.index
        else:
            rest = text[name.end.index : min(extent.end.index, name.end.index + 4 * MAX_SIGNATURE)]
            # With no body to go by, a function runs to its brace and anything else to the end of its line.
            stop = r"\{|\)\s*=|\send$|$" if kind in FUNCTIONS or kind == "declaration" else r"\n|$"
            found = re.search(stop, rest)
            end = name.end.index + (found.start() + found[0].startswith(")") if found else 0)
        pieces = []
        if kind == "type" and (closing := text.rfind("}", start, name.start.index)) >= 0:
            # `typedef struct { ... } name`
            pieces.append(text[start:closing].partition("{")[0] + "{…}")
            start = closing + 1
        end = min(end, start + 20 * MAX_SIGNATURE)
        at = bisect_left(self.comments, (start, 0))
        while at < len(self.comments) and self.comments[at][0] < end:
            pieces.append(text[start : self.comments[at][0]])
            start = self.comments[at][1]
            at += 1
        signature = " ".join(" ".join([*pieces, text[start:end]]).split())
        signature = signature.replace("( ", "(").replace(", )", ")").replace(" )", ")")
        return _shortened(signature.rstrip(" {[(:;=\\"))

    def headings(self) -> Iterator[Symbol]:
        """A heading runs to the next one of its level or above."""
        found: list[Symbol] = []
        around: list[tuple[int, int]] = []
        for node, form in self.nodes:
            name = _follow(node, form.name)
            marker = re.search(r"_h(\d)_", " ".join(child.kind() for child in node.children()))
            if name is None or marker is None:
                continue
            level, line = int(marker[1]), node.range().start.line + 1
            while around and around[-1][0] >= level:
                at = around.pop()[1]
                found[at] = found[at]._replace(end_line=line - 1)
            title = _shortened(re.sub(r" #+$", "", " ".join(name.text()[: 2 * MAX_SIGNATURE].split())))
            found.append(
                Symbol(title, form.kind, line, 0, f"{'#' * level} {title}", len(around), line, title)
            )
            around.append((level, len(found) - 1))
        lines = self.text.split("\n")
        for symbol in found:
            end = symbol.end_line or len(lines)
            while not lines[end - 1].strip():
                end -= 1
            yield symbol._replace(end_line=end)


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_SIGNATURE else text[: MAX_SIGNATURE - 1] + "…"
