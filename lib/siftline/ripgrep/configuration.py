"""A file of default flags, in ripgrep's format, which siftline's own shares."""

from siftline.text import decode_names


def read_arguments(path: str) -> list[str]:
    """One argument on each line, with no quoting. Blank lines and those that start with # are skipped."""
    with open(path, "rb") as file:
        lines = (line.strip() for line in decode_names(file.read()).replace("\r", "\n").split("\n"))
    return [line for line in lines if line and not line.startswith("#")]
