"""What every kind of tree can do."""

import builtins
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, Self

from siftline.records import Record
from siftline.text import MAX_WHOLE_FILE, codec_name, decode, split_lines, too_large, unreadable_file

if TYPE_CHECKING:
    import hashlib

Encoding = str | Callable[[str], str | None] | None
"""The encoding of files that have no BOM. A function chooses it by path, and None means UTF-8."""


class Listing(NamedTuple):
    """The names in one directory, by kind. The files are sorted."""

    files: list[str]
    dirs: list[str]
    links: list[str]
    specials: list[str]


def content_key(data: bytes) -> bytes:
    """The 20 bytes under which facts about a content are stored: the name that Git gives it as a blob."""
    digest = content_hasher(len(data))
    digest.update(data)
    return digest.digest()


def content_hasher(size: int) -> "hashlib._Hash":
    """It gives the `content_key` of a content of this size, piece by piece."""
    import hashlib

    return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)


class Tree(ABC):
    """Paths start at `root`, which is empty for the working directory."""

    commit: str | None = None
    """The commit that the files are from, unless they are those on disk."""

    index: str | None = None
    """The identity of the index against which the changes are known, if they are."""
    knows_changes = False
    """Whether it may be able to tell the indexed files from the others without a stamp of each."""
    version: object = None
    """If it is not None, it differs from that of an earlier tree whenever a file may have changed."""

    def __init__(self, root: str = "", encodings: Encoding = None) -> None:
        self.root = root
        self.encodings = encodings

    @abstractmethod
    def list(self, folder: str) -> Listing:
        """A directory's entries. `folder` is empty or ends in a slash. Raises `OSError`."""

    @abstractmethod
    def kind(self, path: str) -> int:
        """What a path leads to, as a constant such as `stat.S_IFREG`. Raises `OSError`."""

    @abstractmethod
    def size(self, path: str) -> int:
        """A file's length in bytes. Raises `OSError`."""

    @abstractmethod
    def open(self, path: str) -> BinaryIO:
        """A regular file. Raises `OSError`, or `Skipped` for any other kind."""

    @abstractmethod
    def stamps(self, paths: Sequence[str]) -> bytes:
        """`STAMP_BYTES` for each path, which differ once it has changed.

        Take them before reading, and pass them through `stamps.settled` before storing them.
        """

    @abstractmethod
    def at(self, commit: str, path: str = "") -> "Tree":
        """The same directory in a commit, given by its full id, of the repository that holds `path`."""

    def changes_since(self, index: str) -> Collection[str] | None:
        """The paths that may have changed since the index of this identity was built, if that is known.

        They start at the index's root, and that of a directory whose entries changed ends in a slash.
        """
        return None

    def location(self, path: str) -> str:
        """Where a path is, or would be, on disk."""
        return os.path.join(self.root, path) or "."

    def encoding(self, path: str) -> str:
        """The codec for a file, unless it has a BOM."""
        name = self.encodings(path) if callable(self.encodings) else self.encodings
        return codec_name(name) if name else "utf-8"

    def with_encoding(self, encodings: Encoding) -> Self:
        """The same files in other encodings. None keeps the present ones."""
        if encodings is None or encodings == self.encodings:
            return self
        return self._replace(encodings=encodings)

    def rooted_at(self, root: str) -> Self:
        """The same files on disk, with paths that start at another directory."""
        return self._replace(root=root)

    def _replace(self, **changes: object) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), **changes)
        return other

    def of(self, record: Record) -> "Tree":
        """The tree that a record came from, so that every stage of a pipe reads the same text."""
        # A line that a commit removed is in its parent.
        commit = record.get("parent") or record.get("commit")
        tree = self.at(commit, record.get("path", "")) if commit else self
        return tree.with_encoding(record.get("encoding"))

    def read_bytes(self, path: str, limit: int = MAX_WHOLE_FILE) -> bytes:
        """A whole file. Raises `Skipped` if it is not regular, is unreadable or is over the limit."""
        try:
            with self.open(path) as file:
                if (size := self.size(path)) > limit:
                    raise too_large(size, limit)
                return file.read()
        except OSError as error:
            raise unreadable_file(error) from None

    def read_text(self, path: str, limit: int = MAX_WHOLE_FILE) -> str:
        """A whole file in its encoding. Raises `Skipped`, for a binary file too."""
        return decode(self.read_bytes(path, limit), self.encoding(path))

    def read_lines(self, path: str, limit: int = MAX_WHOLE_FILE) -> builtins.list[str]:
        return split_lines(self.read_text(path, limit))
