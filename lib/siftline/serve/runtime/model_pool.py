"""Runs the calls that need a model. None of them waits for a download."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any

from siftline.errors import SiftlineError
from siftline.serve import log
from siftline.serve.runtime.pool import Pool
from siftline.serve.tools.ask_code import fetch_models
from siftline.serve.tools.replies import Call, Reply

_MAX_RUNNING = 2
_DOWNLOAD_SECONDS = 3600
_RETRY_SECONDS = 300


class ModelPool:
    """These workers are kept apart: each holds a model in memory."""

    def __init__(self) -> None:
        self._pool = Pool()
        self._turns = asyncio.Semaphore(_MAX_RUNNING)
        self._download: asyncio.Task[None] | None = None
        self._failure: str | None = None
        self._next_download = 0.0

    async def run(
        self, function: Callable[..., Reply], seconds: float, call: Call, /, **arguments: Any
    ) -> Reply:
        async with self._turns:
            reply = await self._pool.run(function, seconds, call, download_error=self._failure, **arguments)
        is_wanted = not reply.codes.isdisjoint(("model_not_ready", "model_unavailable"))
        if is_wanted and not self._download and time.monotonic() > self._next_download:
            self._download = asyncio.create_task(self._fetch(arguments["question"]))
        return reply

    async def _fetch(self, question: str) -> None:
        try:
            await self._pool.run(fetch_models, _DOWNLOAD_SECONDS, question)
        except (SiftlineError, OSError) as error:
            log.event("model_unavailable", logging.WARNING, error=str(error))
            is_for_users = isinstance(error, SiftlineError) and error.code != "crash"
            self._failure = log.mask(str(error)) if is_for_users else "the server's log has the cause"
            self._next_download = time.monotonic() + _RETRY_SECONDS
        else:
            log.event("model_ready")
            self._failure = None
        finally:
            self._download = None

    def tend(self) -> None:
        self._pool.tend()

    def close(self) -> None:
        self._pool.close()
