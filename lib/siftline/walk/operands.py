"""The paths that a walk is given."""

import errno
import os
import stat
from collections.abc import Iterable

from siftline.errors import SiftlineError
from siftline.git import find_root, unquoted_path
from siftline.text import decode_names, split_lines
from siftline.tree import HERE, Tree
from siftline.walk.glob_syntax import Syntax


def read_path_list(data: bytes, *, null: bool = False) -> list[str]:
    """The paths in a list with one on each line or, with `null`, a NUL after each."""
    if null:
        return list(filter(None, os.fsdecode(data).split("\0")))
    text = decode_names(data)
    if "\0" in text:
        raise SiftlineError("invalid_path_list", "the list of paths has NUL bytes; add -0")
    lines = [line for line in split_lines(text) if line.strip()]
    return [unquoted_path(os.fsencode(line)) if _is_quoted_by_git(line) else line for line in lines]


def _is_quoted_by_git(line: str) -> bool:
    if not line.startswith('"'):
        return False
    import re

    return "\\" in line and re.fullmatch(r'"(?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})+"', line) is not None


def git_root(path: str = ".") -> str:
    """The top of the repository that holds `path`, from the working directory."""
    kind_of(path, HERE)
    root = find_root(os.path.abspath(path))
    if root is None:
        raise SiftlineError("no_repository", f"{path} is not in a Git repository; drop --git-root")
    return os.path.relpath(root)


def stored_spelling(path: str, tree: Tree = HERE) -> str:
    """A path with each name as the tree has it, composed or decomposed. A name that it lacks stays."""
    composed = Syntax(compose=True).normalize
    found = ""
    for name in path.split("/"):
        if not name.isascii():
            try:
                names = [each for kind in tree.list(found) for each in kind]
            except (OSError, ValueError):
                return path
            if name not in names:
                name = min((each for each in names if composed(each) == composed(name)), default=name)
        found += name + "/"
    return found[:-1]


def tidy(path: str) -> str:
    """A path without `.` segments or spare slashes. `..` stays, since it may come after a link."""
    if "./" not in path and "//" not in path and not path.endswith(("/", ".")):
        return path
    tidied = "/".join(part for part in path.split("/") if part not in ("", "."))
    return "/" + tidied if path.startswith("/") else tidied


def kind_of(path: str, tree: Tree) -> int:
    """An operand's kind of file, such as `stat.S_IFREG`. Raises `SiftlineError` if there is none."""
    try:
        if not path:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return tree.kind(path)
    except (OSError, ValueError) as error:
        cause, number = (error.strerror, error.errno) if isinstance(error, OSError) else (error, errno.EINVAL)
        message = f"{path or repr(path)}: {cause}; check the path"
        raise SiftlineError("path_not_found", message, {"errno": number}) from None


def sorted_starts(paths: Iterable[str], tree: Tree) -> tuple[dict[str, int], list[SiftlineError]]:
    """Each path once, tidied, with its kind, and an error for each that is missing.

    The path of a directory is empty or ends in a slash.
    """
    starts, failures = {}, []
    for path in paths:
        try:
            kind = kind_of(path, tree)
        except SiftlineError:
            try:
                kind = kind_of(path := stored_spelling(path, tree), tree)
            except SiftlineError as error:
                failures.append(error)
                continue
        starts[os.path.join(tidy(path), "") if kind == stat.S_IFDIR else tidy(path)] = kind
    return dict(sorted(starts.items())), failures
