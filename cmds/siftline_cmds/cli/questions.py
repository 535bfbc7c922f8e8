"""Reads the question of `--ask` from a file or from stdin."""

from siftline.console import Console
from siftline.errors import usage_error
from siftline.records import STDIN
from siftline.text import Skipped, decode

_MOST_BYTES = 1 << 20
"""More than the longest question takes in any encoding."""


def read_question(name: str, console: Console) -> str:
    source = "stdin" if name == STDIN else name
    if name == STDIN:
        data = console.read_input(_MOST_BYTES + 1)
    else:
        with open(name, "rb") as file:
            data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        from siftline.ask import MAX_QUESTION

        raise usage_error(
            f"the question in {source} is over the limit of {MAX_QUESTION:,} characters; shorten it"
        )
    try:
        return decode(data).replace("\r\n", "\n").strip()
    except Skipped:
        raise usage_error(f"the question in {source} is not text: it has a NUL byte") from None
