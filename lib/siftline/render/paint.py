"""Paths, numbers and text as a terminal or a pipe should get them."""

from functools import lru_cache

from siftline.records import STDIN, Ranges
from siftline.render.style import Style
from siftline.text import printable

_RESET = "\x1b[0m"
_OWN_COLORS = {"path": "\x1b[35m", "line": "\x1b[32m", "match": "\x1b[1;31m", "highlight": _RESET}
"""They look like ripgrep's defaults, in fewer bytes."""


class Painter:
    """Making one raises `SiftlineError` if the style's colours or hyperlink are not valid."""

    def __init__(self, style: Style) -> None:
        self._style = style
        self.safe = printable if style.terminal else str
        self.stdin = "<stdin>" if style.ripgrep else ""
        self.keeps_paths = not (style.terminal or style.color) and style.path_separator == "/"
        self._colors: dict[str, str] = {}
        if style.color and not (style.colors or style.ripgrep):
            self._colors = _OWN_COLORS
        elif style.color or style.colors:
            from siftline.render.colors import palette

            colors = palette(style.colors)
            self._colors = colors if style.color else {}
        self.marks_matches = self._colors.get("match", _RESET) != _RESET
        self.highlights = self._colors.get("highlight", _RESET) != _RESET
        self.links = None
        is_default = style.hyperlink is None and style.terminal and style.color
        template = "default" if is_default else style.hyperlink
        if template and template != "none":
            from siftline.render.hyperlinks import Hyperlinks

            links = Hyperlinks(template, style.hostname, ascii_only=not style.ripgrep)
            self.links = links if style.color else None
        self.name = lru_cache(maxsize=1)(self._name)

    def part(self, kind: str, text: object) -> str:
        """`kind` is `path`, `line`, `column` or `match`."""
        return f"{self._colors[kind]}{text}{_RESET}" if kind in self._colors else str(text)

    def codes(self, kind: str) -> tuple[str, str]:
        """What `part` puts before and after its text."""
        return (self._colors[kind], _RESET) if kind in self._colors else ("", "")

    def _name(self, path: str) -> str:
        return self.part("path", self.safe(path.replace("/", self._style.path_separator)))

    def path(self, path: str) -> str:
        """A path with its colour and its link."""
        name = self.name(self.stdin if path == STDIN and self.stdin else path)
        return self.linked(name, path)

    def linked(self, text: str, path: str, line: int | None = None, column: int | None = None) -> str:
        """ripgrep looks for the file under the name that it prints, so another separator leaves no link."""
        target = path.replace("/", self._style.path_separator) if self._style.ripgrep else path
        return self.links.around(text, target, line, column) if self.links else text

    def number(self, number: int) -> str:
        return self.part("line", number)

    def aside(self, text: str) -> str:
        """Something that stands beside a line and is not part of it, such as a URL."""
        return f"\x1b[2m{printable(text)}{_RESET}" if self._colors else printable(text)

    def text(self, text: str, ranges: Ranges, is_context: bool = False, highlights: bool = True) -> str:
        """Text with its matches marked. The ranges may reach beyond it on either side."""
        safe = self.safe
        if not self._colors or not ranges:
            return safe(text)
        start_match, highlight = self._colors["match"], self._colors["highlight"]
        end_match = highlight if highlights and not is_context else _RESET
        pieces: list[str] = []
        at = 0
        for start, end in ranges:
            if start >= len(text):
                break
            if end > max(start, at):
                if start > at or not pieces:
                    pieces += safe(text[at : max(start, 0)]), start_match
                else:
                    pieces.pop()  # Matches that touch are marked as one.
                pieces += safe(text[max(start, at) : end]), end_match
                at = end
        marked = "".join(pieces) + safe(text[at:])
        return marked if end_match == _RESET else f"{end_match}{marked}{_RESET}"
