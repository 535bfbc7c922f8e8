"""Which commits a search covers, in the order of `git log`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from siftline.git import Git, resolve_range

_FIRST_BATCH = 8
_LARGEST_BATCH = 512
_T = TypeVar("_T")


class Range(NamedTuple):
    git: Git
    revisions: tuple[str, ...]
    """As `git rev-list` takes them, with full ids in place of names."""
    paths: tuple[str, ...] = ()
    """From the top of the repository. With none, everything."""

    @property
    def tip(self) -> str | None:
        """The newest commit, if this is the whole history of one."""
        is_whole = len(self.revisions) == 1 and self.revisions[0].isalnum() and not self.paths
        return self.revisions[0] if is_whole else None

    def lines(self, *options: str) -> Iterator[str]:
        with self.git.start("rev-list", *options, *self.revisions, "--", *self.paths) as process:
            for line in process.output:
                yield line.decode().rstrip()
            process.finish()

    def covers(self, path: str) -> bool:
        return not self.paths or any(path == top or path.startswith(top + "/") for top in self.paths)


def resolve_revisions(git: Git, revisions: Sequence[str]) -> tuple[str, ...]:
    """Raises `unknown_revision`. Each is a commit, `A..B`, `A...B`, `A^!` or `^A`."""
    return tuple(
        "^" + git.resolve(each[1:]) if each.startswith("^") else resolve_range(each, git.resolve)
        for each in revisions
    )


def in_batches(items: Iterable[_T]) -> Iterator[list[_T]]:
    """Small at first, for an early first hit. Then large, since each batch starts Git with a cold cache."""
    items, size = iter(items), _FIRST_BATCH
    while batch := list(islice(items, size)):
        yield batch
        size = min(2 * size, _LARGEST_BATCH)
