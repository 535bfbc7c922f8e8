"""A name as a user asks for it, such as `boil`, `Kettle.boil`, `tea::Kettle::boil()` or `Kettle.==`."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import category, normalize

from siftline.checks import check_string
from siftline.errors import SiftlineError
from siftline.language.kinds import is_index_file
from siftline.language.parser import Extent
from siftline.language.symbol_builder import Symbol

MAX_NAME = 500
_MARKS = "#?!="
"""These belong to a name in JavaScript, Ruby and Elixir, and a user may leave them out."""
_SIGNS = frozenset("!#$%&*+-./:<=>?@\\^|~")
_OPERATOR = re.compile(
    r"(?:(?P<owners>[\w.:]*\w)(?:\.|::|#))?(?:operator ?)?"
    r"\(?(?P<signs>\[\]=?|\(\)|[^\w\s$()\[\]][^\w\s()\[\]]*)\)?"
)
# Type arguments, and what tells overloads apart: `boil(int)`, Swift's `boil(to:)` or Elixir's `boil/1`.
_ARGUMENTS = re.compile(r"<[^()]*>|\([^()]*\)$|/\d+$")
_DECLARE_PACKAGES = ("go", "java", "kotlin", "scala", "csharp", "php")
_PACKAGE = re.compile(r"(?m)^(?:<\?php )?(?:package|namespace) ([\w.\\]+)")


class Name(NamedTuple):
    word: str
    """In composed Unicode, as the names of symbols are."""
    owners: tuple[str, ...] = ()
    """The types, namespaces and modules that were written before it."""
    written: str = ""
    """The word with its marks, as in `empty?`."""

    @property
    def is_operator(self) -> bool:
        return not (_continues_a_name(self.word[0]) or self.word[0] == "$")

    @property
    def forms(self) -> list[str]:
        """The ways in which a file may spell the word: composed, and decomposed if that differs."""
        return list(dict.fromkeys((self.word, normalize("NFD", self.word))))

    def is_of(self, symbol: Symbol, path: str, package: str = "") -> bool:
        """Whether a symbol in a file has this name. Of several owners, only the last must be right."""
        if not self.is_word_of(symbol):
            return False
        if not self.owners:
            return True
        # A Lua module keeps its functions in a table that is called `M` by custom.
        packages = [*package_names(path), *package.split(".")] if symbol.owner in ("", "M", "_M") else ()
        return self.owners[-1] in (symbol.owner, symbol.within, *packages)

    def spells_out(self, symbol: Symbol, path: str, package: str = "") -> bool:
        """Whether its owners end a symbol's full name, by its file or its package, with none left out."""
        module = package_names(path)[:-1] if is_index_file(path) else package_names(path)
        inner, asked = symbol.qualified.split(".")[:-1], ".".join(("", *self.owners))
        return any(".".join(("", *outer, *inner)).endswith(asked) for outer in (module, package.split(".")))

    def is_word_of(self, symbol: Symbol) -> bool:
        return self.word in symbol.name and word_of(symbol) == self.word and symbol.kind != "heading"

    def extents(self, text: str) -> list[Extent]:
        """Where the word stands whole."""
        return sorted((at, at + len(form)) for form in self.forms for at in whole_words(form, text))


def word_of(symbol: Symbol) -> str:
    """A symbol's name without its marks, or only the signs of an operator."""
    if operator := _OPERATOR.fullmatch(symbol.name):
        return operator["signs"]
    return symbol.name.strip(_MARKS)


def whole_words(word: str, text: str) -> Iterator[int]:
    """The offsets at which a word is no part of a longer name, or of a longer operator."""
    continues = _SIGNS.__contains__ if Name(word).is_operator else _continues_a_name
    at = text.find(word)
    while at >= 0:
        end = at + len(word)
        if not (continues(text[max(at - 1, 0) : at]) or continues(text[end : end + 1])):
            yield at
        at = text.find(word, end)


def _continues_a_name(character: str) -> bool:
    """Combining marks do, as letters and digits do."""
    return character.isalnum() or character == "_" or (character > "\x7f" and category(character)[0] == "M")


def parse_name(asked: str) -> Name:
    """Raises `SiftlineError`."""
    check_string("name", asked)
    plain = re.sub(r"\br#", "", normalize("NFC", asked[:MAX_NAME].strip()))  # Rust's raw names start so.
    if len(asked) <= MAX_NAME and (operator := _OPERATOR.fullmatch(plain)):
        return Name(operator["signs"], tuple(re.findall(r"\w+", operator["owners"] or "")), operator["signs"])
    *owners, written = re.split(r"\.|::?|(?<=\w)#|\\|->", _ARGUMENTS.sub("", plain))
    word = written.strip(_MARKS)
    shape = "".join("_" if _continues_a_name(character) else character for character in word)
    if len(asked) > MAX_NAME or not re.fullmatch(r"[_$](?:[_$'-]*[_$'])?", shape):
        message = f"{asked[:MAX_NAME]!r} is not a name; give one such as `boil` or `Kettle.boil`"
        raise SiftlineError("invalid_pattern", message)
    kept = (owner.strip("(*&)") for owner in owners if owner not in ("", "prototype"))
    return Name(word, tuple(kept), written)


def declared_package(text: str, language: str) -> str:
    """The package or namespace that a file says it is in, with dots between its parts."""
    found = _PACKAGE.search(text) if language in _DECLARE_PACKAGES else None
    return found[1].replace("\\", ".") if found else ""


def package_names(path: str) -> list[str]:
    """The names of a file and of all its folders, any of which may export what it defines."""
    return os.path.splitext(path)[0].replace("-", "_").split("/")


def module_names(path: str) -> list[str]:
    """What the code in a file may be called from outside: the names of its folder and of itself."""
    return os.path.splitext(path)[0].split("/")[-2:]
