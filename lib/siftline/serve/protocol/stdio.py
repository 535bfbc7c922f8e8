"""MCP over standard input and output."""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import closing, nullcontext
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server


class _Pipes:
    """Standard input and output, used from the event loop.

    The SDK hands each read, write and flush to a thread, which is a third of the server's time for a call.
    """

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.dup(1)
        os.set_blocking(self._output, False)
        # A stray print or a child process must not touch the protocol's streams.
        with open(os.devnull, "r+b") as nowhere:
            for descriptor in (0, 1):
                os.dup2(nowhere.fileno(), descriptor)

    async def __aiter__(self) -> AsyncIterator[str]:
        reader = asyncio.StreamReader(limit=sys.maxsize)
        with open(self._input, "rb", buffering=0) as pipe:
            await asyncio.get_running_loop().connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(reader), pipe
            )
            async for line in reader:
                yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        unsent = memoryview(text.encode())
        while unsent:
            try:
                unsent = unsent[os.write(self._output, unsent) :]
            except BlockingIOError:
                await anyio.wait_writable(self._output)

    async def flush(self) -> None:
        """Nothing is held back."""

    def close(self) -> None:
        """Whoever writes to the same pipe after us expects it to block."""
        os.set_blocking(self._output, True)


def _is_pipe(descriptor: int) -> bool:
    return stat.S_IFMT(os.fstat(descriptor).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)


async def serve_stdio(server: Server[Any]) -> None:
    """Serve until the input ends. A file or a terminal is left to the SDK's own streams."""
    pipes: Any = _Pipes() if _is_pipe(0) and _is_pipe(1) else None
    with closing(pipes) if pipes else nullcontext():
        async with stdio_server(pipes, pipes) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())
