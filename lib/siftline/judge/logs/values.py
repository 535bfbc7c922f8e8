"""The values in a log line that bear on a condition: those that it names or compares, and status codes.

A template has no numbers, ids or paths. So a value that must stay is first spelt in full-width characters,
which no mask touches, and `revealed` turns it back afterwards.
"""

import operator
import re
from collections.abc import Callable
from http import HTTPStatus
from typing import NamedTuple

_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_NARROW = {wide: code for code, wide in _WIDE.items()}

REQUEST = r"\b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) /\S{0,500}+ "
_CODE = re.compile(
    rf'(?:(?P<request>{REQUEST})|(?P<label>HTTP/[\d.]+"? '
    r'|\b(?i:status|code|status_?code|error_?code|errno|rc)"?[=: ]{1,3}))'
    r"(?P<number>-?\d{1,3})(?![\w.]\w|\w)"
)
"""A number that tells success from failure, so that lines which differ in it are of different kinds."""
_STATUS_CLASSES = {4: " client error", 5: " server error"}
_STATUSES = {
    int(code): f"{code} {code.phrase.removesuffix(' Server Error')}{_STATUS_CLASSES.get(code // 100, '')}"
    for code in HTTPStatus
}
_FAULTS = r"(?i:errors?|failures?|warnings?|timeouts)"
_FAULT_COUNT = re.compile(
    rf"(?<![^\s,(])(?P<before>\d+) (?P<counted>{_FAULTS}|failed)\b(?![=:])"
    rf'|\b(?P<label>(?i:errors|failures|warnings|timeouts|failed))"?[=:] ?(?P<after>\d+)\b(?!\.\d)'
)

_UNITS = {
    **dict.fromkeys(("ms", "msec", "msecs", "millisecond", "milliseconds"), ("time", 0.001)),
    **dict.fromkeys(("us", "microsecond", "microseconds"), ("time", 1e-6)),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), ("time", 1.0)),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), ("time", 60.0)),
    **dict.fromkeys(("h", "hour", "hours"), ("time", 3600.0)),
    **dict.fromkeys(("b", "byte", "bytes"), ("size", 1.0)),
    **dict.fromkeys(("kb", "kib"), ("size", 2.0**10)),
    **dict.fromkeys(("mb", "mib"), ("size", 2.0**20)),
    **dict.fromkeys(("gb", "gib"), ("size", 2.0**30)),
    **dict.fromkeys(("%", "percent"), ("share", 1.0)),
}
_LABELS = {
    "time": "time|took|duration|latency|elapsed|delay",
    "size": "size|len|length|bytes",
    "share": "usage|use|load|percent|cpu|level",
}
_AMOUNT = rf"(?P<number>\d+(?:\.\d+)?)(?: ?(?P<unit>(?ai:{'|'.join(_UNITS)})))?(?![\w%]|[.:/-]\d)"
_COMPARISONS = {
    r"at least|no less than|>=": operator.ge,
    r"at most|no more than|<=": operator.le,
    r"(?:more|longer|greater|larger|bigger|higher|slower) than|over|above|exceed(?:s|ed|ing)?|>": operator.gt,
    r"(?:less|fewer|shorter|smaller|lower|faster) than|under|below|<": operator.lt,
}
_NAMED = re.compile(
    r"""(?<!\w)(?:"(?P<quoted>[^"]+)"|[`'](?P<ticked>[^`']+)[`'](?!\w))"""
    r"|(?P<token>[\w.:/@-]*\d[\w.:/@-]*|(?<!\w)/[\w./-]+)"
    r"|(?<!\ba )\b(?:user|account|host|named|called) (?P<name>[A-Za-z][\w.-]*)"
)
_NO_NAME = re.compile(
    r"\w+(?:ed|ing|ly|ion|ment|[^s]s)|is|was|has|had|did|does|can|cannot|could|will|not|who|that|with|from|for|to"
    r"|in|on|at|of|or|and|by|log(?:in|on|out|off)?|sign|account|name|data|password|input|id|key|error|failure"
    r"|activity|access|agent|profile|interface|request|address|lookup|down|up|out|ran|went|got|sent|left|took"
    r"|made|gave|lost|try|fail|get|go|run|connect|change|lock|lockout|controller|unreachable|unknown|privacy"
)


