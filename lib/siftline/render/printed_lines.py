"""One row of a file as the grep printer writes it: a line of context, or a hit of one line or several.

It follows ripgrep to the byte, even in oddities such as counting the line ending in a line's length.
"""

from collections.abc import Iterator

from siftline.records import Ranges
from siftline.render.clip import clip
from siftline.render.paint import Painter
from siftline.render.style import Style


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogateescape"))


def byte_offsets(text: str, ranges: Ranges) -> Ranges:
    """Ranges that are in order, counted in bytes."""
    if text.isascii():
        return ranges
    converted = []
    at = size = 0
    for start, end in ranges:
        first = size + byte_length(text[at:start])
        at, size = end, first + byte_length(text[start:end])
        converted.append((first, size))
    return converted


def replaced(text: str, ranges: Ranges, replacements: list[str]) -> tuple[str, Ranges]:
    """The text with each match replaced, and where the replacements are."""
    pieces: list[str] = []
    moved = []
    at = size = 0
    for (start, end), replacement in zip(ranges, replacements, strict=False):
        pieces += (kept := text[at:start]), replacement
        size += len(kept)
        moved.append((size, size := size + len(replacement)))
        at = end
    return "".join(pieces) + text[at:], moved


def _shifted(ranges: Ranges, by: int) -> Ranges:
    return [(start - by, end - by) for start, end in ranges] if by else ranges


