"""Go, Rust, Swift and C#."""

from siftline.language.grammars.description import Form, Language, bound_by, has, inside, named, spelled

GO = Language(
    "go",
    {
        **named(function_declaration="function", type_alias="type", method_elem="declaration"),
        "const_spec": Form("constant", several=True),
        "var_spec": Form("variable", several=True),
        "method_declaration": Form(
            "method", owner="receiver parameter_declaration type generic_type type_identifier"
        ),
        "field_declaration": Form("member", several=True),
        "type_spec": Form("type", value="type"),
    },
    strings="interpreted_string_literal raw_string_literal rune_literal",
    imports="import_spec",
    parameters="parameter_list",
    scopes="function_declaration method_declaration func_literal",
)

_HOLDS_ITEMS = r"\b(?:fn|struct|enum|union|trait|type|mod|static|const|macro_rules!)\s+[A-Za-z_]"
RUST = Language(
    "rs",
    {
        **named(
            function_item="function",
            function_signature_item="declaration",
            struct_item="struct",
            union_item="struct",
            enum_item="enum",
            enum_variant="constant",
            field_declaration="member",
            trait_item="trait",
            type_item="type",
            associated_type="declaration",
            const_item="constant",
            static_item="variable",
            macro_definition="macro",
        ),
        "mod_item": Form("namespace", when=has("body", "declaration_list")),
        "impl_item": Form("impl", "type"),
    },
    "line_comment block_comment",
    "attribute_item",
    strings="string_content char_literal",
    imports="use_declaration extern_crate_declaration",
    import_calls=r"\bmod \w++;",
    parameters="parameters closure_parameters",
    scopes="function_item closure_expression",
    # Inside macros: `static ref NAME`, `struct Flags: u32 {`, and the conditions of `cfg_if!`.
    mask=r"static (ref)\b|struct \w++(: \w++)(?= \{)|\b((?:else )?if #\[cfg.*\]|else)(?= \{\s++(?:pub |#\[))",
    macros={
        "kind": "token_tree",
        "any": [
            inside("macro_rule"),
            # What these quote is defined elsewhere, if at all.
            inside("macro_invocation", **{"not": spelled("macro", "quote|stringify|assert|print|format")}),
        ],
        "regex": _HOLDS_ITEMS,
    },
    programs="rust-script",
)

SWIFT = Language(
    "swift",
    {
        **named(
            function_declaration="function",
            protocol_declaration="interface",
            protocol_function_declaration="declaration",
            typealias_declaration="type",
            associatedtype_declaration="declaration",
        ),
        "class_declaration": Form("class", value="declaration_kind"),
        "init_declaration": Form("constructor", "init"),
        "deinit_declaration": Form("constructor", "deinit"),
        "subscript_declaration": Form("property", "subscript"),
        "macro_declaration": Form("macro", "simple_identifier"),
        "enum_entry": Form("constant", bound_by("name", "simple_identifier", "")),
        "protocol_property_declaration": Form(
            "declaration", bound_by("name", "simple_identifier", "pattern")
        ),
        "property_declaration": Form(
            "variable",
            bound_by("name", "simple_identifier", "pattern"),
            inside("source_file class_body enum_class_body"),
            value="computed_property",
        ),
    },
    "comment multiline_comment",
    "attribute",
    strings="line_str_text multi_line_str_text raw_str_part raw_str_end_part",
    imports="import_declaration",
    parameters="parameter lambda_parameter",
    scopes="function_declaration init_declaration lambda_literal",
    mask="|".join(
        (
            r"\n[ \t]*+#(?:if|else|elseif|endif|error|warning)\b.*",
            # The grammar does not know these: a macro's mark, `as? T ?? other`, and a `sending` parameter.
            r"#(?=[_a-z])(?!(?:un)?available\b)",
            r" as\? [\w.]++ (?=\?\?)",
            r": (sending) ",
        )
    ),
    programs="swift",
)

_DECLARATORS = "variable_declaration variable_declarator name"
CSHARP = Language(
    "cs csx",
    {
        **named(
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
        "conversion_operator_declaration": Form("method", "operator"),
        "indexer_declaration": Form("property", "this"),
        "field_declaration": Form("field", _DECLARATORS, several=True),
        "event_field_declaration": Form("field", _DECLARATORS, several=True),
        "parameter": Form("field", when=inside("parameter_list", **inside("record_declaration"))),
    },
    decorators="attribute_list",
    strings=(
        "string_literal_content string_content verbatim_string_literal raw_string_content character_literal"
    ),
    imports="using_directive",
    types="base_list type_argument_list nullable_type array_type",
    parameters="parameter_list implicit_parameter",
    scopes="method_declaration constructor_declaration local_function_statement lambda_expression",
    # A conditional may stand anywhere, but the grammar knows it only between members and statements.
    mask=(
        r"\n[ \t]*+#el(?:se|if).*+(?:\n(?![ \t]*+#).*+){1,6}+(?<![;}])(?<![;}]\r)(?=\s++#e)|"
        r"\n[ \t]*+#(?:if|el|endif|pragma|region|endregion|nullable).*"
    ),
)
