"""The files of a Git commit, with no checkout.

As in `git grep`, a symbolic link is never followed, and a submodule is not entered: it is listed as special.
"""

import builtins
import errno
import io
import os
import stat
from collections.abc import Iterator, Sequence
from typing import BinaryIO, Self

from siftline.errors import SiftlineError
from siftline.git import Git, split_range
from siftline.text import MAX_WHOLE_FILE, Skipped, too_large, unreadable_file
from siftline.tree.base import Encoding, Listing, Tree
from siftline.tree.blobs import blob_size, copy_blob, read_blobs
from siftline.tree.commit_entries import NO_ID, Entries, entries_of
from siftline.tree.repository_lookup import repository_of_operands, repository_of_record

SUBMODULE = 0o160000
"""The kind of a submodule."""

_MAX_IN_MEMORY = 32 << 20


def _error(number: int, message: str | None = None) -> OSError:
    return OSError(number, message or os.strerror(number))


def _lacking() -> OSError:
    return _error(errno.ENODATA, "this clone lacks it, and a search never fetches")


class CommitTree(Tree):
    """Paths start at `root`, as on disk. A bare repository's own folder stands for its top."""

    commit: str
    knows_changes = True

    def __init__(self, root: str, commit: str, encodings: Encoding = None, *, git: Git | None = None) -> None:
        """`commit` is a full id. The repository is the one around the root, unless `git` names it."""
        super().__init__(root, encodings)
        self.commit = commit
        self.git = git or repository_of_record(root, "", commit)
        self.prefix = self.git.prefix(root)
        """The root's path from the top of the repository."""

    @classmethod
    def at_revision(
        cls, revision: str, root: str = "", encodings: Encoding = None, *, paths: Sequence[str] = ()
    ) -> Self:
        """The commit that a branch, a tag or the like names in the repository of `paths`, or of the root."""
        git = repository_of_operands(root, paths)
        if split_range(revision):
            cause = f"{revision!r} is a range of commits; name one"
            details = {"revision": revision, "cause": cause}
            raise SiftlineError("unknown_revision", f"{cause}, or search them all with --history", details)
        tree = cls(root, git.resolve(revision), encodings, git=git)
        tree._entries.lacking = frozenset()  # A process that lives long may have outlived a fetch.
        return tree

    def at(self, commit: str, path: str = "") -> Self:
        if commit == self.commit:
            return self
        other = object.__new__(type(self))
        vars(other).update(vars(self), commit=commit)
        return other

    @property
    def _entries(self) -> Entries:
        return entries_of(self.git, self.commit)

    def from_top(self, path: str) -> str:
        """A path as Git spells it. It starts with `..` if it is outside the repository."""
        return self.git.from_top(self.prefix, path)

    def _entry(self, path: str) -> tuple[int, str]:
        """The kind and the id."""
        mode, _, name = self._entries.entry(self.from_top(path)).split()
        if name == NO_ID:
            raise _error(errno.ENOENT, f"not in commit {self.commit[:12]}")
        return stat.S_IFMT(int(mode, 8)), name

    def _blob(self, path: str) -> str:
        kind, blob = self._entry(path)
        if kind != stat.S_IFREG:
            raise Skipped("special_file_skipped", "not a regular file")
        return blob

    def list(self, folder: str) -> Listing:
        path = self.from_top(folder)
        if (listing := self._entries.listing(path and path + "/")) is None:
            self._entry(folder)
            raise _error(errno.ENOTDIR)
        return Listing(*map(builtins.list, listing))

    def kind(self, path: str) -> int:
        """`stat.S_IFREG`, `stat.S_IFDIR`, `stat.S_IFLNK` or `SUBMODULE`."""
        return self._entry(path)[0]

    def size(self, path: str) -> int:
        kind, blob = self._entry(path)
        if kind in (stat.S_IFDIR, SUBMODULE):
            return 0
        try:
            size = None if blob in self._entries.lacking else blob_size(self.git, blob)
        except SiftlineError as error:
            self._note_lacking(error)
            size = None
        if size is None:
            raise _lacking()
        return size

    def open(self, path: str) -> BinaryIO:
        blob = self._blob(path)
        [content] = self._contents([blob], _MAX_IN_MEMORY)
        if content is None:
            raise _lacking()
        return io.BytesIO(content) if isinstance(content, bytes) else copy_blob(self.git, blob)

    def read_link(self, path: str) -> str:
        """Where a symbolic link points. Raises `OSError` for any other kind."""
        kind, blob = self._entry(path)
        if kind != stat.S_IFLNK:
            raise _error(errno.EINVAL)
        [target] = self._contents([blob], 4096)
        if not isinstance(target, bytes):
            raise _lacking() if target is None else _error(errno.ENAMETOOLONG)
        return os.fsdecode(target)

    def read_bytes(self, path: str, limit: int = MAX_WHOLE_FILE) -> bytes:
        [content] = self.read_each([path], limit)
        if isinstance(content, Skipped):
            raise content
        return content

    def read_each(self, paths: Sequence[str], limit: int = MAX_WHOLE_FILE) -> Iterator[bytes | Skipped]:
        """What `read_bytes` would give or raise for each file. Git reads ahead while the caller works."""
        blobs: builtins.list[str | Skipped] = []
        for path in paths:
            try:
                blobs.append(self._blob(path))
            except (OSError, Skipped) as error:
                blobs.append(error if isinstance(error, Skipped) else unreadable_file(error))
        contents = self._contents([blob for blob in blobs if isinstance(blob, str)], limit)
        for blob in blobs:
            content = next(contents) if isinstance(blob, str) else blob
            if content is None:
                yield unreadable_file(_lacking())
            else:
                yield too_large(content, limit) if isinstance(content, int) else content
        next(contents, None)  # This hands Git's process back for the next caller.

    def _contents(self, blobs: Sequence[str], limit: int) -> Iterator[bytes | int | None]:
        done = 0
        while done < len(blobs):
            lacking = self._entries.lacking
            # Git answers "missing" for an id of zeros, and does not try to fetch it.
            wanted = ["0" * len(blob) if blob in lacking else blob for blob in blobs[done:]]
            try:
                for content in read_blobs(self.git, wanted, limit):
                    done += 1
                    yield content
            except SiftlineError as error:
                self._note_lacking(error)

    def _note_lacking(self, error: SiftlineError) -> None:
        entries = self._entries
        known = entries.lacking
        if error.code == "missing_objects":
            entries.find_lacking()
        if entries.lacking == known:
            raise error

    def _ids(self, paths: Sequence[str]) -> builtins.list[str]:
        """The first 40 digits of each path's id, or zeros."""
        entries, prefix = self._entries, self.prefix
        if len(paths) > 1000:
            entries.load_all()
        known = entries.by_path.get
        found = [known(prefix + path) or entries.entry(self.from_top(path)) for path in paths]
        return [entry[12:52] if entry[11] == " " else entry[14:54] for entry in found]

    def content_keys(self, paths: Sequence[str]) -> bytes:
        """What `content_key` would give for each file, joined, without reading one. Zeros if it is absent."""
        return bytes.fromhex("".join(self._ids(paths)))

    def stamps(self, paths: Sequence[str]) -> bytes:
        """128 bits of each id. The places of a stamp's change time and size hold zeros."""
        zeros = "0" * 16
        return bytes.fromhex("".join(f"{zeros}{name[:16]}{zeros}{name[16:32]}" for name in self._ids(paths)))