class LineWriter:
    def __init__(self, style: Style, paint: Painter, has_headings: bool) -> None:
        self._style = style
        self._paint = paint
        self._shows_paths = style.paths and not has_headings
        self._links = paint.links if paint.links and (paint.links.has_line or not has_headings) else None
        self._per_match = style.format == "vimgrep"
        self._column = self._per_match if style.column is None else style.column
        self.uses_ranges = bool(
            paint.marks_matches or self._column or self._per_match or style.only_matching or style.stats
        )
        self._cuts = style.long_lines == "cut" and style.width
        self._most = 0 if style.long_lines == "cut" else style.width
        self._end = style.line_end
        self.eol = style.line_end[-1]
        """The character that ends a line of a file."""
        self._blanks = "".join(char for char in " \t\n\v\f\r" if char not in style.line_end)
        is_changed = style.only_matching or style.trim or style.width
        has_more_fields = self._column or self._per_match or style.byte_offset
        self.is_plain = paint.keeps_paths and not (is_changed or has_more_fields)
        """Whether a line is printed as it is, after its path and number."""
        self.is_simple = style.line_end == "\n" and not (
            self._links or paint.highlights or style.byte_offset or style.trim
        )
        """Whether `simple_rows` can be used."""
        self.path = ""
        self.label = ""
        """A last field before the text, such as a score."""
        self._is_context = False
        self._match_count = 0

    def row(
        self,
        number: int | None,
        text: str,
        ranges: Ranges,
        offset: int | None,
        is_context: bool,
        replacements: list[str] | None = None,
        multiline: bool = False,
    ) -> Iterator[str]:
        """The lines of output. `text` has its line ending, if it had one in the file."""
        self._is_context, self._match_count = is_context, len(ranges)
        if replacements:
            text, ranges = replaced(text, ranges, replacements)
        elif not self.uses_ranges and not self._cuts:
            ranges, self._match_count = [], 0
        if multiline and not is_context:
            yield from self._several_lines(number or 1, text, ranges, offset)
        elif not ranges:
            column = 1 if self._per_match and not self._style.ripgrep else None
            yield self._fields(number, column, offset) + self._line(text, ranges, ranges)
        elif self._style.only_matching or self._per_match:
            for (start, end), (at, _) in zip(ranges, byte_offsets(text, ranges), strict=True):
                fields = self._fields(number, at + 1, None if offset is None else offset + at)
                if self._style.only_matching:
                    yield fields + self._line(text[start:end], [(0, end - start)], ranges)
                else:
                    yield fields + self._line(text, [(start, end)], ranges)
        else:
            column = byte_length(text[: ranges[0][0]]) + 1 if self._column or self._links else 1
            yield self._fields(number, column, offset) + self._line(text, ranges, ranges)

    def simple_rows(self, lines: list[int], texts: list[str], ranges: list[Ranges]) -> Iterator[str]:
        """Selected lines. A short one with one match, which most are, takes a fifth of the time of `row`."""
        style, paint, mark = self._style, self._paint, self._style.match_field_separator
        start = (
            paint.name(self.path) + ("\0" if style.null else mark) if self._shows_paths and self.path else ""
        )
        (line_on, line_off), (column_on, column_off) = paint.codes("line"), paint.codes("column")
        on, off = paint.codes("match") if paint.marks_matches else ("", "")
        longest = style.width or float("inf")
        for number, text, found in zip(lines, texts, ranges, strict=True):
            is_usual = len(found) == 1 and len(text) < longest and text.isascii()
            if not is_usual or found[0][0] >= found[0][1] or (style.terminal and paint.safe(text) != text):
                yield from self.row(number, text + "\n", found, None, False)
                continue
            first, last = found[0]
            fields = f"{start}{line_on}{number}{line_off}{mark}" if style.line_numbers else start
            if self._column:
                fields = f"{fields}{column_on}{first + 1}{column_off}{mark}"
            if style.only_matching:
                yield f"{fields}{on}{text[first:last]}{off}\n"
            else:
                yield f"{fields}{text[:first]}{on}{text[first:last]}{off}{text[last:]}\n"

    def _fields(self, number: int | None, column: int | None, offset: int | None) -> str:
        """All that comes before the text."""
        style, paint = self._style, self._paint
        mark = style.context_field_separator if self._is_context else style.match_field_separator
        fields = []
        if style.line_numbers and number is not None:
            fields.append(paint.part("line", number))
        if self._column and column is not None:
            fields.append(paint.part("column", column))
        if style.byte_offset and offset is not None:
            fields.append(paint.part("column", offset))
        if self.label:
            fields.append(self.label)
        joined, last = mark.join(fields), mark if fields else ""
        if self._shows_paths and self.path:
            after_path = "\0" if style.null else mark
            joined = paint.name(self.path) + (after_path + joined if fields else "")
            last = last or after_path
        if self._links and style.paths and self.path:
            joined = paint.linked(joined, self.path, number if style.line_numbers else None, column)
        return joined + last

    def _line(self, text: str, marked: Ranges, matches: Ranges) -> str:
        """One line with its ending. `matches` are all those of the row."""
        whole = text
        if self._style.trim:
            text = text.lstrip(self._blanks)
            marked = _shifted(marked, len(whole) - len(text))
        if marked and self._paint.marks_matches:
            return self._too_long(text, marked) if self._exceeds(whole) else self._painted(text, marked)
        if self._exceeds(text):
            return self._too_long(text, matches)
        if self._cuts or self._style.terminal:
            return self._painted(text, marked)
        return text if text.endswith(self.eol) else text + self._end

    def _exceeds(self, text: str) -> bool:
        return 0 < self._most < byte_length(text)

    def _bare(self, text: str) -> str:
        """Without its line ending."""
        return text.removesuffix(self._end if text.endswith(self._end) else self.eol)

    def _painted(self, text: str, ranges: Ranges, highlights: bool = True) -> str:
        text = self._bare(text)
        if self._cuts:
            text, ranges, _ = clip(text, ranges, self._cuts)
        return self._paint.text(text, ranges, self._is_context, highlights) + self._end

    def _too_long(self, text: str, matches: Ranges) -> str:
        if self._style.long_lines == "preview":
            start = _graphemes(text, self._most)
            left = sum(len(start) <= first < len(text) for first, _ in matches)
            more = f"{left} more {'match' if left == 1 else 'matches'}"
            shown = self._paint.text(self._bare(start), matches, self._is_context)
            return f"{shown} [... {more if matches else 'omitted end of long line'}]{self._end}"
        if self._match_count and not self._style.only_matching:
            return f"[Omitted long line with {self._match_count} matches]{self._end}"
        return f"[Omitted long {'context' if self._is_context else 'matching'} line]{self._end}"

    def _several_lines(self, number: int, text: str, ranges: Ranges, offset: int | None) -> Iterator[str]:
        in_bytes = byte_offsets(text, ranges)
        start = size = first = 0
        while start < len(text):
            end = text.find(self.eol, start) + 1 or len(text)
            line = text[start:end]
            here = None if offset is None else offset + size
            if not ranges:
                yield self._fields(number, None, here) + self._line(line, ranges, ranges)
            else:
                while first < len(ranges) and ranges[first][1] <= start:
                    first += 1
                stop = first
                while stop < len(ranges) and ranges[stop][0] < end:
                    stop += 1
                trimmed = line.lstrip(self._blanks) if self._style.trim else line
                own = _shifted(ranges[first:stop], end - len(trimmed))
                starts = [at for at, _ in in_bytes[first:stop]]
                if self._style.only_matching:
                    yield from self._pieces(number, self._bare(trimmed), own, starts, offset)
                elif self._per_match:
                    for each, at in zip(own, starts, strict=True):
                        if at >= size:
                            fields = self._fields(number, at - size + 1, here)
                            yield fields + self._within_row(self._bare(trimmed), [each], highlights=False)
                else:
                    fields = self._fields(number, in_bytes[0][0] + 1, here)
                    yield fields + self._within_row(trimmed, own or [(-1, -1)], highlights=True)
            start, size, number = end, size + byte_length(line), number + 1

    def _within_row(self, line: str, ranges: Ranges, *, highlights: bool) -> str:
        """One line of a match that has several."""
        if self._exceeds(line):
            return self._too_long(line, ranges)
        return self._painted(line, ranges, highlights)

    def _pieces(
        self, number: int, line: str, ranges: Ranges, starts: list[int], offset: int | None
    ) -> Iterator[str]:
        """The parts of matches that lie in one line."""
        for (start, end), at in zip(ranges, starts, strict=True):
            if piece := line[max(start, 0) : max(end, 0)]:
                fields = self._fields(number, at + 1, None if offset is None else offset + at)
                yield fields + self._within_row(piece, [(0, len(piece))], highlights=False)


def _graphemes(text: str, count: int) -> str:
    """The first `count` grapheme clusters of a text."""
    if text[: count + 1].isascii():
        return text[: count + 1] if text.startswith("\r\n", count - 1) else text[:count]
    import regex

    decoded = text.encode(errors="surrogateescape").decode(errors="surrogateescape")
    found = regex.match(rf"\X{{0,{count}}}", decoded)
    start = found[0] if found else ""
    return start if decoded == text else text[: byte_length(start)]
