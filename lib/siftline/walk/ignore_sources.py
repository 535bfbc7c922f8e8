"""Finds, reads and ranks ignore files: as Git does, or as ripgrep does.

Directories are named by their absolute path and a slash.
"""

import os
import stat
from collections.abc import Collection
from typing import Any

from siftline.errors import SiftlineError
from siftline.records import Record, diagnostic
from siftline.text import Skipped, unreadable_file
from siftline.tree import HERE, Listing, Tree
from siftline.walk.glob_syntax import Syntax
from siftline.walk.ignore import IgnoreRules, Layer, ignore_file
from siftline.walk.repository import Repository, ripgrep_excludes_file, unreadable_configs
from siftline.walk.scope import GLOBAL_EXCLUDES, INFO_EXCLUDE, Scope

MAX_IGNORE_BYTES = 16 << 20
RULE_NAMES = frozenset((".gitignore", ".ignore", ".rgignore"))
REPOSITORY_NAMES = frozenset((".git", ".jj"))

_EXTRA = "--ignore-file"
_GIT_SOURCES = (GLOBAL_EXCLUDES, INFO_EXCLUDE, ".gitignore")
_WEAKEST_FIRST = (_EXTRA, *_GIT_SOURCES, ".ignore", ".rgignore")
_RIPGREP_RANKS = {source: rank for rank, source in enumerate(_WEAKEST_FIRST)}
_GIT_RANKS = _RIPGREP_RANKS | {".ignore": 3, ".rgignore": 3}
"""For Git's dialect, ignore files in directories have equal ranks, so the innermost one wins."""
_NAMES = RULE_NAMES | REPOSITORY_NAMES


class AlreadyRead:
    """What the walks from the operands of one search have in common."""

    def __init__(self) -> None:
        self.extra_files: dict[str, bytes] = {}
        """The content of each `--ignore-file`, which may be a pipe that can be read only once."""
        self.rules_above: dict[tuple[str, int], IgnoreRules] = {}
        """The rules in a directory above a start, by its name and the key of the rules that it inherits."""


