"""Elixir and Haskell."""

from siftline.language.grammars.description import Form, Language, Node, bound_by, inside, named, spelled

_DEFINERS = {
    **dict.fromkeys(("def", "defp", "defdelegate", "defguard", "defguardp", "defn", "defnp"), "function"),
    **dict.fromkeys(("defmacro", "defmacrop"), "macro"),
    "defmodule": "module",
    "defprotocol": "interface",
    "defimpl": "impl",
}
_ATTRIBUTES = {
    **dict.fromkeys(("type", "typep", "opaque"), "type"),
    **dict.fromkeys(("callback", "macrocallback"), "declaration"),
}


def _elixir_name(call: Node) -> list[Node]:
    """In `def name(a) when a > 1`, the name is the target of a call on the left of an operator."""
    children = call.named_children()
    node = next(iter(children[1].named_children()), None) if len(children) > 1 else None
    while node is not None and node.kind() in ("binary_operator", "call"):
        operator = node.field("operator")
        if operator is not None and operator.text() not in ("when", "::"):
            return [operator]
        node = node.field("left") or node.field("target")
    return [node] if node and node.kind() in ("identifier", "alias") and node.text() != "unquote" else []


ELIXIR = Language(
    "ex exs",
    {
        "call": Form(
            "function",
            _elixir_name,
            {
                "any": [
                    spelled("target", f"^(?:{'|'.join(_DEFINERS)})$"),
                    {**spelled("target", f"^(?:{'|'.join(_ATTRIBUTES)})$"), **inside("unary_operator")},
                ]
            },
            keywords=_DEFINERS | _ATTRIBUTES,
        ),
        "unary_operator": Form("lead", when={"regex": r"^@(?:doc|typedoc|spec|impl|deprecated)\b"}),
    },
    strings="quoted_content",
    import_calls=r"(?m)^[ \t]*+(?:alias|import|require|use) (?:[^{\[\n]|\{[^{}]*+\}|\[[^\[\]]*+\])*+",
    types="",
    scopes="anonymous_function",
    closer="end",
    clauses=True,
    programs="elixir",
)

_DECLARED = inside("declarations class_declarations instance_declarations local_binds foreign_import")


def _haskell_function(node: Node) -> list[Node]:
    """The name before the patterns, or the operator between them."""
    first = node.named_children()[0]
    name = first.field("operator") if first.kind() == "infix" else node.field("name")
    return [name] if name else []


HASKELL = Language(
    "hs",
    {
        **named(
            data_type="type",
            newtype="type",
            type_synonym="type",
            type_family="type",
            data_family="type",
            newtype_constructor="constructor",
        ),
        "gadt_constructor": Form("constructor", "names name", several=True),
        "pattern_synonym": Form("constructor", "equation signature apply function constructor"),
        "class": Form("interface"),
        "instance": Form("impl"),
        "data_constructor": Form("constructor", "constructor name"),
        "field": Form("field", bound_by("name", "field_name", "")),
        "signature": Form("declaration", "names name", _DECLARED, several=True),
        "function": Form("function", _haskell_function, _DECLARED),
        "bind": Form("function", when={"all": [_DECLARED, {"not": inside("local_binds")}]}),
    },
    "comment haddock",
    "pragma",
    strings="string char quasiquote_body",
    imports="import",
    types="name",
    parameters="patterns",
    scopes="lambda function bind",
    mask=r"\n#(?:if|el|endif|include|define).*",
    closer="",
    clauses=True,
    programs="runhaskell runghc stack",
)
