"""The vocabulary in which a language is described."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    Node = SgNode
else:
    Node = object  # The parser is imported only when there is something to parse.

Rule = dict[str, Any]
"""An ast-grep rule."""


class Form(NamedTuple):
    """One kind of node that defines a name.

    A route leads from the node to one inside it: of its steps, each a field or a child's kind, the first
    that applies is taken, again and again until none does.
    """

    kind: str
    """That of a `Symbol`; or `member` for a plain field, or `lead` for what belongs to the symbol below."""
    name: str | Callable[[Node], list[Node]] = "name"
    """The route to the name, or a function that finds the names."""
    when: Rule | None = None
    value: str = ""
    """The route to a node that may tell the kind better, by `KIND_OF_VALUE`."""
    owner: str = ""
    """The route to the type that a method belongs to, where it is written outside that type."""
    several: bool = False
    """Whether a step of the name's route may lead to several nodes, as in `int a, b`."""
    keywords: dict[str, str] | None = None
    """The kind for each word that the node may start with, where definitions are written as calls."""


class Language(NamedTuple):
    """Where a field lists kinds of node, spaces stand between them."""

    suffixes: str
    forms: dict[str, Form]
    comments: str = "comment"
    decorators: str = ""
    """Kinds that, like comments, belong to the symbol below them."""
    strings: str = ""
    interpolations: str = ""
    """Kinds that are code again inside one of `strings`."""
    prose: str = ""
    """A regex for comments and strings, for a grammar that does not see them all."""
    imports: str = ""
    import_calls: str = ""
    """A regex for imports that the grammar takes for ordinary calls."""
    types: str = "type_identifier"
    parameters: str = ""
    scopes: str = ""
    """Functions, with or without a name, and blocks that hide what they define."""
    mask: str = ""
    """A regex for what derails the grammar, such as macros. It is blanked out before looking for symbols:
    the unnamed groups of a match if it has any, else all of it. The first line has a newline before it."""
    macros: Rule | None = None
    """A rule for the `token_tree` nodes that hold definitions, which are parsed in their turn."""
    nesting: str = ""
    """A regex for what may open a level that the grammar's scanner has only so much room for."""
    closer: str = "}"
    """What ends a definition of which only the first lines are given."""
    indented_body: str = ""
    """The shortest body after a header that ends in a colon, where indentation may stand for braces."""
    filler: str = ""
    """A line that does nothing, where a body may not be empty."""
    clauses: bool = False
    """Whether neighbours of one name are the clauses of one function."""
    programs: str = ""
    """The interpreters that a `#!` line may name, without their versions."""
    files: str = ""
    """Names of files that are in this language whatever their suffix."""


KIND_OF_VALUE = {
    "arrow_function": "function",
    "function_expression": "function",
    "function_definition": "function",
    "generator_function": "function",
    "lambda": "function",
    "computed_property": "property",
    "class": "class",
    "struct": "struct",
    "struct_type": "struct",
    "interface_type": "interface",
    "interface": "interface",
    "enum": "enum",
    "extension": "impl",
}


def kinds(names: str) -> Rule:
    return {"any": [{"kind": name} for name in names.split()]}


def inside(names: str, **more: Any) -> Rule:
    return {"inside": {**kinds(names), **more}}


def has(field: str, names: str) -> Rule:
    return {"has": {"field": field, **kinds(names)}}


def spelled(field: str, regex: str) -> Rule:
    return {"has": {"field": field, "regex": regex}}


def named(**kind_of_node: str) -> dict[str, Form]:
    """Forms for nodes that have a `name` field."""
    return {node: Form(kind) for node, kind in kind_of_node.items()}


def bound_by(field: str, names: str, patterns: str) -> Callable[[Node], list[Node]]:
    """A function that finds the `names` in a field, however deep they lie in destructuring `patterns`."""
    name_kinds, pattern_kinds = names.split(), patterns.split()

    def find(node: Node) -> list[Node]:
        found = []
        waiting = node.field_children(field)[::-1]
        while waiting:
            each = waiting.pop()
            if each.kind() in name_kinds:
                found.append(each)
            elif each.kind() in pattern_kinds:
                # In `key: name` and `name = default`, only one side is bound.
                side = each.field("value") or each.field("left")
                waiting += [side] if side else each.named_children()[::-1]
        return found

    return find
