"""Conditions and instructions, from a command line and the files that it names."""

import os
import sys
from collections.abc import Sequence

from siftline.errors import SiftlineError, usage_error
from siftline.records import STDIN
from siftline.text import Skipped, open_regular, split_lines

MAX_BYTES = 1 << 20


def read_conditions(texts: Sequence[str], files: Sequence[str]) -> list[str]:
    """Each line is a condition. An empty file has none, and blank lines at the end of one do not count."""
    sources = [("the query", _with_lf(text).split("\n")) for text in texts]
    for path in files:
        text = _read(path, stdin=path == STDIN)
        sources.append((path, split_lines(text.rstrip() or text)))
    for name, lines in sources:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                raise usage_error(f"line {number} of {name} is blank; each line must be a condition")
    return list(dict.fromkeys(line.strip() for _, lines in sources for line in lines))


def read_instructions(text: str | None, file: str | None) -> str | None:
    if text is not None and file is not None:
        raise usage_error("give --instructions or --instructions-file, not both")
    return text if file is None else "\n".join(map(str.rstrip, split_lines(_read(file)))).strip()


def _read(path: str, *, stdin: bool = False) -> str:
    if not stdin and os.path.islink(path):
        raise SiftlineError("invalid_file", f"{path} is a symbolic link; name its target instead")
    try:
        with sys.stdin.buffer if stdin else open_regular(path, os.O_NOFOLLOW) as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise SiftlineError("invalid_file", f"{path} is over the limit of 1 MiB")
        text = data.decode("utf-8-sig")
    except Skipped:
        raise SiftlineError("invalid_file", f"{path} is not a regular file") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise SiftlineError("invalid_file", f"{path} is not UTF-8 text; save it as UTF-8")
    return _with_lf(text)


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
