"""Reads Git's objects through `git cat-file`, which each process starts once for a repository."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from siftline.errors import SiftlineError
from siftline.git import Git

_MAX_IDLE = 4
_REQUESTS_AT_ONCE = 60
"""They fit in the smallest pipe, so that writing them cannot wait on Git while Git waits on us."""
_PIECE = 1 << 20


class _CatFile:
    def __init__(self, git: Git, mode: str) -> None:
        theirs, self._requests = os.pipe()
        try:
            self.process = git.start("cat-file", mode, stdin=theirs)
        except SiftlineError:
            os.close(self._requests)
            raise
        finally:
            os.close(theirs)
        self.unanswered = 0

    def ask(self, blobs: Sequence[str]) -> None:
        self.unanswered += len(blobs)
        with suppress(BrokenPipeError):  # `next_size` reports Git's death.
            os.write(self._requests, "".join(f"{blob}\n" for blob in blobs).encode())

    def next_size(self) -> int | None:
        """The length of the next object, or None if the repository lacks it."""
        header = self.process.output.readline().split()
        if not header:
            raise self._death()
        return int(header[2]) if len(header) == 3 else None

    def read(self, size: int) -> bytes:
        data = self.process.output.read(size)
        if len(data) < size:
            raise self._death()
        return data

    def _death(self) -> SiftlineError:
        try:
            self.process.finish()
        except SiftlineError as error:
            return error
        return SiftlineError("git_failed", "git cat-file ended before it had answered")

    def close(self) -> None:
        os.close(self._requests)
        self.process.close()


_idle: dict[tuple[Git, str], _CatFile] = {}
"""The processes that no caller is using, the longest unused first."""


def _leave_to_parent() -> None:
    for cat_file in _idle.values():
        cat_file.process.disown()
        cat_file.close()
    _idle.clear()


os.register_at_fork(after_in_child=_leave_to_parent)


@contextmanager
def _borrowed(git: Git, mode: str) -> Iterator[_CatFile]:
    """A process for one caller alone. It is kept for the next only if every answer has been read."""
    cat_file = _idle.pop((git, mode), None) or _CatFile(git, mode)
    owner = os.getpid()
    try:
        yield cat_file
    finally:
        if os.getpid() != owner:
            cat_file.process.disown()
            cat_file.close()
        elif cat_file.unanswered or _idle.setdefault((git, mode), cat_file) is not cat_file:
            cat_file.close()
        for key in list(_idle)[:-_MAX_IDLE]:
            if oldest := _idle.pop(key, None):
                oldest.close()


def blob_size(git: Git, blob: str) -> int | None:
    """None if the repository lacks the blob."""
    with _borrowed(git, "--batch-check") as cat_file:
        cat_file.ask([blob])
        size = cat_file.next_size()
        cat_file.unanswered -= 1
    return size


def read_blobs(git: Git, blobs: Sequence[str], limit: int) -> Iterator[bytes | int | None]:
    """For each blob: its bytes, or its size if that is over the limit, or None if the repository lacks it."""
    with _borrowed(git, "--batch") as cat_file:
        for at in range(len(blobs)):
            if not cat_file.unanswered:
                cat_file.ask(blobs[at : at + _REQUESTS_AT_ONCE])
            result: bytes | int | None = (size := cat_file.next_size())
            if size is not None:
                if size <= limit:
                    result = cat_file.read(size)
                else:
                    for start in range(0, size, _PIECE):
                        cat_file.read(min(_PIECE, size - start))
                cat_file.read(1)
            cat_file.unanswered -= 1
            yield result


def copy_blob(git: Git, blob: str) -> BinaryIO:
    """A temporary file with a blob that is too large to hold in memory."""
    import shutil
    import tempfile

    file = tempfile.TemporaryFile()  # noqa: SIM115
    with git.start("cat-file", "blob", blob) as process:
        shutil.copyfileobj(process.output, file, _PIECE)
        process.finish()
    file.seek(0)
    return file
