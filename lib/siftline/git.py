"""The one way to run Git on a tree that is searched.

A repository's own settings can name programs, and it may have come from a stranger. So Git runs no hook,
filter, text converter, external diff, file monitor, signature checker or pager here. It fetches nothing,
writes nothing, and ignores variables such as `GIT_DIR`, which a hook that runs us hands down.
"""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from siftline.errors import SiftlineError
from siftline.git_process import GitProcess

_SETTINGS = (
    "core.fsmonitor=",  # Before Git 2.36, `false` would be the name of a program.
    f"core.hooksPath={os.devnull}",
    "diff.autoRefreshIndex=false",
    "diff.suppressBlankEmpty=false",
    "log.showSignature=false",
    "submodule.recurse=false",
    "color.ui=false",
)
_DIFFS = {"diff", "diff-files", "diff-index", "diff-tree", "log", "show"}
_READ_WORKING_FILES = {"diff", "diff-files", "diff-index", "hash-object", "status"}


def git_directory(top: str) -> str | None:
    """Where the working tree at `top` keeps its repository. None if Git would not accept its `.git`."""
    path = os.path.join(top, ".git")
    if os.path.isfile(path):
        pointer = _first_line(path)
        if not pointer.startswith("gitdir: "):
            return None
        path = os.path.join(top, pointer.removeprefix("gitdir: "))
    return path if _is_git_directory(path) else None


def common_directory(git_dir: str) -> str:
    """Where objects, settings and `info/exclude` are. A linked working tree shares those of the main one."""
    pointer = os.path.join(git_dir, "commondir")
    return os.path.join(git_dir, _first_line(pointer)) if os.path.isfile(pointer) else git_dir


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(8192).rstrip(b"\r\n").partition(b"\0")[0])
    except OSError:
        return ""


def _is_git_directory(path: str) -> bool:
    if not os.path.lexists(os.path.join(path, "HEAD")):
        return False
    common = common_directory(path)
    return all(os.path.isdir(os.path.join(common, name)) for name in ("objects", "refs"))


def has_dot_git(folder: str) -> bool:
    """Whether a folder has any entry named `.git`, which is all that some tools ask of a repository."""
    return os.path.exists(os.path.join(folder, ".git"))


def find_root(path: str, is_top: Callable[[str], object] = has_dot_git) -> str | None:
    """The nearest directory at or above an absolute path that passes a test, such as `git_directory`."""
    while not is_top(path):
        path, name = os.path.split(path)
        if not name:
            return None
    return path


