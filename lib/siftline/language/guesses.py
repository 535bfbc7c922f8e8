"""Guesses from one line whether it defines a name.

A guess says which files to parse first, and stands in for the parser only where there is none.
"""

import re

UNLIKELY, POSSIBLE, LIKELY = range(3)
REACH = 200
"""How much of a line is looked at on each side of a name."""

IMPORT_LINE = re.compile(
    r"\s*(?:import\b|from \S+ import\b|#\s*include\b|(?:pub )?use \w|using [\w.]+;|require\b)"
)
COMMENT_LINE = re.compile(r"\s*(?://|/\*(?!.*\*/\s*\S)|\*(?:[ \t/]|$)|#(?:[ \t#](?!\s*define)|$)|--\s|<!--)")
_KEYWORDS = """
def class func function fn fun sub proc procedure subroutine interface trait module type typealias object
record protocol defmodule defp defn defun defmacro defmacrop macro_rules! #define const let var val data
newtype message rpc
"""
_DEFINERS = frozenset(_KEYWORDS.split())
_DEFINER = "|".join([*_KEYWORDS.split(), r"func \([^()]*\)|function\*|#\s+define"])
_KEYWORD = re.compile(rf"(?i)(?:^|[\s(\"])(?:{_DEFINER})\s+(?:self\.)?$")
_GETS_A_FUNCTION = re.compile(r"\s*(?:<-|=)\s*function\b")
_STRUCT_KEYWORD = re.compile(r"\b(?:struct|enum|union)\s+$")
_RETURN_TYPE = re.compile(
    r"(?!\s*(?:return|else|new|throw|await|yield|case|if|not)\b)[\w\s:<>,.\[\]*&?]*[\w>\]*&?][\s*&]+"
)
_BEFORE_A_USE = re.compile(
    r"(?:[!|+/%^]|[ \w]->|&&|[=!<>]=|\b(?:return|new|throw|await|if|else|goto|in|not|and|or|raise|extends))"
    r"[\s(&*]*$"
)
_FOLLOWED_BY_NAME = re.compile(r"[ \t]+\**(?!final|__)[a-zA-Z_]")
_TYPEDEF_OR_MACRO = re.compile(r"\s*typedef|(?:static )?(?!EXPORT_|MODULE_)[A-Z][A-Z0-9_]+\(")
_OPENS_A_TYPE = re.compile(r"\s*[{(<:]|\s+(?:final|implements|where)\b")
_CALL_STATEMENT = re.compile(r"\(.*\);\s*$")


def guess(path: str, line: str, start: int, end: int) -> int:
    """How likely it is that a line defines the name between two offsets."""
    # Most hits in C are statements, and so those are told first.
    if (path.endswith(".c") and line[-1:] == ";" and line[0] in " \t") or COMMENT_LINE.match(line[:REACH]):
        return UNLIKELY
    before, after = line[max(start - REACH, 0) : start], line[end : end + REACH]
    is_c = path.endswith((".c", ".h"))
    if _KEYWORD.search(before[-60:]) and not (is_c and before.endswith("const ")):
        return LIKELY
    if _GETS_A_FUNCTION.match(after):
        return LIKELY
    if start > REACH or path.endswith(".hs") or _TYPEDEF_OR_MACRO.match(before):
        return POSSIBLE
    if _STRUCT_KEYWORD.search(before[-12:]):
        if _OPENS_A_TYPE.match(after):
            return LIKELY
        # Anything else is a variable or a return type, unless the brace is on the next line.
        return POSSIBLE if after.strip()[:1] in ("", ";", "/") else UNLIKELY
    if _is_a_use(before, after) or (is_c and _is_a_use_in_c(path, before, after)):
        return UNLIKELY
    opens = after.startswith("(") and not after.rstrip().endswith(";")
    if opens and (_RETURN_TYPE.fullmatch(before) or (not before and after.rstrip().endswith("{"))):
        return LIKELY
    return POSSIBLE


def are_worth_guessing(lines: list[str], ranges: list[list[tuple[int, int]]]) -> list[bool]:
    """A screen for millions of hits, ten times as fast as `guess`, that looks at each line's first range.

    It drops indented statements, and a name between others, which is a type unless a keyword precedes it.
    """
    is_followed = _FOLLOWED_BY_NAME.match
    return [
        bool(found)
        and not (line[-1:] == ";" and line[0] in " \t")
        and not (is_followed(line, found[0][1]) and _DEFINERS.isdisjoint(line[: found[0][0]].split()[-1:]))
        for line, found in zip(lines, ranges, strict=True)
    ]


def _is_a_use(before: str, after: str) -> bool:
    if _BEFORE_A_USE.search(before[-12:]) and not before.rstrip().endswith("*/"):
        return True
    if before.rstrip(" (&*").endswith("=") and not after.lstrip().startswith("="):
        return True
    return before.count("(") > before.count(")") and after.startswith("(") and not before.endswith("*")


def _is_a_use_in_c(path: str, before: str, after: str) -> bool:
    if _FOLLOWED_BY_NAME.match(after) or before.endswith(".") or before.startswith(("EXPORT_", "MODULE_")):
        return True
    if before.count("(") > before.count(")"):
        return not before.rstrip().endswith(("(*", "(")) or before[:1].isspace()
    if not before[:1].isspace():
        return False
    # Of what is indented in C, only the members of an enum are symbols. A header may be C++.
    if path.endswith(".c") and (after.rstrip().endswith(";") or after.startswith("(")):
        return True
    return not before.strip() and _CALL_STATEMENT.match(after) is not None
