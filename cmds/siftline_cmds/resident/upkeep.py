"""What a resident process does between searches: it refreshes the index, and sweeps the tree."""

import os
import sys
import time
from collections.abc import Callable, Iterator

from siftline.index.watcher import Watcher

_SWEEP_SECONDS = 3.0
_SWEEP_SHARE = 0.01
"""The most of the time that sweeps may take."""
_REFRESH_SHARE = 0.2
_POLL_SECONDS = 0.05
_REFRESH = "import os, sys; os.nice(10); from siftline.index.build import refresh; refresh(sys.argv[1])"


class Upkeep:
    def __init__(self, watcher: Watcher, after_sync: Callable[[], Iterator[None]]) -> None:
        self._watcher = watcher
        self._after_sync = after_sync
        self._steps: Iterator[None] | None = None
        self._builder: tuple[int, float] | None = None
        """The process that is refreshing the index, and when it began."""
        self._is_loading = False
        self._next_refresh = self._sweep_seconds = 0.0
        self._swept_at = time.monotonic()

    @property
    def is_loading(self) -> bool:
        return self._is_loading or self._watcher.needs_sync()

    def load(self) -> None:
        """Take in the present index, all at once."""
        started = time.monotonic()
        for _ in self._sync():
            pass
        self._swept_at = time.monotonic()
        self._sweep_seconds = self._swept_at - started

    def step(self, last_search: float) -> float:
        """Work for a millisecond or so, if there is work. Gives the seconds until there may be more."""
        now = time.monotonic()
        if self._steps:
            if next(self._steps, True):
                self._steps = None
                self._swept_at = now
            self._sweep_seconds += time.monotonic() - now
            return 0
        if self._builder:
            pid, began = self._builder
            if os.waitpid(pid, os.WNOHANG)[0] != pid:
                return _POLL_SECONDS
            self._builder, self._next_refresh = None, began + (now - began) / _REFRESH_SHARE
        # Sweeps grow rarer for as long as nobody searches.
        pause = max(_SWEEP_SECONDS, self._sweep_seconds / _SWEEP_SHARE, self._swept_at - last_search)
        if self._watcher.needs_sync() or now >= self._swept_at + pause:
            self._steps, self._sweep_seconds = self._sync(), 0.0
            return 0
        if (due := self._watcher.refresh_due()) is None:
            return self._swept_at + pause - now
        if (due := max(due, self._next_refresh)) > now:
            return min(due, self._swept_at + pause) - now
        # The builder needs numpy and much memory, which this process is spared.
        program = [sys.executable, "-P", "-c", _REFRESH, self._watcher.root]
        self._builder = os.posix_spawn(sys.executable, program, os.environ), now
        return _POLL_SECONDS

    def _sync(self) -> Iterator[None]:
        self._is_loading = self._watcher.needs_sync()
        yield from self._watcher.syncing()
        if self._is_loading:
            yield from self._after_sync()
        self._is_loading = False
