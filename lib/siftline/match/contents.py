"""Searches the contents of files."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, cast

from siftline.index.candidates import CandidateFilter, Candidates, Demands, Extents
from siftline.match.buffer import OPEN, Buffer
from siftline.match.lines import TIME_LIMIT, LineFinder
from siftline.match.reading import PIECE, Block, Part, Reading, line_ending, read_stream
from siftline.match.selecting import count_selected, select_lines
from siftline.pattern import Pattern, Query
from siftline.records import Files, Item, Record, diagnostic
from siftline.text import Skipped, binary_file, unreadable_file
from siftline.tree import Tree
from siftline.tree.stamps import stamp

if TYPE_CHECKING:
    from siftline.tree.commit import CommitTree

_PAGE = 4096
_FIRST_BOM_BYTE = 0xEF


def timed_out(path: str | None) -> Record:
    message = f"the pattern ran for {TIME_LIMIT:g} s without an answer, so the search stopped; simplify it"
    return diagnostic("error", "regex_timeout", message, path)


class ContentSearch:
    def __init__(self, pattern: Pattern, query: Query, reading: Reading, tree: Tree, use_index: bool) -> None:
        self._reading = reading = reading._replace(encoding=tree.encodings)
        self._tree = tree
        self._root = tree.root
        self._finder = LineFinder(pattern, query)
        self._buffer = Buffer(reading, tree.root)
        self._results = count_selected if query.count_only else select_lines
        self.filter: CandidateFilter | None = None
        if use_index and not query.invert:
            demands = Demands(
                whole_files=bool(query.before or query.after),
                limits=reading.strict,
                not_raw=self._recoded if tree.encodings not in (None, "utf-8") else None,
            )
            self.filter = CandidateFilter(tree, pattern, demands) or None

    def stdin(self) -> Iterator[Item]:
        """Spans with no path."""
        for item in self._guarded("", read_stream("", 0, self._reading.codec(""), live=True)):
            if isinstance(item, dict) and not item.get("path"):
                item.pop("path", None)
            yield item

    def files(self, paths: list[str]) -> Iterator[Item]:
        narrowed = self.filter.narrow(Files("", paths)) if self.filter else None
        return self.candidates(narrowed or Candidates(paths, [None] * len(paths)))

    def candidates(self, candidates: Candidates) -> Iterator[Item]:
        paths, extents, _ = candidates
        try:
            root = os.open(self._root, os.O_RDONLY) if self._root else None
        except OSError:
            root = -1  # Each file then fails by itself, or is read from its commit.
        try:
            if self._tree.commit:
                yield from self._of_commit(paths, extents, root)
            else:
                yield from self._each(paths, extents, root, self._recoded(paths))
        finally:
            if root is not None and root >= 0:
                os.close(root)

    def _recoded(self, paths: list[str]) -> set[str]:
        if callable(self._reading.encoding):
            return {path for path in paths if self._reading.codec(path) != "utf-8"}
        return set() if self._reading.codec("") == "utf-8" else set(paths)

    def _of_commit(self, paths: list[str], extents: list[Extents | None], root: int | None) -> Iterator[Item]:
        """A file is read from Git, unless the index has a copy on disk that is still the same."""
        tree = cast("CommitTree", self._tree)
        contents = tree.read_each([path for path, parts in zip(paths, extents, strict=True) if not parts])
        for path, parts in zip(paths, extents, strict=True):
            if parts and (blocks := _read_extents(path, root, parts)) is not None:
                yield from self._in_extents(path, blocks)
            else:
                content = next(tree.read_each([path]) if parts else contents)
                yield from self._guarded(path, self._parts_of(path, content))
                self._finder.ends.clear()
        next(contents, None)

    def _parts_of(self, path: str, content: bytes | Skipped) -> Iterator[Part]:
        if isinstance(content, Skipped):
            raise content
        with open(os.devnull, "rb") as nothing:
            yield from read_stream(path, nothing.fileno(), self._reading.codec(path), [content], live=False)

    def _each(
        self, paths: list[str], extents: list[Extents | None], root: int | None, recoded: set[str]
    ) -> Iterator[Item]:
        """The hot loop. A small, plain file with no hit costs three system calls and one scan."""
        buffer, data, view = self._buffer, self._buffer.data, self._buffer.view
        piece, find, scan, ends = [view[:PIECE]], data.find, self._finder.scan, self._finder.ends
        strict, invert = self._reading.strict, self._finder.query.invert
        plain_size = min(PIECE - 1, *strict) if strict else PIECE - 1
        open_file, read, close = os.open, os.preadv, os.close
        for path, parts in zip(paths, extents, strict=True):
            if parts and (blocks := _read_extents(path, root, parts)) is not None:
                yield from self._in_extents(path, blocks)
                continue
            size = 0
            if not recoded or path not in recoded:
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
                if data[size - 1] != 10:
                    size = buffer.end_line(size)
                scan(view[:size])
                if ends or invert:
                    yield from self._guarded(path, [Block(data, size, 1)], scanned=True)
                    ends.clear()
            else:
                yield from self._guarded(path, buffer.read(path, size if size == PIECE else 0))
                ends.clear()

    def _in_extents(self, path: str, blocks: list[Block]) -> Iterator[Item]:
        if not blocks:
            yield binary_file().diagnostic(path)
        proposing = (block for block in blocks if self._finder.may_select(block.data))  # type: ignore[arg-type]
        if first := next(proposing, None):  # Many candidates have none, and need no more set-up.
            yield from self._guarded(path, chain([first], proposing), scanned=True)
        self._finder.ends.clear()

    def _guarded(self, path: str, parts: Iterable[Part], scanned: bool = False) -> Iterator[Item]:
        try:
            output = self._reading.output
            if not (output and path and os.path.samestat(os.stat(os.path.join(self._root, path)), output)):
                yield from self._results(self._finder, path, parts, scanned)
        except (OSError, Skipped) as error:
            yield _failure(path, error)


def _read_extents(path: str, root: int | None, extents: Extents) -> list[Block] | None:
    """None unless the very file that was read is the one whose offsets the index holds."""
    known, parts = extents
    if not parts:
        return []
    blocks = []
    try:
        fd = os.open(path, OPEN, dir_fd=root)
        try:
            for offset, length, line in parts:
                data = os.pread(fd, length, offset)
                if data and data[-1] != 10:
                    data += line_ending(data[-1])
                blocks.append(Block(data, len(data), line))
            # A write moves the stamp before it changes a byte, so the stamp is taken after reading.
            return blocks if stamp(fd) == known else None
        finally:
            os.close(fd)
    except OSError:
        return None


def _failure(path: str, error: OSError | Skipped) -> Record:
    if isinstance(error, Skipped):
        return error.diagnostic(path)
    # The pattern's TimeoutError is the one with no number.
    return unreadable_file(error).diagnostic(path) if error.errno else timed_out(path)
