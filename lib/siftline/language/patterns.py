"""Checks a syntax pattern and makes an ast-grep rule of it.

Left alone, ast-grep takes a pattern that does not parse, or that parses as something else than was
meant, and matches nothing. Either would read as "no hit".
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from siftline.errors import SiftlineError
from siftline.language.grammars.description import Node
from siftline.language.languages import LANGUAGES, language_of
from siftline.language.parser import parse

MAX_PATTERN = 2000
CODE_LANGUAGES = [name for name in LANGUAGES if name != "markdown"]

_WILDCARD = re.compile(r"\$\$\$[A-Z_0-9]*|\$\$?[A-Z_][A-Z_0-9]*")
_STAND_IN = "Wildcard_"
# Outside a function, `free(p)` is a declaration to C, and `fmt.Println(x)` a conversion to Go.
_IN_FUNCTION = {"c": "void f() { %s; }", "cpp": "void f() { %s; }", "go": "func f() { %s\n}"}
# What may have to stand around a clause, a decorator, a member or a key for it to parse.
_FRAMES = (
    "try: pass\n%s",
    "try {} %s",
    "%s\ndef f(): pass",
    "%s\nclass F {}",
    "class F { %s }",
    "switch (f) { %s }",
    "f = { %s }",
    "f(%s)",
)
# `name=value` and `name: value` parse as statements, but as often mean an argument or a key.
_PAIR = re.compile(r"[\w$]+ ?[:=](?![:=])")
_ALIASES = {"c#": "csharp", "golang": "go", "shell": "bash"}


def language_named(name: str) -> str:
    """A language by its name or its suffix."""
    key = name.lower()
    language = key if key in LANGUAGES else _ALIASES.get(key) or language_of("." + key)
    if language not in CODE_LANGUAGES:
        message = f"unknown language {name!r}; try one of {', '.join(CODE_LANGUAGES)}"
        raise SiftlineError("unknown_language", message)
    return language


def needed_words(pattern: str) -> list[str]:
    """Words that any text with a match must have, the likeliest to rule it out first."""
    return sorted(set(re.findall(r"\w+", _WILDCARD.sub(" ", pattern))), key=len, reverse=True)


def compile_pattern(pattern: str, language: str) -> Any:
    """The ast-grep configuration for a pattern, or None if it is not one piece of code in this language."""
    if len(pattern) > MAX_PATTERN:
        raise SiftlineError("invalid_pattern", f"a syntax pattern may have at most {MAX_PATTERN} characters")
    pattern = pattern.strip().encode(errors="replace").decode()
    empty = parse("", language)
    rules = ({"pattern": reading} for reading in _readings(pattern, language))
    valid = (rule for rule in rules if empty and _is_taken(empty, rule))
    chosen = list(islice(valid, None if _PAIR.match(pattern) else 1))
    return {"rule": {"any": chosen}} if chosen else None


def _is_taken(root: Node, rule: Any) -> bool:
    try:
        root.find({"rule": rule})
    except RuntimeError:  # No node, several nodes, or a lone `$$$`.
        return False
    return True


def _readings(pattern: str, language: str) -> Iterator[str | dict[str, str]]:
    """The ways in which a pattern parses, the likeliest first."""
    code = _WILDCARD.sub(_STAND_IN, pattern)

    def kinds_in(frame: str) -> list[str]:
        return [node.kind() for node in _sound_nodes(frame % code, language) if node.text() == code]

    if frame := _IN_FUNCTION.get(language):
        expressions = (kind for kind in kinds_in(frame) if kind.endswith("_expression"))
        yield from ({"context": frame % pattern, "selector": kind} for kind in expressions)
    if any(_sound_nodes(text, language) for text in _completions(pattern, language)):
        yield pattern
    for frame in _FRAMES if code != _STAND_IN else ():
        yield from ({"context": frame % pattern, "selector": kind} for kind in kinds_in(frame)[-1:])


def _completions(pattern: str, language: str) -> Iterator[str]:
    """A pattern may stop short, as `class $A` does, and `$$$` may stand where no name could."""
    start = "<?php " if language == "php" else ""
    for text in (pattern, re.sub(r"\$\$\$[A-Z_0-9]*\s*,?", "", pattern)):
        for stand_in in (_STAND_IN, "$" + _STAND_IN) if start else (_STAND_IN,):
            for end in ("", ";", " {}", ": pass", "\nend"):
                yield start + _WILDCARD.sub(stand_in, text) + end


def _sound_nodes(text: str, language: str) -> list[Node]:
    """All the nodes of a text, outer ones first, or none if it has a syntax error."""
    root = parse(text, language)
    nodes = [root] if root else []
    for node in nodes:
        written = node.text()
        missing = not written and not node.is_named() and node.kind() != ";"
        if missing or (node.kind() == "ERROR" and written.strip("$;, \n") != _STAND_IN):
            return []
        nodes += node.children()
    return nodes
