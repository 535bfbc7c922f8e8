"""What a flag is, and how a command line is read.

Importing typer takes longer than most searches, and getopt brings `re` and `gettext` with it. Also, typer
does not keep the order of different flags, which ripgrep's rule that the last one wins needs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from siftline.errors import SiftlineError, usage_error

Value = str | bool
"""The word that a flag was given. For a switch it is True, and for a `--no-` form it is False."""


class Flag:
    """One flag, and what it does to the settings.

    `names` are separated by spaces, and `--on/--off` is a pair. With no names, it stands for the operands.
    It takes a value if it has a `metavar`; `min`, `choices` or `read` check and convert that.

    Its effect is one of three. `sets` names a setting that gets its value, which for a switch is `to`, or
    `off` in the negative form. `adds` names a list that gets the value. `does` is a function of the settings
    and the value. Turning the flag on also resets the settings that `clears` names.

    A stage's command takes the flags of its own groups, and those that name the stage in `also`.
    """

    def __init__(
        self,
        names: str = "",
        help: str = "",
        metavar: str = "",
        *,
        min: int | None = None,
        choices: Sequence[str] = (),
        read: Callable[[str], object] = str,
        sets: str = "",
        to: object = True,
        off: object = False,
        adds: str = "",
        does: Callable[[Any, Any], None] | None = None,
        clears: Sequence[str] = (),
        also: Sequence[str] = (),
    ) -> None:
        self.help, self.metavar, self.min, self.choices, self.read = help, metavar, min, choices, read
        self.sets, self.to, self.off, self.adds, self.does = sets, to, off, adds, does
        self.clears, self.also = clears, also
        self.spellings: dict[str, bool] = {}
        """Each name, and whether it turns the flag on."""
        for pair in names.split():
            on_name, _, off_name = pair.partition("/")
            self.spellings[on_name] = True
            if off_name:
                self.spellings[off_name] = False

    def name(self, on: bool = True, *, short: bool = False) -> str:
        """Its first long name, or with `short` its shortest."""
        names = [name for name, turns_on in self.spellings.items() if turns_on == on]
        return min(names, key=len) if short else min(names, key=lambda name: not name.startswith("--"))

    def apply(self, settings: object, given: Value) -> None:
        try:
            value = self._convert(given)
            if self.does:
                self.does(settings, value)
        except ValueError as error:
            raise usage_error(f"error parsing flag {self.name()}: {error}") from None
        if self.adds:
            vars(settings).setdefault(self.adds, []).append(value)
        elif self.sets:
            setattr(settings, self.sets, value)
        if given:
            for setting in self.clears:
                vars(settings).pop(setting, None)

    def _convert(self, word: Value) -> object:
        if isinstance(word, bool):
            return self.to if word else self.off
        if self.choices and word not in self.choices:
            raise ValueError(f"choice {word!r} is unrecognized; use one of {', '.join(self.choices)}")
        return self.read(word) if self.min is None else whole_number(word, self.min)


def whole_number(word: str, least: int = 0) -> int:
    digits = word.removeprefix("+")
    if not (digits.isascii() and digits.isdecimal() and len(digits) <= 20 and least <= int(digits) < 1 << 64):
        raise ValueError(f"{word!r} is not a valid number; give a whole number, {least} or more")
    # No real count is this large, and functions such as `islice` refuse what does not fit in 63 bits.
    return min(int(digits), 1 << 62)


class Group:
    """Flags that are listed together, and the stage whose own command takes them."""

    def __init__(self, title: str, stage: str | None, *flags: Flag) -> None:
        self.title, self.stage, self.flags = title, stage, flags


def for_stages(groups: Iterable[Group], *stages: str) -> list[Group]:
    """The flags that any of these stages needs."""
    return [
        Group(each.title, each.stage, *(flag for flag in each.flags if {each.stage, *flag.also} & {*stages}))
        for each in groups
    ]


class CommandLine:
    """The flags that were given, in order, and the operands."""

    def __init__(self, words: Iterable[str], flags: dict[str, Flag]) -> None:
        self.given: list[tuple[Flag, Value]] = []
        self.operands: list[str] = []
        self._flags = flags
        self.words = list(words)
        rest = iter(self.words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif word.startswith("--"):
                self._read_long(word, rest)
            elif word.startswith("-") and word != "-":
                self._read_short(word, rest)
            else:
                self.operands.append(word)

    def has(self, flag: Flag) -> bool:
        return any(each is flag for each, _ in self.given)

    def apply(self, settings: object) -> None:
        for flag, value in self.given:
            flag.apply(settings, value)

    def _read_long(self, word: str, rest: Iterator[str]) -> None:
        name, equals, attached = word.partition("=")
        flag = self._find(name)
        if flag.metavar and flag.spellings[name]:
            self.given.append((flag, attached if equals else _next_value(name, rest)))
        elif equals:
            raise usage_error(f"unexpected value for flag {name}: it takes none")
        else:
            self.given.append((flag, flag.spellings[name]))

    def _read_short(self, word: str, rest: Iterator[str]) -> None:
        for at in range(1, len(word)):
            name, attached = "-" + word[at], word[at + 1 :]
            flag = self._find(name)
            if flag.metavar:
                self.given.append((flag, attached.removeprefix("=") if attached else _next_value(name, rest)))
                return
            self.given.append((flag, flag.spellings[name]))

    def _find(self, name: str) -> Flag:
        if name not in self._flags:
            raise SiftlineError("unknown_flag", f"unrecognized flag {name}", {"flag": name})
        return self._flags[name]


def _next_value(name: str, rest: Iterator[str]) -> str:
    for word in rest:
        return word
    raise usage_error(f"missing value for flag {name}")


def completion_variable(name: str) -> str:
    """The variable through which a shell asks a typer command to complete a word."""
    return f"_{name.upper().replace('-', '_')}_COMPLETE"
