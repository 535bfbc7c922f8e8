"""Reads a line of an ignore file, or a `--glob`, as rules: globs that may be negated."""

from typing import NamedTuple

from siftline.walk.glob_syntax import Syntax, expand_braces
from siftline.walk.globs import Glob


class Rule(NamedTuple):
    glob: Glob
    negated: bool
    dirs_only: bool


def _git_rule(text: str, syntax: Syntax, negated: bool) -> Rule:
    dirs_only = text.endswith("/")
    text = text.removesuffix("/")
    return Rule(Glob(text.removeprefix("/"), syntax, anchored="/" in text), negated, dirs_only)


def _ripgrep_rules(line: str, syntax: Syntax, lenient: bool) -> list[Rule]:
    text = line if line.endswith("\\ ") else line.rstrip()
    if not text or text.startswith("#"):
        return []
    negated = text.startswith("!")
    text = text.removeprefix("!")
    anchored = text.startswith("/")
    text = text.removeprefix("/")
    if dirs_only := text.endswith("/"):
        text = text[:-1].removesuffix("\\")
    anchored = anchored or "/" in text
    if not text and not anchored:
        text = "*"
    texts = expand_braces(text, syntax, lenient=lenient)
    return [Rule(Glob(each, syntax, anchored=anchored), negated, dirs_only) for each in texts]


def ignore_rules(line: str, syntax: Syntax) -> list[Rule]:
    """What a line of an ignore file says. Raises `SiftlineError` if it is malformed."""
    if syntax.ripgrep:
        return _ripgrep_rules(line, syntax, lenient=True)
    text = line.rstrip(" ")
    if (len(text) - len(text.rstrip("\\"))) % 2 and text != line:
        text += " "
    if not text or text.startswith("#"):
        return []
    return [_git_rule(text.removeprefix("!"), syntax, text.startswith("!"))]


def glob_rules(glob: str, syntax: Syntax) -> list[Rule]:
    """What a `--glob` says. Raises `SiftlineError` if it is malformed."""
    if syntax.ripgrep:
        return _ripgrep_rules(glob, syntax, lenient=False)
    texts = expand_braces(glob.removeprefix("!"), syntax) if glob else []
    return [
        _git_rule(text[1:] if text.startswith("./") else text, syntax, glob.startswith("!")) for text in texts
    ]
