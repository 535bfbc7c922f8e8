"""The names that `--type` takes, and their globs."""

import os
from collections.abc import Iterator, Sequence

from siftline.errors import SiftlineError

_OTHER_NAMES = {"javascript": "js", "golang": "go", "c++": "cpp", "c#": "csharp", "shell": "sh"}
"""Names that people try and ripgrep lacks."""


def file_types(changes: Sequence[tuple[str, str]] = ()) -> dict[str, list[str]]:
    """The globs of each type, all in order, after changes such as `Scope.type_changes` holds."""
    with open(os.path.join(os.path.dirname(__file__), "types.txt"), encoding="utf-8") as file:
        rows = [line.split() for line in file if not line.startswith("#")]
    types = {name.rstrip(":"): globs for name, *globs in rows}
    for action, text in changes:
        if action == "clear":
            types.pop(text, None)
        else:
            name, globs = _definition(text, types)
            types[name] = sorted(types.get(name, []) + globs)
    return dict(sorted(types.items())) if changes else types


def _definition(text: str, types: dict[str, list[str]]) -> tuple[str, list[str]]:
    name, *rest = text.split(":")
    if name.isalnum() and name != "all" and all(rest):
        if len(rest) == 1:
            return name, rest
        if len(rest) == 2 and rest[0] == "include" and types.keys() >= set(others := rest[1].split(",")):
            return name, [glob for other in others for glob in types[other]]
    message = f"invalid definition {text!r}; write NAME:GLOB, or NAME:include:TYPE,TYPE with known types"
    raise SiftlineError("invalid_type_definition", message)


def type_globs(names: Sequence[str], changes: Sequence[tuple[str, str]]) -> Iterator[tuple[str, bool]]:
    """The globs of some types, each with whether its type's name had a `!` before it."""
    types = file_types(changes)
    everything = [glob for globs in types.values() for glob in globs]
    for given in names:
        name = given.removeprefix("!")
        if name not in types and name != "all":
            raise _unknown(name, types)
        yield from ((glob, name != given) for glob in types.get(name, everything))


def _unknown(name: str, types: dict[str, list[str]]) -> SiftlineError:
    from difflib import get_close_matches

    word = name.lower().lstrip("*.")
    word = _OTHER_NAMES.get(word, word)
    # Types may share a suffix, as puppet and ruby share `.rb`. The one that is spelled most like it wins.
    with_suffix = [known for known, globs in types.items() if f"*.{word}" in globs]
    close = get_close_matches(word, with_suffix, 1, cutoff=0) or get_close_matches(word, types, 1)
    opening = f"unknown file type {name!r}; " + (f"did you mean {close[0]!r}? " if close else "")
    details = {"type": name, "cause": opening + "types are ripgrep's, such as py or ts"}
    return SiftlineError("unknown_type", opening + "--type-list has them all", details)
