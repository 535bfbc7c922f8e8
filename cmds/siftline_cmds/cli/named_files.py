"""Reads the files that a command line names: lists of patterns or paths, a question, and default flags."""

from siftline.console import Console
from siftline.errors import usage_error
from siftline.records import STDIN
from siftline.text import Skipped, decode, decode_names

_MAX_LIST_MIB = 256


def _read(name: str, console: Console | None, most_mib: int, what: str) -> bytes:
    """With a console, the name `-` is its stdin."""
    source = console.stdin() if console and name == STDIN else name
    data = bytearray()
    with open(source, "rb", closefd=source == name) as file:
        while chunk := file.read(1 << 20):
            data += chunk
            if len(data) > most_mib << 20:
                raise usage_error(f"{name}: it has over {most_mib} MiB, the limit for {what}")
    return bytes(data)


def read_list(name: str, console: Console) -> bytes:
    return _read(name, console, _MAX_LIST_MIB, "a list")


def read_question(name: str, console: Console) -> str:
    try:
        return decode(_read(name, console, 1, "a question's file")).replace("\r\n", "\n").strip()
    except Skipped:
        source = "stdin" if name == STDIN else name
        raise usage_error(f"the question in {source} is not text: it has a NUL byte") from None


def read_arguments(path: str) -> list[str]:
    """A configuration file in ripgrep's format: one argument on each line, and comments that start with #."""
    text = decode_names(_read(path, None, 1, "a file of flags"))
    lines = (line.strip() for line in text.replace("\r", "\n").split("\n"))
    return [line for line in lines if line and not line.startswith("#")]
