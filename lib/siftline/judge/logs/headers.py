"""Tells a log line's header (time, host, process, level, logger) from its message.

No format is named. A line is from a log if it opens with a time or a level, and its header goes on for as
long as the fields look like machinery and not like words. JSON and `key=value` lines name their fields.
An exception or a compiler's diagnostic has no header, but has a level.
"""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import orjson


class Entry(NamedTuple):
    message: str
    source: str = ""
    """The program or logger that wrote it."""
    level: str = ""
    """"error", "warning", or empty for anything milder or unknown."""


_LEVELS = {
    **dict.fromkeys(
        ("e", "f", "err", "error", "fatal", "severe", "crit", "critical", "emerg", "panic"), "error"
    ),
    **dict.fromkeys(("failure", "alert", "ftl", "eror", "fail"), "error"),
    **dict.fromkeys(("w", "wrn", "warn", "warning"), "warning"),
    **dict.fromkeys(("v", "d", "i", "trace", "debug", "dbg", "info", "inf", "information", "notice"), ""),
    **dict.fromkeys(("log", "note", "fine", "finer", "finest", "verbose"), ""),
}
_NUMBERED_LEVELS = {**dict.fromkeys(("2", "3", "50", "60"), "error"), "4": "warning", "40": "warning"}
"""Those of syslog, and those of Node.js's loggers."""
_JOINED_LEVEL = re.compile(r"\b(?:ERROR|FATAL|CRITICAL|WARNING)\b")
"""A level that shares a field of the header, as in `production.ERROR:`."""
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_ZONE = "UTC|GMT|[CEW]ES?T|(?:[ABCEHIJKMNP]|A[CEKW]|NZ|SA)[SD]T"
_CALENDAR = f"(?:{_MONTH}|Mon|Tue|Wed|Thu|Fri|Sat|Sun|AM|PM|{_ZONE})"
_TIME = (
    r"\d:\d\d?:\d|\d{4}-\d\d-\d\d[T -]\d\d[.:]\d\d[.:]\d\d|\b\d{6}(?:\d\d)?[ T-]\d{6}\b|\b1\d{9}(?:\d{3})?\b"
    r"|^\[ *\d+\.\d{6}\]"
)
# Before the time come at most a few fields, such as a host or a container. They may be plain words only if
# the line opens with an address or a serial number, so that a sentence with a time is not taken for a log.
_FIELD = rf"(?:\[?{_CALENDAR},?|(?=\S*[^a-zA-Z\s,])\S+|[A-Z]+|[A-Z],|\w+(?= +\|))"
_OPENING = re.compile(
    rf"(?:[\d.:a-f]{{3,}}\d +(?:\S+ +){{0,4}}?|(?:{_FIELD} +){{0,6}}?)[^\s\"']*?(?:{_TIME})"
)
_SYSLOG_TIME = re.compile(rf"{_MONTH} +\d+ [\d:.]+$|\dT[\d:.]+[+-][\d:]+$")
_LEVEL_FIRST = re.compile(
    r"(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL|SEVERE)[: ]+\S"
    r"|\[ ?(?i:trace|debug|info|notice|warn|warning|error|fatal) *\]|[VDIWEF]/[\w.]+ ?\( *\d+\):"
)
_EXCEPTION = re.compile(
    r'(?:E +|Caused by: |Uncaught |Exception in thread "[^"]*" )?[\w.$]*(?:Error|Exception)(?::|$)'
    r"|Traceback \(most recent|panic: |thread '[^']*' panicked"
)
"""The line that opens or closes a stack trace."""
_DIAGNOSTIC = re.compile(r"(?:\S+: +)?(?P<level>(?i:fatal|error|warning))(?: error|\[\w+\])?: ")
"""As compilers and other tools print a problem, with no time."""
_OPENING_CHARS = 160
_HEADER_CHARS = 500
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_NEXT_FIELD = re.compile(
    r"[\s|]*(\[(?:[^\[\]]|\[[^\[\]]*\])*\]:?|[A-Z]{4,8}:(?=\S)(?!:)|(?:[^\s|(]|\([^()]*\)|\()+)"
)
_TAG = re.compile(r"(?:[VDIWEF]/)?(?P<name>[\w./$@-]*[A-Za-z][\w./$@-]*)(?:\([^()]*\))?(?:\[\d+\])?:")
_DOTTED = re.compile(r"[A-Za-z_][\w$-]*(?:(?:\.|::)[\w$-]+)+")
_PROGRAM = re.compile(r"\S+ +(?P<name>[^\s:\[(]+)[^:\[]{0,40}(?:\[\d+\](?: \([^()]*\))?)?: ")
"""What follows the time in syslog: the host, and the program with its process id."""
_LEVEL_AHEAD = re.compile(
    r"(?:[\s|]+(?:[^\sa-z]+|\S*\d\S*)){0,5}?[\s|]+(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL|SEVERE|CRITICAL|FAILURE)\b"
)
_PAIR = re.compile(r'(?<![\w.@-])([\w.@-]+)=("(?:[^"\\]|\\.)*"|\S*)')
_MESSAGE_KEYS = ("message", "msg", "MESSAGE", "Message", "@message", "@m", "event", "log", "body")
_LEVEL_KEYS = ("level", "lvl", "severity", "levelname", "log.level", "@level", "@l", "PRIORITY")
_TIME_KEYS = ("time", "ts", "t", "timestamp", "@timestamp", "@t", "asctime", "__REALTIME_TIMESTAMP")
_SOURCE_KEYS = ("logger", "logger_name", "component", "service", "SYSLOG_IDENTIFIER")
_UNREAD_KEYS = {*_LEVEL_KEYS, *_TIME_KEYS, *_SOURCE_KEYS, "caller", "pid", "thread", "host", "hostname", "v"}


