"""The MCP server on the official SDK, and its life from start to a signal or the end of its input."""

import asyncio
import gc
import logging
import signal
from collections.abc import Coroutine, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any
from urllib.parse import quote

import orjson
from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server

from siftline import __version__
from siftline.errors import SiftlineError
from siftline.serve import log
from siftline.serve.answer_settings import Settings
from siftline.serve.endpoint import Endpoint
from siftline.serve.protocol.http import HttpService, unless_disconnected
from siftline.serve.protocol.stdio import serve_stdio
from siftline.serve.protocol.tool_table import Catalog
from siftline.serve.runtime.calls import Calls
from siftline.serve.runtime.source import Source
from siftline.serve.tools.replies import to_json

_Context = ServerRequestContext[Any, Any]
# The protocol's other two hints have a meaning only for a tool that writes.
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_JSON = "application/json"


def _protocol(name: str, calls: Calls, settings: Settings) -> Server[Any]:
    catalog = Catalog(calls.sources, settings)
    listed = [
        types.Tool(name=tool.task.name, annotations=_READ_ONLY, **catalog.describe(tool))
        for tool in catalog.tools.values()
    ]
    schemas = {tool.name: tool.input_schema for tool in listed}
    resources = {f"codesearch://repo/{quote(id, safe='')}": source for id, source in calls.sources.items()}

    async def list_tools(_: _Context, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            call = calls.call(*catalog.check(params.name, params.arguments or {}))
            data, failed = await (unless_disconnected(context.request, call) if context.request else call)
        except SiftlineError as error:
            raise MCPError(code=types.INVALID_PARAMS, message=log.mask(str(error))) from None
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=data.decode())]
        if failed or settings.answers == "compact":
            return types.CallToolResult(content=content, is_error=failed)
        return types.CallToolResult(content=content, structured_content=orjson.loads(data), is_error=False)

    async def list_resources(_: _Context, __: object) -> types.ListResourcesResult:
        hint = "The settings and sync status of a repository that the tools can search"
        return types.ListResourcesResult(
            resources=[
                types.Resource(
                    uri=uri,
                    name=f"Repository: {source.id}",
                    title=source.id,
                    description=source.description or hint,
                    mime_type=_JSON,
                )
                for uri, source in resources.items()
            ]
        )

    async def list_templates(_: _Context, __: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(_: _Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        if not (source := resources.get(params.uri)):
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown resource: {params.uri}")
        text = to_json(await source.entry()).decode()
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, mime_type=_JSON, text=text)]
        )

    server: Server[Any] = Server(
        name,
        version=__version__,
        instructions=catalog.instructions(),
        get_tool_input_schema=schemas.get,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
    )
    # This also drops the SDK's OpenTelemetry spans, which cost time even when nothing collects them.
    server.middleware[:] = [_log_messages] if log.debugging() else []
    return server


async def _log_messages(ctx: _Context, call_next: CallNext) -> HandlerResult:
    """Results are left out: they hold the users' code."""
    message = {"id": ctx.request_id, "method": ctx.method}
    log.event(
        "jsonrpc_message", logging.DEBUG, direction="incoming", message={**message, "params": ctx.params}
    )
    try:
        return await call_next(ctx)
    finally:
        if ctx.request_id is not None:
            log.event("jsonrpc_message", logging.DEBUG, direction="outgoing", message=message)


def serve(
    name: str,
    sources: Sequence[Source],
    endpoint: Endpoint,
    settings: Settings,
    during: AbstractContextManager[None] | None = None,
) -> None:
    """Serve until stdin ends, or SIGINT or SIGTERM. `during` is entered once signals are handled.

    The process is expected to exit afterwards, since a thread may still be reading stdin.
    """
    calls = Calls(sources, settings)
    server = _protocol(name, calls, settings)
    http = HttpService(server, endpoint, sources) if endpoint.transport == "http" else None
    loop = asyncio.new_event_loop()
    stopped = asyncio.Event()

    def reread() -> None:
        log.event("sighup_received", action="refresh_states_from_disk")
        for source in sources:
            source.forget()

    async def run(*jobs: Coroutine[Any, Any, object]) -> None:
        tasks = [asyncio.create_task(job) for job in jobs]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        tasks[0].cancel()
        await asyncio.wait(tasks[:1])
        loop.set_exception_handler(lambda *_: None)
        done.pop().result()

    gc.freeze()  # A full collection of what the SDK has imported would stall a call.
    loop.add_signal_handler(signal.SIGHUP, reread)
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, http.stop if http else stopped.set)
    with closing(calls), during or nullcontext():
        try:
            loop.run_until_complete(
                run(calls.tend(), http.run() if http else serve_stdio(server), stopped.wait())
            )
        except* BrokenPipeError:
            pass
