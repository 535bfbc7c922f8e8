"""Reads from a syntax tree where its definitions, comments, strings and the like are, as offsets."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from siftline.language.grammars.description import KIND_OF_VALUE, Form, Language, Node
from siftline.language.languages import LANGUAGES
from siftline.language.parser import Extent, extent, parse, rewritten

_LAYERS = ("comments", "decorators", "strings", "interpolations", "imports", "types", "parameters", "scopes")
_MAX_MACRO_DEPTH = 6
# These are split later, as text, so that the owner in `A::B` is kept.
_QUALIFIED = ("qualified_identifier", "scope_resolution")


class Definition(NamedTuple):
    start: int
    end: int
    name_start: int
    name_end: int
    kind: str
    body_start: int | None
    owner: str

    def moved(self, by: int) -> "Definition":
        start, end, name_start, name_end, kind, body, owner = self
        body = None if body is None else body + by
        return Definition(start + by, end + by, name_start + by, name_end + by, kind, body, owner)


class Extracted(NamedTuple):
    definitions: list[Definition]
    layers: defaultdict[str, list[Extent]]
    """Where the nodes are that each field of `Language` lists, and under `errors` what did not parse."""


def masked(text: str, language: str) -> str:
    """The text without what would derail its grammar."""
    mask = LANGUAGES[language].mask
    text = "\n" + text
    return rewritten(text, chain.from_iterable(map(_masked_by, re.finditer(mask, text) if mask else ())))[1:]


def _masked_by(found: re.Match[str]) -> list[Extent]:
    not_masked = (0, *found.re.groupindex.values())
    groups = [span for number, span in enumerate(found.regs) if span[0] >= 0 and number not in not_masked]
    return groups or [found.span()]


def extract(code: str, language: str, depth: int = 0) -> Extracted | None:
    """Parse code that has been masked. None if it is past the parser's limits."""
    root = parse(code, language)
    if root is None:
        return None
    table = LANGUAGES[language]
    rule, layers_of = _search(language)
    found = Extracted([], defaultdict(list))
    for node in root.find_all(rule):
        kind = node.kind()
        where = extent(node)
        for layer in layers_of.get(kind, ()):
            found.layers[layer].append(where)
        if form := table.forms.get(kind):
            if form.kind == "lead":
                found.layers["decorators"].append(where)
            elif kind not in layers_of or form.when is None or node.matches(**form.when):
                found.definitions.extend(_definitions(node, form, where))
        elif kind == "token_tree" and depth < _MAX_MACRO_DEPTH:
            found.definitions.extend(_in_macro(code, where, language, depth))
    if unclosed := _unclosed(root, table):
        found.layers["errors"].append(unclosed)
    return found


@cache
def _search(language: str) -> tuple[Any, dict[str, list[str]]]:
    """One rule for all that is wanted of a tree, so that only those nodes cross into Python."""
    table = LANGUAGES[language]
    layers_of: dict[str, list[str]] = {"ERROR": ["errors"]}
    for layer in _LAYERS:
        for kind in getattr(table, layer).split():
            layers_of.setdefault(kind, []).append(layer)
    rules: list[Any] = [{"kind": kind} for kind in layers_of]
    for kind, form in table.forms.items():
        if kind not in layers_of:
            rules.append({"all": [{"kind": kind}, form.when]} if form.when else {"kind": kind})
    if table.macros:
        rules.append(table.macros)
    return {"rule": {"any": rules}}, layers_of


def _definitions(node: Node, form: Form, where: Extent) -> Iterator[Definition]:
    names = form.name(node) if callable(form.name) else _follow(node, form.name, form.several)
    if not names:
        return
    kind, holder = form.kind, node
    if form.keywords:
        kind = form.keywords[node.children()[0].text()]
    for value in _follow(node, form.value):
        if value.kind() in KIND_OF_VALUE and (len(names) == 1 or kind != "variable"):
            kind = KIND_OF_VALUE[value.kind()]
            holder = value if kind == "function" else node
    body = holder.field("body")
    body_start = extent(body)[0] if body else None
    owner = "".join(each.text() for each in _follow(node, form.owner))
    for name in names:
        if name.kind() != ",":
            yield Definition(*where, *extent(name), kind, body_start, owner)


def _follow(node: Node, route: str, several: bool = False) -> list[Node]:
    """The ends of a `Form`'s route. There is none if no step applies."""
    steps = route.split()
    ends: list[Node] = []
    waiting = _step(node, steps, several)[::-1] if steps else []
    while waiting:
        each = waiting.pop()
        further = [] if each.is_leaf() or each.kind() in _QUALIFIED else _step(each, steps, several)
        if further:
            waiting += further[::-1]
        else:
            ends.append(each)
    return ends


def _step(node: Node, steps: list[str], several: bool) -> list[Node]:
    children = None
    for step in steps:
        if first := node.field(step):
            return node.field_children(step) if several else [first]
        children = children or [(child.kind(), child) for child in node.children()]
        if found := [child for kind, child in children if kind == step]:
            return found if several else found[:1]
    return []


def _in_macro(code: str, where: Extent, language: str, depth: int) -> Iterator[Definition]:
    """The definitions between a macro's brackets, but for those whose name it makes up."""
    start, end = where[0] + 1, where[1] - 1
    inner = extract(code[start:end].replace("$", "_"), language, depth + 1)
    for definition in inner.definitions if inner else ():
        moved = definition.moved(start)
        if moved.kind == "impl" or code[moved.name_start] != "$":
            yield moved


def _unclosed(root: Node, table: Language) -> Extent | None:
    """The last top-level node, if the parser had to make up its closing token."""
    comments = table.comments.split()
    path: list[Node] = []
    node = root
    while children := [child for child in node.children() if child.kind() not in comments]:
        node = children[-1]
        path.append(node)
    if path and node.kind() == table.closer and not node.text():
        return extent(path[0])
    return None
