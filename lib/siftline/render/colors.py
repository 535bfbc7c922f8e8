"""Colours, as ripgrep's `--colors` names them and as terminals take them."""

from collections.abc import Iterable

from siftline.errors import SiftlineError

RESET = "\x1b[0m"
_PARTS = ("path", "line", "column", "match", "highlight")
_DEFAULTS = ("path:fg:magenta", "line:fg:green", "match:fg:red", "match:style:bold")
_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_STYLES = ("nobold", "bold", "nointense", "intense", "nounderline", "underline", "noitalic", "italic")
_STYLE_CODES = {"bold": "1", "italic": "3", "underline": "4"}


def palette(specs: Iterable[str]) -> dict[str, str]:
    """For each part of the output, the escape codes that start its colour. `RESET` alone means none."""
    settings: dict[str, dict[str, str]] = {part: {} for part in _PARTS}
    for spec in (*_DEFAULTS, *specs):
        part, *rest = spec.lower().split(":")
        if len(rest) not in (1, 2) or (len(rest) == 1 and rest[0] in ("fg", "bg", "style")):
            form = "(path|line|column|match|highlight):(fg|bg|style):(value)"
            raise _invalid(f"invalid color spec format: '{spec}'. Valid format is '{form}'.")
        _choose("output type", part, _PARTS)
        _choose("spec type", rest[0], ("fg", "bg", "style", "none"))
        if rest[0] == "none":
            settings[part].clear()
        elif rest[0] == "style":
            _choose("style attribute", rest[1], _STYLES)
            settings[part].pop(rest[1].removeprefix("no"), None)
            if not rest[1].startswith("no"):
                settings[part][rest[1]] = ""
        else:
            _color_code(rest[1], "3", is_intense=False)
            settings[part][rest[0]] = rest[1]
    return {part: _codes(setting) for part, setting in settings.items()}


def _invalid(message: str) -> SiftlineError:
    return SiftlineError("invalid_color", message)


def _choose(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise _invalid(f"unrecognized {what} '{value}'. Choose from: {', '.join(choices)}.")


def _codes(setting: dict[str, str]) -> str:
    codes = [code for style, code in _STYLE_CODES.items() if style in setting]
    for key, layer in (("fg", "3"), ("bg", "4")):
        if key in setting:
            codes.append(_color_code(setting[key], layer, is_intense="intense" in setting))
    return RESET + "".join(f"\x1b[{code}m" for code in codes)


def _color_code(color: str, layer: str, *, is_intense: bool) -> str:
    """`color` is a name, a number from 0 to 255, or three such numbers."""
    if color in _NAMES:
        number = _NAMES.index(color)
        return f"{layer}8;5;{number + 8}" if is_intense else f"{layer}{number}"
    try:
        numbers = bytes(int(each, 16 if each.startswith("0x") else 10) for each in color.split(","))
    except ValueError:
        numbers = b""
    if len(numbers) not in (1, 3):
        choices = f"{', '.join(_NAMES)}, a number from 0 to 255, or three such numbers with commas"
        raise _invalid(f"unrecognized color '{color}'. Choose from: {choices}.")
    return f"{layer}8;{5 if len(numbers) == 1 else 2};{';'.join(map(str, numbers))}"
