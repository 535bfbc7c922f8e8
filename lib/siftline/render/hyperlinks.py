"""Makes paths clickable in a terminal."""

import os
import re
from functools import lru_cache

from siftline.errors import SiftlineError

ALIASES = {
    "default": "file://{host}{path}",
    "file": "file://{host}{path}",
    "kitty": "file://{host}{path}#{line}",
    "grep+": "grep+://{path}:{line}",
    "macvim": "mvim://open?url=file://{path}&line={line}&column={column}",
    "textmate": "txmt://open?url=file://{path}&line={line}&column={column}",
    **{
        editor: editor + "://file{path}:{line}:{column}"
        for editor in ("cursor", "vscode", "vscode-insiders", "vscodium")
    },
}
_VARIABLES = ("host", "wslprefix", "path", "line", "column")


class Hyperlinks:
    def __init__(self, template: str, hostname: str | None, *, ascii_only: bool) -> None:
        """Raises `SiftlineError`. Unless `ascii_only`, the bytes of other characters are not escaped."""
        self._template = ALIASES.get(template, template)
        self.has_line = "line" in _variables(self._template)
        distribution = os.environ.get("WSL_DISTRO_NAME")
        self._fixed = {
            "host": hostname or os.uname().nodename,
            "wslprefix": f"wsl$/{distribution}" if distribution else "",
        }
        self._unsafe = re.compile(r"[^\w/:.~-]" if ascii_only else r"[^\w/:.~\x80-\U0010ffff-]", re.ASCII)
        self._location = lru_cache(maxsize=1)(self._locate)
        self._real_folder = lru_cache(maxsize=64)(lambda folder: os.path.join(os.path.realpath(folder), ""))

    def _locate(self, path: str) -> str | None:
        """The real path, escaped for a URL. Each folder is resolved once, which is three times as fast."""
        if not os.access(path, os.F_OK):
            return None
        folder, slash, name = path.rpartition("/")
        is_plain = name not in (".", "..") and not os.path.islink(path)
        real = self._real_folder(folder + slash) + name if is_plain else os.path.realpath(path)
        return self._unsafe.sub(lambda found: "".join(f"%{byte:02X}" for byte in os.fsencode(found[0])), real)

    def around(self, text: str, path: str, line: int | None = None, column: int | None = None) -> str:
        if not (location := self._location(path)):
            return text
        url = self._template.format(path=location, line=line or 1, column=column or 1, **self._fixed)
        return f"\x1b]8;;{url}\x1b\\{text}\x1b]8;;\x1b\\"


def _variables(template: str) -> list[str]:
    tokens = [
        token for token in re.findall(r"\{\{|\}\}|\{[^}]*\}|[{}]", template) if token not in ("{{", "}}")
    ]
    names = [token[1:-1] for token in tokens]
    faults = {
        f"its variables must be of {', '.join(_VARIABLES)}, in braces": not set(names) <= set(_VARIABLES),
        f"it must have {{path}}, or be one of none, {', '.join(ALIASES)}": "path" not in names,
        "it cannot have {column} without {line}": "column" in names and "line" not in names,
        "it must start with a scheme, such as file:": not re.match(r"[0-9A-Za-z+.-]+:", template),
    }
    for cause, is_found in faults.items():
        if is_found:
            raise SiftlineError("invalid_hyperlink", f"invalid hyperlink format '{template}': {cause}")
    return names
