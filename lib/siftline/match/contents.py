"""Searches the contents of files."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from siftline.index.sieve import Sieve
from siftline.match.buffer import OPEN, Buffer
from siftline.match.lines import TIME_LIMIT, LineFinder
from siftline.match.reading import PIECE, Block, Part, Reading, line_ending, read_stream
from siftline.match.selecting import count_selected, select_lines
from siftline.pattern import Pattern, Query
from siftline.records import Item, Record, diagnostic
from siftline.text import Skipped, binary_file, unreadable_file
from siftline.tree import Tree

Extents = Mapping[str, Sequence[Sequence[int]]]
"""For the files that need not be read whole: each part's offset, length and line. A binary file has none."""

_PAGE = 4096
_FIRST_BOM_BYTE = 0xEF


def timed_out(path: str | None) -> Record:
    message = f"the pattern ran for {TIME_LIMIT:g} s without an answer, so the search stopped; simplify it"
    return diagnostic("error", "regex_timeout", message, path)


class ContentSearch:
    def __init__(
        self, pattern: Pattern, query: Query, reading: Reading, tree: Tree, sieve: Sieve | None = None
    ) -> None:
        self._reading = reading = reading._replace(encoding=tree.encodings)
        self._root = tree.root
        self._sieve = sieve
        self._finder = LineFinder(pattern, query)
        self._buffer = Buffer(reading, tree.root)
        self._results = count_selected if query.count_only else select_lines

    def stdin(self) -> Iterator[Item]:
        """Spans with no path."""
        for item in self._guarded("", read_stream("", 0, self._reading.codec(""), live=True)):
            if isinstance(item, dict) and not item.get("path"):
                item.pop("path", None)
            yield item

    def files(self, paths: list[str], extents: Extents | None = None) -> Iterator[Item]:
        """`extents` are for a caller that knows which files are unchanged, and so has no sieve."""
        recoded = self._recoded(paths)
        if self._sieve and len(recoded) < len(paths):
            paths, extents = self._sieve.narrow(paths, recoded)
        root = os.open(self._root, os.O_RDONLY) if self._root else None
        try:
            yield from self._each(paths, root, recoded, extents or {})
        finally:
            if root is not None:
                os.close(root)

    def _recoded(self, paths: list[str]) -> set[str]:
        if callable(self._reading.encoding):
            return {path for path in paths if self._reading.codec(path) != "utf-8"}
        return set() if self._reading.codec("") == "utf-8" else set(paths)

    def _each(
        self, paths: list[str], root: int | None, recoded: set[str], extents: Extents
    ) -> Iterator[Item]:
        """The hot loop. A small, plain file with no hit costs three system calls and one scan."""
        buffer, data, view = self._buffer, self._buffer.data, self._buffer.view
        piece, find, scan, ends = [view[:PIECE]], data.find, self._finder.scan, self._finder.ends
        strict, invert = self._reading.strict, self._finder.query.invert
        plain_size = min(PIECE - 1, *strict) if strict else PIECE - 1
        open_file, read, close = os.open, os.preadv, os.close
        for path in paths:
            if extents and path in extents:
                blocks = self._proposing(path, root, extents[path])
                try:
                    first = next(blocks, None)  # Most candidates have none, and need no more set-up.
                except (OSError, Skipped) as error:
                    yield _failure(path, error)
                else:
                    if first:
                        yield from self._guarded(path, chain([first], blocks), scanned=True)
                ends.clear()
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

    def _proposing(self, path: str, root: int | None, extents: Sequence[Sequence[int]]) -> Iterator[Block]:
        """The extents in which the scan proposes a line, each given just after its scan."""
        if not extents:
            raise binary_file()
        fd = os.open(path, OPEN, dir_fd=root)
        try:
            for offset, length, line in extents:
                data = os.pread(fd, length, offset)
                if data and data[-1] != 10:
                    data += line_ending(data[-1])
                if self._finder.may_select(data):
                    yield Block(data, len(data), line)
        finally:
            os.close(fd)

    def _guarded(self, path: str, parts: Iterable[Part], scanned: bool = False) -> Iterator[Item]:
        try:
            output = self._reading.output
            if not (output and path and os.path.samestat(os.stat(os.path.join(self._root, path)), output)):
                yield from self._results(self._finder, path, parts, scanned)
        except (OSError, Skipped) as error:
            yield _failure(path, error)


def _failure(path: str, error: OSError | Skipped) -> Record:
    if isinstance(error, Skipped):
        return error.diagnostic(path)
    # The pattern's TimeoutError is the one with no number.
    return unreadable_file(error).diagnostic(path) if error.errno else timed_out(path)
