"""Turns signatures into a segment, and a segment back into signatures."""

import os
from array import array
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from siftline.index.segments import SegmentReader
from siftline.index.store import NAME_BYTES, PAGE, Segment, Shard, checksum
from siftline.workers import worker_count

Bits = NDArray[np.uint8]
Numbers = NDArray[np.int32]
_STRIPE = 64


class PendingSignatures:
    """Signatures that wait to be written, by size, each with the number of its block."""

    def __init__(self) -> None:
        self._by_size: dict[int, tuple[bytearray, array[int]]] = {}
        self.count = 0

    def add(self, size: int, signatures: bytes, blocks: list[int]) -> None:
        data, owners = self._by_size.get(size) or self._by_size.setdefault(size, (bytearray(), array("i")))
        data += signatures
        owners.extend(blocks)
        self.count += len(blocks)

    def take_back(self, reader: SegmentReader, renumber: Numbers) -> None:
        """Add those signatures of a segment whose blocks are still in use."""
        for bits, offset, packed in reader.segment.shards:
            owners = np.frombuffer(packed, np.int32)
            data = reader.read(offset, len(owners) << (bits - 3))
            if data is None:
                raise OSError(0, "the index was damaged during the build; run it again")
            at = 0
            for signatures in _transposed(np.frombuffer(data, np.uint8).reshape(1 << bits, -1)):
                blocks = owners[at : at + len(signatures)]
                live = renumber[blocks] >= 0
                self.add(1 << (bits - 3), signatures[live].tobytes(), blocks[live].tolist())
                at += len(blocks)

    def write(self, file: BinaryIO, name: str, renumber: Numbers) -> Segment:
        """Write the segment, after which none is pending."""
        shards = []
        checksums = array("Q")
        unsummed = b""
        while self._by_size:
            size, (data, blocks) = self._by_size.popitem()
            if not blocks:
                continue
            owners = np.pad(
                renumber[np.frombuffer(blocks, np.int32)], (0, -len(blocks) % 8), constant_values=-1
            )
            shards.append(Shard(size.bit_length() + 2, file.tell(), owners.tobytes()))
            for rows in _transposed(np.frombuffer(data, np.uint8).reshape(-1, size)):
                file.write(stripe := rows.tobytes())
                view = memoryview(unsummed + stripe)
                whole = len(view) - len(view) % PAGE
                checksums.extend(checksum(view[at : at + PAGE]) for at in range(0, whole, PAGE))
                unsummed = bytes(view[whole:])
        if unsummed:
            checksums.append(checksum(unsummed))
        return Segment(name, checksums.tobytes(), shards)


def _transposed(matrix: Bits) -> Iterator[Bits]:
    """A matrix of bits with its rows as columns, a stripe of rows at a time."""

    def stripe(at: int) -> Bits:
        columns = np.ascontiguousarray(matrix[:, at : at + _STRIPE]).T.copy()
        planes = [np.packbits(columns & (1 << bit), axis=1, bitorder="little") for bit in range(8)]
        return np.stack(planes, axis=1).reshape(8 * len(columns), -1)

    # numpy releases the interpreter's lock, so the next stripes are made while this one is written.
    with ThreadPoolExecutor(worker_count()) as threads:
        ahead: deque[Future[Bits]] = deque()
        for at in range(0, matrix.shape[1], _STRIPE):
            ahead.append(threads.submit(stripe, at))
            if len(ahead) > worker_count():
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)


def new_name() -> str:
    return os.urandom(NAME_BYTES).hex()
