"""Tells what a hit is: a definition, a declaration, a use, an import or a comment.

The hit's own line settles most cases. Only files with a line that may define the name are parsed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from siftline.language.symbols import Symbol, language_of, symbols
from siftline.records import Record
from siftline.text import Skipped
from siftline.tree import HERE, Tree
from siftline.workers import in_parallel

PARSE_BYTES = 12 << 20
"""How much is parsed for one ranking, the likeliest files first. Beyond it, the line alone decides."""
_PARSE_BYTES_FOR_PARTS = 2 << 20
_REACH = 200
_MAX_RANGES = 16

_WORD = re.compile(r"[\w$]+")
_IMPORT = re.compile(
    r"\s*(?:import\b|from \S+ import\b|#\s*include\b|(?:pub )?use \w|using [\w.]+;|require\b)"
)
_COMMENT = re.compile(r"\s*(?://|/\*|\*(?:[ \t/]|$)|#(?:[ \t#](?!\s*define)|$)|--\s|<!--)")
_KEYWORD = re.compile(
    r"(?:^|[\s(])(?:def|class|func(?: \([^()]*\))?|function\*?|fn|fun|sub|proc|interface|trait|module|"
    r"type|typealias|object|record|protocol|defmodule|defp|macro_rules!|#\s*define|const|let|va[rl])\s+"
    r"(?:self\.)?$"
)
_TAG = re.compile(r"\b(?:struct|enum|union)\s+$")
_TYPED = re.compile(
    r"(?!\s*(?:return|else|new|throw|await|yield|case|if|not)\b)[\w\s:<>,.\[\]*&?]*[\w>\]*&][\s*&]+"
)
_BEFORE_A_USE = re.compile(
    r"(?:[=!|+/%^?]|->|&&|\b(?:return|new|throw|await|if|else|case|goto|in|not|and|or|raise|extends))[\s(&*]*$"
)
_FOLLOWED_BY_NAME = re.compile(
    r"[ \t]+\**(?!extends|implements|final|struct|interface|func|where|for)[a-zA-Z_]"
)
_BY_MACRO = re.compile(r"(?!EXPORT_|MODULE_)[A-Z][A-Z0-9_]+\(")
_OPENS_A_TYPE = re.compile(r"\s*[{(<:]|\s+(?:final|implements|where)\b")
_CALL_STATEMENT = re.compile(r"\(.*\);\s*$")


class Role(NamedTuple):
    name: str
    """`definition`, `use`, `import` or `comment`."""
    whole: bool = True
    """False if the match is only a part of the name that is defined."""
    symbol: Symbol | None = None
    """What is defined, if a parser found it."""


class _Lead(NamedTuple):
    """A name that a hit touches, in a place where it may be being defined."""

    at: int
    line: int
    name: str
    whole: bool
    likely: bool
    at_margin: bool


_USE, _IN_IMPORT, _IN_COMMENT = Role("use"), Role("import"), Role("comment")


def roles(hits: Sequence[Record], standing: Mapping[str, float], tree: Tree = HERE) -> list[Role]:
    """The role of each record. Among equally likely files, those of higher `standing` are parsed first."""
    found = [_USE] * len(hits)
    leads: defaultdict[str, list[_Lead]] = defaultdict(list)
    for at, hit in enumerate(hits):
        text = hit.get("text", "")
        if "\n" not in text and _COMMENT.match(text):
            found[at] = _IN_COMMENT
        elif "\n" not in text and _IMPORT.match(text):
            found[at] = _IN_IMPORT
        else:
            for lead in _leads(at, hit):
                leads[hit.get("path", "") if "line" in hit else ""].append(lead)

    def parse(path: str) -> Iterator[tuple[str, list[tuple[_Lead, Symbol]]]]:
        try:
            parsed = symbols(path, tree.of(hits[leads[path][0].at]).read_text(path))
        except Skipped:
            return
        if parsed is not None:
            named = {(symbol.line, symbol.name.strip("#?!")): symbol for symbol in reversed(parsed)}
            yield path, [(lead, s) for lead in leads[path] if (s := named.get((lead.line, lead.name)))]

    confirmed = dict(in_parallel(parse, _worth_parsing(leads, standing, tree)))
    for path, of_file in leads.items():
        guessed = [(lead, None) for lead in of_file if lead.likely]
        if path in confirmed:
            # Macros can hide a definition from the C parsers, so there an unindented line is believed.
            hidden = language_of(path) in ("c", "cpp")
            guessed = [pair for pair in guessed if hidden and pair[0].at_margin]
        for lead, symbol in (*confirmed.get(path, ()), *guessed):
            if found[lead.at] is _USE or lead.whole > found[lead.at].whole:
                found[lead.at] = Role("definition", lead.whole, symbol)
    return found


def _worth_parsing(
    leads: Mapping[str, list[_Lead]], standing: Mapping[str, float], tree: Tree
) -> Iterator[str]:
    promise = {
        path: (*max((lead.whole, lead.likely) for lead in of_file), standing.get(path, 0))
        for path, of_file in leads.items()
        if language_of(path) not in (None, "markdown")
    }
    spent = 0
    for path in sorted(promise, key=promise.__getitem__, reverse=True):
        if spent > (PARSE_BYTES if promise[path][0] else _PARSE_BYTES_FOR_PARTS):
            return
        try:
            spent += tree.size(path)
        except OSError:
            continue
        yield path


def _leads(at: int, hit: Record) -> Iterator[_Lead]:
    text = hit.get("text", "")
    ranges = hit.get("ranges") or [(0, min(len(text), _REACH))]
    for start, end in ranges[:_MAX_RANGES]:
        if not 0 <= start < end <= len(text):
            continue
        line_start = text.rfind("\n", 0, start) + 1
        if start - line_start > _REACH:
            continue
        line = text[line_start : start + _REACH].partition("\n")[0]
        start, end = start - line_start, end - line_start
        number = hit.get("line", 1) + text.count("\n", 0, line_start)
        first = start
        while first and (line[first - 1].isalnum() or line[first - 1] in "_$"):
            first -= 1
        for word in _WORD.finditer(line, first):
            if word.start() >= end:
                break
            likely = _may_define(line[: word.start()], line[word.end() :], hit.get("path", ""))
            if likely is not None:
                whole = start <= word.start() and word.end() <= end
                yield _Lead(at, number, word[0], whole, likely, not line[0].isspace())


def _may_define(before: str, after: str, path: str) -> bool | None:
    """Whether the name between two texts is likely to be defined there. None if it cannot be."""
    if _KEYWORD.search(before[-60:]):
        return True
    if before.startswith("typedef") or _BY_MACRO.fullmatch(before):
        return False
    if _BEFORE_A_USE.search(before[-12:]):
        return None
    if _TAG.search(before[-12:]):
        if _OPENS_A_TYPE.match(after):
            return True
        # Anything else is a variable or a return type, unless the brace is on the next line.
        return False if after.strip()[:1] in ("", ";", "/") else None
    if path.endswith((".c", ".h")) and _FOLLOWED_BY_NAME.match(after) and not after.lstrip().startswith("__"):
        return None
    if not before.strip() and _CALL_STATEMENT.match(after) and "{" not in after:
        return None
    if before.count("(") > before.count(")") and not before.endswith("*") and "function" not in after:
        return None
    opens = after.startswith("(") and not after.rstrip().endswith(";")
    return opens and (_TYPED.fullmatch(before) is not None or (not before and after.rstrip().endswith("{")))
