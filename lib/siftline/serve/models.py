"""Runs the calls that need a model. None of them waits for a download."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

from siftline.errors import SiftlineError
from siftline.serve import log
from siftline.serve.answers import Answer
from siftline.serve.pool import Pool
from siftline.serve.snapshot import Snapshot
from siftline.serve.symbols import WORDS_ALONE, fetch_models

_MAX_RUNNING = 2
_DOWNLOAD_SECONDS = 3600
_RETRY_SECONDS = 300


class Models:
    """These workers are kept apart: each holds a model in memory."""

    def __init__(self) -> None:
        self._pool = Pool()
        self._turns = asyncio.Semaphore(_MAX_RUNNING)
        self._download: asyncio.Task[None] | None = None
        self._next_download = 0.0

    async def run(
        self,
        function: Callable[..., Answer],
        seconds: float,
        snapshots: Sequence[Snapshot],
        /,
        **arguments: Any,
    ) -> Answer:
        async with self._turns:
            answer = await self._pool.run(function, seconds, snapshots, **arguments)
        if WORDS_ALONE in answer["notices"] and not self._download and time.monotonic() > self._next_download:
            self._download = asyncio.create_task(self._fetch(arguments["question"]))
        return answer

    async def _fetch(self, question: str) -> None:
        try:
            await self._pool.run(fetch_models, _DOWNLOAD_SECONDS, question=question)
            log.event("model_ready")
        except (SiftlineError, OSError) as error:
            log.event("model_unavailable", logging.WARNING, error=str(error))
            self._next_download = time.monotonic() + _RETRY_SECONDS
        finally:
            self._download = None

    def tend(self) -> None:
        self._pool.tend()

    def close(self) -> None:
        self._pool.close()
