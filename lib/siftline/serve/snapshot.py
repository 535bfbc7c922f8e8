"""One repository as one call sees it: which files there are, and how a client's path reaches one."""

import os
import posixpath
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from siftline.errors import SiftlineError
from siftline.links.hosts import Site
from siftline.links.published import Published
from siftline.ndjson import without_surrogates
from siftline.serve.listing import Listing
from siftline.tree import DiskTree, Tree
from siftline.walk.filters import PathFilter


@lru_cache(maxsize=256)
def _path_filter(glob: str | None, type: str | None) -> PathFilter:
    return PathFilter([glob] if glob else (), [type] if type else ())


def has(paths: Sequence[str], path: str) -> bool:
    """Whether a sorted list holds a path."""
    at = bisect_left(paths, path)
    return at < len(paths) and paths[at] == path


def below(paths: list[str], folder: str) -> list[str]:
    """The part of a sorted list that is under a folder. `0` is the character after `/`."""
    return paths[bisect_left(paths, folder + "/") : bisect_left(paths, folder + "0")] if folder else paths


def normalise(path: str | None) -> str:
    """A client's path with no `.`, `..` or spare slash. The root is the empty string."""
    tidy = posixpath.normpath(path or ".")
    if path and (path.startswith("/") or "\\" in path or "\0" in path):
        raise _invalid(path, "must be relative to the repository root, with / between its parts")
    return _contained(path or "", tidy)


def _contained(asked: str, relative: str) -> str:
    parts = relative.lower().split("/")
    if parts[0] == "..":
        raise _invalid(asked, "leads outside the repository")
    if ".git" in parts:
        raise _invalid(asked, "leads into .git, which is never served")
    return "" if relative == "." else relative


def _invalid(path: str, fault: str) -> SiftlineError:
    return SiftlineError("INVALID_PATH", f"The path {fault}", {"path": path})


def not_found(path: str | None, kind: str) -> SiftlineError:
    message = f"The repository serves no {kind} at this path; look for it with list_files or list_tree"
    return SiftlineError("PATH_NOT_FOUND", message, {"path": path or ""})


class Snapshot(NamedTuple):
    id: str
    root: str
    listing: Listing
    commit: str | None = None
    """What every file is from. A working tree has none."""
    links: Site | Published | None = None
    touched: Collection[str] = ()
    """Files that may have changed since the listing was made."""

    @property
    def tree(self) -> Tree:
        return DiskTree(self.root, self.listing.encodings.get if self.listing.encodings else None)

    def url(self, path: str, line: int = 1, end_line: int | None = None) -> str | None:
        if isinstance(self.links, Site):
            return self.links.url(self.commit or "", path, line, end_line)
        if self.links is None:
            return None
        # The served directory may be below the top of its repository.
        return self.links.url(
            os.path.join(self.root, path)[len(self.links.root) :].lstrip("/"), line, end_line
        )

    def is_file(self, path: str) -> bool:
        return has(self.listing.files, path)

    def is_folder(self, path: str) -> bool:
        return not path or bool(below(self.listing.files, path) or below(self.listing.others, path))

    def resolve(self, asked: str | None) -> str:
        """The served file or folder that a client's path names, with links followed."""
        if not (path := normalise(asked)):
            return path
        if "\ufffd" in path:  # All that JSON could show of a name that is not UTF-8.
            path = next((name for name in self.listing.files if without_surrogates(name) == path), path)
        real = os.path.relpath(os.path.realpath(os.path.join(self.root, path)), self.root)
        real = _contained(asked or "", real)
        parts = path.split("/")
        by_served_link = any(has(self.listing.others, "/".join(parts[: n + 1])) for n in range(len(parts)))
        # What is still a link once links are followed is a loop.
        is_submodule = has(self.listing.others, real) and not os.path.islink(os.path.join(self.root, real))
        served = self.is_file(real) or self.is_folder(real) or is_submodule
        if not served or (real != path and not by_served_link):
            raise not_found(asked, "file or directory")
        return real

    def select(
        self, paths: list[str], place: str, glob: str | None = None, type: str | None = None
    ) -> list[str]:
        """Those of some sorted paths that are at a resolved place and pass the filters."""
        narrow = _path_filter(glob, type) if glob or type else None
        if self.is_file(place):
            return [place] if has(paths, place) else []
        return narrow.select(below(paths, place)) if narrow else below(paths, place)

    def selects_any(self, place: str, glob: str | None, type: str | None) -> bool:
        files = self.listing.files
        return any(self.select(files[at : at + 1000], place, glob, type) for at in range(0, len(files), 1000))


def places(snapshots: Sequence[Snapshot], path: str | None) -> dict[int, str]:
    """Where a path leads in each repository that has it, by number. It is an error if none has."""
    found = {}
    for at, snapshot in enumerate(snapshots):
        try:
            found[at] = snapshot.resolve(path)
        except SiftlineError as error:
            if error.code != "PATH_NOT_FOUND":
                raise
    if not found:
        raise not_found(path, "file or directory")
    return found
