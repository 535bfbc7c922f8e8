"""Ignore files, read and ranked as Git does it."""

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import stringzilla

from siftline.errors import SiftlineError
from siftline.text import decode_names, split_lines
from siftline.walk.globs import Glob, GlobList

INFO_EXCLUDE = ".git/info/exclude"
IGNORE_FILES = (".gitignore", ".ignore", INFO_EXCLUDE)
MAX_IGNORE_BYTES = 16 << 20


class Rule(NamedTuple):
    glob: Glob
    negated: bool
    dirs_only: bool


def parse_rule(line: str, *, bytewise: bool = False) -> Rule:
    negated = line.startswith("!")
    line = line[negated:]
    dirs_only = line.endswith("/")
    line = line.removesuffix("/")
    return Rule(Glob(line.removeprefix("/"), anchored="/" in line, bytewise=bytewise), negated, dirs_only)


class RuleList:
    """Rules of which the last one to match wins."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self._globs = GlobList(rule.glob for rule in rules)

    def apply(self, folder: str, files: list[str], dirs: list[str], matched: dict[str, bool]) -> None:
        """Set `matched[name]` for each entry that a rule matches: False if that rule is negated."""
        for at, names in self._globs.matches(folder, files + dirs if dirs else files):
            rule = self.rules[at]
            matched.update(
                dict.fromkeys(set(dirs) & set(names) if rule.dirs_only else names, not rule.negated)
            )


class IgnoreFile:
    """An ignore file. It is parsed only if its rules are needed."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._malformed: list[tuple[int, str]] = []

    def describe(self, source: str) -> dict[str, Any]:
        """How many rules it has, and the number and text of each line that can match nothing."""
        return {"source": source, "rules": len(self.rules.rules), "malformed": self._malformed}

    @cached_property
    def rules(self) -> RuleList:
        rules = []
        for number, line in enumerate(split_lines(decode_names(self.data) + "\n"), 1):
            pattern = line.rstrip(" ")
            if (len(pattern) - len(pattern.rstrip("\\"))) % 2 and pattern != line:
                pattern += " "
            if pattern and not pattern.startswith("#"):
                try:
                    rules.append(parse_rule(pattern, bytewise=True))
                except SiftlineError:
                    self._malformed.append((number, line))
        return RuleList(rules)


class IgnoreRules(NamedTuple):
    """The ignore files in force in a directory, weakest first.

    Directories are named by their absolute path and a slash.
    """

    files: tuple[tuple[int, IgnoreFile], ...] = ()
    """Each with the length of its directory's name."""
    key: int = 0
    """Equal keys mean equal rules, so what they decided before still holds."""

    def plus(self, directory: str, file: IgnoreFile, *, weakest: bool = False) -> "IgnoreRules":
        entry = (len(directory), file)
        if not file.data:
            return self
        key = stringzilla.hash(b"%d %d %d %b" % (self.key, len(directory), weakest, file.data))
        return IgnoreRules((entry, *self.files) if weakest else (*self.files, entry), key)

    def ignored(self, directory: str, files: list[str], dirs: list[str]) -> set[str]:
        """The entries of a directory that the rules leave out."""
        matched: dict[str, bool] = {}
        for base, file in self.files:
            file.rules.apply(directory[base:], files, dirs, matched)
        return set(compress(matched, matched.values()))

    def entering(self, directory: str, name: str) -> "IgnoreRules":
        """The rules for a directory that was asked for by name, even if they ignore it.

        A rule such as `*` would then ignore all that is in it, so it is dropped.
        """
        if not self.ignored(directory, [], [name]):
            return self
        files = []
        for base, file in self.files:
            lenient = IgnoreFile(file.data)
            lenient.rules = RuleList(
                [
                    rule
                    for rule in file.rules.rules
                    if rule.negated
                    or rule.glob.needle != "/"
                    or not rule.glob.select(directory[base:], [name])
                ]
            )
            files.append((base, lenient))
        return IgnoreRules(tuple(files), stringzilla.hash(b"%d %d" % (self.key, len(directory))))


def exclude_file(directory: str) -> str:
    """Where a repository keeps `info/exclude`. Worktrees and submodules point to it from a `.git` file."""
    git_dir = directory + ".git"
    for pointer, prefix in ((git_dir, "gitdir: "), ("commondir", "")):
        pointer = os.path.join(git_dir, pointer)
        if os.path.isfile(pointer):
            with open(pointer, "rb") as file:
                target = (
                    os.fsdecode(file.readline(8192)).removeprefix(prefix).rstrip("\r\n").partition("\0")[0]
                )
            git_dir = os.path.join(os.path.dirname(pointer), target)
    return os.path.join(git_dir, "info", "exclude")
