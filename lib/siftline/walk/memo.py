"""Lets a long-lived process keep the parts of a walk that cannot have changed."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import groupby
from typing import Any, TypeVar, cast

from siftline.index.extents import KeptNames
from siftline.records import Files

_Step = TypeVar("_Step")
_MAX_PATHS = 400_000
_MAX_WALKS = 400


class Memo(dict[Hashable, Any]):
    """What one walk, from one start and in one scope, found in each of its folders."""

    paths = 0

    def keep(
        self, key: Hashable, prefix: str, steps: Iterable[_Step], counts: Counter[str]
    ) -> tuple[list[_Step | Files], Counter[str]]:
        """Store steps, with each run of files as one batch. `match` caches its work on such a batch."""
        kept: list[_Step | Files] = []
        for is_files, run in groupby(steps, lambda step: isinstance(step, Files)):
            if not is_files:
                kept += run
                continue
            names = KeptNames()
            for batch in cast(Iterable[Files], run):
                names += batch._replace(prefix=batch.prefix[len(prefix) :]).paths()
            self.paths += len(names)
            kept.append(batch._replace(prefix=prefix, names=names))
        self[key] = kept, counts
        return kept, counts


_memos: dict[Hashable, Memo] = {}


def memo_for(*walk: Hashable) -> Memo:
    """The memo of the walk that these values settle. Those that were used longest ago are dropped."""
    memo = _memos.pop(walk, None) or Memo()
    while len(_memos) > _MAX_WALKS or sum(each.paths for each in _memos.values()) > _MAX_PATHS:
        del _memos[next(iter(_memos))]
    _memos[walk] = memo
    return memo


def forget_walks() -> None:
    _memos.clear()