def entry_of(line: str) -> Entry | None:
    """None if nothing shows that the line is from a log."""
    line = without_colours(line).strip()
    if (fields := _named_fields(line)) and not fields.keys().isdisjoint(_LEVEL_KEYS + _TIME_KEYS):
        return _from_fields(fields)
    if opening := _OPENING.match(line, 0, _OPENING_CHARS):
        return _from_text(line, opening.end())
    if _LEVEL_FIRST.match(line):
        return _from_text(line, 0)
    if _EXCEPTION.match(line):
        return Entry(line, "exception raised", "error")
    if diagnostic := _DIAGNOSTIC.match(line):
        return Entry(line, "", _LEVELS[diagnostic["level"].lower()])
    return None


def without_colours(line: str) -> str:
    return _COLOURS.sub("", line) if "\x1b" in line else line


def _named_fields(line: str) -> dict[str, Any]:
    if line.startswith('{"'):
        with suppress(orjson.JSONDecodeError):
            return dict(orjson.loads(line))
    if _PAIR.match(line):
        return {key: value.strip('"') for key, value in _PAIR.findall(line)}
    return {}


def _from_fields(fields: dict[str, Any]) -> Entry:
    message_key, level_key, source_key = (
        next((key for key in keys if key in fields), "")
        for keys in (_MESSAGE_KEYS, _LEVEL_KEYS, _SOURCE_KEYS)
    )
    rest = [
        f"{key}={value}"
        for key, value in fields.items()
        if key != message_key and key not in _UNREAD_KEYS and not key.startswith("_")
    ]
    message = " ".join([str(fields.get(message_key, "")), *rest]).strip()
    named = str(fields.get(level_key, "")).lower()
    level = _LEVELS.get(named) or _NUMBERED_LEVELS.get(named, "")
    # A container's runtime wraps each line that a program wrote.
    inner = entry_of(message) if message_key == "log" else None
    return inner or Entry(message, str(fields.get(source_key, "")), level)


def _from_text(line: str, time_end: int) -> Entry:
    """Every field that starts before `time_end` is part of the header."""
    at, source, level = 0, "", None
    head = line[:_HEADER_CHARS]
    while (found := _NEXT_FIELD.match(head, at)) and found.end() < len(head):
        field, rest = found[1], head[found.end() :]
        word = field.strip("[]<>:, ").rpartition(":")[2]
        if _is_level(word, field, rest) and (
            level is None or rest.startswith(" -- ")
        ):  # Ruby gives it twice.
            level = _LEVELS[word.lower()]
        elif level is None and field.endswith((":", "]")) and (joined := _JOINED_LEVEL.search(field)):
            level = _LEVELS[joined[0].lower()]
        elif found.start(1) < time_end:
            if re.fullmatch(r"[WEF]\d{4}", field):
                level = _LEVELS[field[0].lower()]
            elif re.fullmatch(r"[a-z][a-z_.]+", field):
                source = f"{source} {field}".strip()
        elif _SYSLOG_TIME.search(line, 0, at) and (program := _PROGRAM.match(line, found.start(1))):
            return Entry(line[program.end() :].strip(), program["name"], level or "")
        elif tag := _TAG.fullmatch(field):
            return Entry(line[found.end() :].strip(), tag["name"], level or "")
        elif _is_column(field, rest) or (level is None and _LEVEL_AHEAD.match(rest)):
            source = field if re.fullmatch(r"[\w.$:]*[a-z]{2}[\w.$:]*", field) else source
        elif found[0].startswith("|") or not _is_machinery(field, after_level=level is not None):
            break
        at = found.end()
    return Entry(line[at:].lstrip(" \t|"), source, level or "")


def _is_level(word: str, field: str, rest: str) -> bool:
    """A message may itself open with "Error", so a level stands out by its case, brackets or padding."""
    stands_out = word.isupper() or field[0] in "[<" or rest.startswith(("  ", "\t", "|", " |"))
    return word.lower() in _LEVELS and stands_out


def _is_column(field: str, rest: str) -> bool:
    """Whether the field is set off from what follows, or is a logger's dotted name."""
    is_logger = _DOTTED.fullmatch(field) and (field.count(".") > 1 or rest.startswith((" - ", " [", " :")))
    return bool(is_logger) or rest.startswith(("|", " |", "   ", "\t"))


def _is_machinery(field: str, *, after_level: bool) -> bool:
    if (
        field.startswith("[")
        or not any(map(str.isalpha, field))
        or re.fullmatch(_CALENDAR + r"[\],]?", field)
    ):
        return True
    if after_level:
        return bool(re.fullmatch(r"[\w.-]+:\d+\]?:?", field))
    return bool(re.search(r"\d", field)) and not re.search(r'[="(]', field)
