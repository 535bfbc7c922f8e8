"""The root of the exception tree."""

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
