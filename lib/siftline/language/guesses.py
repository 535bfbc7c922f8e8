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
_KEYWORD = re.compile(
    r"(?i)(?:^|[\s(\"])(?:def|class|func(?: \([^()]*\))?|function\*?|fn|fun|sub|proc|procedure|subroutine|"
    r"interface|trait|module|type|typealias|object|record|protocol|def(?:module|p|n|un|macrop?)|"
    r"macro_rules!|#\s*define|const|let|va[rl]|data|newtype|message|rpc)\s+(?:self\.)?$"
)
_GETS_A_FUNCTION = re.compile(r"\s*(?:<-|=)\s*function\b")
_TAG = re.compile(r"\b(?:struct|enum|union)\s+$")
_TYPED = re.compile(
    r"(?!\s*(?:return|else|new|throw|await|yield|case|if|not)\b)[\w\s:<>,.\[\]*&?]*[\w>\]*&?][\s*&]+"
)
_BEFORE_A_USE = re.compile(
    r"(?:[!|+/%^]|[ \w]->|&&|[=!<>]=|\b(?:return|new|throw|await|if|else|goto|in|not|and|or|raise|extends))"
    r"[\s(&*]*$"
)
_FOLLOWED_BY_NAME = re.compile(r"[ \t]+\**(?!final|__)[a-zA-Z_]")
_BY_MACRO = re.compile(r"(?:static )?(?!EXPORT_|MODULE_)[A-Z][A-Z0-9_]+\(")
_OPENS_A_TYPE = re.compile(r"\s*[{(<:]|\s+(?:final|implements|where)\b")
_CALL_STATEMENT = re.compile(r"\(.*\);\s*$")


def guess(path: str, line: str, start: int, end: int) -> int:
    """How likely it is that a line defines the name between two offsets."""
    before, after = line[max(start - REACH, 0) : start], line[end : end + REACH]
    if COMMENT_LINE.match(line[:REACH]):
        return UNLIKELY
    is_c = path.endswith((".c", ".h"))
    if _KEYWORD.search(before[-60:]) and not (is_c and before.endswith("const ")):
        return LIKELY
    if _GETS_A_FUNCTION.match(after):
        return LIKELY
    if (
        start > REACH
        or before.lstrip().startswith("typedef")
        or path.endswith(".hs")
        or _BY_MACRO.match(before)
    ):
        return POSSIBLE
    if _TAG.search(before[-12:]):
        if _OPENS_A_TYPE.match(after):
            return LIKELY
        # Anything else is a variable or a return type, unless the brace is on the next line.
        return POSSIBLE if after.strip()[:1] in ("", ";", "/") else UNLIKELY
    if _is_a_use(before, after) or (is_c and _is_a_use_in_c(path, before, after)):
        return UNLIKELY
    opens = after.startswith("(") and not after.rstrip().endswith(";")
    if opens and (_TYPED.fullmatch(before) or (not before and after.rstrip().endswith("{"))):
        return LIKELY
    return POSSIBLE


def is_worth_guessing(line: str, start: int, end: int) -> bool:
    """A screen for millions of hits, far faster than `guess` and less exact.

    It drops indented statements, and a name that is followed by another and so is a type.
    """
    if line[-1:] == ";" and line[0] in " \t":
        return False
    return not _FOLLOWED_BY_NAME.match(line, end) or (
        start > 2 and bool(_KEYWORD.search(line, 0, min(start, 40)))
    )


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
