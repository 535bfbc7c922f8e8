"""One part of a file with what the parser found in it, asked by offset."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from siftline.language.languages import JAVASCRIPTS
from siftline.language.names import whole_words
from siftline.language.parser import Extent, Lines
from siftline.language.parts import Part
from siftline.language.symbol_builder import TYPES, Symbol
from siftline.language.symbols import is_prose, syntax_of

_NOT_A_BASE = r"<[^<>]*>|\[[^\[\]]*\]|\w+\s*=\s*[\w.]+|\bwhere\b.*"
# JavaScript allows these as names, which no other word can follow.
_KEYWORD = re.compile(r"(?:is|as|of|from|get|set|type|async|static|module|namespace) +(?!as |in )[\w\"'{]")
_IN_A_MACRO = re.compile(r'\w!\([^;]*"\Z')


class _Nest:
    """Extents that may lie inside one another."""

    def __init__(self, extents: Sequence[Extent]) -> None:
        self.extents = sorted(extents, key=lambda each: (each[0], -each[1]))
        self.starts = [start for start, _ in self.extents]
        self.parents: list[int] = []
        for at, (start, _) in enumerate(self.extents):
            self.parents.append(self._innermost(at - 1, start))

    def _innermost(self, at: int, offset: int) -> int:
        while at >= 0 and self.extents[at][1] <= offset:
            at = self.parents[at]
        return at

    def around(self, offset: int) -> list[int]:
        """The indexes in `extents` of those that hold an offset, the innermost first."""
        found = []
        at = self._innermost(bisect_right(self.starts, offset) - 1, offset)
        while at >= 0:
            found.append(at)
            at = self._innermost(self.parents[at], offset)
        return found

    def extents_around(self, offset: int) -> list[Extent]:
        return [self.extents[at] for at in self.around(offset)]


class ParsedPart:
    def __init__(self, part: Part) -> None:
        self.part, self.text, self.language = part, part.text, part.language
        self.syntax = syntax_of(part)
        self.lines = Lines(part.text)
        self.types, self.parameters = _Nest(self.syntax.types), _Nest(self.syntax.parameters)
        self.scopes, self.imports = _Nest(self.syntax.scopes), _Nest(self.syntax.imports)
        self._occurrences: dict[str, list[int]] = {}

    def occurrences(self, word: str) -> list[int]:
        """Where a word stands whole in code."""
        if word not in self._occurrences:
            self._occurrences[word] = [at for at in whole_words(word, self.text) if self._is_code(at, word)]
        return self._occurrences[word]

    def _is_code(self, at: int, word: str) -> bool:
        if not is_prose(self.syntax.prose, at):
            return self._is_a_name(at, at + len(word))
        if self.language == "rust":
            return self._is_captured(at, at + len(word))
        if self.language != "python":
            return False
        if self.is_exported(at):
            return True
        # An annotation may be quoted.
        annotation = self.types.extents_around(at)
        return bool(annotation) and not re.search(r"Literal|Annotated|#", self.text[annotation[-1][0] : at])

    def _is_captured(self, start: int, end: int) -> bool:
        """Whether a word in a string of Rust is an argument of a format, as in `println!("{name}")`."""
        opening = self.syntax.prose[bisect_right(self.syntax.prose, start) - 1]
        is_in_braces = re.fullmatch(r"[^{]\{[}:]", self.text[start - 2 : start] + self.after(end, 1))
        return bool(is_in_braces and _IN_A_MACRO.search(self.before(opening, 300)))

    def _is_a_name(self, start: int, end: int) -> bool:
        """Whether a word in code is neither a part of a longer name nor a keyword."""
        if self.language == "bash":
            return "-" not in (self.text[start - 1 : start], self.after(end, 1))
        if self.language == "haskell":
            return self.after(end, 1) != "'"
        return self.language not in JAVASCRIPTS or not _KEYWORD.match(self.text, start)

    def is_exported(self, at: int) -> bool:
        """Whether a string of Python's `__all__` starts at an offset."""
        is_quoted = self.text[at - 1 : at] in ("'", '"')
        return is_quoted and any(symbol.name == "__all__" for symbol in self.symbols_around(at))

    def before(self, at: int, reach: int = 120) -> str:
        """The code that ends at an offset, back to the last comment."""
        start = max(at - reach, 0)
        edge = bisect_right(self.syntax.prose, at) - 1
        if edge > 0 and edge % 2 == 1 and self.text[self.syntax.prose[edge - 1]] in "#/-":
            start = max(start, self.syntax.prose[edge])
        return self.text[start:at]

    def after(self, at: int, reach: int = 120) -> str:
        return self.text[at : at + reach]

    @cached_property
    def _symbols(self) -> tuple[_Nest, dict[Extent, Symbol]]:
        by_lines = {(symbol.first_line, symbol.end_line + 1): symbol for symbol in self.syntax.symbols}
        return _Nest(list(by_lines)), by_lines

    def symbols_around(self, at: int) -> list[Symbol]:
        """The innermost first."""
        nest, by_lines = self._symbols
        return [by_lines[lines] for lines in nest.extents_around(self.lines.number(at))]

    def type_around(self, at: int) -> str:
        """The name of the type whose member an offset is in, if any."""
        for symbol in self.symbols_around(at):
            if symbol.kind in TYPES or symbol.kind == "impl":
                return symbol.name
            is_a_member = symbol.kind in ("method", "constructor") or not symbol.depth
            if symbol.within or (symbol.owner and is_a_member):
                return symbol.owner or symbol.within
        return ""

    def bases(self) -> Iterator[tuple[str, list[str]]]:
        """Each type with those that it extends, implements or embeds."""
        for symbol in self.syntax.symbols:
            if symbol.kind == "impl" and (trait := re.search(r"(\w+)(?:<.*>)? for ", symbol.signature)):
                yield symbol.name, [trait[1]]
            elif symbol.kind in ("struct", "interface") and self.language == "go":
                body = "\n".join(self.lines.texts[symbol.line : symbol.end_line])
                yield symbol.name, re.findall(r"(?m)^\s*\*?(?:\w+\.)?(\w+)\s*(?://.*)?$", body)
            elif symbol.kind in TYPES or symbol.kind == "impl":
                rest = symbol.signature.partition(symbol.name)[2]
                rest = re.sub(_NOT_A_BASE, "", re.sub(_NOT_A_BASE, "", rest))
                if self.language != "python":
                    rest = re.sub(r"\([^()]*\)", "", rest)
                written = re.findall(r"\b_*[A-Z]\w*\b(?![.:]+\w)", rest)
                yield symbol.name, [self.import_of(base)[1] for base in written]

    def import_of(self, word: str) -> tuple[str, str]:
        """The statement that brings a word into the file, and its name where it came from."""
        for start, end in self.syntax.imports:
            statement = self.text[start:end]
            for at in reversed(list(whole_words(word, statement))):
                before, after = statement[:at], statement[at + len(word) :]
                if re.match(r"\s+as\s|\s+import\b|::\w|/\w|\\\w", after):
                    continue
                if is_prose(self.syntax.prose, start + at) and self.language != "go":
                    continue
                renamed = re.search(r"(\w+)(?:\s+as\s+|\s*:\s+|\s*=>\s*)$", before[-100:])
                return statement, renamed[1] if renamed and renamed[1] != "default" else word
        return "", word
