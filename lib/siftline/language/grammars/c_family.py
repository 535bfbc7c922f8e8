"""C and C++, whose grammars see the text before the preprocessor has run."""

from siftline.language.grammars.description import Form, Language, has, inside, named, spelled

_DECLARATOR = (
    "declarator function_declarator pointer_declarator parenthesized_declarator array_declarator "
    "reference_declarator qualified_identifier template_function identifier field_identifier type_identifier "
    "primitive_type operator_name"
)
_FUNCTION_DECLARATOR = {"has": {"field": "declarator", "kind": "function_declarator", "stopBy": "end"}}
_BY_MACRO = spelled("type", "^[A-Z][A-Z0-9_]+$")
_IN_BLOCK = inside("compound_statement for_statement case_statement labeled_statement")
_HAS_FIELDS = has("body", "field_declaration_list")
# In `struct page { ... } ALIGNED;` the last word is no variable.
_DEFINES_ITS_TYPE = {
    "all": [
        {"has": {"field": "type", "kind": "struct_specifier", **_HAS_FIELDS}},
        {"has": {"field": "declarator", "kind": "identifier", "regex": "^__|^[A-Z0-9_]+$"}},
    ]
}
_C_FORMS = {
    **named(preproc_def="macro", preproc_function_def="macro", enumerator="constant"),
    "function_definition": Form("function", _DECLARATOR, {"any": [_FUNCTION_DECLARATOR, _BY_MACRO]}),
    "declaration": Form(
        "variable", _DECLARATOR, {"not": {"any": [_IN_BLOCK, _DEFINES_ITS_TYPE]}}, several=True
    ),
    "field_declaration": Form("member", _DECLARATOR, several=True),
    "type_definition": Form("type", _DECLARATOR, several=True),
    "struct_specifier": Form("struct", when=_HAS_FIELDS),
    "union_specifier": Form("struct", when=_HAS_FIELDS),
    "enum_specifier": Form("enum", when=has("body", "enumerator_list")),
}
_CPP_FORMS = {
    **_C_FORMS,
    **named(namespace_definition="namespace", alias_declaration="type", concept_definition="type"),
    "function_definition": Form(
        "function",
        _DECLARATOR,
        {"any": [_FUNCTION_DECLARATOR, _BY_MACRO, has("declarator", "operator_cast")]},
    ),
    "class_specifier": Form("class", when=_HAS_FIELDS),
}

