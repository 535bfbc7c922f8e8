"""Python, Ruby, PHP, Lua and the shell."""

from siftline.language.grammars.description import Form, Language, Node, bound_by, has, inside, named, spelled

PYTHON = Language(
    "py pyi pyw bzl",
    {
        **named(function_definition="function", class_definition="class"),
        "attribute": Form(
            "member", "attribute", {**spelled("object", "^self$"), **inside("assignment", field="left")}
        ),
        "type_alias_statement": Form("type", "left generic_type identifier"),
        "assignment": Form(
            "variable",
            bound_by("left", "identifier", "pattern_list tuple_pattern list_pattern list_splat_pattern"),
            {"not": has("left", "attribute subscript")},
            value="right",
        ),
    },
    decorators="decorator",
    strings="string_content",
    imports="import_statement import_from_statement",
    types="type",
    parameters="parameters lambda_parameters",
    scopes="function_definition lambda",
    # The scanner looks past all the comments that follow each one, which takes quadratic time.
    mask=r"\n[ \t]*+#.*+(?:\n[ \t]*+#.*+){500,}",
    closer="",
    indented_body=" pass",
    programs="python pypy uv",
    files="SConstruct SConscript",
)

_RUBY_DEFINERS = {
    **dict.fromkeys(("attr", "attr_reader", "attr_writer", "attr_accessor"), "field"),
    **dict.fromkeys(("class_attribute", "cattr_accessor", "mattr_accessor", "delegate"), "field"),
    **dict.fromkeys(("define_method", "define_singleton_method", "alias_method", "scope"), "method"),
}


def _ruby_symbols(call: Node) -> list[Node]:
    """The names in `attr_reader :a, :b`, or the first in `alias_method :new, :old`."""
    method, arguments = call.field("method"), call.field("arguments")
    if method is None or arguments is None:
        return []
    given = arguments.named_children()
    if _RUBY_DEFINERS[method.text()] == "method":
        given = given[:1]
    return [node for node in given if node.kind() in ("simple_symbol", "string") and "#" not in node.text()]


RUBY = Language(
    "rb rake gemspec ru",
    {
        **named(method="function", singleton_method="method", module="module", alias="method"),
        "class": Form("class"),
        "assignment": Form(
            "constant",
            bound_by("left", "constant scope_resolution", "left_assignment_list rest_assignment"),
            has("left", "constant scope_resolution left_assignment_list"),
        ),
        "call": Form(
            "field",
            _ruby_symbols,
            {**spelled("method", f"^(?:{'|'.join(_RUBY_DEFINERS)})$"), "not": spelled("receiver", "")},
            keywords=_RUBY_DEFINERS,
        ),
    },
    strings="string_content heredoc_content",
    import_calls=r"\brequire(?:_relative)?[ (].*",
    types="superclass",
    parameters="method_parameters block_parameters lambda_parameters",
    scopes="method singleton_method block do_block lambda",
    closer="end",
    programs="ruby jruby",
    files="Rakefile Gemfile Podfile Vagrantfile Fastfile",
)

PHP = Language(
    "php phtml",
    {
        **named(
            function_definition="function",
            method_declaration="method",
            class_declaration="class",
            interface_declaration="interface",
            trait_declaration="trait",
            enum_declaration="enum",
            enum_case="constant",
            property_promotion_parameter="field",
        ),
        "const_declaration": Form("constant", "const_element name", several=True),
        "property_declaration": Form("field", "property_element name", several=True),
        "function_call_expression": Form(
            "constant",
            "arguments argument string encapsed_string string_content",
            spelled("function", "^define$"),
        ),
    },
    decorators="attribute_list",
    strings="string_content nowdoc_string",
    imports="namespace_use_declaration",
    import_calls=r"\b(?:require|include)(?:_once)?[ (][^;\n]{0,500}+;",
    types="named_type base_clause class_interface_clause",
    parameters="formal_parameters",
    scopes="function_definition method_declaration anonymous_function arrow_function",
    # The grammar knows only what lies between the tags.
    mask="|".join(
        (
            r"\A\n(?!<\?php)(?s:.+?)(?=<\?php)",
            r"\?>(?s:.*?)(?:<\?(?:php|=)|\Z)",
            # Strings and comments are stepped over, by matching them with an empty group.
            r"(?s:'(?:[^'\\]|\\.)*+'|\"(?:[^\"\\]|\\.)*+\"|/\*.*?(?:\*/|\Z))()",
            r"<<<[\"']?(?=(?P<tag>\w++))(?s:.*?)(?:\n\s*(?P=tag)\b|\Z)()",
            r"(?://|#(?!\[))(?:[^?\n]|\?(?!>))*+()",
        )
    ),
    programs="php",
)

_LUA_FUNCTION = has("value", "function_definition")
_LUA_TOP_LEVEL = {"any": [inside("chunk"), inside("variable_declaration", **inside("chunk"))]}
LUA = Language(
    "lua",
    {
        "function_declaration": Form("function", lambda node: node.field_children("name")),
        "field": Form("function", when=_LUA_FUNCTION),
        "assignment_statement": Form(
            "variable",
            lambda node: node.named_children()[0].field_children("name"),
            {
                "any": [
                    {"has": {"kind": "expression_list", **_LUA_FUNCTION}},
                    {**_LUA_TOP_LEVEL, "not": {"has": {"kind": "expression_list", "regex": r"^require\b"}}},
                ]
            },
            value="expression_list value",
        ),
    },
    strings="string_content",
    import_calls=r"(?:\blocal \w++ *+= *+)?\brequire\b ?\(?[\"'].*",
    types="",
    parameters="parameters",
    scopes="function_declaration function_definition",
    closer="end",
    programs="lua luajit",
)

SHELL = Language(
    "sh bash zsh ksh bats",
    {
        "function_definition": Form("function"),
        "variable_assignment": Form(
            "variable",
            when={
                "any": [
                    inside("program"),
                    inside("declaration_command variable_assignments", **inside("program")),
                ]
            },
        ),
    },
    strings="string_content raw_string ansi_c_string heredoc_body",
    import_calls=r"(?m)^[ \t]*+(?:source|\.) .*",
    types="",
    scopes="function_definition",
    # This is how zsh asks whether a parameter is set.
    mask=r"\$(\+)(?=\w)",
    filler=":\n",
    programs="sh bash zsh ksh dash ash bats",
    files=".bashrc .bash_profile .zshrc .profile PKGBUILD",
)
