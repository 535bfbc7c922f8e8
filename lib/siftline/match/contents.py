"""Searches the contents of files."""

import errno
import mmap
import os
from collections.abc import Iterable, Iterator
from itertools import compress

from siftline.index.sieve import Extent, Sieve
from siftline.match.context import Context
from siftline.match.lines import TIME_LIMIT, LineFinder
from siftline.match.reading import (
    Block,
    Part,
    Reading,
    Strict,
    count_lines,
    line_ending,
    may_have_longer_line,
    read_in_place,
    read_stream,
    read_strictly,
)
from siftline.pattern import Pattern, Query
from siftline.records import Files, Hits, Item, Record, diagnostic
from siftline.text import BINARY_PROBE, Skipped, binary_file, codec_for, unreadable_file

_PIECE = 256 << 10
_PAGE = 4096
_OPEN = os.O_RDONLY | os.O_NONBLOCK
_FIRST_BOM_BYTE = 0xEF


def timed_out(path: str | None) -> Record:
    message = f"the pattern ran for {TIME_LIMIT:g} s without an answer, so the search stopped; simplify it"
    return diagnostic("error", "regex_timeout", message, path)


class ContentSearch:
    def __init__(
        self, pattern: Pattern, query: Query, reading: Reading, root: str, sieve: Sieve | None
    ) -> None:
        self._query = query
        self._reading = reading
        self._root = os.path.join(root, "")
        self._sieve = sieve
        self._finder = LineFinder(pattern, query)
        # Unlike a bytearray, a mapping costs nothing until it is used.
        self._buffer = mmap.mmap(-1, BINARY_PROBE + 2, mmap.MAP_PRIVATE)
        self._view = memoryview(self._buffer)
        self._plain_size = min(_PIECE - 1, *reading.strict) if reading.strict else _PIECE - 1

    def stdin(self) -> Iterator[Item]:
        """Spans with no path."""
        for item in self._guarded("", read_stream("", 0, self._reading.codec(""), live=True)):
            if isinstance(item, dict) and not item.get("path"):
                item.pop("path", None)
            yield item

    def files(self, batch: Files) -> Iterator[Item]:
        paths = batch.paths()
        recoded = self._recoded(paths)
        extents: dict[str, list[Extent]] = {}
        if self._sieve and len(recoded) < len(paths):
            paths, extents = self._sieve.narrow(paths, recoded)
        root = os.open(self._root, os.O_RDONLY) if self._root else None
        try:
            yield from self._each(paths, root, recoded.union(extents), extents)
        finally:
            if root is not None:
                os.close(root)

    def _recoded(self, paths: list[str]) -> set[str]:
        if callable(self._reading.encoding):
            return {path for path in paths if self._reading.codec(path) != "utf-8"}
        return set() if self._reading.codec("") == "utf-8" else set(paths)

    def _each(
        self, paths: list[str], root: int | None, unusual: set[str], extents: dict[str, list[Extent]]
    ) -> Iterator[Item]:
        """The hot loop. A small, plain file with no hit costs three system calls and one scan."""
        buffer, view, finder = self._buffer, self._view, self._finder
        piece, find = [view[:_PIECE]], buffer.find
        scan, ends = finder.scan, finder.ends
        plain_size, strict, invert = self._plain_size, self._reading.strict, self._query.invert
        open_file, read, close = os.open, os.preadv, os.close
        for path in paths:
            size = 0
            if not unusual or path not in unusual:
                try:
                    fd = open_file(path, _OPEN, dir_fd=root)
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
                and buffer[0] < _FIRST_BOM_BYTE
                and find(b"\0", 0, size) < 0
                and (not strict or self._is_clean(size))
            ):
                if buffer[size - 1] != 10:
                    size = self._end_line(size)
                scan(view[:size])
                if ends or invert:
                    yield from self._guarded(path, [Block(buffer, size, 1)], scanned=True)
                    ends.clear()
            else:
                yield from self._guarded(
                    path, self._read(path, extents.get(path), size if size == _PIECE else 0)
                )
                ends.clear()

    def _is_clean(self, size: int) -> bool:
        """Whether strict reading would leave the start of the buffer as it is."""
        try:
            for start, end in _pieces(Block(self._buffer, size, 1)) if size > _PIECE else [(0, size)]:
                str(self._view[start:end], "utf-8")
        except UnicodeDecodeError:
            return False
        return self._buffer.find(b"\r", 0, size) < 0

    def _end_line(self, size: int) -> int:
        ending = line_ending(self._buffer[size - 1])
        self._buffer[size : size + len(ending)] = ending
        return size + len(ending)

    def _read(self, path: str, extents: list[Extent] | None, size: int) -> Iterator[Part]:
        """A file whose first `size` bytes are in the buffer; or only `extents` of it, if it is not binary."""
        if extents == []:
            raise binary_file()
        fd = os.open(os.path.join(self._root, path), _OPEN)
        try:
            if extents:
                for offset, length, line in extents:
                    if size := os.preadv(fd, [self._view[:length]], offset):
                        yield Block(self._buffer, self._end_line(size), line)
            elif self._reading.strict:
                yield from self._read_strictly(path, fd, size, self._reading.strict)
            else:
                yield from self._read_leniently(path, fd, size)
        finally:
            os.close(fd)

    def _fill(self, fd: int, size: int) -> tuple[int, bool]:
        """Read on, to the end, a NUL or a full buffer. Gives the size, and whether it has no NUL or BOM."""
        checked = 0
        while (is_text := self._buffer.find(b"\0", checked, size) < 0) and size < BINARY_PROBE:
            checked = size
            if not (count := os.preadv(fd, [self._view[size : min(size + _PIECE, BINARY_PROBE)]], size)):
                break
            size += count
        return size, is_text and codec_for(self._buffer[: min(size, 4)]) == "utf-8"

    def _read_strictly(self, path: str, fd: int, size: int, strict: Strict) -> Iterator[Part]:
        codec = self._reading.codec(path)
        if size and codec == "utf-8" and os.fstat(fd).st_size <= min(strict.max_file_bytes, BINARY_PROBE - 1):
            size, is_plain = self._fill(fd, size)
            size = self._end_line(size)
            if is_plain and self._is_clean(size) and not may_have_longer_line(self._buffer, size, strict):
                yield Block(self._buffer, size, 1)
                return
        yield from read_strictly(path, os.path.join(self._root, path), codec, strict)

    def _read_leniently(self, path: str, fd: int, size: int) -> Iterator[Part]:
        buffer, codec = self._buffer, self._reading.codec(path)
        try:
            size, is_plain = self._fill(fd, size)
        except OSError as error:
            if error.errno != errno.ESPIPE:
                raise
            # A pipe, as from `<(command)`. One that has no writer ends at once.
            os.set_blocking(fd, True)
            if not (first := os.read(fd, _PIECE)):
                raise Skipped("special_file_skipped", "a pipe with nothing in it") from None
            yield from read_stream(path, fd, codec, [first], live=True)
            return
        if not is_plain or codec != "utf-8":
            os.lseek(fd, size, os.SEEK_SET)
            head = (buffer[at : min(at + _PIECE, size)] for at in range(0, size, _PIECE))
            yield from read_stream(path, fd, codec, head, live=False)
        elif size < BINARY_PROBE:
            yield Block(buffer, size and self._end_line(size), 1)
        else:
            yield from read_in_place(path, fd, buffer, size)

    def _guarded(self, path: str, parts: Iterable[Part], scanned: bool = False) -> Iterator[Item]:
        try:
            if path and self._is_output(path):
                return
            yield from (self._count if self._query.count_only else self._search)(path, parts, scanned)
        except TimeoutError as error:
            yield unreadable_file(error).diagnostic(path) if error.errno else timed_out(path)
        except OSError as error:
            yield unreadable_file(error).diagnostic(path)
        except Skipped as skipped:
            yield skipped.diagnostic(path)

    def _is_output(self, path: str) -> bool:
        return self._reading.output is not None and os.path.samestat(
            os.stat(os.path.join(self._root, path)), self._reading.output
        )

    def _count(self, path: str, parts: Iterable[Part], scanned: bool) -> Iterator[Item]:
        count, most = 0, self._query.max_count
        for part in parts:
            if not isinstance(part, Block):
                count -= self._finder.may_select(memoryview(b"\n")) and self._finder.count(b"\n")
                yield part
                continue
            for start, end in _pieces(part):
                if scanned or self._finder.may_select(memoryview(part.data)[start:end]):
                    count += self._finder.count(part.data[start:end])
            if most is not None and count >= most:
                count = most
                break
        if count:
            yield {"type": "count", "path": path, "count": count}

    def _search(self, path: str, parts: Iterable[Part], scanned: bool) -> Iterator[Item]:
        query, finder = self._query, self._finder
        context = Context(query.before, query.after) if query.before or query.after else None
        wanted = query.max_count
        skipped_lines = set()
        for part in parts:
            if not isinstance(part, Block):
                skipped_lines.add(part["line"])
                yield part
                continue
            data, _, line = part
            view = memoryview(data)
            counted = 0
            for start, end in _pieces(part):
                hits = None
                if wanted != 0 and (scanned or finder.may_select(view[start:end])):
                    if start:
                        line += count_lines(view[counted:start])
                        counted = start
                    hits = finder.select(path, data[start:end], line)
                    if skipped_lines or wanted is not None:
                        hits = _only(hits, skipped_lines, wanted)
                        wanted = wanted and wanted - len(hits.lines)
                if context:
                    yield from context.advance(data[start:end], line, hits)
                elif hits and hits.lines:
                    yield hits
                if wanted == 0 and not (context and context.waiting):
                    return
        if context:
            yield from context.waiting


def _pieces(block: Block) -> Iterator[tuple[int, int]]:
    """Runs of whole lines that are short enough for all their hits to be held at once."""
    end = 0
    while (start := end) < block.size:
        end = block.data.find(b"\n", min(start + _PIECE, block.size - 1)) + 1
        yield start, end


def _only(hits: Hits, skipped_lines: set[int], most: int | None) -> Hits:
    keep = [number not in skipped_lines for number in hits.lines]
    lines, texts = list(compress(hits.lines, keep))[:most], list(compress(hits.texts, keep))[:most]
    return Hits(hits.path, lines, texts, hits.ranges and list(compress(hits.ranges, keep))[:most])
