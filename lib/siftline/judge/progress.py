"""A progress bar for judging that takes a while."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from siftline.records import Item, batches

_QUIET_SECONDS = 0.5


class Progress:
    """Only a terminal sees the bar. Use it with `contextlib.closing`."""

    def __init__(self, total: int | None = None) -> None:
        self._total = total
        self._done = 0
        self._bar: Any = None
        self._shown = False
        self._show_at = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")

    def advance(self, spans: int) -> None:
        self._done += spans
        if self._bar is not None:
            self._bar.update(spans)
        elif time.monotonic() > self._show_at:
            from tqdm import tqdm

            self._bar = tqdm(
                desc="judging",
                total=self._total,
                initial=self._done,
                unit=" spans",
                leave=False,
                mininterval=0,
                miniters=1,
            )
        self._shown = self._bar is not None

    def making_way(self, source: Iterable[Item]) -> Iterator[Item]:
        """The same records, with the bar wiped before any goes out, since they may reach the same screen."""
        for item in batches(source):
            if self._shown:
                self._bar.clear()
                self._shown = False
            yield item
        self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
