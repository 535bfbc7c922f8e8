"""Paths, numbers and text as a terminal or a pipe should get them."""

import os

from siftline.records import Ranges
from siftline.render.clip import clip
from siftline.render.style import Style
from siftline.text import printable

_RESET = "\x1b[0m"


class Painter:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._width = style.width
        self._safe = printable if style.terminal else str
        self.is_plain = not (style.terminal or style.color or style.width)

    def path(self, path: str) -> str:
        if not self._style.color:
            return self._safe(path)
        text = f"\x1b[35m{self._safe(path)}{_RESET}"
        if not self._style.terminal:
            return text
        from urllib.parse import quote

        url = f"file://{quote(os.uname().nodename)}{quote(os.fsencode(os.path.abspath(path)))}"
        return f"\x1b]8;;{url}\x1b\\{text}\x1b]8;;\x1b\\"

    def number(self, number: int) -> str:
        return f"\x1b[32m{number}{_RESET}" if self._style.color else str(number)

    def url(self, url: str) -> str:
        return f"\x1b[2m{printable(url)}{_RESET}" if self._style.color else printable(url)

    def text(self, text: str, ranges: Ranges) -> str:
        if self._width:
            text, ranges, _ = clip(text, ranges, self._width)
        if not self._style.color:
            return self._safe(text)
        pieces: list[str] = []
        at = 0
        for start, end in ranges:
            if at <= start < end:
                pieces += self._safe(text[at:start]), "\x1b[1;31m", self._safe(text[start:end]), _RESET
                at = end
        return "".join(pieces) + self._safe(text[at:])
