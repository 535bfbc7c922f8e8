"""Reads a file and gives the signatures of its blocks."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftline.blocks import Block, Nul, whole_lines
from siftline.index import grams
from siftline.index.grams import BEYOND_ASCII, CASE_BITS, GRAM, MULTIPLIER, SHAPE_BYTES, fold
from siftline.index.store import BINARY, HAS_BOM, HAS_CR, KEY_BYTES, NOT_UTF8, OPAQUE
from siftline.text import codec_for, is_plainly_binary
from siftline.tree.base import content_hasher, content_key
from siftline.tree.stamps import UNKNOWN, may_change_unseen, settled_stamp, size_of

_BLOCK = 48 << 10
_MAX_LINE = 4 << 20
_MAX_HASHED_BINARY = 8 << 20
_MIN_BITS, _MAX_BITS = 11, 17
_MAX_LOAD = 0.26
"""A signature is halved while its grams would fill no more of it than this."""
_HALVINGS = (np.uint8, np.uint16, np.uint32, np.uint64)
_CASE_BITS, _MULTIPLIER = np.uint32(CASE_BITS), np.uint32(MULTIPLIER)
_SHAPE_MULTIPLIERS = np.array([[each] for each in grams.SHAPE_MULTIPLIERS], np.uint64)
_ZERO = np.uint8(ord("0"))
_SHAPE_OFFSETS = np.array([[1 - start] for start in grams.SHAPE_STARTS])
_ASCII = bytes(range(128))
_PAGE = re.compile(rb"[\xe0-\xef][\x80-\xbf]|[\xc2-\xdf\xf0-\xf4]")
_PADDING = bytes(SHAPE_BYTES)


class Signed(NamedTuple):
    stamp: bytes
    flags: int
    content_key: bytes
    extents: list[int]
    """Offset, length and line number of each block."""
    signatures: list[bytes]


_UNREAD = Signed(UNKNOWN, OPAQUE, bytes(KEY_BYTES), [], [])


def sign(path: str) -> Signed:
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            stamp = settled_stamp(fd)
            return _UNREAD if stamp == UNKNOWN or may_change_unseen(fd) else _sign(fd, stamp)
        finally:
            os.close(fd)
    except OSError:
        return _UNREAD


def _sign(fd: int, stamp: bytes) -> Signed:
    size = size_of(stamp)
    head = os.pread(fd, _BLOCK, 0)
    # In /proc and the like, the size says nothing, and neither does the stamp.
    if len(head) != min(size, _BLOCK):
        return _UNREAD
    opaque, codec = _UNREAD._replace(stamp=stamp), codec_for(head)
    if not codec.startswith("utf-8"):
        return opaque
    if 0 in head:
        if not is_plainly_binary(head):
            return opaque
        # With its key, a search of a commit knows that the file is binary without asking Git for it.
        key = content_key(os.pread(fd, size, 0)) if size <= _MAX_HASHED_BINARY else opaque.content_key
        return opaque._replace(flags=BINARY, content_key=key)
    extents: list[int] = []
    signatures = []
    flags = 0 if codec == "utf-8" else HAS_BOM
    hasher = content_hasher(size)
    for part in whole_lines(_chunks(fd, head, size)):
        if not isinstance(part, Block) or part.size > _MAX_LINE:
            return opaque
        text = block = part.data[: min(part.size, size - part.offset)]
        if 13 in block:
            flags |= HAS_CR
        if not block.isascii():
            text = fold(block) + BEYOND_ASCII + _page_texts(block)
            try:
                block.decode()
            except UnicodeDecodeError:
                flags |= NOT_UTF8
        hasher.update(block)
        extents += part.offset, len(block), part.line
        signatures.append(_signature(block, text))
    return Signed(stamp, flags, hasher.digest(), extents, signatures)


def _chunks(fd: int, head: bytes, size: int) -> Iterator[bytes | Nul]:
    """The last one is given an LF if it has none, so that a last line is not a block by itself."""
    for offset in range(0, size, _BLOCK):
        chunk = os.pread(fd, _BLOCK, offset) if offset else head
        if offset and 0 in chunk:
            yield Nul(offset + chunk.find(0))
        yield chunk + b"\n" if offset + _BLOCK >= size and not chunk.endswith(b"\n") else chunk


def _signature(block: bytes, text: bytes) -> bytes:
    """`text` is the block as it is folded."""
    bits = min(max((3 * len(text)).bit_length(), _MIN_BITS), _MAX_BITS)
    table = np.zeros(1 << bits, np.bool_)
    # The grams at offsets 0, 1, 2 and 3 are four runs of whole words, which numpy reads twice as fast as
    # overlapping ones. The padding adds a few stray grams.
    words = np.ndarray((GRAM, (len(text) + 1) // GRAM), "<u4", text + bytes(GRAM), strides=(1, GRAM))
    hashed = words.copy().ravel()
    hashed |= _CASE_BITS
    hashed *= _MULTIPLIER
    table[(hashed >> (32 - bits)).astype(np.intp)] = True
    hashed <<= 8  # That drops the fourth byte, which leaves the hashes of the short grams.
    hashed >>= 32 - bits
    table[hashed.astype(np.intp)] = True
    table[(_shape_hashes(block) >> (64 - bits)).view(np.intp)] = True
    wanted = max(int(np.count_nonzero(table) / _MAX_LOAD).bit_length(), _MIN_BITS)
    while bits > wanted:
        # A gram's bit is chosen by the top bits of its hash, so neighbouring bits merge.
        step = min(bits - wanted, 3)
        table = table.view(_HALVINGS[step]) != 0
        bits -= step
    return np.packbits(table, bitorder="little").tobytes()


def _page_texts(block: bytes) -> bytes:
    pages = set(_PAGE.findall(block.translate(None, _ASCII)))
    return b"".join(map(grams.page_text, pages.union(page[:1] for page in pages)))


def _shape_hashes(block: bytes) -> NDArray[np.uint64]:
    padded = _PADDING + block + _PADDING
    is_digit = (np.frombuffer(padded, np.uint8) - _ZERO) < 10
    is_before_number = is_digit[1:-2] > is_digit[:-3]
    is_before_number &= is_digit[2:-1]
    is_before_number &= is_digit[3:]
    windows = np.ndarray(len(padded) - SHAPE_BYTES + 1, "<u8", padded, strides=(1,))
    shapes = windows[is_before_number.nonzero()[0] + _SHAPE_OFFSETS].tobytes().translate(grams.SHAPES)
    hashes: NDArray[np.uint64] = np.frombuffer(shapes, "<u8") * _SHAPE_MULTIPLIERS
    return hashes
