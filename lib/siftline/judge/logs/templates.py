"""Reduces log lines to their templates: what they say in plain words, without the values that vary.

Miners of templates, such as Drain, merge lines that share most of their words, and so take "session opened"
and "session closed" for one kind. Here only numbers, ids and folders go, and the names that `slots` finds.
"""

import re
from typing import NamedTuple

from siftline.judge.logs.headers import Entry, entry_of, without_colours
from siftline.judge.logs.slots import Slots
from siftline.judge.logs.values import Values, has_codes, revealed, with_codes

_MOST_REMEMBERED = 100_000
_LONGEST_REMEMBERED = 2000

_PUNCTUATION = b"!\"#$%&'()*+,./:;<=>?@[\\]^_`{|}~"
_TO_WORDS = bytes.maketrans(b"123456789" + _PUNCTUATION, b"0" * 9 + b" " * len(_PUNCTUATION))
_ZERO = ord("0")
_MIDDLE_OF_UUID = re.compile(r"-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-")
_HEX_GROUPS = re.compile(r"\b[0-9a-fA-F]{1,4}(?:::?[0-9a-fA-F]{1,4}){3,}\b")
_FOLDERS = re.compile(r"(?<![\w/])(?:[A-Z]:)?(?:[/\\][\w.@+~-]+){2,}[/\\](?=[\w*])")
_WITH_DIGIT = re.compile(r"(?<![A-Za-z0-9-])[A-Za-z-]*[0-9][A-Za-z0-9-]*")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NOISE = re.compile(r"(?:(?!(?<=n)'t\b)[ -/:-@\[-`{-~\s])+")
_SHORT_FORMS = {
    "addr": "address",
    "auth": "authentication",
    "cfg": "configuration",
    "cmd": "command",
    "conn": "connection",
    "db": "database",
    "err": "error",
    "mem": "memory",
    "msg": "message",
    "oom": "out of memory",
    "pkg": "package",
    "proc": "process",
    "publickey": "public key",
    "req": "request",
    "resp": "response",
    "svc": "service",
    "vm": "virtual machine",
}
_PROGRAMS = {
    **dict.fromkeys(("sshd", "dropbear"), "ssh login"),
    **dict.fromkeys(("cron", "crond", "anacron"), "scheduled job"),
    **dict.fromkeys(("ntpd", "chronyd"), "clock"),
    "smartd": "disk",
}
"""What the Unix daemons are for whose names and messages do not say so."""


class Template(NamedTuple):
    message: str
    source: str
    level: str
    has_values: bool
    """Whether it has the values that the condition names."""


class _Kind(NamedTuple):
    template: Template
    has_codes: bool


class Templates:
    """Gives the template of each line of one log, in the light of one condition.

    Parsing a line is slow, so it is done once for all the lines that have the same words.
    """

    def __init__(self, condition: str) -> None:
        self._values = Values(condition) or None
        self._slots = Slots(set(_words(condition.lower())))
        self._kinds: dict[bytes, _Kind] = {}

    def of(self, line: str) -> Template:
        line = without_colours(line)
        marked = self._values.protected(line) if self._values else line
        kind = self._kind(line, marked)
        if kind.has_codes:
            # The added word keeps this kind apart from the one above, which stands for every code.
            kind = self._kind(line, f"codes {with_codes(marked)}")
        return kind.template

    def _kind(self, line: str, marked: str) -> _Kind:
        words = _words(marked)
        key = b" ".join(words)
        if kind := self._kinds.get(key):
            return kind
        names = set()
        if positions := self._slots.names_in(words):
            for at in positions:
                names.add(words[at])
                words[at] = b"*"
            key = b" ".join(words)
            if kind := self._kinds.get(key):
                return kind
        kind = _Kind(self._parsed(line, names), has_codes(line))
        if len(key) <= _LONGEST_REMEMBERED:
            if len(self._kinds) >= _MOST_REMEMBERED:
                self._kinds.clear()
            self._kinds[key] = kind
        self._slots.learn(words)
        return kind

    def _parsed(self, line: str, names: set[bytes]) -> Template:
        entry = entry_of(line) or Entry(line)
        message, has_values = with_codes(entry.message), True
        if self._values:
            has_values = self._values.are_in(f"{entry.source} {entry.message}")
            message = self._values.protected(message)
        for word in names:
            message = re.sub(rf"(?<![A-Za-z]){re.escape(word.decode())}(?![A-Za-z])", "x", message)
        source = re.split(r"[./](?=\w{3})", entry.source.removesuffix(".exe"))[-1]
        source = _PROGRAMS.get(source.lower()) or _in_words(source)
        return Template(_in_words(message), source, entry.level, has_values)


def _words(line: str) -> list[bytes]:
    """The words that have no digit. As bytes, this takes a third of the time of a regular expression."""
    if not line.isascii():
        # Chinese and Japanese put no space around a number.
        line = _NOT_ASCII.sub(r" \g<0> ", line)
    data = _MIDDLE_OF_UUID.sub("0", line).encode(errors="replace").translate(_TO_WORDS)
    return [word for word in data.split() if _ZERO not in word]


def _in_words(message: str) -> str:
    text = _FOLDERS.sub("", _HEX_GROUPS.sub("0", _MIDDLE_OF_UUID.sub("0", message)))
    text = _WITH_DIGIT.sub("", text.replace("(s)", "s"))
    text = _NOISE.sub(_separator, _HUMP.sub(" ", text))
    words = text.strip(" ,:").lower().split()
    return revealed(" ".join(_SHORT_FORMS.get(word, word) for word in words)).lower()


def _separator(noise: re.Match[str]) -> str:
    """Of a run of punctuation, only what sets off a clause is kept."""
    for mark in (": ", ", "):
        if mark in noise[0]:
            return mark
    return " "
