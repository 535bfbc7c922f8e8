"""What a repository adds to its ignore files: Git's settings, and the files that it tracks.

Starting Git takes longer than a small search. So each answer is kept, in memory and in the cache, with the
stamps of the files that it came from, and Git is asked again only when one of them has changed.
"""

import marshal
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import stringzilla

from siftline.cache import cache_dir, cache_path, replace_file
from siftline.errors import SiftlineError
from siftline.git import Git, common_directory, git_directory
from siftline.text import Skipped
from siftline.tree import HERE
from siftline.tree.stamps import UNKNOWN, settled

_MAX_ANSWERS_STORED = 512
_MAX_ANSWERS_IN_MEMORY = 128

_answers: dict[str, tuple[list[str], bytes, Any]] = {}
"""By question: the files that the answer came from, their stamps, and the answer."""


def _config_home() -> str:
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")


def _account_configs() -> list[str]:
    """The files of settings that hold for every repository, the strongest first."""
    paths = [os.environ.get("GIT_CONFIG_GLOBAL"), os.path.expanduser("~/.gitconfig")]
    paths += [_config_home() + "/config", os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig"]
    return [os.path.abspath(path) for path in paths if path]


def unreadable_configs() -> list[str]:
    """Git passes over the account's settings in silence if it may not read them."""
    return [path for path in _account_configs() if os.path.isfile(path) and not os.access(path, os.R_OK)]


def ripgrep_excludes_file() -> str:
    """The account's own ignore file as ripgrep finds it, which is without Git and with no includes."""
    for path in _account_configs():
        with suppress(Skipped):
            data = HERE.read_bytes(path)
            if b"excludesfile" in data.lower() and (
                found := re.search(rb'(?im)^\s*excludesfile\s*=\s*"?\s*(\S+?)\s*"?\s*$', data)
            ):
                return os.fsdecode(found[1]).replace("~", os.path.expanduser("~"))
    return _config_home() + "/ignore"


def _remembered(question: tuple[object, ...], ask: Callable[[], tuple[Any, list[str]]]) -> Any:
    """The answer to a question. `ask` gives it with the files that it came from."""
    name = f"{stringzilla.hash(ascii(question)):016x}"
    for load in (_answers.get, _load):
        if (known := load(name)) and HERE.stamps(known[0]) == known[1]:
            break
    else:
        asked_at = time.time_ns()
        answer, sources = ask()
        known = (sources, settled(HERE.stamps(sources), asked_at), answer)
        if UNKNOWN not in known[1]:
            with suppress(OSError):
                _store(name, marshal.dumps(known))
    if name not in _answers and len(_answers) >= _MAX_ANSWERS_IN_MEMORY:
        _answers.clear()
    _answers[name] = known
    return known[2]


def _load(name: str) -> Any:
    with suppress(Skipped, ValueError, EOFError, TypeError):
        data = memoryview(HERE.read_bytes(cache_path("git", name)))
        if stringzilla.hash(data[8:]).to_bytes(8) == data[:8]:
            return marshal.loads(data[8:])
    return None


def _store(name: str, data: bytes) -> None:
    folder = cache_dir("git")
    replace_file(f"{folder}/{name}", stringzilla.hash(data).to_bytes(8) + data)
    if len(names := os.listdir(folder)) > _MAX_ANSWERS_STORED:
        paths = sorted((f"{folder}/{each}" for each in names), key=os.path.getmtime)
        for path in paths[: len(paths) // 2]:
            os.remove(path)


class Settings(NamedTuple):
    excludes_file: str
    """It need not exist."""
    ignore_case: bool
    precompose_unicode: bool


class Repository:
    """A repository as it is during one walk. `top` is its working tree: an absolute path and a slash."""

    def __init__(self, top: str, git_dir: str, shared_dir: str) -> None:
        self.top = top
        self.shared_dir = shared_dir
        self._git_dir = git_dir
        self._git = Git(os.path.normpath(top))
        self.tracked_failure: SiftlineError | None = None
        """Why its tracked files could not be listed, once they have been asked for."""

    @staticmethod
    def at(top: str) -> "Repository | None":
        """None unless Git would take the `.git` there for a repository. Raises `PermissionError`."""
        if git_dir := git_directory(top):
            return Repository(top, git_dir, common_directory(git_dir))
        for path in (top + ".git", top + ".git/HEAD"):
            try:
                HERE.open(path).close()
            except PermissionError:
                raise
            except (OSError, Skipped):
                continue
        return None

    def settings(self) -> Settings:
        """Raises `SiftlineError` if Git cannot read them."""
        names = [name for name in os.environ if name.startswith("GIT_CONFIG")]
        variables = [(name, os.environ.get(name)) for name in (*sorted(names), "HOME", "XDG_CONFIG_HOME")]
        try:
            return Settings(
                *_remembered(("settings", self.top, self._git_dir, variables), self._ask_settings)
            )
        except SiftlineError as error:
            if error.code != "git_missing":
                raise
            return Settings(ripgrep_excludes_file(), ignore_case=False, precompose_unicode=False)

    def _ask_settings(self) -> tuple[tuple[str, bool, bool], list[str]]:
        sources = {*_account_configs(), self.shared_dir + "/config"}
        values: dict[str, str] = {}
        fields = self._listed_settings()
        for origin, entry in zip(fields[::2], fields[1::2], strict=True):
            name, has_value, value = entry.partition("\n")
            values[name] = value if has_value else "true"
            if origin.startswith("file:"):
                sources.add(file := os.path.join(self.top, origin.removeprefix("file:")))
                if name.startswith("include"):
                    sources.add(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
            if name.startswith("includeif.onbranch"):
                sources.add(self._git_dir + "/HEAD")
            elif name == "extensions.worktreeconfig":
                sources.add(self._git_dir + "/config.worktree")

        def is_on(name: str) -> bool:
            return values.get(name, "").lower() not in ("", "false", "no", "off", "0")

        excludes = os.path.expanduser(values.get("core.excludesfile", _config_home() + "/ignore"))
        answer = (os.path.join(self.top, excludes), is_on("core.ignorecase"), is_on("core.precomposeunicode"))
        return answer, sorted(sources)

    def _listed_settings(self) -> list[str]:
        """The origin of each setting, and then its name and value."""
        listing = ("config", "-z", "--show-origin", "--includes", "--list")
        fields = self._git.fields(*listing)
        own = os.path.realpath(self.shared_dir + "/config")
        origins = (os.path.join(self.top, origin.removeprefix("file:")) for origin in set(fields[::2]))
        if os.path.isfile(own) and own not in map(os.path.realpath, origins):
            # Git has passed over another user's repository, whose ignore settings may still hide secrets.
            # With `--file`, Git lists them as plain data and obeys none.
            fields += self._git.fields(*listing, "--file", own)
        return fields

    @cached_property
    def _tracked(self) -> tuple[int, dict[str, str]]:
        """A hash of the tracked paths, and for each folder the names in it, joined by slashes."""
        if os.path.isfile(self._git_dir + "/index"):
            try:
                key, folders = _remembered(("tracked", self._git_dir), self._ask_tracked)
                return key, folders
            except SiftlineError as error:
                if error.code != "git_missing":
                    self.tracked_failure = error
        return 0, {}

    def _ask_tracked(self) -> tuple[tuple[int, dict[str, str]], list[str]]:
        paths = self._git.fields("ls-files", "-z")
        folders: dict[str, list[str]] = {}
        for path in paths:
            is_new = True
            while path and is_new:
                path, _, name = path.rpartition("/")
                is_new = path not in folders
                folders.setdefault(path, []).append(name)
        joined = {folder: "/".join(names) for folder, names in folders.items()}
        return (stringzilla.hash(os.fsencode("\0".join(paths))), joined), [self._git_dir + "/index"]

    @property
    def tracked_key(self) -> int:
        """Equal keys mean the same tracked files."""
        return self._tracked[0]

    def tracked_in(self, directory: str) -> set[str]:
        """The names of a directory's tracked files, and of the folders in it that hold any."""
        return set(self._tracked[1].get(directory[len(self.top) : -1], "").split("/"))
