"""Finds the selected lines in a block: the scan proposes them, and the pattern confirms them."""

import sys
from collections.abc import Callable, Iterable
from itertools import accumulate, compress
from typing import TypeVar

from siftline.blocks import count_lines, text_lines
from siftline.match.scanning import NOT_UTF8, compile_scanner, propose_nothing
from siftline.pattern import Pattern, Query
from siftline.records import Hits, Item, Ranges, diagnostic

TIME_LIMIT = 2.0
"""The seconds that the pattern may spend on one line."""
_LIMIT_AFTER_TIMEOUT = 0.2
MAX_HARD_LINES = 10
"""After so many lines of a file have run out of time, the rest of it is not searched."""
_BREAK_AT_NON_ASCII = bytes.maketrans(b"\r" + bytes(range(128, 256)), b"\n" * 129)
_Answer = TypeVar("_Answer")


class LineFinder:
    """Its methods take whole lines as bytes, and whether the last LF of them was added."""

    def __init__(self, pattern: Pattern, query: Query, notes_invalid: bool = False) -> None:
        self.pattern = pattern
        self.query = query
        self.ends: list[int] = []
        """Where `scan` leaves the end of each proposal."""
        self.hard_lines: list[int] = []
        """The lines of this file for which the pattern ran out of time. They are not selected."""
        self._seconds = TIME_LIMIT
        self._scanner = compile_scanner(pattern, notes_invalid=notes_invalid)
        # `-v` decodes every line anyway, and looking for a text in each costs less than its proposal.
        decodes_all = query.invert and not (notes_invalid or pattern.is_multiline or query.count_only)
        self._unwanted = pattern.plain_text if decodes_all else None
        self.scan = propose_nothing if self._unwanted else self._scanner.into(self.ends)
        self._codec = "ascii" if query.verbatim and pattern.is_bytewise else "utf-8"
        self._errors = "surrogateescape" if query.verbatim or pattern.has_bytes else "replace"
        self._hides_cr = query.verbatim and query.crlf
        self._needs_ranges = query.ranges and not query.invert
        self._minds_cr = not pattern.is_literal or pattern.needs_cr
        # Where invalid bytes are kept, the scan lets a dot match them and the pattern does not.
        may_differ = query.verbatim and not pattern.is_literal
        self._is_exact_beyond_ascii = self._scanner.exact_beyond_ascii and not may_differ

    def may_select(self, view: bytes | memoryview) -> bool:
        """Scan whole lines, before `select`."""
        self.ends.clear()
        self.scan(view)
        return bool(self.ends) or self.query.invert

    def decode(self, data: bytes, padded: bool) -> list[str]:
        query = self.query
        if not query.verbatim and not query.null_data:
            return text_lines(data, padded, self._errors)
        texts = data.decode(self._codec, self._errors).split("\n")
        texts.pop()
        return [text.replace("\0", "\n") for text in texts] if query.null_data else texts

    def decode_whole(self, data: memoryview) -> str:
        """The text in which a pattern that crosses lines is matched."""
        if self.query.null_data:
            return str(data, self._codec, "surrogateescape").translate({0: 10, 10: 0})
        text = str(data, self._codec, self._errors)
        return text if self.query.verbatim or "\r" not in text else text.replace("\r\n", "\n")

    def timeouts(self, path: str) -> list[Item]:
        """A diagnostic for each of the `hard_lines`, which it then forgets."""
        found: list[Item] = []
        for count, line in enumerate(self.hard_lines, 1):
            what = "and the rest of the file" if count == MAX_HARD_LINES else "which"
            message = f"the pattern ran out of time on line {line}, {what} was not searched; simplify it"
            found.append(diagnostic("error", "regex_timeout", message, path, line=line))
        self.hard_lines.clear()
        return found

    def _is_exact_on(self, data: bytes) -> bool:
        """Whether every line of the data that the scan proposes does match."""
        if not self._scanner.exact or (self._minds_cr and b"\r" in data):
            return False
        return self._is_exact_beyond_ascii or data.isascii()

    def _line_ends(self, data: bytes) -> set[int]:
        """The end of each line in which a proposal ends."""
        ends = set(self.ends)
        ends.discard(NOT_UTF8)
        if self._scanner.once_a_line:
            return ends
        found, stop = set(), 0
        for end in sorted(ends):
            if end > stop:
                found.add(stop := data.find(10, end - 1) + 1)
        return found

    def count(self, data: bytes, line: int, padded: bool) -> int:
        """How many lines of the data just scanned are selected."""
        if not self._is_exact_on(data):
            return len(self.select("", data, line, padded).lines)
        matching = len(self._line_ends(data))
        return count_lines(data) - matching if self.query.invert else matching

    def select(self, path: str, data: bytes, line: int, padded: bool, with_starts: bool = False) -> Hits:
        """The selected lines of the data just scanned. `with_starts` gives their offsets within it."""
        if not self.query.invert:
            return self._matching(path, data, line, padded, with_starts)
        texts = self.decode(data, padded)
        numbers = range(line, line + len(texts))
        if unwanted := self._unwanted:
            keep = [unwanted not in text for text in texts]
        elif self._is_exact_on(data):
            ends = self._line_ends(data)
            keep = [end not in ends for end in line_starts(data)[1:]]
        else:
            matching = {*self._matching(path, data, line, padded, False).lines, *self.hard_lines}
            keep = [number not in matching for number in numbers]
        starts = list(compress(line_starts(data), keep)) if with_starts else None
        kept = list(compress(numbers, keep)), list(compress(texts, keep))
        return Hits(path, *kept, None, starts, unended=padded and keep[-1])

    def _matching(self, path: str, data: bytes, line: int, padded: bool, with_starts: bool) -> Hits:
        ends = line_starts(data)[1:] if self.query.null_data and self.ends else self.ends
        numbers, starts, raw = _lines_at(data, ends, line)
        unended = padded and bool(starts) and data.find(10, starts[-1]) == len(data) - 1
        texts = self.decode(raw, unended)
        hits = Hits(path, numbers, texts, offsets=starts if with_starts else None, unended=unended)
        if self._needs_ranges:
            ranges = self.ranges(hits)
            hits = Hits(path, numbers, texts, ranges, hits.offsets, unended=unended)
            return hits if all(ranges) else hits.only(list(map(bool, ranges)))
        if not texts or self._is_exact_on(raw) or self._all_match_in_ascii(raw, len(texts)):
            return hits
        return hits.only(list(map(bool, self._tests(hits))))

    def _all_match_in_ascii(self, lines: bytes, count: int) -> bool:
        """Whether each line has a match within a run of ASCII, on which the scan is exact.

        This spares a small search the import of the `regex` engine, which is a fifth of its time.
        """
        if "regex" in sys.modules or not self._scanner.exact or self.pattern.has_anchors:
            return False
        ends: list[int] = []
        self._scanner.into(ends)(lines.translate(_BREAK_AT_NON_ASCII))
        return len(_lines_at(lines, ends, 0)[0]) == count

    def seen(self, hits: Hits) -> list[str]:
        """The texts as the pattern sees them."""
        if not self._hides_cr:
            return hits.texts
        texts = [text.removesuffix("\r") for text in hits.texts]
        return texts[:-1] + hits.texts[-1:] if hits.unended else texts

    def ranges(self, hits: Hits) -> list[Ranges]:
        texts = self.seen(hits)
        if (ranges := self.pattern.ranges_in(texts)) is not None:
            return ranges
        return [each or [] for each in self._carefully(self.pattern.ranges, hits.lines, texts)]

    def _tests(self, hits: Hits) -> Iterable[object]:
        texts = self.seen(hits)
        return self.pattern.are_in(texts) or self._carefully(self.pattern.is_in, hits.lines, texts)

    def _carefully(
        self, work: Callable[[str, float], _Answer], numbers: list[int], texts: list[str]
    ) -> list[_Answer | None]:
        """One line at a time, with None for each that runs out of time."""
        answers: list[_Answer | None] = [None] * len(texts)
        for at, text in enumerate(texts):
            if len(self.hard_lines) >= MAX_HARD_LINES:
                break
            try:
                answers[at] = work(text, self._seconds)
            except TimeoutError:
                self.hard_lines.append(numbers[at])
                self._seconds = _LIMIT_AFTER_TIMEOUT
        return answers


def line_starts(data: bytes | bytearray) -> list[int]:
    """The offset of each line, and then the end of the last."""
    return [0, *accumulate([len(line) + 1 for line in data.split(b"\n")])][:-1]


def _lines_at(data: bytes, ends: list[int], line: int) -> tuple[list[int], list[int], bytes]:
    """The numbers, starts and joined text of the lines in which proposals end. It runs once for each hit."""
    numbers = []
    starts = []
    lines = []
    find, rfind, view = data.find, data.rfind, memoryview(data)
    stop = 0
    ends.sort()
    for end in ends:
        if end > stop:
            start = rfind(10, 0, end - 1) + 1
            if start > stop:
                line += count_lines(view[stop:start])
            stop = find(10, end - 1) + 1
            numbers.append(line)
            starts.append(start)
            lines.append(data[start:stop])
            line += 1
    return numbers, starts, b"".join(lines)
