"""`--glob` and `--type`, which test a path and nothing else."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse, groupby
from operator import methodcaller

from siftline.records import batch_files
from siftline.walk.glob_syntax import Syntax, expand_braces
from siftline.walk.globs import Glob, GlobList
from siftline.walk.rules import Rule, glob_rules
from siftline.walk.type_names import type_globs


def without(paths: list[str], unwanted: Iterable[str]) -> list[str]:
    unwanted = set(unwanted)
    return list(filterfalse(unwanted.__contains__, paths)) if unwanted else paths


class _Choice:
    """Rules of which the last to match decides. A path that none matches gets the default."""

    def __init__(self, rules: list[Rule], default: bool) -> None:
        for at in reversed(range(len(rules))):
            if rules[at].glob.matches_all:
                rules, default = rules[at + 1 :], not rules[at].negated
                break
        self._default = default
        self._anchored = any(rule.glob.anchored for rule in rules)
        self._groups = [
            (not negated, GlobList(rule.glob for rule in group))
            for (negated, _), group in groupby(rules, lambda rule: (rule.negated, rule.glob.syntax))
        ]
        while self._groups and self._groups[0][0] == default:
            del self._groups[0]

    def select(self, folders: Sequence[str], paths: list[str]) -> list[str]:
        if not self._groups or not paths:
            return paths if self._default else []
        if not self._anchored:
            folders = folders[:1]
        if len(self._groups) == 1 and len(folders) == 1:
            matched = self._groups[0][1].select(folders[0], paths)
            return without(paths, matched) if self._default else matched
        verdicts: dict[str, bool] = {}
        for wanted, globs in self._groups:
            for folder in folders:
                verdicts.update(dict.fromkeys(globs.select(folder, paths), wanted))
        return [path for path in paths if verdicts.get(path, self._default)]


class PathFilter:
    """A file must match the globs and one of the types. Of the globs, the last to match wins.

    Its methods take paths from a folder, and each form of that folder's path that a glob may use.
    """

    def __init__(
        self,
        globs: Sequence[str] = (),
        types: Sequence[str] = (),
        *,
        iglobs: Sequence[str] = (),
        type_changes: Sequence[tuple[str, str]] = (),
        ripgrep: bool = False,
    ) -> None:
        syntax = Syntax(ripgrep=True, bytewise=True) if ripgrep else Syntax(compose=True)
        rules = [rule for glob in globs for rule in glob_rules(glob, syntax)]
        rules += [rule for glob in iglobs for rule in glob_rules(glob, syntax._replace(fold_case=True))]
        type_rules = [
            Rule(Glob(text, syntax), negated, dirs_only=False)
            for glob, negated in (type_globs(types, type_changes) if types or type_changes else ())
            for text in expand_braces(glob, syntax)
        ]
        self.wants_globs = not all(rule.negated for rule in rules)
        """Whether a file must match a glob."""
        self.wants_types = not all(name.startswith("!") for name in types)
        self._globs_decide = ripgrep and self.wants_globs
        self._files = _Choice([rule for rule in rules if not rule.dirs_only], not self.wants_globs)
        self._types = _Choice(type_rules, not self.wants_types)
        self._dirs = _Choice(rules, default=True)
        self._matched_dirs = _Choice(rules, default=False)

    def files(self, folders: Sequence[str], paths: list[str]) -> list[str]:
        paths = self._files.select(folders, paths)
        return paths if self._globs_decide else self._types.select(("",), paths)

    def dirs(self, folders: Sequence[str], paths: list[str]) -> list[str]:
        """The directories to enter: those that no `!` glob excludes."""
        return self._dirs.select(folders, paths)

    def matched_dirs(self, folders: Sequence[str], paths: list[str]) -> list[str]:
        """The directories that a glob asks for."""
        return self._matched_dirs.select(folders, paths)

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


@lru_cache(maxsize=1024)
def _test_of(glob: str) -> Callable[[str], bool]:
    """A test of one whole path. It runs for every file of a search, so the usual globs take a short cut."""
    rules = glob_rules(glob, Syntax(compose=True))
    if not rules or any(rule.negated or rule.dirs_only for rule in rules):
        return PathFilter([glob]).keeps
    if glob.isascii() and all(rule.glob.suffixes is not None for rule in rules):
        return methodcaller("endswith", tuple(end for rule in rules for end in rule.glob.suffixes or ()))
    select = GlobList(rule.glob for rule in rules).select
    return lambda path: bool(select("", [path]))


class EncodingsByGlob:
    """A choice of encoding by path, for `Tree.encodings`. It can be hashed and pickled."""

    def __init__(self, rules: Iterable[tuple[str, str]], default: str | None = None) -> None:
        """Each rule is a glob as `--glob` takes it, and an encoding. The first to match wins.

        Raises `SiftlineError` if a glob is malformed.
        """
        self.rules = tuple(rules)
        self.default = default
        for glob, _ in self.rules:
            _test_of(glob)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EncodingsByGlob) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.rules, self.default))

    def rule_for(self, path: str) -> int | None:
        """The position of the rule that decides."""
        for at, (glob, _) in enumerate(self.rules):
            if _test_of(glob)(path):
                return at
        return None

    def __call__(self, path: str) -> str | None:
        at = self.rule_for(path)
        return self.default if at is None else self.rules[at][1]
