"""What a symbol looks like in each language's syntax tree.

The names of node kinds and fields are those of the tree-sitter grammars that ast-grep ships.
"""

from typing import Any, NamedTuple

Rule = dict[str, Any]
"""An ast-grep rule."""


class Form(NamedTuple):
    """One kind of node that defines a name.

    A route leads from the node to one inside it: of its steps, each a field or a child's kind, the first
    that applies is taken, again and again until none does.
    """

    kind: str
    name: str = "name"
    """The route to the name."""
    when: Rule | None = None
    value: str = ""
    """The route to a node that may tell the kind better, by `KIND_OF_VALUE`."""
    owner: str = ""
    """The route to the type that a method belongs to, where it is written outside that type."""


class Language(NamedTuple):
    suffixes: str
    forms: dict[str, Form]
    comments: str = "comment"
    decorators: str = ""
    """Kinds that, like comments, belong to the symbol below them."""
    mask: str = ""
    """A regex for what derails the grammar, such as macros. It is blanked out before looking for symbols:
    the groups of a match if it has any, else all of it."""
    nesting: str = ""
    """A regex for what may open a level that the grammar's scanner has only so much room for."""


KIND_OF_VALUE = {
    "arrow_function": "function",
    "function_expression": "function",
    "generator_function": "function",
    "class": "class",
    "struct_type": "struct",
    "interface_type": "interface",
    "interface": "interface",
    "enum": "enum",
}


def _kinds(names: str) -> Rule:
    return {"any": [{"kind": name} for name in names.split()]}


def _inside(names: str, **more: Any) -> Rule:
    return {"inside": {**_kinds(names), **more}}


def _has(field: str, names: str) -> Rule:
    return {"has": {"field": field, **_kinds(names)}}


def _named(**kinds: str) -> dict[str, Form]:
    """Forms for nodes that have a `name` field."""
    return {node: Form(kind) for node, kind in kinds.items()}


_PYTHON = {
    **_named(function_definition="function", class_definition="class"),
    "type_alias_statement": Form("type", "left generic_type identifier"),
    "assignment": Form("variable", "left", _has("left", "identifier")),
}

# The scanner looks past all the comments that follow each one, which takes quadratic time.
_MANY_COMMENTS = r"\n[ \t]*+#.*+(?:\n[ \t]*+#.*+){500,}"

