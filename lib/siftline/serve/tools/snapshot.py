"""One repository as one call sees it: which files are served, and how a client's path reaches one."""

import os
import posixpath
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from siftline.errors import SiftlineError
from siftline.links.published import Links
from siftline.ndjson import without_surrogates
from siftline.records import Files, Item, batches
from siftline.serve.tools.call_notices import Notices, some_of
from siftline.serve.tools.disguised import (
    disguised_among,
    earlier_names,
    named_credentials,
    operands,
    walk_undisguised,
)
from siftline.text import Skipped
from siftline.tree import Tree
from siftline.tree.commit import CommitTree
from siftline.walk import Scope, stored_spelling, walk, why_left_out

MAX_READ_BYTES = 10 << 20
_MAX_LINKS = 40
_REFUSALS = {
    "ignored": "An ignore rule matches this path, and ignored files are not served",
    "withheld": "This file looks like credentials, so it is withheld",
    "unreadable": "This path or its ignore rules cannot be read, so it is not served",
}


class CommitTimes(NamedTuple):
    """In seconds, when the files of a synced repository last changed."""

    first: int
    changed: Mapping[str, int]


class Where(NamedTuple):
    """The arguments with which a client narrows a search."""

    path: str | None = None
    glob: str | None = None
    type: str | None = None


