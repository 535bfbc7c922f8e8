"""A segment of the word index: for some contents, how often each term is in each of their fields.

A segment never changes. It is three 32-bit counts (documents, keys and postings) and then arrays:

    contents   20 bytes for each document: the key under which its content is known
    lengths    uint32 for each document and field: its number of tokens
    keys       uint32, sorted: a term mixed with its field, by `field_keys`
    offsets    uint32 for each key, and one more: where its postings start
    documents  uint16 for each posting
    counts     uint8 for each posting, which stops at 255
    flags      uint8 for each document
"""

import mmap
import struct
from collections import Counter

import numpy as np

from siftline.ask.fields import WHOLE_TOKEN_FIELDS, Field, fields_of
from siftline.ask.lexicon import Integers, Lexicon, ranges, tokens_in
from siftline.language.kinds import is_code, says_generated

KEY_BYTES = 20
MAX_DOCUMENTS = 1 << 16
CODE = 1
GENERATED = 2

_HEADER = struct.Struct("3I")
_FIELD_STRIDE = 0x9E3779B1
_MAX_COUNT = 255


def field_keys(terms: Integers, field: Field) -> Integers:
    return (terms + field * _FIELD_STRIDE) & 0xFFFFFFFF


class Segment:
    def __init__(self, data: bytes | mmap.mmap) -> None:
        size, keys, postings = _HEADER.unpack_from(data)
        self.size: int = size
        self.stored_bytes = len(data)
        self._data = data
        self._read = _HEADER.size + size * KEY_BYTES
        self.lengths = self._array("u4", size * len(Field)).reshape(size, len(Field))
        self._keys = self._array("u4", keys)
        self._offsets = self._array("u4", keys + 1)
        self._documents = self._array("u2", postings)
        self._counts = self._array("u1", postings)
        self.flags = self._array("u1", size)

    def _array(self, kind: str, length: int) -> Integers:
        array = np.frombuffer(self._data, kind, length, self._read)
        self._read += array.nbytes
        return array

    def content(self, document: int) -> bytes:
        start = _HEADER.size + document * KEY_BYTES
        return self._data[start : start + KEY_BYTES]

    def contents(self) -> list[bytes]:
        return list(map(self.content, range(self.size)))

    def postings(self, keys: Integers) -> tuple[Integers, Integers, Integers]:
        """For every posting of these keys: the key's position among them, the document and the count."""
        wanted = keys.astype(np.uint32)
        starts = self._offsets[np.searchsorted(self._keys, wanted, "left")].astype(np.int64)
        lengths = self._offsets[np.searchsorted(self._keys, wanted, "right")] - starts
        found = ranges(starts, lengths)
        return np.repeat(np.arange(len(keys)), lengths), self._documents[found], self._counts[found]


class SegmentBuilder:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._contents: list[bytes] = []
        self._lengths: list[int] = []
        self._flags = bytearray()
        # For each field and document: its distinct tokens, and how often each occurs.
        self._tokens: dict[Field, list[Integers]] = {field: [] for field in Field}
        self._counts: dict[Field, list[int]] = {field: [] for field in Field}

    def __len__(self) -> int:
        return len(self._contents)

    def add(self, content: bytes, name: str, data: bytes) -> None:
        """Add a file of this name and UTF-8 text, to be known by the key `content`."""
        fields = fields_of(name, data)
        for field in Field:
            tokens = tokens_in(fields.get(field, b""))
            counts = Counter(tokens)
            self._lengths.append(len(tokens))
            self._tokens[field].append(self._lexicon.number(counts))
            self._counts[field] += counts.values()
        self._contents.append(content)
        flags = 0
        if is_code(name):
            flags = CODE | GENERATED if says_generated(data) else CODE
        self._flags.append(flags)

    def to_bytes(self) -> bytes:
        packed = np.concatenate([self._packed(field) for field in Field])
        packed.sort()
        pairs, firsts = _runs(packed >> 16)
        counts = np.add.reduceat(packed & 0xFFFF, firsts) if len(firsts) else firsts
        keys, offsets = _runs(pairs >> 16)
        return b"".join(
            [
                _HEADER.pack(len(self), len(keys), len(pairs)),
                *self._contents,
                np.array(self._lengths, np.uint32).tobytes(),
                keys.astype(np.uint32).tobytes(),
                np.append(offsets, len(pairs)).astype(np.uint32).tobytes(),
                pairs.astype(np.uint16).tobytes(),
                np.minimum(counts, _MAX_COUNT).astype(np.uint8).tobytes(),
                self._flags,
            ]
        )

    def _packed(self, field: Field) -> Integers:
        """A key, a document and a count in each 64-bit number, so that one sort orders the postings."""
        tokens = np.concatenate(self._tokens[field])
        documents = np.repeat(np.arange(len(self)), list(map(len, self._tokens[field])))
        low = documents << 16 | np.minimum(np.array(self._counts[field], np.int64), _MAX_COUNT)
        if field in WHOLE_TOKEN_FIELDS:
            terms = self._lexicon.wholes(tokens)
        else:
            terms, owners = self._lexicon.expand(tokens)
            low = low[owners]
        packed: Integers = (field_keys(terms, field) << 32 | low).view(np.uint64)
        return packed


def _runs(ordered: Integers) -> tuple[Integers, Integers]:
    """The distinct values of a sorted array, and where each starts."""
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first], np.flatnonzero(is_first)
