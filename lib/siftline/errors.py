"""The root of the exception tree."""

import os
from typing import Any


class SiftlineError(Exception):
    """A failure that a user can act on. The message is one line that names the cause and the way out."""

    def __init__(self, code: str, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message, details)
        self.code = code
        self.message = message
        self.details = details or {}

    def __str__(self) -> str:
        return self.message


def usage_error(message: str) -> SiftlineError:
    """A mistake in a command's flags or a function's options."""
    return SiftlineError("usage", message)


def as_siftline_error(error: Exception) -> SiftlineError:
    """Any exception as a code and one line."""
    if isinstance(error, SiftlineError):
        return error
    if isinstance(error, FileNotFoundError) and error.filename is None and _has_no_working_directory():
        return SiftlineError("system_error", "the working directory has been removed; change to another")
    if isinstance(error, OSError):
        cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        return SiftlineError("system_error", cause)
    if isinstance(error, MemoryError):
        return SiftlineError("out_of_memory", "out of memory; narrow the search")
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    where = f" at {frame.tb_frame.f_globals.get('__name__')}:{frame.tb_lineno}" if frame else ""
    return SiftlineError("internal_error", f"internal error{where}: {type(error).__name__}: {error}")


def _has_no_working_directory() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return True
    return False
