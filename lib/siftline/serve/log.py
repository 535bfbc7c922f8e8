"""The event log on stderr, and the masking of secrets in it and in errors."""

import json
import logging
import os
import re
import sys
import time
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from siftline.errors import SiftlineError
from siftline.text import printable

LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
_LOGGER = logging.getLogger("codesearch_mcp")
_SHAPES = re.compile(
    r"(://[^/\s:@]{0,256}:)[^/\s]{1,4096}(?=@)|((?:token|authorization)=(?:(?:bearer|basic) )?)[^\s&\"']+",
    re.IGNORECASE,
)
_secrets: set[str] = set()


def hide(secret: str | None) -> None:
    """Mask this value from now on."""
    if secret:
        _secrets.update((secret, quote(secret, safe="", errors="replace")))


def mask(value: Any) -> Any:
    """A copy of a string, list or dict with `***` for the known secrets and for what looks like one."""
    if isinstance(value, dict):
        return {key: mask(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask(item) for item in value]
    if not isinstance(value, str):
        return value
    for secret in sorted(_secrets, key=len, reverse=True):
        value = value.replace(secret, "***")
    return _SHAPES.sub(lambda found: f"{found[1] or found[2]}***", value)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def event(name: str, severity: int = logging.INFO, /, **fields: Any) -> None:
    # Each call logs twice, and the `logging` module's records would cost a tenth of a quick one.
    if _LOGGER.isEnabledFor(severity):
        error = sys.exception() if severity >= logging.ERROR else None
        _write(_LOGGER.name, severity, name, fields, error)


def debugging() -> bool:
    return _LOGGER.isEnabledFor(logging.DEBUG)


def _write(
    logger: str, severity: int, name: str, fields: dict[str, Any], error: BaseException | None
) -> None:
    level, fields = logging.getLevelName(severity), mask(fields)
    trace = {"exc": mask("".join(traceback.format_exception(error)).rstrip())} if error else {}
    with suppress(OSError):
        if os.isatty(2):
            pairs = " ".join(f"{key}={value}" for key, value in fields.items())
            line = "\n".join((printable(f"{time.strftime('%X')} {level} {name}  {pairs}"), *trace.values()))
        else:
            head = {"ts": timestamp(time.time()), "level": level, "logger": logger, "msg": name}
            line = json.dumps({**head, "ctx": {"event": name, **fields}, **trace}, default=str)
        sys.stderr.write(line + "\n")


class _LibraryHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        _write(record.name, record.levelno, mask(record.getMessage()), {}, error)


def start_logging(default_level: str = "INFO") -> None:
    """Log at `$CODE_SEARCH_LOG_LEVEL`. Libraries are heard from only for warnings and errors."""
    level = os.environ.get("CODE_SEARCH_LOG_LEVEL", "").strip().upper() or default_level
    if level not in LEVELS:
        raise SiftlineError("invalid_config", f"CODE_SEARCH_LOG_LEVEL must be one of {', '.join(LEVELS)}")
    logging.basicConfig(handlers=[_LibraryHandler()], level=logging.WARNING, force=True)
    _LOGGER.setLevel(level)
