"""A progress bar for judging that takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar(total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each number of spans judged. Only a terminal sees the bar."""
    bar: Any = None
    done = 0
    show_at = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")

    def advance(count: int) -> None:
        nonlocal bar, done
        done += count
        if bar is not None:
            bar.update(count)
        elif time.monotonic() > show_at:
            from tqdm import tqdm

            bar = tqdm(desc="judging", total=total, initial=done, unit=" spans", leave=False)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