_ARGUMENTS = r"\((?:[^(){};]|\((?:[^(){};]|\([^(){};]*+\))*+\))*+\)"
# Each starts with a literal, which lets the regex engine skip ahead.
_PREPROCESSING = (
    # `int __init f(void)`, `char __user *p`
    r"__(?<=[ \t*\n]__)(?<!define[ \t]__)(?<!struct __)(?<!union __)(?<!enum __)"
    r"(?![su]\d|[lb]e\d|int|u?int\d|\w*_t\b|[a-z]*sum|builtin)[a-z_]++(?=[ \t\r\n]+[*a-zA-Z_])",
    # `__printf(1, 2) void f()`, and `__releases(lock)` between the parameters and the body
    r"__(?<=[ \t\n]__)(?<!define[ \t]__)"
    rf"(?:(?:acquires|releases|must_hold|attribute__) ?{_ARGUMENTS}|"
    r"[a-z_]++\([^()\n]*+\)(?=[ \t]++[a-zA-Z]|\r?\n(?:static|int|void|extern)\b))",
    # A comment in the middle of a macro would end it.
    r"/\*(?:[^*\n]|\*(?!/)|(?<=\\)\n){0,2000}+\*/(?=[ \t]*+\S)",
    # A second branch that ends in mid-statement repeats what the first began.
    r"\n[ \t]*+#[ \t]*+el(?:se|if).*+(?:\n(?![ \t]*+#).*+){1,12}+"
    r"(?:(?<=[){,])|(?<=[){,]\r))(?=\s++#[ \t]*+e)",
    # A conditional may stand anywhere, but the grammar knows it only between statements.
    r"\n[ \t]*+#[ \t]*+(?:if|el|endif)(?:.*\\\r?\n)*+(?:[^/\n]|/(?!\*))*+",
    # A macro that stands for a loop has no semicolon.
    rf"\n[ \t]++(\w*?(?i:for_?each)\w*+ ?{_ARGUMENTS})(?=[ \t]*+\r?\n[ \t]++[\w*(+-])",
    # `static DEFINE_MUTEX(lock);` is left as `static DEFINE_MUTEX lock ;`.
    r"\n(?:static |extern )?(?:DEFINE|DECLARE)_PER_CPU\w*+(\([^,;]++,)\s*+\w++([^;{}]{0,200}?\))(?=\s*+[;=])",
    r"\n(?:static |extern )?(?:const )?(?:[A-Z_]*?(?:DEFINE|DECLARE)_\w++|H?LIST_HEAD)"
    r"(\()[a-zA-Z_]\w*+((?:,[^;{}]{0,500}?)?\))(?=\s*+[;=])",
)
_BASIC_TYPE = "(?:void|int|long|short|char|float|double|bool|unsigned|signed|struct|enum|union)"
_KEYWORD = f"(?:{_BASIC_TYPE}|static|extern|inline|const|volatile|typedef|register|return|else)"
_C_MASK = "|".join(
    (
        *_PREPROCESSING,
        # `SYSCALL_DEFINE1(close, int, fd) {` is left as `SYSCALL_DEFINE1 close {`.
        r"\n(?:static )?[A-Z][A-Z0-9_]++(\()\w++([^(){};]{0,500}+\))(?=\s*+\{)",
        # A word of the project's own among those that C knows: `static noinline int f(`, `int notrace f(`.
        rf"\n(?:static |extern )?(?:inline )?((?!{_KEYWORD} )\w++ )(?={_BASIC_TYPE}[ \n])",
        rf"\n(?:static |extern )?(?:inline )?(?:unsigned )?(?:void|int|long|bool) "
        rf"((?!{_KEYWORD} )\w++ )(?=\**\w++\()",
        # `API(int) f(void)` is left as `API      f(void)`.
        r"\n(?:static |extern )?[A-Z]\w*?[A-Z_]{3}(\([\w *]++\))(?=\s++\**+\w++ ?\()",
        # A calling convention, as in `typedef int (WINAPI *hook)(void)`.
        r"\(([A-Z][A-Z0-9_]++|__\w+call)(?= ?\* ?\w++\) ?\()",
        r'\nextern "C" \{',
    )
)
_CPP_MASK = "|".join(
    (
        *_PREPROCESSING,
        # `class API_EXPORT Name {`
        r" (?:(?<=class )|(?<=struct ))(?:[A-Z][A-Z0-9_]++(?:\([^()\n]*+\))? )++"
        r"(?=\w++(?:::\w++)*+(?: final)?\s*+(?::[^:]|\{))(?!final\b)",
        # `ALWAYS_INLINE void f()`, and `BEGIN_NAMESPACE` on a line of its own
        r"\n[ \t]*+[A-Z][A-Z0-9]*+_[A-Z0-9_]++(?:\([^()\n]*+\))?"
        r"(?=\s++(?:(?:void|bool|int|inline|static|constexpr|const|explicit|virtual|friend|auto|"
        r"template|namespace|class|struct|enum|typedef|using|extern|public|private|protected)\b|[/#}]))",
        r"\n[A-Z][A-Z0-9]*+_[A-Z0-9_]++(?=\r?\n\r?\n)",
        # `void f() const LOCKS_EXCLUDED(mu) {`
        rf"\)(?:\s*+(?:const|noexcept|override|&))*+((?:\s++[A-Z][A-Z0-9]*+_[A-Z0-9_]++(?:{_ARGUMENTS})?)++)"
        r"(?=\s*+[{:])",
    )
)
# The grammar does not look inside the body of a macro.
_PROSE = (
    r"/\*(?s:.*?)(?:\*/|\Z)|//.*|R\"(\w{0,16})\((?s:.*?)(?:\)\1\"|\Z)|\"(?:[^\"\\\n]|\\\r?(?s:.))*+\"?|"
    r"'(?:[^'\\\n]|\\.{1,3}?)'|<(?:(?<=include <)|(?<=include<))[^>\n]*+"
)

C = Language(
    "c h",
    _C_FORMS,
    prose=_PROSE,
    imports="preproc_include",
    parameters="parameter_list",
    scopes="function_definition",
    mask=_C_MASK,
)
CPP = C._replace(
    suffixes="cc cpp cxx c++ hh hpp hxx h++ ipp inl tpp cu cuh ino",
    forms=_CPP_FORMS,
    decorators="template_parameter_list",
    imports="preproc_include using_declaration",
    scopes="function_definition lambda_expression",
    mask=_CPP_MASK,
)
