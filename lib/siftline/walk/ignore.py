"""The ignore rules in force in a directory, and what they say of its entries."""

import os
from collections.abc import Iterable, Set
from functools import cached_property, lru_cache
from itertools import compress
from typing import NamedTuple

import stringzilla

from siftline.errors import SiftlineError
from siftline.text import decode_names, split_lines
from siftline.walk.glob_syntax import Syntax
from siftline.walk.globs import GlobList
from siftline.walk.repository import Repository
from siftline.walk.rules import Rule, ignore_rules

_MAX_REMEMBERED_BYTES = 32 << 10


class RuleList:
    """Rules of which the last one to match wins."""

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules
        self._globs = GlobList(rule.glob for rule in rules)

    def apply(self, folder: str, files: list[str], dirs: list[str], matched: dict[str, bool]) -> None:
        """Set `matched[name]` for each entry that a rule matches: False if that rule is negated."""
        for at, names in self._globs.matches(folder, files + dirs if dirs else files):
            rule = self.rules[at]
            decided = set(dirs).intersection(names) if rule.dirs_only else names
            matched.update(dict.fromkeys(decided, not rule.negated))


class IgnoreFile:
    """An ignore file. It is parsed only if its rules are needed."""

    def __init__(self, data: bytes, syntax: Syntax) -> None:
        self.data = data
        self.syntax = syntax

    @cached_property
    def _parsed(self) -> tuple[RuleList, list[tuple[int, str, str]]]:
        rules, malformed = [], []
        for number, line in enumerate(split_lines(decode_names(self.data) + "\n"), 1):
            if self.syntax.ripgrep and not line.isascii() and line.encode(errors="ignore").decode() != line:
                malformed.append((number, line, "it is not UTF-8, so the rest of the file is not read"))
                break
            try:
                rules += ignore_rules(line, self.syntax)
            except SiftlineError as error:
                malformed.append((number, line, error.message))
        return RuleList(rules), malformed

    @cached_property
    def rules(self) -> RuleList:
        return self._parsed[0]

    @property
    def malformed(self) -> list[tuple[int, str, str]]:
        """The number, text and fault of each line that can match nothing."""
        return self._parsed[1]


_remembered = lru_cache(maxsize=1024)(IgnoreFile)


def ignore_file(data: bytes, syntax: Syntax) -> IgnoreFile:
    """The file with this content. A long-lived process parses each content once."""
    return _remembered(data, syntax) if len(data) <= _MAX_REMEMBERED_BYTES else IgnoreFile(data, syntax)


class Layer(NamedTuple):
    """An ignore file where it applies. Directories are named by their absolute path and a slash."""

    file: IgnoreFile
    rank: int
    """A higher rank wins. Among equals, the later file does."""
    from_git: bool
    base: int
    """The length of the name of the directory at which its rules start."""
    lead: str = ""
    """What is put before a path from that directory, before the rules see it."""
    root: str = ""
    """What is then cut from the start of the path, if it is there."""

    def folder(self, directory: str) -> str:
        """A directory's path as this file's rules see it."""
        return (self.lead + directory[self.base :]).removeprefix(self.root)


class Verdicts(NamedTuple):
    """What the rules say of one directory's entries, by name."""

    ignored: Set[str] = frozenset()
    allowed: Set[str] = frozenset()
    """Those that a `!` rule matches last."""
    committed: Set[str] = frozenset()
    """Those that a rule matches although Git tracks them, or something in them."""


_NO_VERDICTS = Verdicts()


def _key(*parts: object, data: bytes = b"") -> int:
    key: int = stringzilla.hash(os.fsencode(ascii(parts)) + data)
    return key


def _matched(layers: Iterable[Layer], directory: str, files: list[str], dirs: list[str]) -> dict[str, bool]:
    matched: dict[str, bool] = {}
    for layer in layers:
        if (rule_list := layer.file.rules).rules:
            rule_list.apply(layer.folder(directory), files, dirs, matched)
    return matched


class IgnoreRules(NamedTuple):
    """All the ignore files in force in a directory."""

    sources: tuple[str, ...]
    """The names of the ignore files to read in it and below."""
    syntax: Syntax
    layers: tuple[Layer, ...]
    """The weakest first."""
    key: int
    """Equal keys mean equal rules, so what they decided before still holds."""
    repository: Repository | None = None
    """The repository whose tracked files Git's rules do not apply to."""
    only_tracked: bool = False
    """Whether this is inside an ignored directory, which is entered for the tracked files alone."""
    complete: bool = True
    """Whether every source could be read."""

    @staticmethod
    def start(sources: tuple[str, ...], syntax: Syntax, layers: Iterable[Layer] = ()) -> "IgnoreRules":
        rules = IgnoreRules(sources, syntax, (), _key(sources, *syntax))
        for layer in layers:
            rules = rules.plus(layer)
        return rules

    def plus(self, layer: Layer) -> "IgnoreRules":
        if not layer.file.data:
            return self
        layers = tuple(sorted((*self.layers, layer), key=lambda each: each.rank))
        return self._replace(layers=layers, key=_key(self.key, *layer[1:], data=layer.file.data))

    def judge(self, directory: str, files: list[str], dirs: list[str]) -> Verdicts:
        if self.only_tracked:
            matched = dict.fromkeys(files + dirs, True)
        elif not (matched := _matched(self.layers, directory, files, dirs)):
            return _NO_VERDICTS
        ignored = set(compress(matched, matched.values()))
        allowed = matched.keys() - ignored
        committed = ignored & self.repository.tracked_in(directory) if ignored and self.repository else set()
        if committed:
            # `.ignore` and its like exist to hide tracked files, so they still apply.
            others = [layer for layer in self.layers if not layer.from_git]
            still = _matched(others, directory, files, dirs)
            ignored.difference_update(name for name in committed if not still.get(name))
        return Verdicts(ignored, allowed, committed)

    def inside_ignored(self) -> "IgnoreRules":
        return self._replace(only_tracked=True, key=_key(self.key, "only tracked"))

    def entering(self, directory: str, name: str) -> "IgnoreRules":
        """The rules for a directory that was asked for by name, even if they ignore it.

        A rule such as `*` would then ignore all that is in it, so it is dropped.
        """
        if not _matched(self.layers, directory, [], [name]).get(name):
            return self

        def is_blanket(rule: Rule, folder: str) -> bool:
            return not (rule.negated or rule.glob.text) and bool(GlobList([rule.glob]).select(folder, [name]))

        layers = []
        for layer in self.layers:
            folder, rules = layer.folder(directory), layer.file.rules.rules
            lenient = IgnoreFile(layer.file.data, layer.file.syntax)
            lenient.rules = RuleList([rule for rule in rules if not is_blanket(rule, folder)])
            layers.append(layer._replace(file=lenient))
        return self._replace(layers=tuple(layers), key=_key(self.key, len(directory)))
