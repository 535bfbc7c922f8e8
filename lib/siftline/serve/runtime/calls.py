"""One checked call from start to end: its turn, repositories, time limit and errors."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, nullcontext
from functools import partial
from typing import Any, Literal, NamedTuple

from siftline.errors import SiftlineError
from siftline.serve import log
from siftline.serve.answer_settings import Settings
from siftline.serve.runtime.model_pool import ModelPool
from siftline.serve.runtime.pool import Pool
from siftline.serve.runtime.source import Source
from siftline.serve.tools.call_notices import some_of
from siftline.serve.tools.replies import Call, Reply, to_json
from siftline.serve.tools.snapshot import Snapshot, Where
from siftline.workers import worker_count

ALL_REPOSITORIES = "*"
MAX_RUNNING = 16
MAX_SECONDS = 30
"""For waiting and running together."""
_SPARE_WORKERS = 2
_QUICK_SECONDS = 0.2
_MAX_MESSAGE = 2000
_CODES = {
    **dict.fromkeys(("invalid_pattern", "invalid_glob", "unknown_type", "usage"), "INVALID_PATTERN"),
    **dict.fromkeys(("regex_timeout", "timeout"), "TIMEOUT"),
    **dict.fromkeys(("unknown_revision", "no_repository"), "REVISION_NOT_FOUND"),
    "no_history": "NO_HISTORY",
    "path_not_found": "PATH_NOT_FOUND",
}


class Task(NamedTuple):
    """What running a tool takes."""

    function: Callable[..., Reply]
    seconds: int
    runs_in: Literal["worker", "model", "server"] = "worker"
    needs: Literal["files", "times", "history"] = "files"
    """What its snapshots must hold. Each of the last two costs more than the first."""
    if_too_slow: str = "narrow it with path, glob or a more specific pattern, or retry"

    @property
    def name(self) -> str:
        return self.function.__name__


class Calls:
    def __init__(self, sources: Sequence[Source], settings: Settings) -> None:
        self.sources = {source.id: source for source in sources}
        self._settings = settings
        self._pool = Pool(spare=_SPARE_WORKERS)
        self._models = ModelPool()
        self._turns = asyncio.Semaphore(MAX_RUNNING)
        self._lanes = asyncio.Semaphore(worker_count() + 1)

    async def call(self, task: Task, arguments: dict[str, Any]) -> tuple[bytes, bool]:
        """The answer or the error, and whether it is an error.

        Raises `SiftlineError` with the code `invalid_arguments` for what only the tool could check.
        """
        # The line is written while the worker runs.
        note = partial(log.event, "tool_call_start", tool=task.name, repository=arguments.get("repository"))
        asyncio.get_running_loop().call_soon(note)
        started = time.monotonic()
        try:
            reply = await self._in_turn(task, arguments)
        except Exception as error:
            if isinstance(error, SiftlineError) and error.code == "invalid_arguments":
                raise
            failure = log.mask(_failure(task.name, error, self._settings))
            cause = {"code": failure["code"], "message": failure["message"]}
            log.event("tool_call_error", logging.WARNING, tool=task.name, **cause)
            return to_json(failure), True
        log.event("tool_call_end", tool=task.name, duration_ms=round((time.monotonic() - started) * 1000, 1))
        return reply.text, False

    async def _in_turn(self, task: Task, arguments: dict[str, Any]) -> Reply:
        limit = {"queue_timeout_seconds": MAX_SECONDS}
        lane = nullcontext() if task.runs_in == "server" else self._lane()
        try:
            async with asyncio.timeout(MAX_SECONDS), self._turns, lane:
                limit = {"timeout_seconds": task.seconds}
                async with asyncio.timeout(task.seconds):
                    return await self._run(task, arguments)
        except TimeoutError:
            message = f"The call ran out of time; {task.if_too_slow}"
            raise SiftlineError("TIMEOUT", message, {"tool": task.name, **limit}) from None

    @asynccontextmanager
    async def _lane(self) -> AsyncIterator[None]:
        """Only enough calls to fill the cores run at once, since each needs a process of its own.

        A call that proves slow gives up its lane, and so holds up no other.
        """
        await self._lanes.acquire()
        with ExitStack() as lane:
            lane.callback(self._lanes.release)
            lane.callback(asyncio.get_running_loop().call_later(_QUICK_SECONDS, lane.close).cancel)
            yield

    async def _run(self, task: Task, arguments: dict[str, Any]) -> Reply:
        call = Call(self._settings)
        if task.runs_in == "server":
            entries = await asyncio.gather(*(source.entry() for source in self.sources.values()))
            return task.function(call, entries, **arguments)
        names = [arguments.pop("repository"), *(arguments.pop("more_repositories", None) or ())]
        revision = arguments.pop("revision") or None
        if "glob" in arguments:
            arguments["where"] = Where(*map(arguments.pop, Where._fields))
        is_all = names[0] == ALL_REPOSITORIES
        sources = list(self.sources.values()) if is_all else list(map(self._source, dict.fromkeys(names)))
        for source in sources:
            try:
                call.snapshots.append(await self._snapshot(source, task, revision))
            except SiftlineError as error:
                # A search of all repositories goes on without those that it cannot read, and says so.
                if not is_all or (source is sources[-1] and not call.snapshots):
                    raise
                call.notices.unsearched_repositories[source.id] = _CODES.get(error.code, error.code)
        pool = self._models if task.runs_in == "model" else self._pool
        return await pool.run(task.function, task.seconds, call, **arguments)

    def _source(self, name: str) -> Source:
        if name not in self.sources:
            message = f"No repository has this id; list_repositories shows {some_of(self.sources)}"
            raise SiftlineError("REPO_NOT_FOUND", message, {"repository": name})
        return self.sources[name]

    async def _snapshot(self, source: Source, task: Task, revision: str | None) -> Snapshot:
        snapshot = await source.snapshot()
        scope = snapshot.scope._replace(withhold_credentials=not self._settings.serve_credentials)
        snapshot = snapshot._replace(scope=scope, times=snapshot.times if task.needs == "times" else None)
        if task.needs == "history":
            return await asyncio.to_thread(source.with_history, snapshot, revision)
        if not revision:
            return snapshot
        past = await asyncio.to_thread(source.at_revision, snapshot, revision)
        return past._replace(present=snapshot._replace(times=None))

    async def tend(self) -> None:
        """The work between calls. It never ends."""
        self._pool.tend()
        await asyncio.gather(*(source.entry() for source in self.sources.values()))
        while True:
            for source in self.sources.values():
                self._pool.tend()
                await source.tend()
            self._models.tend()
            await asyncio.sleep(1)

    def close(self) -> None:
        self._pool.close()
        self._models.close()


def _failure(tool: str, error: Exception, settings: Settings) -> dict[str, Any]:
    """The one place where an exception becomes an MCP tool error."""
    if not isinstance(error, SiftlineError) or error.code == "crash":
        reason = error.details["reason"] if isinstance(error, SiftlineError) else type(error).__name__
        log.event("tool_call_crash", logging.ERROR, tool=tool)
        message = "The server failed unexpectedly; its log has the cause"
        return {"code": "INTERNAL_ERROR", "message": message, "details": {"tool": tool, "reason": reason}}
    if error.code.isupper():
        return {"code": error.code, "message": error.message, "details": error.details}
    code = _CODES.get(error.code, "BACKEND_FAILURE")
    # An error whose advice is for someone at a shell also has its bare cause.
    message = error.details.get("cause", error.message)[:_MAX_MESSAGE]
    if error.details.get("needs") == "multiline" and tool == "search_code":
        message += "; set multiline"
    # Programs look for the cause under `stderr`, but a model need not pay for it twice.
    cause = {"stderr": message} if settings.answers == "json" else {}
    details = {"tool": tool} if code == "TIMEOUT" else cause
    return {"code": code, "message": message[:1].upper() + message[1:].rstrip("."), "details": details}
