"""The event log on stderr, and the masking of secrets in it and in errors."""

import json
import logging
import os
import re
import sys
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
    _LOGGER.log(
        severity, name, exc_info=severity >= logging.ERROR and sys.exception(), extra={"fields": fields}
    )


def debugging() -> bool:
    return _LOGGER.isEnabledFor(logging.DEBUG)


class _Formatter(logging.Formatter):
    terminal = False

    def format(self, record: logging.LogRecord) -> str:
        name = record.getMessage() if record.name == _LOGGER.name else mask(record.getMessage())
        fields = mask(getattr(record, "fields", {}))
        trace = {"exc": mask(self.formatException(record.exc_info))} if record.exc_info else {}
        if self.terminal:
            pairs = " ".join(f"{key}={value}" for key, value in fields.items())
            line = printable(f"{self.formatTime(record, '%H:%M:%S')} {record.levelname} {name}  {pairs}")
            return "\n".join((line, *trace.values()))
        head = {"ts": timestamp(record.created), "level": record.levelname, "logger": record.name}
        return json.dumps({**head, "msg": name, "ctx": {"event": name, **fields}, **trace}, default=str)


def start_logging(default_level: str = "INFO") -> None:
    """Log at `$CODE_SEARCH_LOG_LEVEL`. Libraries are heard from only for warnings and errors."""
    level = os.environ.get("CODE_SEARCH_LOG_LEVEL", "").strip().upper() or default_level
    if level not in LEVELS:
        raise SiftlineError("invalid_config", f"CODE_SEARCH_LOG_LEVEL must be one of {', '.join(LEVELS)}")
    formatter = _Formatter()
    formatter.terminal = sys.stderr.isatty()
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.raiseExceptions = False
    _LOGGER.setLevel(level)
