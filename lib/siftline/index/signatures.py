"""Reads a file and gives the signatures of its blocks."""

import os
import stat
from io import BufferedReader
from typing import NamedTuple

import numpy as np
import stringzilla

from siftline.index.grams import BEYOND_ASCII, GRAM, MULTIPLIER, fold
from siftline.index.stamps import UNKNOWN, settled_stamp
from siftline.index.store import BINARY, NOT_UTF8, OPAQUE, READ_WHOLE
from siftline.text import BINARY_PROBE, codec_for

_BLOCK = 48 << 10
_MAX_LINE = 4 << 20
_MIN_BITS, _MAX_BITS = 8, 17
_MAX_LOAD = 0.28
"""A signature is halved while its grams would fill no more of it than this."""
_HALVINGS = (np.uint8, np.uint16, np.uint32, np.uint64)
_MULTIPLIER = np.uint32(MULTIPLIER)


class Signed(NamedTuple):
    stamp: bytes
    flags: int
    places: list[int]
    """Offset, length and line number of each block."""
    signatures: list[bytes]


def sign(path: str) -> Signed:
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        with open(fd, "rb") as file:
            status = os.fstat(fd)
            if stat.S_ISREG(status.st_mode):
                signed = _sign(file, settled_stamp(fd))
                # In /proc and the like, the size says nothing, and neither does the stamp.
                if signed.flags & (BINARY | OPAQUE) or file.tell() == status.st_size:
                    return signed
    except OSError:
        pass
    return Signed(UNKNOWN, OPAQUE, [], [])


def _sign(file: BufferedReader, stamp: bytes) -> Signed:
    places: list[int] = []
    signatures = []
    flags, offset, line = 0, 0, 1
    while block := file.read(_BLOCK):
        if len(block) == _BLOCK:
            block += file.readline(_MAX_LINE)
        codec = "utf-8" if offset else codec_for(block)
        nul = block.find(0)
        if not codec.startswith("utf-8") or nul >= 0 or len(block) >= _MAX_LINE:
            is_binary = codec.startswith("utf-8") and nul >= 0 and offset + nul < BINARY_PROBE
            return Signed(stamp, BINARY if is_binary else OPAQUE, [], [])
        if codec != "utf-8" or 13 in block:
            flags |= READ_WHOLE
        text = fold(block)
        if not block.isascii():
            text += BEYOND_ASCII
            try:
                block.decode()
            except UnicodeDecodeError:
                flags |= NOT_UTF8
        places += offset, len(block), line
        signatures.append(_signature(text))
        if len(block) < _BLOCK:
            break
        offset += len(block)
        line += stringzilla.count(block, b"\n")
    return Signed(stamp, flags, places, signatures)


def _signature(text: bytes) -> bytes:
    bits = min(max((2 * len(text)).bit_length(), _MIN_BITS), _MAX_BITS)
    table = np.zeros(1 << bits, np.bool_)
    if len(text) >= GRAM:
        hashed = np.ndarray(len(text) - GRAM + 1, "<u4", text, strides=(1,)).copy()
        hashed *= _MULTIPLIER
        hashed >>= 32 - bits
        table[hashed.astype(np.intp)] = True
    wanted = max(int(np.count_nonzero(table) / _MAX_LOAD).bit_length(), _MIN_BITS)
    while bits > wanted:
        # A gram's place is the top bits of its hash, so neighbours merge.
        step = min(bits - wanted, 3)
        table = table.view(_HALVINGS[step]).astype(np.bool_)
        bits -= step
    return np.packbits(table, bitorder="little").tobytes()
