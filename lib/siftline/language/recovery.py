"""Keeps a syntax error from swallowing its neighbours.

After an error, a parser may close a function thousands of lines late, or lose the rest of the file. People
still indent such code properly. So around an error the text is cut into blocks by its indentation, and each
block is parsed alone. Of a block that is itself broken, the first and last lines give the definition, and the
blocks inside it are parsed between those lines.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator

from siftline.language.extraction import Definition, Extracted, extract
from siftline.language.languages import LANGUAGES
from siftline.language.parser import Extent, Lines, indent_of, rewritten

MAX_LEVELS = 4
"""How deep inside one another broken blocks are taken apart."""
MAX_PARSES = 3000
"""A text with more broken blocks than this allows is not in the language at all."""
_MAX_HEADER_LINES = 40
_CONTINUES = re.compile(
    r"[{})\]:.,|&=>]|(?:end|else|elsif|elif|rescue|ensure|except|finally|where|fi|done)\b"
)
_MACRO_CALL = re.compile(r"[A-Z][A-Z0-9_]+\(")
_CLOSES = re.compile(r"[})\]]|end\b")
# Preprocessor lines and labels are indented by rules of their own.
_ASIDE = re.compile(r"#(?!\[)|\w+(?: \w+)?:$")

Block = tuple[int, int]
"""The first and the last line."""


class Recovery:
    """Finds the definitions of a text that has errors. `code` is the text as it was masked and parsed."""

    def __init__(self, text: str, code: str, language: str, found: Extracted) -> None:
        self.code, self.language, self.found = code, language, found
        self.table = LANGUAGES[language]
        # The indentation of comments, and of the later lines of strings, says nothing.
        strings = found.layers["strings"]
        in_strings = [(at, end) for start, end in strings if (at := code.find("\n", start, end)) >= 0]
        self.lines = Lines(rewritten(code, sorted(found.layers["comments"] + in_strings)))
        self.texts = [line.strip() for line in self.lines.texts]
        self.indents = list(map(indent_of, text.expandtabs().split("\n")))
        if not self.table.indented_body:
            self.texts = ["" if _ASIDE.match(line) else line for line in self.texts]
        self.damaged = bytearray(len(self.texts) + 2)
        self.parses = 0
        self.mended: dict[int, Definition] = {}

    def definitions(self) -> list[Definition]:
        errors = sorted(self.found.layers["errors"])
        starts = [start for start, _ in errors]
        harmless: set[Extent] = set()
        kept = []
        for definition in self.found.definitions:
            at, stop = bisect_left(starts, definition.start), bisect_left(starts, definition.end)
            if at < stop and definition.kind != "namespace":
                first, last = self._lines_of(definition.start, definition.end)
                if (own_last := self._block_end(first, last)) < last:
                    self._mark(first, last)
                    definition = definition._replace(end=self._end_of(own_last))
                elif definition.kind in ("function", "method") and self._ends_with_its_block(first, last):
                    harmless.update(error for error in errors[at:stop] if error[1] <= definition.end)
            kept.append(definition)
        for error in set(errors) - harmless:
            self._mark(*self._lines_of(*error))
        self._mend((1, len(self.texts)), "", "", 1)
        return [each for each in kept if each.name_start not in self.mended] + list(self.mended.values())

    def _lines_of(self, start: int, end: int) -> Block:
        return self.lines.number(start), self.lines.number(max(start, end - 1))

    def _end_of(self, line: int) -> int:
        return self.lines.start(line + 1) - 1

    def _source(self, first: int, last: int) -> str:
        return self.code[self.lines.start(first) : self._end_of(last)] + "\n"

    def _mark(self, first: int, last: int) -> None:
        self.damaged[first : last + 1] = b"\1" * (last + 1 - first)

    def _block_end(self, first: int, last: int) -> int:
        """Where the indentation says that a definition ends. One whose body is not indented is believed."""
        first, end = next(self._blocks((first, last)), (first, last))
        level = self.indents[first - 1]
        indented = any(self.indents[at] > level for at in range(first, end) if self.texts[at])
        return end if indented or self.texts[end - 1].endswith(("}", ";")) else last

    def _ends_with_its_block(self, first: int, last: int) -> bool:
        following = next((at for at in range(last, len(self.texts)) if self.texts[at]), None)
        if following is None:
            return True
        indent, own = self.indents[following], self.indents[first - 1]
        return indent < own or (indent == own and not _CLOSES.match(self.texts[following]))

    def _blocks(self, within: Block) -> Iterator[Block]:
        """A block starts with a line that is no more indented than the first, and continues nothing."""
        first = last = level = 0
        for number in range(within[0], within[1] + 1):
            text, indent = self.texts[number - 1], self.indents[number - 1]
            if not text:
                continue
            if not first:
                first, level = number, indent
            elif indent <= level and not _CONTINUES.match(text) and self._is_finished(last, number, level):
                yield first, last
                first, level = number, indent
            last = number
        if first:
            yield first, last

    def _is_finished(self, last: int, following: int, level: int) -> bool:
        text = self.texts[last - 1]
        if text.startswith(("@", "#[", "[", "template")) and not text.endswith(("}", ";")):
            return False
        if text.endswith(("}", ";", "},", "end")) or not self.lines.text(following - 1).strip():
            return True
        return self.language == "python" or (self.indents[last - 1] > level and not text.endswith((",", ">")))

    def _mend(self, within: Block, before: str, after: str, level: int) -> None:
        for first, last in self._blocks(within):
            if self.damaged.find(1, first, last + 1) < 0 or self.parses > MAX_PARSES:
                continue
            if _MACRO_CALL.match(self.texts[first - 1]) and self.texts[last - 1].endswith((")", ");")):
                continue
            if self._adopt(before, (first, last), after, last):
                continue
            opened = self._header_end(first, last)
            closed = last > opened and _CLOSES.match(self.texts[last - 1]) is not None
            closed = closed and self.indents[last - 1] <= self.indents[first - 1]
            is_indented = self.language == "python" or self._opens_by_colon(opened)
            closer = self.table.indented_body if is_indented else self.table.closer
            footer = self._source(last, last) if closed else f"{' ' * self.indents[first - 1]}{closer}\n"
            if not self._adopt(before, (first, opened), self.table.filler + footer + after, last):
                # The header may have lost its bracket, or be followed by something else than a body.
                self._adopt(before, (first, last), after, last, broken_too=True)
            if level < MAX_LEVELS and opened < last and self.language != "c":
                inner = (opened + 1, last - 1 if closed else last)
                ending = "" if is_indented else footer
                self._mend(inner, before + self._source(first, opened), ending + after, level + 1)

    def _header_end(self, first: int, last: int) -> int:
        """The line that opens a block's body."""
        brackets = 0
        for number in range(first, min(last, first + _MAX_HEADER_LINES) + 1):
            text = self.texts[number - 1]
            brackets += text.count("(") - text.count(")")
            if text.endswith("{") and (brackets <= 0 or not text.endswith("({")):
                return number
            has_no_braces = self.table.closer != "}" or self._opens_by_colon(number)
            if has_no_braces and brackets <= 0 and text and not text.startswith("@"):
                return number
        return first

    def _opens_by_colon(self, line: int) -> bool:
        return bool(self.table.indented_body) and self.texts[line - 1].endswith(":")

    def _adopt(self, before: str, block: Block, after: str, last: int, broken_too: bool = False) -> bool:
        """Parse some lines between two texts, and take the definitions that they start if they are sound."""
        source = self._source(*block)
        self.parses += 1
        found = extract(before + source + after, self.language)
        if found is None or (found.layers["errors"] and not broken_too):
            return False
        start = self.lines.start(block[0])
        end = start + len(source)
        known = {each.name_start for each in self.found.definitions} if broken_too else ()
        for definition in found.definitions:
            moved = definition.moved(start - len(before))
            if start <= moved.start and moved.name_end < end and moved.name_start not in known:
                runs_on = moved.end >= end - 1
                self.mended[moved.name_start] = moved._replace(end=self._end_of(last)) if runs_on else moved
        return True
