"""What the few flags do that need more than one setting, and how their values are read."""

import os
import re
from collections.abc import Callable

from siftline_cmds.cli.command_line import whole_number
from siftline_cmds.cli.settings import Settings

_SIZE_SHIFTS = {"K": 10, "M": 20, "G": 30}
_ESCAPES = {b"0": b"\0", b"\\": b"\\", b"r": b"\r", b"n": b"\n", b"t": b"\t"}


def size(word: str) -> int:
    """A number of bytes, as in 500, 20K, 3M or 1G."""
    shift = _SIZE_SHIFTS.get(word[-1:], 0)
    digits = word[:-1] if shift else word
    if not (digits.isascii() and digits.isdecimal()) or len(digits) > 20 or int(digits) << shift >= 1 << 64:
        raise ValueError(f"invalid size {word!r}; give digits, with K, M or G after them if you like")
    return int(digits) << shift


def unescaped(word: str) -> str:
    r"""A separator, in which \t, \n, \r, \0, \\ and \xFF stand for their bytes."""
    raw = re.sub(
        rb"\\(?:x([0-9a-fA-F]{2})|[0\\rnt])",
        lambda found: bytes([int(found[1], 16)]) if found[1] else _ESCAPES[found[0][1:]],
        os.fsencode(word),
    )
    return raw.decode(errors="surrogateescape")


def one_byte(word: str) -> str:
    separator = unescaped(word)
    if len(separator.encode(errors="surrogateescape")) > 1:
        raise ValueError(f"a path separator must be exactly one byte, and {word!r} is longer")
    return separator or "/"


def strict_limits(word: str) -> tuple[int, int]:
    if word.count(",") != 1:
        raise ValueError("it takes the most bytes in a file and characters in a line, as in 10485760,1000000")
    file_bytes, line_chars = word.split(",")
    return whole_number(file_bytes), whole_number(line_chars, 1)


def search_kind(kind: str) -> Callable[[Settings, str | bool], None]:
    """For a flag that chooses the kind of search. Its value, if it takes one, is the subject."""

    def choose(settings: Settings, subject: str | bool) -> None:
        if settings.kind not in ("pattern", kind):
            raise ValueError("another flag has already chosen a different kind of search; give only one")
        settings.kind = kind
        settings.subject = subject if isinstance(subject, str) else ""

    return choose


def question(settings: Settings, text: str) -> None:
    search_kind("ask")(settings, text)
    settings.question_file = "-" if text == "-" else None


def question_file(settings: Settings, name: str) -> None:
    search_kind("ask")(settings, "")
    settings.question_file = name


def encoding(settings: Settings, rule: str | None) -> None:
    if rule is None:
        settings.encoding, settings.encoding_rules = None, ()
        return
    glob, _, name = rule.rpartition("=")
    if glob:
        settings.encoding_rules = [*settings.encoding_rules, (glob, name)]
    else:
        settings.encoding = None if name == "auto" else name


def no_ignore(settings: Settings, on: bool) -> None:
    settings.no_ignore_dot = settings.no_ignore_exclude = settings.no_ignore_global = on
    settings.no_ignore_parent = settings.no_ignore_vcs = on


def unrestrict(settings: Settings, _: bool) -> None:
    settings.unrestricted += 1
    if settings.unrestricted == 1:
        no_ignore(settings, True)
    elif settings.unrestricted == 2:
        settings.hidden = True
    elif settings.unrestricted == 3:
        settings.binary = "report"
    else:
        raise ValueError("it can only be repeated up to 3 times")


def sort_in_reverse(settings: Settings, key: str) -> None:
    settings.sort, settings.sort_reversed = key, True


def pretty(settings: Settings, _: bool) -> None:
    settings.color, settings.heading, settings.line_numbers = "always", True, True


def mode(format: str) -> Callable[[Settings, bool], None]:
    """For a flag that chooses what a search shows. It also undoes a flag that asked for no search."""

    def choose(settings: Settings, _: bool) -> None:
        settings.format, settings.type_list, settings.generate = format, False, None
        if settings.kind == "files":
            settings.kind = "pattern"

    return choose


def json_stream(settings: Settings, on: bool) -> None:
    if on:
        mode("rg-json")(settings, on)
    elif settings.format == "rg-json":
        settings.format = None


def output_format(word: str) -> str:
    from siftline.render import FORMATS

    if word not in FORMATS:
        raise ValueError(f"choice {word!r} is unrecognized; use one of {', '.join(FORMATS)}")
    return word
