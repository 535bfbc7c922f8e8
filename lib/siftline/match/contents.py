"""Searches the contents of files."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, cast

from siftline.blocks import PIECE, Block
from siftline.cache import index_keys
from siftline.index.extents import Candidates, Extents
from siftline.match.buffer import OPEN
from siftline.match.reading import Reading
from siftline.match.selecting import FileSearch
from siftline.pattern import Query
from siftline.records import Files, Item, searched
from siftline.text import Skipped
from siftline.tree import Tree
from siftline.tree.stamps import size_of, stamp

if TYPE_CHECKING:
    from siftline.tree.commit import CommitTree

_MAX_HELD_BYTES = 8 << 20
_PAGE = 4096
_FIRST_BOM_BYTE = 0xEF
LARGE_FILE_DONE = Files("", [])
"""It is no result. It lets the caller see to other work, which a run of large files would hold up."""


class ContentSearch:
    def __init__(self, query: Query, reading: Reading, tree: Tree, use_index: bool) -> None:
        self.search = search = FileSearch(query, reading, tree)
        self._strict = reading.strict
        self._tree = tree
        self._root = tree.root
        self.filter = None
        if use_index and not search.every_file and index_keys():
            from siftline.index.candidates import CandidateFilter, Demands

            demands = Demands(
                whole_files=search.whole_files,
                spans_lines=search.pattern.spans_lines,
                reads_binary=search.reads_binary,
                reads_invalid=search.wants_invalid,
                limits=reading.strict,
                counts_bytes=query.stats,
                not_raw=search.indirect if search.has_indirect else None,
            )
            self.filter = CandidateFilter(tree, search.pattern, demands) or None

    def files(self, paths: list[str]) -> Iterator[Item]:
        narrowed = self.filter.narrow(Files("", paths)) if self.filter else None
        return self.candidates(narrowed or Candidates(paths, [None] * len(paths)))

    def candidates(self, candidates: Candidates) -> Iterator[Item]:
        paths, extents, (ruled_out, ruled_out_bytes) = candidates
        if ruled_out:
            yield searched(files=ruled_out, bytes=ruled_out_bytes)
        try:
            root = os.open(self._root, os.O_RDONLY) if self._root else None
        except OSError:
            root = -1  # Each file then fails by itself, or is read from its commit.
        try:
            if self._tree.commit:
                yield from self._of_commit(paths, extents, root)
            else:
                yield from self._each(paths, extents, root, self.search.indirect(paths))
        finally:
            if root is not None and root >= 0:
                os.close(root)

    def _of_commit(self, paths: list[str], extents: list[Extents | None], root: int | None) -> Iterator[Item]:
        """A file is read from Git, unless the index has a copy on disk that is still the same."""
        tree = cast("CommitTree", self._tree)
        contents = tree.read_each([path for path, parts in zip(paths, extents, strict=True) if not parts])
        for path, parts in zip(paths, extents, strict=True):
            if parts and (blocks := _read_extents(path, root, parts)) is not None:
                if parts[1] is None:
                    yield from self.search.read(path, content=blocks[0].content())
                else:
                    yield from self._in_extents(path, blocks)
            else:
                content = next(tree.read_each([path]) if parts else contents)
                if not isinstance(content, Skipped):
                    yield from self.search.read(path, content=content)
                elif content.code == "max_file_bytes_exceeded":  # It is too large to hold, but can stream.
                    yield from self.search.read(path)
                else:
                    yield self.search.failure(path, content)
        next(contents, None)

    def _each(
        self, paths: list[str], extents: list[Extents | None], root: int | None, indirect: set[str]
    ) -> Iterator[Item]:
        """The hot loop. A small, plain file with no hit costs three system calls and one scan."""
        search, strict, buffer = self.search, self._strict, self.search.buffer
        data, view = buffer.data, buffer.view
        scan, ends, every_file = search.scan, search.ends, search.every_file
        piece, find = [view[:PIECE]], data.find
        passed = passed_bytes = 0
        plain_size = min(PIECE - 1, *strict) if strict else PIECE - 1
        open_file, read, close = os.open, os.preadv, os.close
        for path, parts in zip(paths, extents, strict=True):
            if parts and (blocks := _read_extents(path, root, parts)) is not None:
                yield from self._in_extents(path, blocks)
                continue
            size = 0
            if not indirect or path not in indirect:
                try:
                    fd = open_file(path, OPEN, dir_fd=root)
                    try:
                        size = read(fd, piece, 0)
                        # Files such as those of /proc come up to a page at a time.
                        if _PAGE // 2 < size <= _PAGE and os.pread(fd, 1, size):
                            size = 0
                    finally:
                        close(fd)
                except OSError:
                    size = 0
            if (
                0 < size <= plain_size
                and data[0] < _FIRST_BOM_BYTE
                and find(b"\0", 0, size) < 0
                and (not strict or buffer.is_clean(size))
            ):
                end = size
                if data[size - 1] != 10:
                    data[size] = 10
                    end += 1
                scan(view[:end])
                if ends or every_file:
                    yield from search.in_buffer(path, data, end, end > size)
                else:
                    passed += 1
                    passed_bytes += size
            else:
                yield from search.read(path, size if size == PIECE else 0)
                if size == PIECE:
                    yield LARGE_FILE_DONE
        if passed and search.query.stats:
            yield searched(files=passed, bytes=passed_bytes)

    def _in_extents(self, path: str, blocks: list[Block]) -> Iterator[Item]:
        if not blocks:
            yield from self.search.binary(path)
        proposing = filter(self.search.proposes, blocks)
        if first := next(proposing, None):  # Many candidates have no hit, and need no more set-up.
            yield from self.search.in_extents(path, chain([first], proposing))


def _read_extents(path: str, root: int | None, extents: Extents) -> list[Block] | None:
    """None unless the very file that was read is the one whose offsets the index holds."""
    known, parts = extents
    if parts is None:
        if size_of(known) > _MAX_HELD_BYTES:
            return None
        parts = [(0, size_of(known), 1)]
    elif not parts:
        return []
    blocks = []
    try:
        fd = os.open(path, OPEN, dir_fd=root)
        try:
            for offset, length, line in parts:
                data = os.pread(fd, length, offset)
                if padded := not data.endswith(b"\n"):
                    data += b"\n"
                blocks.append(Block(data, len(data), line, offset, padded))
            # A write moves the stamp before it changes a byte, so the stamp is taken after reading.
            return blocks if stamp(fd) == known else None
        finally:
            os.close(fd)
    except OSError:
        return None
