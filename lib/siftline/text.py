"""The one model of text: what is binary, which encoding applies, and where a line ends."""

import codecs
import os
import stat
from functools import lru_cache
from typing import BinaryIO

from siftline.errors import SiftlineError
from siftline.records import Record, Severity, diagnostic

BINARY_PROBE = 8 << 20
"""A file is binary if it has a NUL byte this close to its start."""
MAX_WHOLE_FILE = 256 << 20
"""The largest file that `read_text` holds in memory."""

_SAMPLE_BYTES = 4096
_NOT_IN_TEXT = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"%PDF-", b"PK\x03\x04", b"\x7fELF", b"wOF")
_WEB_LABELS = {
    "windows-31j": "cp932",
    "windows-874": "cp874",
    "windows-949": "cp949",
    "iso-8859-8-i": "iso8859-8",
    "unicode-1-1-utf-8": "utf-8",
}
CONTROL_CODES = (*range(9), *range(10, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
"""The characters that a terminal obeys, or that change the direction of text."""
_CONTROLS = {code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}" for code in CONTROL_CODES}
_CONTROLS |= {0xDC00 + byte: f"\\x{byte:02x}" for byte in range(128, 256)}


class Skipped(SiftlineError):
    """A file that cannot be read as text. A stage reports it and carries on."""

    severity: Severity = "warning"

    def diagnostic(self, path: str) -> Record:
        extra = {"details": self.details} if self.details else {}
        return diagnostic(self.severity, self.code, self.message, path, **extra)


class Failed(Skipped):
    """A file that was asked for in a way that failed. The stage carries on, but its answer is an error."""

    severity = "error"


def is_plainly_binary(head: bytes) -> bool:
    """Whether a file that starts with these bytes is an image, a program or the like, and no text with a NUL.

    It is also a file of which ripgrep shows nothing: that reads three bytes, then 64 KiB, and stops at a NUL.
    """
    if head.find(0, 0, 1 << 16) < 0 or head.find(10, 0, 3) >= 0:
        return False
    sample = head[:_SAMPLE_BYTES]
    controls = len(sample) - len(sample.translate(None, _NOT_IN_TEXT))
    return (
        head.startswith(_SIGNATURES) or 100 * controls > len(sample) or 3 * sample.count(0) > 2 * len(sample)
    )


def binary_file(head: bytes | None = None) -> Skipped:
    """`head` is the file's start, unless it is known to be plainly binary."""
    is_plain = head is None or head.startswith(_SIGNATURES) or is_plainly_binary(head.lstrip(b"\n"))
    details = None if is_plain else {"looks_like_text": True}
    return Skipped("binary_file_skipped", "binary file: it has a NUL byte", details)


def not_utf8(path: str) -> Record:
    cause = "a file is not UTF-8, so it may hide a match"
    return diagnostic("warning", "not_utf8", f"{cause}; give its --encoding", path, details={"cause": cause})


def unreadable_file(error: OSError) -> Skipped:
    return Skipped("file_not_readable", f"cannot read the file: {error.strerror}")


@lru_cache(maxsize=64)
def codec_name(encoding: str) -> str:
    """Python's name for an encoding. Shift_JIS means Windows-31J, as it does on the web."""
    try:
        name = codecs.lookup(_WEB_LABELS.get(encoding.lower(), encoding.removeprefix("x-"))).name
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
    codec = codec_name(encoding) if encoding else "utf-8"
    return f"{codec}-le" if codec in ("utf-16", "utf-32") else codec


def decode(data: bytes, encoding: str | None = None) -> str:
    """A file's text, with U+FFFD for invalid bytes. Raises `Skipped` for a binary file."""
    text = data.decode(codec_for(data, encoding), "replace")
    if text.find("\0", 0, BINARY_PROBE) >= 0:
        raise binary_file(data)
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
    if "\r" in text:  # Looking for one character is many times faster than `replace` is at finding none.
        text = text.replace("\r\n", "\n")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def printable(text: str) -> str:
    """Text that a terminal will show and not obey. Tabs stay."""
    return text if text.isprintable() else text.translate(_CONTROLS)
