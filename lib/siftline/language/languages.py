"""The languages that have a grammar, and how a file is known to be in one."""

import re

from siftline.language.grammars import c_family, functional, javascript, jvm, scripting, systems
from siftline.language.grammars.description import Language

_MARKDOWN = Language(
    "md markdown",
    {},
    # The scanner aborts the process at 255 nested lists and quotes.
    mask=r"(?<=[\r\n])\ufeff?(?:[ \t>]|[-*+](?=\s)|\d{1,9}[.)]){120,}",
)

LANGUAGES = {
    "python": scripting.PYTHON,
    "javascript": javascript.JAVASCRIPT,
    "typescript": javascript.TYPESCRIPT,
    "tsx": javascript.TSX,
    "go": systems.GO,
    "rust": systems.RUST,
    "java": jvm.JAVA,
    "c": c_family.C,
    "cpp": c_family.CPP,
    "csharp": systems.CSHARP,
    "ruby": scripting.RUBY,
    "php": scripting.PHP,
    "kotlin": jvm.KOTLIN,
    "swift": systems.SWIFT,
    "scala": jvm.SCALA,
    "lua": scripting.LUA,
    "bash": scripting.SHELL,
    "elixir": functional.ELIXIR,
    "haskell": functional.HASKELL,
    "markdown": _MARKDOWN,
}
"""The keys are ast-grep's names."""

JAVASCRIPTS = ("javascript", "typescript", "tsx")
COMPONENTS = (".vue", ".svelte", ".astro")

_BY_SUFFIX = {suffix: name for name, language in LANGUAGES.items() for suffix in language.suffixes.split()}
_BY_FILE = {file: name for name, language in LANGUAGES.items() for file in language.files.split()}
_BY_PROGRAM = {program: name for name, language in LANGUAGES.items() for program in language.programs.split()}
_CPP_ONLY = r"\n[ \t]*(?:namespace\b[\w: ]*\s*\{|template ?<|class \w[\w ]*\s*[:;{]|(?:public|private):)"


def language_of(path: str) -> str | None:
    """The language that a file's name stands for."""
    name = path.rpartition("/")[2]
    _, dot, suffix = name.rpartition(".")
    return _BY_FILE.get(name) or (_BY_SUFFIX.get(suffix.lower()) if dot else None)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def may_have_symbols(path: str) -> bool:
    """Whether a file is worth reading for its symbols. One with no suffix may be a script."""
    if language_of(path) or path.lower().endswith(COMPONENTS) or is_notebook(path):
        return True
    return "." not in path.rpartition("/")[2] or path.endswith((".cgi", ".in", ".command"))


def dialect_of(path: str, text: str) -> str | None:
    """A file's language, by its name or its `#!` line. C and C++ headers share a suffix: the text decides."""
    if path.endswith(".h") and re.search(_CPP_ONLY, "\n" + text):
        return "cpp"
    if language := language_of(path):
        return language
    first_line = text[:200].removeprefix("\ufeff").partition("\n")[0]
    if not first_line.startswith("#!"):
        return None
    # The interpreter may follow `env` and its options, and may carry a version.
    programs = (word.rpartition("/")[2].rstrip("0123456789.") for word in first_line[2:].split())
    return next((_BY_PROGRAM[program] for program in programs if program in _BY_PROGRAM), None)