def unquoted_path(shown: bytes) -> str:
    """Git prints an unusual path as a string of C."""
    if shown.startswith(b'"'):
        shown = shown[1:-1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(shown)


def split_range(revision: str) -> tuple[str, str, str] | None:
    """The old side, the dots and the new side of `A..B`, `A...B` or `B^!`. None for a single revision."""
    if revision.endswith("^!"):
        return revision[:-1], "..", revision[:-2]
    old, dots, new = revision.partition("..." if "..." in revision else "..")
    return (old or "HEAD", dots, new or "HEAD") if dots and not revision.startswith(":/") else None


def resolve_range(revision: str, resolve: Callable[[str], str]) -> str:
    """A revision, or a range of two, with an id on each side. No part of it can then pass for an option."""
    sides = split_range(revision)
    return resolve(sides[0]) + sides[1] + resolve(sides[2]) if sides else resolve(revision)


class Git(NamedTuple):
    """One repository. Commands run at its top, so their paths start there.

    A failure raises `SiftlineError`: `git_missing`, `unsafe_repository` if Git's `safe.directory` rule
    refuses it, `missing_objects` if a partial clone lacks what is needed, or else `git_failed`.
    """

    top: str
    """The absolute path of the working tree, or of a bare repository."""
    git_dir: str | None = None
    """For a repository that we made. Git then skips its search, and its check of the owner."""

    @classmethod
    def find(cls, directory: str) -> Self | None:
        """The working tree that holds a directory. One that only looks like a repository is passed over."""
        top = find_root(os.path.realpath(directory), git_directory)
        return cls(top) if top else None

    @classmethod
    def at(cls, directory: str, *, bare: bool = False) -> Self:
        """As `find`, but raises `no_repository`. With `bare`, a repository with no working tree will do."""
        if found := cls.find(directory):
            return found
        if bare and (top := find_root(os.path.realpath(directory), _is_git_directory)):
            return cls(top)
        raise SiftlineError("no_repository", f"{os.path.abspath(directory)} is not in a Git repository")

    def prefix(self, directory: str) -> str:
        """A directory's path from the top: empty, or ending in a slash. It may lead outside."""
        below = os.path.relpath(os.path.realpath(directory), self.top)
        return "" if below == "." else below + "/"

    def from_top(self, prefix: str, path: str) -> str:
        """A path that starts at a directory with this `prefix`, as Git spells it. The top itself is empty."""
        spelled = os.path.normpath(os.path.join(prefix, path))
        if spelled.startswith(("/", "..")):
            absolute = os.path.normpath(os.path.join(self.top, spelled))
            if not f"{absolute}/".startswith(os.path.join(self.top, "")):
                absolute = os.path.realpath(absolute)
            spelled = os.path.relpath(absolute, self.top)
        return "" if spelled == "." else spelled

    def start(self, *arguments: str, stdin: bytes | int = b"") -> GitProcess:
        """Start a command whose output is read as it comes. `stdin` is its input, or a descriptor."""
        name, *rest = arguments
        options = ["--no-pager", "--literal-pathspecs", "-C", self.top]
        if self.git_dir:
            options += [f"--git-dir={self.git_dir}", "--work-tree=."]
        elif has_dot_git(self.top):
            options += ["--work-tree=.", "-c", "safe.bareRepository=explicit"]
        for setting in _SETTINGS:
            options += ["-c", setting]
        if name in _READ_WORKING_FILES or (name == "ls-files" and {"-m", "--modified"}.intersection(rest)):
            options += self._without_filters()
        guards = ["--no-ext-diff", "--no-textconv"] if name in _DIFFS else []
        if name in _READ_WORKING_FILES - {"hash-object"}:
            # Git would run `status` in each submodule, under that submodule's filters.
            guards.append("--ignore-submodules=all")
        return GitProcess(self.top, name, ["git", *options, name, *guards, *rest], stdin)

    def _without_filters(self) -> Iterator[str]:
        # `-c` would cut a driver's name at an equals sign. An empty value also means false.
        for key in self.settings(r"^filter\."):
            yield f"--config-env={key}=SIFTLINE_GIT_EMPTY"

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """What a command prints."""
        with self.start(*arguments, stdin=stdin) as process:
            output = process.output.read()
            process.finish()
        return output

    def text(self, *arguments: str) -> str:
        """What a command prints, less its last newline."""
        return os.fsdecode(self.run(*arguments)).removesuffix("\n")

    def fields(self, *arguments: str) -> list[str]:
        """What a command prints under `-z`, such as paths."""
        return os.fsdecode(self.run(*arguments)).split("\0")[:-1]

    def answer(self, *arguments: str) -> str:
        """As `text`, but empty on exit status 1, which is how `config` and `rev-parse -q` say "none"."""
        try:
            return self.text(*arguments)
        except SiftlineError as error:
            if error.code == "git_failed" and error.details["status"] == 1:
                return ""
            raise

    def settings(self, pattern: str) -> dict[str, str]:
        """The last value of each setting whose name matches. Sections and keys come in lower case."""
        entries = self.answer("config", "-z", "--get-regexp", pattern).split("\0")[:-1]
        parts = (entry.partition("\n") for entry in entries)
        return {key: value if has_value else "true" for key, has_value, value in parts}

    def resolve(self, revision: str, kind: str = "commit") -> str:
        """The id of the commit, or the tree, that a revision names. Raises `unknown_revision`."""
        # A suffix would become part of the text in a revision such as `:/fix`, so that takes two steps.
        named = self._object_id(revision) if ":" in revision else revision
        if named and (found := self._object_id(f"{named}^{{{kind}}}")):
            return found
        raise self.unknown_revision(revision)

    def commit_at(self, name: str) -> str:
        """The id of the commit that a name of our own making leads to, or nothing."""
        return self.answer("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def commit_time(self, commit: str) -> int:
        return int(self.text("log", "-1", "--format=%ct", commit, "--") or 0)

    def _object_id(self, name: str) -> str:
        if "\0" in name:
            return ""
        try:
            found = self.text("rev-parse", "--quiet", "--verify", "--end-of-options", name)
        except SiftlineError as error:
            if error.code != "git_failed":
                raise
            self.run("rev-parse", "--git-dir")  # If the repository itself is at fault, this says so.
            return ""
        return "" if found.startswith("^") else found

    def unknown_revision(self, revision: str) -> SiftlineError:
        advice = "try HEAD, a branch, a tag or a commit's id"
        if self.shallow_commits():
            advice = "this clone is shallow, and `git fetch --unshallow` brings the rest of its history"
        message = f"Git knows no revision {revision!r} in {self.top}; {advice}"
        return SiftlineError("unknown_revision", message, {"revision": revision})

    def common_path(self, name: str) -> str:
        """Where a file such as `info/attributes` is."""
        return os.path.join(common_directory(self.git_dir or git_directory(self.top) or self.top), name)

    def shallow_commits(self) -> list[str]:
        """The commits at which a fetch cut the history, if this is a shallow clone."""
        try:
            with open(self.common_path("shallow"), encoding="ascii", errors="replace") as file:
                return file.read().split()
        except (FileNotFoundError, NotADirectoryError):
            return []

    def is_partial(self) -> bool:
        """Whether objects may have been left on a remote. Git marks each pack that came from such a one."""
        packs = self.common_path("objects/pack")
        return os.path.isdir(packs) and any(name.endswith(".promisor") for name in os.listdir(packs))
