"""A name as a user asks for it, such as `boil`, `Kettle.boil` or `tea::Kettle::boil()`."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple
from unicodedata import category, normalize

from siftline.checks import check_string
from siftline.errors import SiftlineError
from siftline.language.symbol_builder import Symbol

MAX_NAME = 500
_MARKS = "#?!="
"""These belong to a name in JavaScript, Ruby and Elixir, and a user may leave them out."""


class Name(NamedTuple):
    word: str
    owners: tuple[str, ...] = ()
    """The types, namespaces and modules that were written before it."""
    written: str = ""
    """The word with its marks, as in `empty?`."""

    def is_of(self, symbol: Symbol, path: str) -> bool:
        """Whether a symbol in a file has this name. Of several owners, only the last must be right."""
        if not self.is_word_of(symbol):
            return False
        if not self.owners:
            return True
        *owners, _ = symbol.qualified.split(".")
        owner = self.owners[-1]
        return owner == symbol.within or (owners[-1] == owner if owners else owner in module_names(path))

    def is_word_of(self, symbol: Symbol) -> bool:
        return symbol.name.strip(_MARKS) == self.word and symbol.kind != "heading"

    def places(self, text: str) -> Iterator[int]:
        """The offsets at which the word stands whole."""
        word = self.word
        at = text.find(word)
        while at >= 0:
            before, after = text[max(at - 1, 0) : at], text[at + len(word) : at + len(word) + 1]
            if not (_continues_a_name(before) or _continues_a_name(after)):
                yield at
            at = text.find(word, at + len(word))

    def as_spelled_in(self, texts: Iterable[str]) -> "Name":
        """The name in the Unicode form, composed or decomposed, that most of some lines have it in."""
        if "".join((self.word, *self.owners)).isascii():
            return self
        lines = list(texts)
        spellings = [self] + [
            Name(spell(self.word), tuple(map(spell, self.owners)), spell(self.written))
            for spell in (partial(normalize, "NFC"), partial(normalize, "NFD"))
        ]
        return max(spellings, key=lambda name: sum(1 for line in lines if name.word in line))


def _continues_a_name(character: str) -> bool:
    """Combining marks do, as letters and digits do."""
    return character.isalnum() or character == "_" or (character > "\x7f" and category(character)[0] == "M")


def parse_name(asked: str) -> Name:
    """Raises `SiftlineError`."""
    check_string("name", asked)
    plain = re.sub(r"<[^()]*>", "", asked[:MAX_NAME].strip().removesuffix("()"))
    *owners, written = re.split(r"\.|::?|(?<=\w)#|\\|->", plain)
    word = written.strip(_MARKS)
    shape = "".join("_" if _continues_a_name(character) else character for character in word)
    if len(asked) > MAX_NAME or not re.fullmatch(r"[_$](?:[_$'-]*[_$'])?", shape):
        message = f"{asked[:MAX_NAME]!r} is not a name; give one such as `boil` or `Kettle.boil`"
        raise SiftlineError("invalid_pattern", message)
    kept = (owner.strip("(*&)") for owner in owners if owner not in ("", "prototype"))
    return Name(word, tuple(kept), written)


def module_names(path: str) -> list[str]:
    """What the code in a file may be called from outside: the names of its folder and of itself."""
    return os.path.splitext(path)[0].split("/")[-2:]
