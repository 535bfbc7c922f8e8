"""Help, and hints for a flag that is not known."""

import inspect
import textwrap
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Protocol

from siftline import __version__
from siftline.errors import SiftlineError, usage_error
from siftline_cmds.cli.command_line import Flag, Group
from siftline_cmds.cli.own_flags import GROUPS

_WIDTH = 100
_NAMES_WIDTH = 34
_FROM_OTHER_TOOLS = {
    "--include": ("-g", "use -g GLOB"),
    "--exclude": ("-g", "use -g '!GLOB'"),
    "--exclude-dir": ("-g", "use -g '!DIR/'"),
    "--ignore-dir": ("-g", "use -g '!DIR/'"),
    "-R": ("-L", "directories are always searched, and -L follows links"),
    "--recursive": ("-L", "directories are always searched"),
    "-G": ("-F", "patterns are always extended regular expressions; -g GLOB chooses files"),
    "--extended-regexp": ("-F", "patterns are always extended regular expressions"),
    "--perl-regexp": ("-P", "use -P"),
    "--literal": ("-F", "use -F"),
    "-Q": ("-F", "use -F for plain text"),
    "-Z": ("-0", "use -0"),
    "--silent": ("-q", "use -q"),
    "--binary-files": ("--binary", "use -a or --binary"),
}
"""Flags of grep and ag, each with a flag that the command must have for the advice to hold."""


class Described(Protocol):
    description: str
    operands: str
    groups: list[Group]
    flags: dict[str, Flag]


def with_hint(error: SiftlineError, flags: dict[str, Flag], name: str) -> SiftlineError:
    """A mistake in a command line, with the likeliest way out."""
    hint = _hint(error.details["flag"], flags, name) if error.code == "unknown_flag" else None
    return usage_error(f"{error.message}; {hint or f'see `{name} --help`'}")


def _hint(unknown: str, flags: dict[str, Flag], command: str) -> str | None:
    needed, advice = _FROM_OTHER_TOOLS.get(unknown, ("", ""))
    if needed in flags:
        return advice
    if unknown[1:].isdecimal() and "--context" in flags:
        return "for lines of context, use -C N; to search for a negative number, put -e before it"
    stages = [group.stage for group in GROUPS for flag in group.flags if unknown in flag.spellings]
    if stages and command in ("walk", "match", "render", "siftline-rg", "rg"):
        is_for_a_stage = stages[0] and command in ("walk", "match", "render")
        return f"give it to `{stages[0] if is_for_a_stage else 'siftline'}`"
    if unknown.startswith("--"):
        longer = [name for name in flags if len(unknown) > 3 and name.startswith(unknown)]
        if similar := longer[:4] or get_close_matches(unknown, flags, cutoff=0.75):
            return f"similar flags that are available: {', '.join(similar)}"
    if "--type" in flags and unknown.startswith("--"):
        from siftline.walk import file_types

        if unknown[2:] in file_types():
            return f"for files of that type, use -t {unknown[2:]}"
    if "--regexp" in flags:
        return "to search for text that starts with a dash, put -e before it; --help lists the flags"
    return None


def help_page(command: Described, name: str) -> str:
    """The usage, the command's docstring with its examples, and its flags in their groups."""
    usage = f"Usage: {name} [OPTIONS] {command.operands}".rstrip()
    lines = [usage, "", inspect.cleandoc(command.description)]
    for title, flags in _sections(command).items():
        lines += ["", f"{title}:"]
        for names, help in flags:
            wrapped = textwrap.wrap(help, _WIDTH - _NAMES_WIDTH, break_on_hyphens=False) or [""]
            rows = [" " * _NAMES_WIDTH + row for row in wrapped]
            if len(names) + 4 <= _NAMES_WIDTH:
                rows[0] = f"  {names}".ljust(_NAMES_WIDTH) + rows[0].lstrip()
            else:
                rows.insert(0, f"  {names}")
            lines += rows
    return "\n".join(lines)


def _man_page(command: Described, name: str) -> str:
    """The same in roff."""

    def escaped(text: str) -> Iterator[str]:
        return ("\\&" + line for line in text.replace("\\", "\\e").replace("-", "\\-").split("\n"))

    lines = [f".TH {name.upper()} 1", ".SH SYNOPSIS", *escaped(f"{name} [OPTIONS] {command.operands}")]
    lines += [".SH DESCRIPTION", ".nf", *escaped(inspect.cleandoc(command.description)), ".fi"]
    for title, flags in _sections(command).items():
        lines.append(f".SH {title.upper()}")
        for names, help in flags:
            lines += [".TP", *escaped(names), *escaped(help)]
    return "\n".join(lines)


def _sections(command: Described) -> dict[str, list[tuple[str, str]]]:
    """Under each title, every flag's names and help."""
    sections: dict[str, list[tuple[str, str]]] = {}
    for group in command.groups:
        for flag in group.flags:
            own = {name: on for name, on in flag.spellings.items() if command.flags[name] is flag}
            names = ", ".join(sorted((name for name in own if own[name]), key=lambda name: name[1] == "-"))
            opposites = ", ".join(name for name in own if not own[name])
            help = f"{flag.help}  [opposite: {opposites}]" if opposites else flag.help
            sections.setdefault(group.title, []).append((f"{names} {flag.metavar}".rstrip(), help))
    return sections


def generated(kind: str | None, command: Described, name: str) -> str:
    """What `--generate` prints, or with no kind, what `--pcre2-version` does."""
    if kind is None:
        return f"PCRE2 syntax is available, through the engines of siftline {__version__}"
    if kind == "man":
        return _man_page(command, name)
    from siftline_cmds.cli.typer_apps import completion_script

    return completion_script(name, kind.removeprefix("complete-"))