class _Bound(NamedTuple):
    words: str
    """As the condition has it, such as "more than 2 seconds"."""
    holds: Callable[[float, float], bool]
    limit: float
    unit: str | None

    def admits(self, amount: re.Match[str]) -> bool:
        number = float(amount["number"])
        if not self.unit:
            return self.holds(number, self.limit)
        if not (unit := amount["unit"] or _unit_from_label(amount, self.unit)):
            return False
        (measure, scale), (wanted, wanted_scale) = _UNITS[unit.lower()], _UNITS[self.unit]
        return measure == wanted and self.holds(number * scale, self.limit * wanted_scale)


def _unit_from_label(amount: re.Match[str], asked: str) -> str | None:
    """The unit of a bare number: that in `duration_ms=80`, or the one asked about if its label agrees."""
    label = amount.string[max(amount.start() - 24, 0) : amount.start()]
    suffix = re.search(r"(?:_|(?<=[a-z])(?=[A-Z]))([A-Za-z]+)\W{1,3}$", label)
    if suffix and suffix[1].lower() in _UNITS:
        return suffix[1]
    measure, _ = _UNITS[asked]
    return asked if re.search(rf"(?i)(?:{_LABELS[measure]})\W{{1,3}}$", label) else None


class Values:
    """What one condition asks of a line's values."""

    def __init__(self, condition: str) -> None:
        self._bound = _bound_in(condition)
        if self._bound:
            condition = condition.replace(self._bound.words, " ")
        named = [
            found[found.lastgroup or 0].rstrip(".:")
            for found in _NAMED.finditer(condition)
            if not (found["name"] and _NO_NAME.fullmatch(found["name"].rstrip(".").lower()))
        ]
        self._named = [re.compile(_pattern_of(value), re.I) for value in named]
        self._needs_all = not re.search(r"\bor\b", condition)
        self._amounts = re.compile(rf"(?:(?<![^\s=(\[])|(?<=[a-z\"]:)){_AMOUNT}")

    def __bool__(self) -> bool:
        return bool(self._bound or self._named)

    def protected(self, text: str) -> str:
        """The text with the values that the condition names made safe from masks.

        The models do no arithmetic, so an amount within the condition's bound is put in the bound's words.
        """
        for pattern in self._named:
            text = pattern.sub(lambda found: f" {_protect(found[0])} ", text)
        if bound := self._bound:
            words = f" {_protect(bound.words)} "
            text = self._amounts.sub(lambda amount: words if bound.admits(amount) else amount[0], text)
        return text

    def are_in(self, text: str) -> bool:
        """Whether a text has the values without which it cannot meet the condition."""
        if self._bound and not any(map(self._bound.admits, self._amounts.finditer(text))):
            return False
        found = [pattern.search(text) for pattern in self._named]
        return all(found) if self._needs_all or not found else any(found)


def _pattern_of(value: str) -> str:
    """`5xx` stands for a class of status codes. A value is not found inside a longer word or address."""
    body = rf"{value[0]}\d\d" if re.fullmatch(r"(?i)\dxx", value) else re.escape(value)
    before = r"(?<![^\W_])(?<!\d[.,])" if value[0].isalnum() else ""
    after = r"(?!\d|\.\d)" if value.isdigit() else r"(?![^\W_]|\.\d)"
    return before + body + after


def _bound_in(condition: str) -> _Bound | None:
    for words, holds in _COMPARISONS.items():
        if found := re.search(rf"(?<!\w)(?:{words}) ?{_AMOUNT}", condition):
            return _Bound(found[0], holds, float(found["number"]), found["unit"] and found["unit"].lower())
    return None


def has_codes(text: str) -> bool:
    """Whether other lines with the same words may say something else by their numbers."""
    return bool(_CODE.search(text) or _FAULT_COUNT.search(text))


def with_codes(text: str) -> str:
    """The text with its status codes made safe from masks, and those of HTTP explained."""
    return _CODE.sub(_spelt_code, _FAULT_COUNT.sub(_spelt_count, text))


def _spelt_count(found: re.Match[str]) -> str:
    """Once the number has gone, "0 errors" must not read as "errors"."""
    if (found["before"] or found["after"]).strip("0"):
        return found[0]
    word = (found["counted"] or found["label"]).lower()
    return "none failed" if word == "failed" else f"no {word}"


def _spelt_code(found: re.Match[str]) -> str:
    label, number = found["label"], int(found["number"])
    if not label or label.startswith("HTTP"):
        label = f"{found['request'] or ''}HTTP status"
    words = _STATUSES.get(number, number) if "status" in label.lower() else number
    return f"{label} {_protect(str(words))} "


def _protect(text: str) -> str:
    return text.translate(_WIDE)


def revealed(text: str) -> str:
    return text.translate(_NARROW)
