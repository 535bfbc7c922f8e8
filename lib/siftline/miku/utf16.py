"""UTF-16 code units, in which miku-grep measures and orders all text."""

from typing import Any


def order(text: str) -> bytes:
    return text.encode("utf-16-be", "surrogatepass")


def length(text: str) -> int:
    return len(text) if text.isascii() else len(order(text)) // 2


def snippet(line: str, width: int, match: tuple[int, int] | None = None) -> dict[str, Any]:
    """A line cut to `width` units: around a match, which is given in characters, or else from its start."""
    size = length(line)
    if size <= width:
        return {"text": line, "trimmed": False}
    start = 0
    if match:
        centred = (length(line[: match[0]]) + length(line[: match[1]]) - width) // 2
        start = max(0, min(centred, size - width))
    text = order(line)[2 * start : 2 * (start + width)].decode("utf-16-be", "surrogatepass")
    # Half a character at either edge is dropped.
    if "\udc00" <= text[0] <= "\udfff":
        text, start = text[1:], start + 1
    if "\ud800" <= text[-1:] <= "\udbff":
        text = text[:-1]
    return {"text": text, "trimmed": True} | ({"textStartColumn": start + 1} if start or not match else {})
