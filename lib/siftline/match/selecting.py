"""Searches one file at a time. Whoever finds the files, and skips most of them, calls a `FileSearch`."""

import os
from collections.abc import Iterable, Iterator
from mmap import mmap
from typing import Any, cast

from siftline.blocks import Block, Part, swap_line_ends
from siftline.match.buffer import Buffer
from siftline.match.lines import LineFinder
from siftline.match.reading import Reading
from siftline.match.scanning import NOT_UTF8
from siftline.pattern import Query, compile_query
from siftline.pattern.nodes import invalid_pattern
from siftline.records import STDIN, Item, Record, searched
from siftline.text import Skipped, binary_file, unreadable_file
from siftline.tree import Tree

MAX_OWN_CONTEXT = 1000
"""Any wider, and context comes as `context` records, since a copy for each span would grow as its square."""


class FileSearch:
    """Its methods give a file's results, with a diagnostic for any failure, and leave `ends` empty."""

    def __init__(self, query: Query, reading: Reading, tree: Tree) -> None:
        query.check()
        reading.check()
        self.query = query = _settled(query, reading)
        self.pattern = pattern = compile_query(query)
        self._reading = reading
        self._tree = tree
        minds_nul = reading.binary in ("stop", "report") and not query.null_data
        if minds_nul and query.dialect in ("rust", "fixed") and pattern.needs_nul:
            cause = "it holds a NUL, which only binary files have"
            raise invalid_pattern(query.patterns[0], cause, needs="text")

        self.every_file = query.invert or query.passthru or query.include_zero or query.without_match
        """Whether a file in which nothing is proposed may give results all the same."""
        self.whole_files = bool(
            query.before or query.after or query.stop_on_nonmatch or query.stats or pattern.spans_lines
        )
        """Whether it is not enough to read the parts of a file that may match."""
        self.reads_binary = reading.binary in ("report", "text") or query.null_data
        self.has_indirect = bool(tree.encodings or reading.unzip or reading.preprocessor or not reading.bom)
        self.wants_invalid = pattern.is_beyond_ascii and not query.verbatim and not reading.strict
        """Whether a file that is not valid UTF-8 is reported, since it may hide a match."""

        self._finder = finder = LineFinder(pattern, query, self.wants_invalid)
        self.scan, self.ends = finder.scan, finder.ends
        self.buffer = Buffer(query, reading, tree, pattern.is_multiline)
        self._is_plain = not (
            self.whole_files
            or self.every_file
            or query.null_data
            or query.offsets
            or (query.ranges if query.count_only else query.max_count is not None)
            or query.replacement is not None
            or (query.verbatim and query.ranges)
            or reading.output
        )
        self._has_keys = bool(tree.commit or tree.encodings)

    def proposes(self, block: Block) -> bool:
        """Scan a block that has nothing after its lines."""
        return self._finder.may_select(cast(bytes, block.data))

    def indirect(self, paths: list[str]) -> set[str]:
        """The files whose bytes are not the text to search. They must go to `read`."""
        if not self._reading.bom:  # The index knows a file's text without its BOM.
            return set(paths)
        return set(filter(self.buffer.is_indirect, paths)) if self.has_indirect else set()

    def in_buffer(
        self, path: str, data: bytes | mmap, size: int, padded: bool, line: int = 1, offset: int = 0
    ) -> Iterable[Item]:
        """A file with no NUL or BOM that has just been scanned. `padded` says that its last LF was added."""
        if self._is_plain and not (self.wants_invalid and NOT_UTF8 in self.ends):
            return self._plain_results(path, [(data[:size], size, line, offset, padded)])
        if self.query.null_data:
            data = swap_line_ends(data[: size - 1 if padded else size]) + b"\n"
            size, padded = len(data), True
        return self._scanned_results(path, [Block(data, size, line, offset, padded)])

    def in_extents(self, path: str, blocks: Iterable[Block]) -> Iterable[Item]:
        """The parts of an indexed file that may match, each of which is scanned just before it is given."""
        return self._plain_results(path, blocks) if self._is_plain else self._scanned_results(path, blocks)

    def _plain_results(self, path: str, blocks: Iterable[tuple[Any, int, int, int, bool]]) -> list[Item]:
        """Lines or counts with no context and no limit. It takes a third less time than `file_results`."""
        finder, query, count = self._finder, self.query, 0
        keys = self._keys(path) if self._has_keys else None
        found: list[Item] = []
        for data, _, line, _, padded in blocks:
            if query.count_only:
                count += finder.count(data, line, padded)
            elif (hits := finder.select(path, data, line, padded)).lines:
                found.append(hits._replace(keys=keys) if keys else hits)
        finder.ends.clear()
        if query.max_count is not None:
            count = min(count, query.max_count)
        if count:
            found.append(cast(Record, {"type": "count", "path": path, "count": count, **(keys or {})}))
        return found + finder.timeouts(path) if finder.hard_lines else found

    def _scanned_results(self, path: str, blocks: Iterable[Block]) -> Iterator[Item]:
        self.buffer.mode, self.buffer.is_held_whole = "text", False
        return self._results(path, blocks, scanned=True)

    def read(self, path: str, size: int = 0, content: bytes | None = None) -> Iterator[Item]:
        """Any file. Its first `size` bytes are in the buffer already, or all of them in `content`."""
        return self._results(path, self.buffer.read(path, size, content), scanned=False)

    def binary(self, path: str) -> Iterable[Item]:
        """A file that is known to be plainly binary."""
        if self.reads_binary or path in self._reading.named or self.every_file:
            return self.read(path)
        if self._reading.binary == "skip":
            return [binary_file().diagnostic(path)]
        return [searched(files=1, bytes=0)] if self.query.stats else []

    def stdin(self) -> Iterator[Item]:
        """Results with no path."""
        for item in self._results("", self.buffer.stdin(), scanned=False):
            if isinstance(item, dict) and not item.get("path"):
                if item["type"] == "file":
                    item["path"] = STDIN
                elif item["type"] != "searched":
                    item.pop("path", None)
            yield item

    def _results(self, path: str, parts: Iterable[Part], scanned: bool) -> Iterator[Item]:
        from siftline.match.results import file_results

        try:
            output = self._reading.output
            if not (output and path and self._is_same_file(path, output)):
                yield from file_results(self._finder, self.buffer, path, self._keys(path), parts, scanned)
        except (OSError, Skipped) as error:
            yield self.failure(path, error)
        finally:
            self._finder.ends.clear()
            self._finder.hard_lines.clear()

    def _is_same_file(self, path: str, status: os.stat_result) -> bool:
        return not self._tree.commit and os.path.samestat(os.stat(self._tree.location(path)), status)

    def _keys(self, path: str) -> dict[str, str] | None:
        """What a later stage must know to read the same text."""
        tree = self._tree
        keys = {}
        if path and (codec := tree.encoding(path)) != "utf-8":
            keys["encoding"] = codec
        if path and tree.commit:
            keys["commit"] = tree.commit
        return keys or None

    def failure(self, path: str, error: OSError | Skipped) -> Record:
        """It is an error not to be able to read a file that the user named."""
        record = (error if isinstance(error, Skipped) else unreadable_file(error)).diagnostic(path)
        if record["code"] == "file_not_readable" and (path or STDIN) in self._reading.named:
            record["severity"] = "error"
        return record


def _settled(query: Query, reading: Reading) -> Query:
    """The query with what its options imply."""
    if query.without_match:
        query = query._replace(count_only=True, after=0, max_count=query.max_count if query.stats else 1)
    if query.count_only or query.passthru:
        # Past `max_count`, ripgrep also counts the matching lines within the context of the last.
        counts_context = query.count_only and query.verbatim and query.max_count and not query.passthru
        after = query.after if counts_context else 0
        query = query._replace(before=0, after=after, passthru=query.passthru and not query.count_only)
    if query.count_only:
        query = query._replace(ranges=query.count_matches, replacement=None)
    # Where a NUL counts only in a line that is shown, its offset is found from that of the line.
    may_be_held_whole = reading.binary in ("stop", "report") and (reading.mapped or query.multiline)
    return query._replace(
        ranges=query.ranges or query.stats or query.replacement is not None,
        offsets=query.offsets or query.stats or may_be_held_whole,
        merge_context=query.merge_context
        or query.count_only
        or max(query.before, query.after) > MAX_OWN_CONTEXT,
    )