_CALLABLE = "arrow_function function_expression generator_function class"
_TOP_LEVEL = _inside("lexical_declaration variable_declaration", **_inside("program export_statement"))
_NOT_IMPORTED = {"not": {"has": {"field": "value", "regex": r"^(?:await )?(?:require|import)\("}}}
_SCRIPT = {
    **_named(
        function_declaration="function",
        generator_function_declaration="function",
        class_declaration="class",
        method_definition="method",
    ),
    "variable_declarator": Form(
        "variable",
        when={
            **_has("name", "identifier"),
            "any": [_has("value", _CALLABLE), {**_TOP_LEVEL, **_NOT_IMPORTED}],
        },
        value="value",
    ),
    "assignment_expression": Form("function", "left", _has("right", _CALLABLE), "right"),
    "pair": Form("method", "key", _has("value", _CALLABLE), "value"),
    "function_expression": Form("function", when=_inside("arguments return_statement")),
}
_JAVASCRIPT = {**_SCRIPT, "field_definition": Form("field", "property", value="value")}
_TYPESCRIPT = {
    **_SCRIPT,
    **_named(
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
    "public_field_definition": Form("field", value="value"),
}

_GO = {
    **_named(
        function_declaration="function",
        type_alias="type",
        method_elem="declaration",
        const_spec="constant",
        var_spec="variable",
    ),
    "method_declaration": Form(
        "method", owner="receiver parameter_declaration type generic_type type_identifier"
    ),
    "type_spec": Form("type", value="type"),
}

_RUST = {
    **_named(
        function_item="function",
        function_signature_item="declaration",
        struct_item="struct",
        union_item="struct",
        enum_item="enum",
        trait_item="trait",
        type_item="type",
        const_item="constant",
        static_item="variable",
        macro_definition="macro",
    ),
    "mod_item": Form("namespace", when=_has("body", "declaration_list")),
    "impl_item": Form("impl", "type"),
}

_JAVA = {
    **_named(
        class_declaration="class",
        record_declaration="class",
        interface_declaration="interface",
        annotation_type_declaration="interface",
        enum_declaration="enum",
        enum_constant="constant",
        method_declaration="method",
        annotation_type_element_declaration="declaration",
        constructor_declaration="constructor",
        compact_constructor_declaration="constructor",
    ),
    "field_declaration": Form("field", "declarator name"),
    "constant_declaration": Form("constant", "declarator name"),
}

_DECLARATOR = (
    "declarator function_declarator pointer_declarator parenthesized_declarator array_declarator "
    "qualified_identifier identifier field_identifier type_identifier operator_name"
)
_FUNCTION_DECLARATOR = {"has": {"field": "declarator", "kind": "function_declarator", "stopBy": "end"}}
_BY_MACRO = {"has": {"field": "type", "regex": "^[A-Z][A-Z0-9_]+$"}}
_IN_BLOCK = _inside("compound_statement for_statement case_statement labeled_statement")
# In `struct page { ... } ALIGNED;` the last word is no variable.
_DEFINES_ITS_TYPE = {
    "all": [
        {"has": {"field": "type", "kind": "struct_specifier", **_has("body", "field_declaration_list")}},
        _has("declarator", "identifier"),
    ]
}
_C = {
    **_named(preproc_def="macro", preproc_function_def="macro", enumerator="constant"),
    "function_definition": Form("function", _DECLARATOR, {"any": [_FUNCTION_DECLARATOR, _BY_MACRO]}),
    "declaration": Form("variable", _DECLARATOR, {"not": {"any": [_IN_BLOCK, _DEFINES_ITS_TYPE]}}),
    "type_definition": Form("type", _DECLARATOR),
    "struct_specifier": Form("struct", when=_has("body", "field_declaration_list")),
    "union_specifier": Form("struct", when=_has("body", "field_declaration_list")),
    "enum_specifier": Form("enum", when=_has("body", "enumerator_list")),
}
_CPP = {
    **_C,
    **_named(namespace_definition="namespace", alias_declaration="type", concept_definition="type"),
    "class_specifier": Form("class", when=_has("body", "field_declaration_list")),
    "field_declaration": Form("declaration", _DECLARATOR, _FUNCTION_DECLARATOR),
}
# Each starts with a literal, which lets the regex engine skip ahead.
_PREPROCESSING = (
    # `int __init f(void)`, `char __user *p`
    r"__(?<=[ \t*]__)(?<!define[ \t]__)(?![su]\d|[lb]e\d|int|u?int\d|\w*_t\b)[a-z_]++"
    r"(?=[ \t\n]+[*a-zA-Z_])",
    # `__printf(1, 2) void f()`, and `__releases(lock)` between the parameters and the body
    r"__(?<=[ \t]__)(?<!define[ \t]__)"
    r"(?:(?:acquires|releases|must_hold)\([^()\n]*+\)|[a-z_]++\([^()\n]*+\)(?=[ \t]++[a-zA-Z]))",
    # A comment in the middle of a macro would end it.
    r"/\*(?:[^*\n]|\*(?!/)|(?<=\\)\n){0,2000}+\*/(?=[ \t]*+\S)",
    # A second branch that ends in mid-statement repeats what the first began.
    r"\n[ \t]*+#[ \t]*+el(?:se|if).*+(?:\n(?![ \t]*+#).*+){1,12}+"
    r"(?:(?<=[){,])|(?<=[){,]\r))(?=\s++#[ \t]*+e)",
    # A conditional may stand anywhere, but the grammar knows it only between statements.
    r"\n[ \t]*+#[ \t]*+(?:if|el|endif)(?:.*\\\r?\n)*+(?:[^/\n]|/(?!\*))*+",
)
# `SYSCALL_DEFINE1(close, int, fd) {` is left as `SYSCALL_DEFINE1 close {`.
_C_MASK = "|".join((*_PREPROCESSING, r"\n[A-Z][A-Z0-9_]++(\()\w++([^(){};]{0,500}+\))(?=\s*+\{)"))
_CPP_MASK = "|".join(
    (
        *_PREPROCESSING,
        # `class API_EXPORT Name {`
        r" (?:(?<=class )|(?<=struct ))[A-Z][A-Z0-9_]++(?= \w++(?:::\w++)*+(?: final)?\s*+(?::[^:]|\{))",
        # `ALWAYS_INLINE void f()`, and `BEGIN_NAMESPACE` on a line of its own
        r"\n[ \t]*+[A-Z][A-Z0-9]*+_[A-Z0-9_]++"
        r"(?=\s++(?:void|bool|int|inline|static|constexpr|explicit|virtual|"
        r"template|namespace|class|struct|enum|typedef|using|extern)\b)",
    )
)

_CSHARP = {
    **_named(
        namespace_declaration="namespace",
        class_declaration="class",
        record_declaration="class",
        struct_declaration="struct",
        interface_declaration="interface",
        enum_declaration="enum",
        enum_member_declaration="constant",
        delegate_declaration="type",
        method_declaration="method",
        local_function_statement="function",
        constructor_declaration="constructor",
        destructor_declaration="constructor",
        property_declaration="property",
        event_declaration="property",
    ),
    "operator_declaration": Form("method", "operator"),
    "indexer_declaration": Form("property", "this"),
    "field_declaration": Form("field", "variable_declaration variable_declarator name"),
}

_RUBY = {
    **_named(method="function", singleton_method="method", module="module"),
    "class": Form("class"),
    "assignment": Form("constant", "left", _has("left", "constant")),
}

_PHP = {
    **_named(
        function_definition="function",
        method_declaration="method",
        class_declaration="class",
        interface_declaration="interface",
        trait_declaration="trait",
        enum_declaration="enum",
        enum_case="constant",
    ),
    "const_declaration": Form("constant", "const_element name"),
}

_KOTLIN = {
    "class_declaration": Form("class", "type_identifier", value="interface enum"),
    "object_declaration": Form("class", "type_identifier"),
    "type_alias": Form("type", "type_identifier"),
    "function_declaration": Form("function", "simple_identifier"),
    "secondary_constructor": Form("constructor", "constructor"),
    "enum_entry": Form("constant", "simple_identifier"),
    "property_declaration": Form(
        "variable", "variable_declaration simple_identifier", _inside("source_file class_body")
    ),
}

_MARKDOWN = {
    "atx_heading": Form("heading", "inline"),
    "setext_heading": Form("heading", "paragraph inline"),
}
# The scanner aborts the process at 255 nested lists and quotes.
_DEEP_BLOCKS = r"(?:^|(?<=[\r\n]))\ufeff?(?:[ \t>]|[-*+](?=\s)|\d{1,9}[.)]){120,}"

LANGUAGES = {
    "python": Language("py pyi pyw", _PYTHON, decorators="decorator", mask=_MANY_COMMENTS),
    "javascript": Language("js jsx mjs cjs", _JAVASCRIPT, decorators="decorator"),
    "typescript": Language("ts mts cts", _TYPESCRIPT, decorators="decorator"),
    "tsx": Language("tsx", _TYPESCRIPT, decorators="decorator"),
    "go": Language("go", _GO),
    "rust": Language(
        "rs",
        _RUST,
        "line_comment block_comment",
        "attribute_item",
        # A macro around whole items, such as `cfg_io! { pub fn ... }`, leaves a plain block.
        r"(?m)^\w+!(?= \{\s+(?:///|#\[|pub[ (]|fn |impl[ <]|struct |use |mod ))",
    ),
    "java": Language("java", _JAVA, "line_comment block_comment", "annotation marker_annotation"),
    "c": Language("c h", _C, mask=_C_MASK),
    "cpp": Language(
        "cc cpp cxx c++ hh hpp hxx h++ ipp cu", _CPP, "comment", "template_parameter_list", _CPP_MASK
    ),
    "csharp": Language("cs", _CSHARP, decorators="attribute_list"),
    "ruby": Language("rb rake gemspec", _RUBY),
    "php": Language("php phtml", _PHP, decorators="attribute_list"),
    "kotlin": Language(
        "kt kts", _KOTLIN, "line_comment multiline_comment", "annotation", nesting=r'\$\{(?![^{}"]*+\})'
    ),
    "markdown": Language("md markdown", _MARKDOWN, "", mask=_DEEP_BLOCKS),
}
_BY_SUFFIX = {suffix: name for name, language in LANGUAGES.items() for suffix in language.suffixes.split()}


def language_of(path: str) -> str | None:
    """The language that a file's name stands for, as ast-grep calls it."""
    _, dot, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if dot else None
