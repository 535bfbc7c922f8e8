"""A file of default flags, in ripgrep's format, which siftline's own shares."""

import errno

from siftline.text import decode_names

MAX_BYTES = 1 << 20


def read_arguments(path: str) -> list[str]:
    """One argument on each line, with no quoting. Blank lines and those that start with # are skipped."""
    with open(path, "rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise OSError(errno.EFBIG, f"it has over {MAX_BYTES >> 20} MiB, the limit for a file of flags", path)
    lines = (line.strip() for line in decode_names(data).replace("\r", "\n").split("\n"))
    return [line for line in lines if line and not line.startswith("#")]
