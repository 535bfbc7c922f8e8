"""A list that can only grow and be read in order, and that keeps all but its end in a temporary file."""

import os
import weakref
from collections.abc import Iterable, Iterator
from typing import IO, Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """The file has no name, so nothing is left behind however the process ends."""

    def __init__(self, items: Iterable[T] = (), in_memory: int = 10_000) -> None:
        self._in_memory = in_memory
        self._file: IO[bytes] | None = None
        self._sizes: list[int] = []
        self._newest: list[T] = []
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        self._newest.append(item)
        if len(self._newest) == self._in_memory:
            self._spill()

    def __len__(self) -> int:
        return len(self._sizes) * self._in_memory + len(self._newest)

    def __iter__(self) -> Iterator[T]:
        if self._file:
            import pickle

            offset = 0
            for size in self._sizes:
                yield from pickle.loads(os.pread(self._file.fileno(), size, offset))
                offset += size
        yield from self._newest

    def _spill(self) -> None:
        import pickle

        self._file = self._file or temporary_file(self)
        self._sizes.append(self._file.write(pickle.dumps(self._newest)))
        self._file.flush()
        self._newest = []


def temporary_file(owner: object) -> IO[bytes]:
    """A file that is closed when its owner is no longer used."""
    from tempfile import TemporaryFile

    file = TemporaryFile()  # noqa: SIM115
    weakref.finalize(owner, file.close)
    return file
