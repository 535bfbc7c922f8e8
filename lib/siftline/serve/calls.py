"""One tool call from start to end: its arguments, turn, repositories, time limit and errors."""

import asyncio
import logging
import re
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any

from pydantic import ValidationError

from siftline.errors import SiftlineError
from siftline.serve import log
from siftline.serve.answers import Answer, finish, to_json
from siftline.serve.arguments import ALL_REPOSITORIES, ID_PATTERN
from siftline.serve.models import Models
from siftline.serve.pool import Pool
from siftline.serve.snapshot import Snapshot
from siftline.serve.source import Source
from siftline.serve.tools import Tool
from siftline.workers import worker_count

MAX_RUNNING = 16
MAX_SECONDS = 30
"""For waiting and running together."""
_MAX_SPARE = 4
_CODES = {
    **dict.fromkeys(("invalid_pattern", "invalid_glob", "unknown_type", "usage"), "INVALID_PATTERN"),
    **dict.fromkeys(("regex_timeout", "timeout"), "TIMEOUT"),
}
_ADVICE = {
    "`walk --type-list` has them all": "types are ripgrep's, such as py or ts",
    "use --encoding latin-1": "search for the character instead",
}


class BadArguments(Exception):
    """The call breaks the tool's schema, which is an error of the protocol and not of the tool."""


class Calls:
    def __init__(self, sources: Sequence[Source], tools: Sequence[Tool]) -> None:
        self.sources = {source.id: source for source in sources}
        self.tools = {tool.name: tool for tool in tools}
        self.pool = Pool(spare=max(2, min(worker_count(), _MAX_SPARE)))
        self.models = Models()
        self._turns = asyncio.Semaphore(MAX_RUNNING)

    async def call(self, name: str, given: dict[str, Any]) -> tuple[bytes, bool]:
        """The JSON of the answer or of the error, and whether it is an error."""
        if not (tool := self.tools.get(name)):
            raise BadArguments(f"Unknown tool: {name[:100]}; the tools are {', '.join(self.tools)}")
        arguments = self._check(tool, given)
        log.event("tool_call_start", tool=name, repository=arguments.get("repository"))
        started = time.monotonic()
        try:
            answer = await self._in_turn(tool, arguments)
        except Exception as error:
            failure = log.mask(_failure(tool, error))
            log.event(
                "tool_call_error",
                logging.WARNING,
                tool=name,
                code=failure["code"],
                message=failure["message"],
            )
            return to_json(failure), True
        log.event("tool_call_end", tool=name, duration_ms=round((time.monotonic() - started) * 1000, 1))
        return answer, False

    def _check(self, tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
        try:
            arguments = tool.arguments.model_validate(given).model_dump()
        except ValidationError as error:
            faults = [_explain(tool, fault) for fault in error.errors(include_input=False)[:8]]
            raise BadArguments(f"Invalid arguments for {tool.name}: {'; '.join(faults)}") from None
        name = arguments.get("repository")
        is_all = name == ALL_REPOSITORIES and "more_repositories" in arguments
        if name and not (name in self.sources or is_all or re.fullmatch(ID_PATTERN, name)):
            rule = "must be an id from list_repositories, of letters, digits, dots, underscores and hyphens"
            raise BadArguments(f"Invalid arguments for {tool.name}: repository: {rule}")
        return arguments

    async def _in_turn(self, tool: Tool, arguments: dict[str, Any]) -> bytes:
        limit = {"queue_timeout_seconds": MAX_SECONDS}
        try:
            async with asyncio.timeout(MAX_SECONDS), self._turns:
                limit = {"timeout_seconds": tool.seconds}
                async with asyncio.timeout(tool.seconds):
                    return await self._run(tool, arguments)
        except TimeoutError:
            message = (
                "The call ran out of time; narrow it with path, glob or a more specific pattern, or retry"
            )
            raise SiftlineError("TIMEOUT", message, {"tool": tool.name, **limit}) from None

    async def _run(self, tool: Tool, arguments: dict[str, Any]) -> bytes:
        if tool.function is None:
            entries = await asyncio.gather(*(source.entry() for source in self.sources.values()))
            return to_json({"repositories": entries})
        names = [arguments.pop("repository"), *(arguments.pop("more_repositories", None) or ())]
        notices: list[str] = []
        async with AsyncExitStack() as stack:
            snapshots = await self._open(names, stack, notices)
            if tool.tally:
                arguments["tallies"] = await self.pool.share(tool.tally, tool.seconds, snapshots, **arguments)
            run = self.models.run if tool.uses_models else self.pool.run
            answer: Answer = await run(tool.function, tool.seconds, snapshots, **arguments)
        return finish(answer, snapshots, notices)

    async def _open(self, names: list[str], stack: AsyncExitStack, notices: list[str]) -> list[Snapshot]:
        """A search of all repositories goes on without those that are not ready, and says so."""
        is_all = names[0] == ALL_REPOSITORIES
        names = list(self.sources if is_all else dict.fromkeys(names))
        for name in names:
            if name not in self.sources:
                message = "No repository has this id; list_repositories shows those that are served"
                raise SiftlineError("REPO_NOT_FOUND", message, {"repository": name})
        snapshots = []
        for name in names:
            try:
                snapshots.append(await stack.enter_async_context(self.sources[name].snapshot(self.pool)))
            except SiftlineError as error:
                if not is_all or (name == names[-1] and not snapshots):
                    raise
                notices.append(f"Not searched: repository {name} ({error.code})")
        return snapshots

    async def tend(self) -> None:
        """The work between calls. It never ends."""
        self.pool.tend()
        await asyncio.gather(*(source.entry() for source in self.sources.values()))
        while True:
            for source in self.sources.values():
                self.pool.tend()
                await source.tend(self.pool)
            self.models.tend()
            await asyncio.sleep(1)

    def close(self) -> None:
        self.pool.close()
        self.models.close()


def _explain(tool: Tool, fault: Any) -> str:
    name = str(fault["loc"][0])[:100] if fault["loc"] else "arguments"
    properties = tool.arguments.model_json_schema()["properties"]
    if name not in properties:
        return f"{name}: unknown argument; the arguments are {', '.join(properties) or 'none'}"
    bounds = properties[name]
    allowed = f" (allowed: {bounds['minimum']} to {bounds['maximum']})" if "maximum" in bounds else ""
    return f"{name}: {fault['msg'].removeprefix('Value error, ')}{allowed}"


def _failure(tool: Tool, error: Exception) -> Answer:
    """The one place where an exception becomes an MCP tool error."""
    if not isinstance(error, SiftlineError) or error.code == "crash":
        reason = error.details["reason"] if isinstance(error, SiftlineError) else type(error).__name__
        log.event("tool_call_crash", logging.ERROR, tool=tool.name)
        message = "The server failed unexpectedly; its log has the cause"
        return {
            "code": "INTERNAL_ERROR",
            "message": message,
            "details": {"tool": tool.name, "reason": reason},
        }
    if error.code.isupper():
        return {"code": error.code, "message": error.message, "details": error.details}
    code = _CODES.get(error.code, "BACKEND_FAILURE")
    message = error.message
    for at_a_shell, for_a_client in _ADVICE.items():
        message = message.replace(at_a_shell, for_a_client)
    details = {"tool": tool.name} if code == "TIMEOUT" else {"stderr": message}
    return {"code": code, "message": message[:1].upper() + message[1:].rstrip("."), "details": details}