class Snapshot(NamedTuple):
    id: str
    tree: Tree
    scope: Scope
    links: Links | None = None
    why_no_links: SiftlineError | None = None
    is_local: bool = False
    """Whether clients share the server's disk, and so may name files by absolute paths."""
    times: CommitTimes | None = None
    revisions: Sequence[str] = ()
    """For a search of history: a commit's id, or a range of two."""
    present: "Snapshot | None" = None
    """If the tree is that of another revision, the repository as it is now."""

    def narrowed(self, glob: str | None, type: str | None) -> Scope:
        if glob and self.is_local:
            # A leading slash means the root, unless the glob spells out the root's own path.
            sign, rest = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
            if rest.startswith("/") and (below := self._from_root(rest)) != "..":
                glob = f"{sign}/{below or '**'}"
        return self.scope._replace(globs=(glob,) if glob else (), types=(type,) if type else ())

    def names(self, start: str, glob: str | None = None) -> Iterable[Item]:
        """The walk under a resolved path, for a tool that shows no file's text."""
        return walk(operands(start), self.narrowed(glob, None), tree=self.tree)

    def walk(self, notices: Notices, start: str, glob: str | None, type: str | None) -> Iterable[Item]:
        """The walk under a resolved path, less the files whose text must not be shown."""
        scope = self.narrowed(glob, type)
        if not scope.withhold_credentials or self.is_file(start):
            return walk(operands(start), scope, tree=self.tree)
        renamed = [path for path in self._renamed_since() if path.startswith(start and start + "/")]
        files, withheld = walk_undisguised(self.tree, scope, start, renamed)
        notices.skipped["withheld"] += withheld
        return files

    def _renamed_since(self) -> list[str]:
        """The files of another revision that have since been given a name which is withheld."""
        if not (self.present and isinstance(tree := self.tree, CommitTree)):
            return []
        names = self.present.renames(tree)(f"^{tree.commit}")
        return [path for path in names if why_left_out(path, self.scope, tree=tree) is None]

    def renames(self, past: CommitTree) -> Callable[..., frozenset[str]]:
        """A function that gives the names which today's withheld files had: ever, or since a `^COMMIT`."""
        tip = self.tree.commit or past.git.commit_at("HEAD") or past.commit
        _, named = named_credentials(self.tree, self.scope)
        return partial(earlier_names, past.git, past.prefix, tuple(named), tip)

    def is_file(self, path: str) -> bool:
        with suppress(OSError):
            return bool(path) and self.tree.kind(path) == stat.S_IFREG
        return False

    def is_folder(self, path: str) -> bool:
        return not path or self.tree.kind(path) == stat.S_IFDIR

    def read_lines(self, path: str) -> list[str]:
        try:
            return self.tree.read_lines(path, MAX_READ_BYTES)
        except Skipped as error:
            if error.code == "binary_file_skipped":
                message = "The file has a NUL byte; search_code with this path shows its lines"
                raise SiftlineError("FILE_BINARY", message, {"path": path}) from None
            if error.code == "max_file_bytes_exceeded":
                sizes = {"path": path, "size_bytes": error.details["size"], "limit_bytes": MAX_READ_BYTES}
                message = "The file is too large to read; search_code with context shows parts of it"
                raise SiftlineError("FILE_TOO_LARGE", message, sizes) from None
            raise

    def relative(self, asked: str | None) -> str:
        """A client's path with no `.`, `..` or spare slash. The root is the empty string."""
        path = asked or ""
        if "\\" in path or "\0" in path or (path.startswith("/") and not self.is_local):
            raise _invalid(path, "must be relative to the repository root, with / between its parts")
        return _contained(path, self._from_root(path) if path.startswith("/") else posixpath.normpath(path))

    def _from_root(self, absolute: str) -> str:
        """A client may reach the root through links, as `/tmp` does on macOS."""
        parts = posixpath.normpath(absolute).split("/")
        for depth in range(1, len(parts) + 1):
            if os.path.realpath("/".join(parts[:depth]) or "/") == self.tree.root:
                return "/".join(parts[depth:])
        return ".."

    def resolve(self, asked: str | None) -> str:
        """The served file or folder that a client's path names, with links followed."""
        path = self.relative(asked)
        for _ in range(_MAX_LINKS):
            path = self._as_stored(path)
            link, target = self._first_link(path)
            self._check(asked, link or path)
            if not link:
                return path
            beyond = posixpath.join(posixpath.dirname(link), target) + path[len(link) :]
            is_inside = beyond.startswith("/") and not self.tree.commit
            path = _contained(
                asked or "", self._from_root(beyond) if is_inside else posixpath.normpath(beyond)
            )
        raise not_found(asked, "file or directory")

    def _as_stored(self, path: str) -> str:
        if path.isascii():
            return path
        if "\ufffd" not in path:
            return stored_spelling(path, self.tree)
        # U+FFFD is all that JSON could show of a name that is not UTF-8.
        folder = ""
        for part in path.split("/"):
            with suppress(OSError):
                names = (name for kind in self.tree.list(folder) for name in kind)
                part = next((name for name in names if without_surrogates(name) == part), part)
            folder += part + "/"
        return folder[:-1]

    def _first_link(self, path: str) -> tuple[str, str]:
        """The shortest leading part of a path that is a symbolic link, and its target."""
        tree, link = self.tree, ""
        for part in filter(None, path.split("/")):
            link = posixpath.join(link, part)
            with suppress(OSError):
                if isinstance(tree, CommitTree):
                    return link, tree.read_link(link)
                return link, os.readlink(tree.location(link))
        return "", ""

    def _check(self, asked: str | None, path: str) -> None:
        if not path:
            return
        reason = why_left_out(path, self.scope, tree=self.tree)
        may_be_withheld = reason is None and self.scope.withhold_credentials
        if may_be_withheld and (disguised_among(self.tree, [path]) or path in self._renamed_since()):
            reason = "withheld"
        if reason in _REFUSALS:
            raise SiftlineError("PATH_NOT_FOUND", _REFUSALS[reason], {"path": asked, "reason": reason})
        if reason not in (None, "link", "special"):
            raise not_found(asked, "file or directory", self._namesakes(path))

    def _namesakes(self, path: str) -> list[str]:
        """The served files and folders with the last name of a path, which a model often has to guess at."""
        name = "/" + posixpath.basename(path).lower() + "/"
        found: dict[str, None] = {}
        for item in batches(self.names("")):
            for each in item.paths() if isinstance(item, Files) else ():
                if (at := f"/{each.lower()}/".find(name)) >= 0:
                    found[each[: at + len(name) - 2]] = None
        return sorted(found, key=lambda each: not each.endswith(path))


def _contained(asked: str, relative: str) -> str:
    parts = relative.lower().split("/")
    if parts[0] == ".." or relative.startswith("/"):
        raise _invalid(asked, "leads outside the repository")
    if ".git" in parts:
        raise _invalid(asked, "leads into .git, which is never served")
    return "" if relative == "." else relative


def _invalid(path: str, fault: str) -> SiftlineError:
    return SiftlineError("INVALID_PATH", f"The path {fault}", {"path": path})


def not_found(path: str | None, kind: str, similar: Sequence[str] = ()) -> SiftlineError:
    advice = f"it has {some_of(similar)}" if similar else "look for it with list_files or list_tree"
    if path and "*" in path:
        advice = "a path takes no wildcards, so give them as glob, or as the pattern of list_files"
    message = f"The repository serves no {kind} at this path; {advice}"
    return SiftlineError("PATH_NOT_FOUND", message, {"path": path or ""})
