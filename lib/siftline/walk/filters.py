"""`--glob` and `--type`, with ripgrep's meanings, except that they only ever narrow a search."""

import os
from collections.abc import Iterable, Sequence

from siftline.errors import SiftlineError
from siftline.records import batch_files
from siftline.walk.globs import Glob, GlobList, expand_braces
from siftline.walk.ignore import RuleList, parse_rule

_SUFFIXES = {"javascript": "js", "golang": "go", "c++": "cpp", "c#": "cs", "shell": "sh"}
"""Names that people try and ripgrep lacks."""


def file_types() -> dict[str, list[str]]:
    """The globs of each type name."""
    with open(os.path.join(os.path.dirname(__file__), "types.txt"), encoding="utf-8") as file:
        rows = [line.split() for line in file if not line.startswith("#")]
    return {name.rstrip(":"): globs for name, *globs in rows}


def _type_globs(names: Sequence[str]) -> GlobList:
    types = file_types()
    types["all"] = [glob for globs in types.values() for glob in globs]
    for name in names:
        if name not in types:
            from difflib import get_close_matches

            suffix = f"*.{_SUFFIXES.get(name.lower(), name.lower())}"
            by_suffix = [known for known, globs in types.items() if suffix in globs and known != "all"]
            close = (by_suffix + get_close_matches(name.lower(), types, 1))[:1]
            hint = f"did you mean {close[0]!r}? " if close else ""
            raise SiftlineError(
                "unknown_type", f"unknown file type {name!r}; {hint}`walk --type-list` has them all"
            )
    return GlobList(Glob(glob) for name in names for glob in types[name])


class PathFilter:
    """A file must match the globs and one of the types. Of the globs, the last to match wins."""

    def __init__(
        self, globs: Sequence[str] = (), types: Sequence[str] = (), not_types: Sequence[str] = ()
    ) -> None:
        rules = []
        for glob in filter(None, globs):
            bang = "!" * glob.startswith("!")
            for text in expand_braces(glob[len(bang) :]):
                text = text[1:] if text.startswith("./") else text
                rules.append(parse_rule(bang + ("\\" + text if text.startswith("!") else text)))
        self._globs = RuleList(rules)
        self._must_match = not all(rule.negated for rule in rules)
        self._types = _type_globs(types) if types else None
        self._not_types = _type_globs(not_types) if not_types else None

    def _matched(self, folders: Iterable[str], files: list[str], dirs: list[str]) -> dict[str, bool]:
        matched: dict[str, bool] = {}
        for folder in folders:
            self._globs.apply(folder, files, dirs, matched)
        return matched

    def files(self, folders: Iterable[str], names: list[str]) -> list[str]:
        """The files of a directory that pass. `folders` are the spellings of its path that globs may use."""
        if self._globs.rules:
            matched = self._matched(folders, names, [])
            default = not self._must_match
            names = [name for name in names if matched.get(name, default)]
        if self._types:
            names = list(filter(self._types.select("", names).__contains__, names))
        if self._not_types and (unwanted := self._not_types.select("", names)):
            names = [name for name in names if name not in unwanted]
        return names

    def dirs(self, folders: Iterable[str], names: list[str]) -> list[str]:
        """The directories to enter: those that no `!` glob excludes."""
        matched = self._matched(folders, [], names)
        return [name for name in names if matched.get(name, True)]

    def shows_dir(self, folders: Iterable[str], name: str) -> bool:
        """Whether a directory that is entered is also a result."""
        return not self._types and self._matched(folders, [], [name]).get(name, not self._must_match)

    def select(self, paths: Iterable[str]) -> list[str]:
        """The paths of a flat list that a walk would have kept."""
        entered = {"": True}
        kept = []
        for prefix, names in batch_files(paths):
            if prefix not in entered:
                parent = ""
                for name in prefix.split("/")[:-1]:
                    if (folder := f"{parent}{name}/") not in entered:
                        entered[folder] = entered[parent] and bool(self.dirs([parent], [name]))
                    parent = folder
            if entered[prefix]:
                kept += [prefix + name for name in self.files([prefix], names)]
        return kept

    def keeps(self, path: str) -> bool:
        return bool(self.select([path]))
