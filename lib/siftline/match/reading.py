"""How files are read."""

import os
from collections.abc import Callable, Collection
from typing import NamedTuple

from siftline.checks import check_choice, check_strings, invalid_option
from siftline.text import codec_name


class Strict(NamedTuple):
    """miku-grep's reading: a file that is not clean text throughout is skipped, and a lone CR ends a line."""

    max_file_bytes: int
    max_line_units: int
    """In UTF-16 code units."""


class Reading(NamedTuple):
    encoding: str | Callable[[str], str | None] | None = None
    """For files with no BOM. A function chooses by path."""
    strict: Strict | None = None
    output: os.stat_result | None = None
    """The file that results are being written to, which must not be searched."""
    binary: str = "skip"
    """What a NUL does. `skip` reports the file, and `text` searches it like any other.

    The other two are ripgrep's: `stop` gives the hits well before the NUL, and `report` says that it matches.
    """
    named: Collection[str] = ()
    """The paths that the user typed, with `-` for piped text. They are searched despite a NUL."""
    mapped: bool = False
    """Notice a NUL only where ripgrep does in a file that it maps into memory."""
    bom: bool = True
    """Whether a BOM decides the encoding. If not, it is searched like other bytes."""
    unzip: bool = False
    """Search what compressed files hold."""
    preprocessor: str | None = None
    """A program that is given each file's path. What it prints is searched in place of the file."""
    preprocessed: Callable[[str], bool] | None = None
    """Says which paths the preprocessor is for, if not all."""
    stdin: int = 0
    """The descriptor of piped text."""

    def check(self) -> None:
        """Raises `SiftlineError`."""
        if isinstance(self.encoding, str):
            codec_name(self.encoding)
        elif self.encoding is not None and not callable(self.encoding):
            raise invalid_option(f"Reading.encoding must be a name or a function, not {self.encoding!r}")
        if not isinstance(self.strict, Strict | None):
            raise invalid_option(f"Reading.strict must be a Strict, not {self.strict!r}")
        check_choice("Reading.binary", self.binary, ("skip", "stop", "report", "text"))
        check_strings("Reading.named", self.named)
