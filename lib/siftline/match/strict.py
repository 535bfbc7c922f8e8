"""Reading as miku-grep does."""

from collections.abc import Iterator
from mmap import mmap

from siftline.blocks import Block, LongLine, Part
from siftline.match.reading import Strict
from siftline.text import Skipped, binary_file


def read_strictly(data: bytes, codec: str, strict: Strict) -> Iterator[Part]:
    if 0 in data:
        raise binary_file(data)
    try:
        text = data.decode("utf-8-sig" if codec == "utf-8" else codec)
    except UnicodeDecodeError as error:
        raise Skipped("decode_error", f"not valid {codec} at byte {error.start}") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text:
        return
    if not text.endswith("\n"):
        text += "\n"
    data, limit = text.encode(), strict.max_line_units
    if may_have_longer_line(data, len(data), strict):
        lines = text.split("\n")
        for at, line in enumerate(lines):
            if 2 * len(line) > limit and (units := len(line.encode("utf-16-le")) // 2) > limit:
                yield LongLine(at + 1, units, limit, "characters")
                lines[at] = ""
        data = "\n".join(lines).encode()
    yield Block(data, len(data), 1)


def may_have_longer_line(data: bytes | mmap, size: int, strict: Strict) -> bool:
    """A line over the limit has more bytes than that too, so it covers a whole stretch of half as many."""
    step = strict.max_line_units // 2
    return not step or any(data.find(b"\n", at, at + step) < 0 for at in range(0, size - step, step))
