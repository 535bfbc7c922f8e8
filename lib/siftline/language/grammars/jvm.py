"""Java, Kotlin and Scala."""

from siftline.language.grammars.description import Form, Language, bound_by, inside, named

JAVA = Language(
    "java",
    {
        **named(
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
        "field_declaration": Form("field", "declarator name", several=True),
        "constant_declaration": Form("constant", "declarator name", several=True),
        "formal_parameter": Form("field", when=inside("formal_parameters", **inside("record_declaration"))),
    },
    "line_comment block_comment",
    "annotation marker_annotation",
    strings="string_literal character_literal",
    imports="import_declaration",
    parameters="formal_parameters inferred_parameters",
    scopes="method_declaration constructor_declaration lambda_expression",
)

KOTLIN = Language(
    "kt kts",
    {
        "class_declaration": Form("class", "type_identifier", value="interface enum"),
        "object_declaration": Form("class", "type_identifier"),
        "companion_object": Form("namespace", "type_identifier"),
        "type_alias": Form("type", "type_identifier"),
        "function_declaration": Form("function", "simple_identifier"),
        "secondary_constructor": Form("constructor", "constructor"),
        "enum_entry": Form("constant", "simple_identifier"),
        "class_parameter": Form("field", "simple_identifier", {"has": {"kind": "binding_pattern_kind"}}),
        "property_declaration": Form(
            "variable",
            "multi_variable_declaration variable_declaration simple_identifier",
            inside("source_file class_body enum_class_body"),
            several=True,
        ),
    },
    "line_comment multiline_comment",
    "annotation",
    strings="string_content character_literal",
    imports="import_header",
    parameters="function_value_parameters lambda_parameters",
    scopes="function_declaration secondary_constructor lambda_literal",
    # Three words in a row, as in `internal sealed interface`, may be taken for an infix call.
    mask=r"\b(?:internal|private|public) (?=(?:sealed|fun) interface )",
    nesting=r'\$\{(?![^{}"]*+\})',
    programs="kotlin",
)

_BOUND = bound_by("pattern", "identifier", "identifiers tuple_pattern")
_MEMBER = inside("compilation_unit template_body enum_body")
SCALA = Language(
    "scala sc sbt",
    {
        **named(
            class_definition="class",
            object_definition="class",
            package_object="namespace",
            trait_definition="trait",
            enum_definition="enum",
            simple_enum_case="constant",
            full_enum_case="class",
            type_definition="type",
            function_definition="function",
            function_declaration="declaration",
            given_definition="variable",
            class_parameter="field",
        ),
        "val_declaration": Form("declaration", several=True),
        "var_declaration": Form("declaration", several=True),
        "val_definition": Form("variable", _BOUND, _MEMBER),
        "var_definition": Form("variable", _BOUND, _MEMBER),
    },
    "comment block_comment",
    "annotation",
    strings="string interpolated_string character_literal",
    interpolations="interpolation",
    imports="import_declaration",
    parameters="parameters bindings",
    scopes="function_definition lambda_expression",
    indented_body=" ???",
    programs="scala scala-cli amm",
)
