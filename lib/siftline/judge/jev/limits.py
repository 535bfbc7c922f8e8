"""How large requests may be, and how much a query may spend."""

from threading import Lock
from typing import NamedTuple, get_args

from siftline.errors import SiftlineError, usage_error
from siftline.judge.question import Layout


class Limits(NamedTuple):
    max_candidates: int = 500
    batch_size: int = 8
    """Candidates in a request."""
    concurrency: int = 4
    max_request_bytes: int = 24_000
    max_requests: int = 100
    """Attempts in the whole query, retries included."""
    max_input_bytes: int = 1_000_000
    """Request bodies in the whole query, retries included."""


def check_settings(limits: Limits, layout: Layout) -> None:
    if layout not in get_args(Layout):
        raise usage_error("the layout must be isolated or shared")
    for name, value in limits._asdict().items():
        if type(value) is not int or value < 1:
            raise usage_error(f"--{name.replace('_', '-')} must be a whole number, at least 1")
    if limits.concurrency > 64:
        raise usage_error("--concurrency must be at most 64")


class Budget:
    """Counts every attempt before it is made. Threads may share it."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._lock = Lock()
        self.spent = dict.fromkeys(("requests", "input_bytes", "input_tokens", "output_tokens"), 0)

    def allows(self, requests: int, size: int) -> bool:
        return (
            self.spent["requests"] + requests <= self._limits.max_requests
            and self.spent["input_bytes"] + size <= self._limits.max_input_bytes
        )

    def charge(self, size: int) -> None:
        with self._lock:
            if not self.allows(1, size):
                raise SiftlineError(
                    "budget_exceeded",
                    f"the budget ran out after {self.spent['requests']:,} requests and"
                    f" {self.spent['input_bytes']:,} bytes; raise --max-requests and --max-input-bytes",
                )
            self.spent["requests"] += 1
            self.spent["input_bytes"] += size

    def add_tokens(self, counts: dict[str, int]) -> None:
        with self._lock:
            for key, count in counts.items():
                self.spent[key] += count