class IgnoreSources:
    """For the walk from one directory. Diagnostics and trace records collect in `notes`."""

    def __init__(self, tree: Tree, prefix: str, scope: Scope, already: AlreadyRead) -> None:
        self._already = already
        self.start = os.path.join(os.path.realpath(tree.location(prefix)), "")
        self.notes: list[Record] = []
        self._tree = tree
        self._prefix = prefix
        self._scope = scope
        self._ripgrep = scope.dialect == "ripgrep"
        is_named_by_git = scope.tracked or scope.changed is not None
        obeys = not is_named_by_git and (tree.commit is None or scope.ignore_in_commits)
        self._wanted = scope.ignore_files if obeys else ()
        self._wants_git = any(source in self._wanted for source in _GIT_SOURCES)
        self._syntax = Syntax(self._ripgrep, bytewise=True, fold_case=scope.ignore_files_fold_case)
        names = [source for source in self._wanted if source in RULE_NAMES]
        self._in_repository = tuple(sorted(names) if self._ripgrep else names)

    def above(self) -> IgnoreRules:
        """The rules that the starting directory inherits."""
        sources = self._in_repository
        if self._scope.require_git:
            sources = tuple(source for source in sources if source != ".gitignore")
        rules = IgnoreRules.start(sources, self._syntax)
        for path in self._scope.extra_ignore_files:
            rules = self._plus_from_root(rules, self._tree.location(path), path, _EXTRA)
        if self._ripgrep and not self._scope.require_git:
            rules = self._plus_ripgrep_global(rules)
        if not self._wanted or not (self._scope.parents or self._ripgrep):
            return rules
        directory = self._outermost()
        root = os.path.join(os.path.realpath(self._tree.location("")), "") if self._scope.fail_closed else ""
        for name in self.start[len(directory) :].split("/")[:-1]:
            if self._scope.parents:
                known, key = self._already.rules_above, (directory, rules.key)
                if key not in known:
                    known[key] = self._within(rules, directory, directory, self._probe(directory))
                rules = known[key]
            elif self._is_ripgrep_top(directory):
                rules = self._entering_ripgrep_repository(rules)
            if self._scope.fail_closed and directory.startswith(root):
                ignored, _, committed = rules.judge(directory, [], [name])
                if name in ignored or name in committed:
                    rules = rules.inside_ignored()
            elif not self._ripgrep:
                rules = rules.entering(directory, name)
            directory += name + "/"
        return rules

    def _outermost(self) -> str:
        """The first directory whose rules count. For Git, that is the top of the repository."""
        directory = "/" if self._ripgrep else self.start
        while directory != "/":
            try:
                if os.path.lexists(directory + ".git") and Repository.at(directory):
                    break
            except PermissionError:  # It is reported when its rules are read.
                pass
            directory = directory[: directory.rfind("/", 0, -1) + 1]
        return directory

    def _probe(self, directory: str) -> list[str]:
        """The ignore files and marks of a repository in a directory that the walk does not list."""
        names = [name for name in REPOSITORY_NAMES if os.path.lexists(directory + name)]
        paths = {name: directory + name for name in self._in_repository}
        return names + [
            name
            for name, path in paths.items()
            if os.path.isfile(path) and (self._ripgrep or not os.path.islink(path))
        ]

    def within(self, rules: IgnoreRules, folder: str, listing: Listing) -> IgnoreRules:
        """The rules for the entries of a folder, which is given from the start."""
        if not self._wanted:
            return rules
        files, dirs, links, _ = listing
        directory = self.start + folder
        names: Collection[str]
        if self._tree.commit is not None:
            names = self._probe(directory)
        else:
            names = _NAMES.intersection(files + dirs + links if dirs or links else files)
            if not names and folder:
                return rules
            if not self._ripgrep:  # Git follows no link to an ignore file.
                names -= RULE_NAMES.intersection(links)
            if not self._scope.trace:
                names -= RULE_NAMES.intersection(dirs)
        return self._within(rules, directory, self._prefix + folder, names)

    def _within(self, rules: IgnoreRules, directory: str, shown: str, names: Collection[str]) -> IgnoreRules:
        exclude = None
        try:
            if self._ripgrep:
                if not REPOSITORY_NAMES.isdisjoint(names):
                    if self._is_ripgrep_top(directory):
                        rules = self._entering_ripgrep_repository(rules)
                    exclude = self._ripgrep_exclude(directory)
            elif not self._scope.parents:
                path = directory + INFO_EXCLUDE
                exclude = path if directory == self.start and os.path.realpath(path) == path else None
            elif ".git" in names and (repository := Repository.at(directory)):
                rules = self._entering_repository(rules, repository, shown)
                exclude = repository.shared_dir + "/info/exclude"
        except PermissionError as error:
            rules = self._unreadable(rules, f"cannot read the repository: {error.strerror}", shown + ".git")
        for source in rules.sources:
            if source in names:
                rules = self._plus(rules, directory + source, shown + source, source, len(directory))
        if exclude and INFO_EXCLUDE in self._wanted:
            rules = self._plus(rules, exclude, shown + INFO_EXCLUDE, INFO_EXCLUDE, len(directory))
        return rules

    def _entering_repository(self, outer: IgnoreRules, repository: Repository, shown: str) -> IgnoreRules:
        """A repository starts afresh, with Git's settings for it."""
        extras = [layer for layer in outer.layers if layer.rank == _GIT_RANKS[_EXTRA]]
        rules = IgnoreRules.start(self._in_repository, self._syntax, extras)
        if not self._wants_git:
            return rules
        try:
            settings = repository.settings()
        except SiftlineError as error:
            return self._unreadable(rules, error.message, shown + ".git/config")
        fold_case = self._syntax.fold_case or settings.ignore_case
        syntax = self._syntax._replace(fold_case=fold_case, compose=settings.precompose_unicode)
        rules = IgnoreRules.start(self._in_repository, syntax, extras)._replace(repository=repository)
        if GLOBAL_EXCLUDES not in self._wanted:
            return rules
        for config in unreadable_configs() if self._scope.fail_closed else ():
            rules = self._unreadable(
                rules, "cannot read Git's settings, which may name an ignore file", config
            )
        path = settings.excludes_file
        return self._plus(rules, path, path, GLOBAL_EXCLUDES, len(repository.top))

    def _is_ripgrep_top(self, directory: str) -> bool:
        is_asked = self._scope.require_git and self._wants_git
        return is_asked and any(os.path.exists(directory + name) for name in REPOSITORY_NAMES)

    def _entering_ripgrep_repository(self, outer: IgnoreRules) -> IgnoreRules:
        """ripgrep forgets Git's ignore files from above a repository, and keeps its own."""
        others = [layer for layer in outer.layers if not layer.from_git]
        return self._plus_ripgrep_global(IgnoreRules.start(self._in_repository, self._syntax, others))

    def _ripgrep_exclude(self, directory: str) -> str | None:
        """ripgrep follows a `.git` file only to a linked working tree, and not under `--no-require-git`."""
        if os.path.isdir(directory + ".git"):
            return directory + INFO_EXCLUDE
        try:
            pointer = _first_line(directory + ".git")
            if not self._scope.require_git or not pointer.startswith("gitdir: "):
                return None
            # It takes a relative pointer from the working directory, where Git would take it from the file.
            own = self._tree.location(pointer.removeprefix("gitdir: "))
            return os.path.join(own, _first_line(own + "/commondir"), "info/exclude")
        except (Skipped, ValueError):
            return None

    def _plus_ripgrep_global(self, rules: IgnoreRules) -> IgnoreRules:
        if GLOBAL_EXCLUDES not in self._wanted:
            return rules
        path = ripgrep_excludes_file()
        return self._plus_from_root(rules, path, path, GLOBAL_EXCLUDES)

    def _plus_from_root(self, rules: IgnoreRules, path: str, shown: str, source: str) -> IgnoreRules:
        """Add a file whose rules start at the working directory, and so match paths as they are printed."""
        layer = self._layer(rules, path, shown, source)
        if not isinstance(layer, Layer):
            return layer
        if any(rule.glob.anchored for rule in layer.file.rules.rules):
            lead, root = seen_from_root(self._tree, self._prefix), root_below(self._tree, self._prefix)
            if not root and self.start.endswith("/" + lead):
                # In this form the rules have the same key from any start, so an index can answer for them.
                layer = layer._replace(base=len(self.start) - len(lead))
            else:
                layer = layer._replace(base=len(self.start), lead=lead, root=root)
        return rules.plus(layer)

    def _plus(self, rules: IgnoreRules, path: str, shown: str, source: str, base: int) -> IgnoreRules:
        layer = self._layer(rules, path, shown, source)
        return rules.plus(layer._replace(base=base)) if isinstance(layer, Layer) else layer

    def _layer(self, rules: IgnoreRules, path: str, shown: str, source: str) -> Layer | IgnoreRules:
        """An ignore file as a layer. If it is absent or unreadable, the rules with which to go on."""
        try:
            if source == _EXTRA:
                data = self._extra_file(path)
            elif (kind := HERE.kind(path)) == stat.S_IFREG or (
                kind == stat.S_IFDIR and source != GLOBAL_EXCLUDES
            ):
                data = HERE.read_bytes(path, MAX_IGNORE_BYTES)  # For a directory, this gives the warning.
            else:
                return rules
        except PermissionError as error:
            return self._unreadable(rules, f"cannot read the file: {error.strerror}", shown)
        except OSError:
            return rules
        except Skipped as error:
            return self._unreadable(rules, error.message, shown)
        # ripgrep does not apply --ignore-file-case-insensitive to the files of --ignore-file.
        keeps_case = self._ripgrep and source == _EXTRA
        file = ignore_file(data, rules.syntax._replace(fold_case=False) if keeps_case else rules.syntax)
        if self._scope.trace:
            malformed = [(number, line) for number, line, _ in file.malformed]
            note: Any = {"source": source, "rules": len(file.rules.rules), "malformed": malformed}
            self.notes.append({"type": "ignore_file", "path": shown} | note)
        for number, _, fault in file.malformed if self._ripgrep else ():
            self.notes.append(diagnostic("info", "ignore_rule_malformed", fault, shown, line=number))
        ranks = _RIPGREP_RANKS if self._ripgrep else _GIT_RANKS
        return Layer(file, ranks[source], from_git=source in _GIT_SOURCES, base=0)

    def _extra_file(self, path: str) -> bytes:
        """Unlike an ignore file in the tree, one that the user named may be a pipe. Raises `Skipped`."""
        contents = self._already.extra_files
        if path not in contents:
            try:
                with open(path, "rb") as file:
                    contents[path] = file.read(MAX_IGNORE_BYTES + 1)
            except OSError as error:
                raise unreadable_file(error) from None
        if len(contents[path]) > MAX_IGNORE_BYTES:
            raise Skipped("max_file_bytes_exceeded", f"the file has over {MAX_IGNORE_BYTES >> 20} MiB")
        return contents[path]

    def _unreadable(self, rules: IgnoreRules, message: str, shown: str) -> IgnoreRules:
        self.notes.append(diagnostic("warning", "ignore_file_not_readable", message, shown))
        return rules._replace(complete=False)


def _first_line(path: str) -> str:
    return os.fsdecode(HERE.read_bytes(path, MAX_IGNORE_BYTES)).partition("\n")[0].removesuffix("\r")


def root_below(tree: Tree, prefix: str) -> str:
    """The tree's root, if a walk that starts at an absolute path will come to it. Otherwise nothing."""
    root = os.path.join(os.path.abspath(tree.root), "") if prefix.startswith("/") else ""
    return root if root.startswith(prefix) and root != prefix else ""


def seen_from_root(tree: Tree, prefix: str) -> str:
    """A starting directory as globs see it: with no `./`, and from the tree's root if it lies there."""
    if prefix.startswith("/"):
        return prefix.removeprefix(os.path.join(os.path.abspath(tree.root), ""))
    while prefix.startswith("./"):
        prefix = prefix[2:].lstrip("/")
    return prefix
