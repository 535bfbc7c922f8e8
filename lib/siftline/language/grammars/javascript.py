"""JavaScript and TypeScript."""

from siftline.language.grammars.description import (
    Form,
    Language,
    bound_by,
    has,
    inside,
    kinds,
    named,
    spelled,
)

_FUNCTION = "arrow_function function_expression generator_function"
_CALLABLE = f"{_FUNCTION} class"
_TOP_LEVEL = inside("lexical_declaration variable_declaration", **inside("program export_statement"))
_IMPORTED = spelled("value", r"^(?:await )?(?:require|import)\(")
# `const save = useCallback(() => { ... })` and `debounce(function () { ... })` make functions too.
_WRAPS_A_FUNCTION = {
    "has": {
        "field": "value",
        "kind": "call_expression",
        "all": [
            spelled("function", r"(?i)(?:callback|debounce|throttle|memoize|forwardref|once|\bmemo)$"),
            {"has": {"field": "arguments", "has": {**kinds(_FUNCTION), "nthChild": 1}}},
        ],
    }
}
_EXPORTED = spelled("left", r"^(?:module\.)?exports\.[\w$]+$")
_PATTERNS = (
    "object_pattern array_pattern pair_pattern rest_pattern assignment_pattern object_assignment_pattern"
)

_DEFINING = [has("value", _CALLABLE), _WRAPS_A_FUNCTION, {**_TOP_LEVEL, "not": _IMPORTED}]
_VARIABLE = Form(
    "variable",
    bound_by("name", "identifier shorthand_property_identifier_pattern", _PATTERNS),
    {"any": _DEFINING},
    value="value",
)
_DECLARED = inside("lexical_declaration variable_declaration", **inside("ambient_declaration"))

_SHARED = {
    **named(
        function_declaration="function",
        generator_function_declaration="function",
        class_declaration="class",
        method_definition="method",
        function_expression="function",
        generator_function="function",
    ),
    "class": Form("class"),
    "variable_declarator": _VARIABLE,
    "assignment_expression": Form(
        "variable",
        "left",
        {
            "any": [
                has("right", _CALLABLE),
                {"has": {"field": "right", "kind": "assignment_expression", **has("right", _CALLABLE)}},
                {**_EXPORTED, "not": has("right", "identifier unary_expression assignment_expression")},
            ]
        },
        "right",
    ),
    "pair": Form("method", "key", has("value", _CALLABLE), "value"),
}
_TYPED = {
    **_SHARED,
    **named(
        abstract_class_declaration="class",
        interface_declaration="interface",
        type_alias_declaration="type",
        enum_declaration="enum",
        internal_module="namespace",
        module="namespace",
        function_signature="declaration",
        method_signature="declaration",
        abstract_method_signature="declaration",
    ),
    "variable_declarator": _VARIABLE._replace(when={"any": [*_DEFINING, _DECLARED]}),
    "public_field_definition": Form("field", value="value"),
    "property_signature": Form("member", when=inside("interface_body")),
    "required_parameter": Form("member", "pattern", {"regex": r"^(?:private|protected|public|readonly)\s"}),
    "enum_assignment": Form("constant"),
    "property_identifier": Form("constant", lambda node: [node], inside("enum_body")),
}

JAVASCRIPT = Language(
    "js jsx mjs cjs",
    {**_SHARED, "field_definition": Form("field", "property", value="value")},
    decorators="decorator",
    strings="string_fragment regex_pattern jsx_text",
    imports="import_statement",
    import_calls=(
        r"\b(?:const|let|var)\s++(?:\{[^{}]*+\}|[\w$]++)\s*+=\s*+(?:await )?(?:require|import)\([^()]*+\)"
        r"(?:\.[\w$]++(?!\())?|\bexport\s++(?:type\s++)?(?:\{[^{}]*+\}|\*(?: as \w++)?)\s*+from\s*+\S++"
    ),
    types="",
    parameters="formal_parameters",
    scopes=(
        f"{_FUNCTION} function_declaration generator_function_declaration method_definition statement_block"
    ),
    programs="node nodejs zx",
)
TYPESCRIPT = JAVASCRIPT._replace(
    suffixes="ts mts cts",
    forms=_TYPED,
    strings="string_fragment regex_pattern",
    types="type_identifier",
    # The grammar does not know the variance of a type parameter, as in `interface Box<out T>`.
    mask=r"[<,]\s*+((?:in )?out |in )(?=[A-Z]\w*+\s*+(?:[,>=]|extends\b))",
    programs="deno bun ts-node tsx",
)
TSX = TYPESCRIPT._replace(suffixes="tsx", strings=JAVASCRIPT.strings, programs="")
