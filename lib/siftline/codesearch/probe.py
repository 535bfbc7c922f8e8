"""The reference client: lists a server's tools, or calls one."""

import json
import os
import sys
import textwrap
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from siftline.errors import SiftlineError
from siftline.text import printable

_SECONDS = 60


def _show(text: str) -> None:
    sys.stdout.buffer.write("".join(printable(line) + "\n" for line in text.split("\n")).encode())


def _typed(text: str, schema: dict[str, Any]) -> Any:
    """`pattern=404` stays a string, since the tool's schema says that it is one."""
    kinds = [option.get("type") for option in schema.get("anyOf", [schema])]
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return text if "string" in kinds else value


async def _talk(client: Client, tool: str | None, pairs: dict[str, str]) -> int:
    listed = {each.name: each for each in (await client.list_tools()).tools}
    if tool is None:
        _show(f"Tools ({len(listed)}):")
        for name, each in listed.items():
            first, *rest = textwrap.wrap(each.description or "", 100) or [""]
            _show("\n      ".join((f"  - {name}: {first}", *rest)))
        return 0
    if tool not in listed:
        raise SiftlineError("usage", f"the server has no tool {tool}; it has {', '.join(listed)}")
    properties = listed[tool].input_schema.get("properties", {})
    arguments = {key: _typed(text, properties.get(key, {})) for key, text in pairs.items()}
    _show(f"tool: {tool}\narguments: {json.dumps(arguments, ensure_ascii=False)}")
    try:
        result = await client.call_tool(tool, arguments)
    except MCPError as error:
        _show(f"isError: True\n{error.code}: {error.message}")
        return 1
    _show(f"isError: {result.is_error}")
    for block in result.content:
        if isinstance(block, types.TextContent):
            _show(block.text)
    return int(result.is_error)


async def probe(
    url: str, command: Sequence[str], token: str | None, tool: str | None, pairs: dict[str, str]
) -> int:
    """Talk to the server that `command` starts, or else the one at `url`. Returns the exit status."""
    refusals: list[str] = []

    async def note(response: httpx2.Response) -> None:
        if response.status_code in (401, 403, 404, 421):
            refusals.append(f"HTTP {response.status_code} {response.reason_phrase}")

    try:
        async with AsyncExitStack() as stack:
            if command:
                server: Any = StdioServerParameters(
                    command=command[0], args=[*command[1:]], env=dict(os.environ)
                )
            else:
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                http = httpx2.AsyncClient(headers=headers, timeout=_SECONDS, event_hooks={"response": [note]})
                server = streamable_http_client(url, http_client=await stack.enter_async_context(http))
            client = await stack.enter_async_context(Client(server, read_timeout_seconds=_SECONDS))
            return await _talk(client, tool, pairs)
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, SiftlineError | BrokenPipeError):
            raise error from None
        cause = refusals[-1] if refusals else str(error) or type(error).__name__
        raise SiftlineError("no_server", f"cannot talk to the server: {cause}") from None
