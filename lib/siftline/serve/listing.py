"""The files that a repository serves, and how far its index covers them. A worker makes one; all keep it."""

import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from siftline.git import Git
from siftline.index.reader import Index
from siftline.index.store import index_path
from siftline.links.published import signature
from siftline.records import Files, batches
from siftline.walk import Scope, walk
from siftline.walk.filters import PathFilter


@dataclass(eq=False)
class Listing:
    """Paths are relative to the root. `files` and `others` are sorted."""

    root: str = ""
    files: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    """Symbolic links and submodules."""
    index_mark: object = None
    """The signature of the index file that `unindexed` was worked out for."""
    unindexed: list[str] = field(default_factory=list)
    encodings: dict[str, str] = field(default_factory=dict)
    """For the files that a rule gives one. The index knows only their raw bytes."""
    ignored: Counter[str] = field(default_factory=Counter)
    """How many entries of each folder are ignored."""
    unreadable: int = 0
    first_commit_time: int = 0
    excludes: str | None = None
    """The account's own ignore file, which applies to a working tree."""
    change_times: dict[str, int] = field(default_factory=dict)

    @cached_property
    def index(self) -> Index | None:
        """The index that this listing was checked against, unless it has been replaced since."""
        index = Index.open(self.root) if self.index_mark else None
        return index if index_mark(self.root) == self.index_mark else None

    @cached_property
    def index_places(self) -> list[int]:
        """For each of the index's files, its place in `files`, or -1."""
        places = {path: place for place, path in enumerate(self.files)}
        return [places.get(path, -1) for path in self.index.paths] if self.index else []

    def place(self, path: str) -> int:
        at = bisect_left(self.files, path)
        return at if self.files[at : at + 1] == [path] else -1

    def check_index(self) -> None:
        self.index_mark = index_mark(self.root)
        index = Index.open(self.root) if self.index_mark else None
        self.unindexed = index.stale(self.files) if index else self.files


_index_path = cache(index_path)


def index_mark(root: str) -> object:
    return signature(_index_path(root))


def list_commit(
    root: str, git_dir: str, commit: str, exclude: Sequence[str], encodings: Mapping[str, str]
) -> Listing:
    """The tracked files of a checkout. An `exclude` entry is a plain prefix."""
    listing = Listing(root)
    prefixes = tuple(prefix.removeprefix("./") or prefix for prefix in exclude)
    names = {prefix.rstrip("/") for prefix in prefixes}
    for entry in Git(root, git_dir).fields("ls-tree", "-rz", "--full-tree", commit):
        path = entry[entry.index("\t") + 1 :]
        if not path.startswith(prefixes) and path not in names:
            (listing.files if entry.startswith("100") else listing.others).append(path)
    listing.files.sort()
    listing.others.sort()
    for glob, encoding in reversed(list(encodings.items())):
        listing.encodings |= dict.fromkeys(PathFilter([glob]).select(listing.files), encoding)
    listing.check_index()
    return listing


def list_working_tree(root: str) -> tuple[Listing, list[str], list[str]]:
    """What `walk` finds, with the directories that it entered and the ignore files that it read."""
    listing = Listing(root)
    folders, ignore_files = _walk_into(listing, root, None)
    listing.others.sort()
    listing.check_index()
    return listing, folders, ignore_files


def relist(old: Listing, folders: Collection[str]) -> Listing:
    """A working tree's listing once files have come or gone directly in some folders, and nowhere else."""

    def elsewhere(paths: list[str]) -> list[str]:
        return [path for path in paths if path.rpartition("/")[0] not in folders]

    new = Listing(old.root, index_mark=old.index_mark, unreadable=old.unreadable, excludes=old.excludes)
    new.ignored.update({folder: count for folder, count in old.ignored.items() if folder not in folders})
    for folder in folders:
        _walk_into(new, os.path.join(old.root, folder), 1)
    stale = old.index.stale(new.files) if old.index else new.files
    new.unindexed = elsewhere(old.unindexed) + stale
    new.files, new.others = (
        sorted(elsewhere(old.files) + new.files),
        sorted(elsewhere(old.others) + new.others),
    )
    return new


def _walk_into(listing: Listing, top: str, depth: int | None) -> tuple[list[str], list[str]]:
    start = len(os.path.join(listing.root, ""))
    folders, ignore_files = [], []
    for item in batches(walk([top], Scope(trace=True, max_depth=depth))):
        if isinstance(item, Files):
            listing.files += item._replace(prefix=item.prefix[start:]).paths()
        elif not isinstance(item, dict):
            continue
        elif item["type"] == "entered":
            folders.append(item["path"][start:])
        elif item["type"] == "ignore_file":
            ignore_files.append(item["path"])
        elif item["type"] == "left_out":
            listing.ignored[os.path.dirname(item["path"][start:])] += 1
        elif item.get("code") == "symlink_skipped":
            listing.others.append(item["path"][start:])
        elif item.get("code") == "directory_not_readable":
            listing.unreadable += 1
    return folders, ignore_files


def build_index(root: str, files: list[str] | None) -> None:
    from siftline.index.build import refresh

    os.nice(5)
    refresh(root, files)
