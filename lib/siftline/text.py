"""The one model of text: what is binary, which encoding applies, and where a line ends."""

import codecs
import os
import stat
from typing import BinaryIO

from siftline.errors import SiftlineError
from siftline.records import Record, diagnostic

BINARY_PROBE = 8 << 20
"""A file is binary if it has a NUL byte this close to its start."""
MAX_WHOLE_FILE = 256 << 20
"""The largest file that `read_text` holds in memory."""

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(10, 32), *range(127, 160))}
_CONTROLS |= {code: f"\\u{code:04x}" for code in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))}
_CONTROLS |= {0xDC00 + byte: f"\\x{byte:02x}" for byte in range(128, 256)}


class Skipped(SiftlineError):
    """A file that cannot be read as text. A stage reports it and carries on."""

    def diagnostic(self, path: str) -> Record:
        extra = {"details": self.details} if self.details else {}
        return diagnostic("warning", self.code, self.message, path, **extra)


def binary_file() -> Skipped:
    return Skipped("binary_file_skipped", "binary file: it has a NUL byte")


def unreadable_file(error: OSError) -> Skipped:
    return Skipped("file_not_readable", f"cannot read the file: {error.strerror}")


def codec_name(encoding: str) -> str:
    """Python's name for an encoding. Shift_JIS means Windows-31J, as it does on the web."""
    try:
        name = codecs.lookup(encoding).name
        "".encode(name)
    except (LookupError, ValueError):
        message = f"unknown encoding {encoding!r}; try utf-8, utf-16, shift_jis, euc-jp, gbk or latin-1"
        raise SiftlineError("unknown_encoding", message) from None
    return "cp932" if name == "shift_jis" else name


def codec_for(head: bytes, encoding: str | None = None) -> str:
    """The codec for a file that starts with `head`: its BOM's, else the one asked for, else UTF-8."""
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return codec_name(encoding) if encoding else "utf-8"


def decode(data: bytes, encoding: str | None = None) -> str:
    """A file's text, with U+FFFD for invalid bytes. Raises `Skipped` for a binary file."""
    text = data.decode(codec_for(data, encoding), "replace")
    if text.find("\0", 0, BINARY_PROBE) >= 0:
        raise binary_file()
    return text


def decode_names(data: bytes) -> str:
    """A list of paths or patterns. Its bytes mean what they do in a file's name, unless it has a BOM."""
    codec = codec_for(data)
    if codec.startswith("utf-8"):
        return os.fsdecode(data.removeprefix(codecs.BOM_UTF8))
    return data.decode(codec, "replace")


def open_regular(path: str, flags: int = 0) -> BinaryIO:
    """Open a regular file, without waiting on a FIFO. Raises `Skipped` for anything else."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | flags)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise Skipped("special_file_skipped", "not a regular file")
    return open(descriptor, "rb")


def read_bytes(path: str, limit: int = MAX_WHOLE_FILE) -> bytes:
    """A whole regular file. Raises `Skipped` if it is anything else, unreadable or over the limit."""
    try:
        with open_regular(path) as file:
            if (size := os.fstat(file.fileno()).st_size) > limit:
                raise too_large(size, limit)
            return file.read()
    except OSError as error:
        raise unreadable_file(error) from None


def too_large(size: int, limit: int) -> Skipped:
    message = f"the file has {size:,} bytes, over the limit of {limit:,}"
    return Skipped("max_file_bytes_exceeded", message, {"size": size, "limit": limit})


def read_text(path: str, encoding: str | None = None, limit: int = MAX_WHOLE_FILE) -> str:
    return decode(read_bytes(path, limit), encoding)


def split_lines(text: str) -> list[str]:
    """LF ends a line and a CR before it is dropped. A final LF starts no further line."""
    lines = text.replace("\r\n", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def printable(text: str) -> str:
    """Text that a terminal will show and not obey. Tabs stay."""
    return text if text.isprintable() else text.translate(_CONTROLS)
