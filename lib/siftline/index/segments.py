"""Reads a segment's rows, and finds the blocks that a plan allows."""

import os
from collections.abc import Iterator
from itertools import accumulate, chain, count
from operator import add

from siftline.index.plan import Plan
from siftline.index.store import PAGE, Segment, Shard, checksum


class SegmentReader:
    def __init__(self, index_path: str, segment: Segment) -> None:
        self.segment = segment
        self._checksums = memoryview(segment.checksums).cast("Q")
        self._fd = -1
        self._fd = os.open(f"{index_path}.{segment.name}", os.O_RDONLY)

    def __del__(self) -> None:
        if self._fd >= 0:
            os.close(self._fd)

    def read(self, offset: int, size: int) -> memoryview | None:
        """None if it is damaged."""
        first, skip = divmod(offset, PAGE)
        length = (skip + size + PAGE - 1) // PAGE
        try:
            pages = memoryview(os.pread(self._fd, length * PAGE, first * PAGE))
        except OSError:
            return None
        for page in range(length):
            if checksum(pages[page * PAGE : (page + 1) * PAGE]) != self._checksums[first + page]:
                return None
        return pages[skip : skip + size]

    def is_whole(self) -> bool:
        size, step = len(self._checksums) * PAGE, 64 * PAGE
        return all(self.read(at, min(step, size - at)) is not None for at in range(0, size, step))

    def blocks(self, plan: Plan) -> Iterator[int]:
        """In no order, and with -1 for a block that is gone."""
        return chain.from_iterable(self._on(shard, plan) for shard in self.segment.shards)

    def _on(self, shard: Shard, plan: Plan) -> Iterator[int]:
        owners = memoryview(shard.owners).cast("i")
        mask = self._narrow(shard, plan, (1 << len(owners)) - 1)
        # Each column that is set comes one after the end of a run of those that are not.
        gaps = f"{mask:b}"[::-1].split("1")[:-1]
        return map(owners.__getitem__, map(add, accumulate(map(len, gaps)), count()))

    def _narrow(self, shard: Shard, need: Plan | int, mask: int) -> int:
        """Those columns of the mask that meet the need. A damaged row rules nothing out."""
        if isinstance(need, int):
            width = len(shard.owners) // 32
            row = self.read(shard.offset + (need >> (32 - shard.bits)) * width, width)
            return mask if row is None else mask & int.from_bytes(row, "little")
        if need.needs_all:
            for part in need.parts:
                if not (mask := self._narrow(shard, part, mask)):
                    break
            return mask
        found = 0
        for part in need.parts:
            found |= self._narrow(shard, part, mask & ~found)
        return found
