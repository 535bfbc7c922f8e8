"""One file's results, from its blocks: its hits with their context, or their count."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, cast

from siftline.blocks import Block, LongLine, Nul, Part, count_lines
from siftline.match.buffer import Buffer, check_multiline_size
from siftline.match.lines import MAX_HARD_LINES, TIME_LIMIT, LineFinder, line_starts
from siftline.match.neighbours import Neighbours, with_own_context
from siftline.match.scanning import NOT_UTF8
from siftline.records import Hits, Item, Record, diagnostic, searched
from siftline.text import not_utf8


def file_results(
    finder: LineFinder,
    buffer: Buffer,
    path: str,
    keys: dict[str, Any] | None,
    parts: Iterable[Part],
    scanned: bool,
) -> Iterator[Item]:
    """`scanned` says that each block has just been scanned. The records get the `keys` too."""
    query = finder.query
    items = _File(finder, buffer, path, keys).results(parts, scanned)
    if (query.before or query.after) and not query.merge_context:
        return with_own_context(items, query.before, query.after)
    return items


class _File:
    """The state of one file's search. Most of it serves ripgrep's rules for limits, NULs and statistics."""

    def __init__(self, finder: LineFinder, buffer: Buffer, path: str, keys: dict[str, Any] | None) -> None:
        self._finder = finder
        self._query = query = finder.query
        self._buffer = buffer
        self._path = path
        self._keys = keys
        self._neighbours = Neighbours(finder, path) if query.before or query.after or query.passthru else None
        self._goes_by_line = query.null_data or query.stop_on_nonmatch or query.dialect == "pcre"
        """Whether ripgrep would test each line in turn, which changes what it does past `max_count`."""
        self._wanted = query.max_count
        """How many more lines may be selected."""
        self._last_selected = 0
        is_tested_by_line = query.passthru or query.null_data or query.dialect == "pcre"
        self._overlooks_a_line = query.verbatim and query.invert and not is_tested_by_line
        """With `stop_on_nonmatch` and `invert`, ripgrep goes on past the first line that should stop it."""
        self._stop_line: int | None = None
        """With `stop_on_nonmatch`, the first line that was not selected after one that was."""
        self._long_lines: set[int] = set()
        self._nul: int | None = None
        self._is_utf8 = True
        self._is_over = False
        self._count = self._piece_offset = 0
        self._lines = self._matches = self._bytes = 0
        """The figures for `Query.stats`."""

    def results(self, parts: Iterable[Part], scanned: bool) -> Iterator[Item]:
        is_multiline = self._finder.pattern.is_multiline
        held, padded = bytearray(), False
        if self._wanted == 0 and not self._neighbours:
            parts = ()
        for part in parts:
            if isinstance(part, Nul):
                self._nul = part.offset
                self._is_over = self._buffer.mode == "stop"
            elif isinstance(part, LongLine):
                self._long_lines.add(part.line)
                yield part.diagnostic(self._path)
            elif is_multiline:
                check_multiline_size(part.offset + part.size)
                held += memoryview(part.data)[: part.size]
                padded = part.padded
            else:
                yield from self._in_block(part, scanned)
            if self._is_over:
                break
        if held and not self._is_over:
            yield from self._in_whole_file(held, padded, scanned)
        yield from self._finder.timeouts(self._path)
        yield from self._ending()

    def _in_whole_file(self, data: bytearray, padded: bool, scanned: bool) -> Iterator[Item]:
        from siftline.match.multiline import WholeFile

        finder = self._finder
        self._bytes = len(data) - 1 if padded else len(data)
        if not (scanned or finder.may_select(memoryview(data)) or self._query.passthru):
            return
        self._is_utf8 = NOT_UTF8 not in finder.ends
        try:
            whole = WholeFile(finder, data, padded)
        except TimeoutError:
            message = "the pattern ran out of time in this file, which was not searched; simplify it"
            yield diagnostic("error", "regex_timeout", message, self._path)
            return
        for hits in whole.hits(self._path):
            yield from self._given(hits)
            if self._is_over:
                return

    def _in_block(self, block: Block, scanned: bool) -> Iterator[Item]:
        finder, query = self._finder, self._query
        data, size, line, offset, _ = block
        view = memoryview(data)
        only_counts = query.count_only and not (
            query.ranges or query.offsets or query.after or query.stop_on_nonmatch
        )
        counted = 0
        for start, end in [(0, size)] if scanned else block.pieces():
            padded = block.padded and end == size
            self._bytes = offset + end - 1 if padded else offset + end
            if not (scanned or finder.may_select(view[start:end]) or self._neighbours or self._last_selected):
                continue
            self._is_utf8 = self._is_utf8 and NOT_UTF8 not in finder.ends
            if start:
                line += count_lines(view[counted:start])
                counted = start
            if only_counts and not self._long_lines:
                self._count_lines(data[start:end], line, padded)
            else:
                yield from self._in_piece(data[start:end], line, offset + start, padded)
            self._is_over |= len(finder.hard_lines) >= MAX_HARD_LINES
            if self._is_over:
                return

    def _count_lines(self, data: bytes, line: int, padded: bool) -> None:
        self._count += self._finder.count(data, line, padded)
        if self._wanted is not None and self._count >= self._wanted:
            self._count, self._is_over = self._wanted, True

    def _in_piece(self, data: bytes, line: int, offset: int, padded: bool) -> Iterator[Item]:
        query, neighbours = self._query, self._neighbours
        self._piece_offset = offset
        hits = self._finder.select(self._path, data, line, padded, query.offsets or bool(neighbours))
        if self._long_lines:
            hits = hits.only([number not in self._long_lines for number in hits.lines])
        selected = hits.lines
        leading = self._allowed(selected, line, data)
        # Past its limit, ripgrep still marks the matching lines that fall within the context of the last.
        if leading < len(hits.lines) and not (query.verbatim and query.after and not self._goes_by_line):
            hits = hits.only([True] * leading)
        if neighbours:
            hits = neighbours.advance(data, line, padded, hits, leading)
            if self._stop_line is not None:
                hits = hits.only([number <= self._stop_line for number in hits.lines])
        is_full = self._wanted == 0 and not query.passthru and not (neighbours and neighbours.is_owing)
        if query.stats and (is_full or self._stop_line is not None):
            last = self._last_looked_at(hits, selected, line, is_full)
            self._bytes = min(self._bytes, offset + line_starts(data)[: last - line + 2][-1])
        if hits.offsets and offset:
            hits = hits._replace(offsets=[offset + start for start in hits.offsets])
        if hits.lines:
            yield from self._given(self._annotated(hits))
        self._is_over |= is_full or self._stop_line is not None

    def _last_looked_at(self, rows: Hits, selected: list[int], line: int, is_full: bool) -> int:
        """The line up to which ripgrep counts the bytes of a file that it leaves early."""
        if not is_full or (self._goes_by_line and self._stop_line in rows.lines):
            return self._stop_line or line
        if self._goes_by_line:
            return rows.lines[-1] if rows.lines else line - 1
        spans = rows.without_context().lines
        last = spans[-1] if spans else line - 1
        if self._query.invert and len(spans) <= (self._query.max_count or 0):
            # It has looked ahead to the next line that matches.
            ahead = set(selected)
            while last in ahead:
                last += 1
        return last

    def _allowed(self, numbers: list[int], line: int, data: bytes) -> int:
        """How many of a piece's selected lines come before a limit is reached."""
        count = len(numbers) if self._wanted is None else min(len(numbers), self._wanted)
        if self._query.stop_on_nonmatch and (count or self._last_selected):
            run = [self._last_selected or numbers[0] - 1, *numbers[:count]]
            gaps = [at for at, (a, b) in enumerate(pairwise(run)) if b != a + 1]
            if gaps and self._overlooks_a_line and run[gaps[0] + 1] == run[gaps[0]] + 2:
                del gaps[0]
            self._overlooks_a_line = self._overlooks_a_line and not gaps and run[-1] - run[0] == count
            count = gaps[0] if gaps else count
            self._last_selected = run[count]
            if self._last_selected < line + count_lines(data) - 1:
                self._stop_line = self._last_selected + 1
        if self._wanted is not None:
            self._wanted -= count
        return count

    def _annotated(self, hits: Hits) -> Hits:
        """Rows with the ranges that selecting them did not find, and their replacements."""
        finder, query = self._finder, self._query
        if query.invert and query.ranges and hits.context:
            hits = hits._replace(ranges=finder.ranges(hits))
        if query.verbatim and hits.unended and hits.ranges:
            # ripgrep does not show an empty match at the very end of a file.
            hits.ranges[-1] = [each for each in hits.ranges[-1] if each[0] < len(hits.texts[-1])]
        if query.replacement is not None and hits.ranges:
            replace = finder.pattern.replacements
            rows = zip(finder.seen(hits), hits.ranges, strict=True)
            replacements = [replace(text, 2 * TIME_LIMIT)[: len(each)] if each else [] for text, each in rows]
            hits = hits._replace(replacements=replacements)
        return hits

    def _given(self, hits: Hits) -> Iterator[Item]:
        """Count the rows, and give those that come before the file is known to be binary."""
        query = self._query
        shown = len(hits.lines) if self._nul is None else 0
        if self._nul is None and self._buffer.is_held_whole:
            shown = next((at for at, text in enumerate(hits.texts) if "\0" in text), shown)
            if shown < len(hits.lines) and hits.offsets:
                self._nul = hits.offsets[shown] + hits.texts[shown].encode(errors="surrogateescape").find(0)
        if shown < len(hits.lines) and self._buffer.mode == "stop":
            hits, self._is_over = hits.only([True] * shown), True
        elif shown < len(hits.lines) and not (query.count_only or query.binary_lines):
            # The first row that is held back ends the search. ripgrep misses the match if that is context.
            self._add(hits.only([True] * (shown + 1)) if query.verbatim else hits)
            if query.stats and hits.offsets:
                is_context = hits.context and hits.context[shown] and not query.passthru
                size = len(hits.texts[shown].encode(errors="surrogateescape")) + 1
                self._bytes = min(
                    self._bytes, self._piece_offset if is_context else hits.offsets[shown] + size
                )
            hits = hits.only([True] * shown)
            self._is_over = query.verbatim or self._count > 0
            if shown:
                yield hits._replace(keys=self._keys)
            return
        self._add(hits)
        if hits.lines and not query.count_only:
            yield hits._replace(keys=self._keys) if self._keys else hits

    def _add(self, hits: Hits) -> None:
        query = self._query
        if not (query.stats or query.count_only):
            self._count += hits.selected()
            return
        spans = hits.without_context()
        counts = list(map(len, spans.ranges)) if spans.ranges else [0] * len(spans.lines)
        at_least_one = sum(counts) + counts.count(0)
        self._count += at_least_one if query.count_matches or hits.multiline else len(counts)
        self._matches += at_least_one if query.count_only else sum(counts)
        self._lines += len(counts)
        if hits.multiline:
            self._lines += sum(text.count("\0" if query.null_data else "\n") for text in spans.texts)

    def _ending(self) -> Iterator[Record]:
        query, path, nul = self._query, self._path, self._nul
        keys = self._keys or {}
        is_stopped = nul is not None and self._buffer.mode == "stop"
        if not self._is_utf8:
            yield not_utf8(path)
        if query.count_only and is_stopped:
            yield diagnostic("info", "binary_file_skipped", "binary file: it has a NUL byte", path)
        elif query.without_match:
            if not self._count:
                yield cast(Record, {"type": "file", "path": path, **keys})
        elif query.count_only and (self._count or query.include_zero):
            yield cast(Record, {"type": "count", "path": path, "count": self._count, **keys})
        elif nul is not None and self._count and not query.count_only:
            record: Record = {"type": "binary", "path": path, "offset": nul, "stopped": is_stopped}
            yield {**record, "before": [], "after": []} if query.before or query.after else record
        if query.stats:
            size = min(self._bytes, nul) if nul is not None and self._buffer.is_held_whole else self._bytes
            yield searched(path, files=1, bytes=size, lines=self._lines, matches=self._matches)
