"""Streamable HTTP. It keeps no session, so any replica can answer any request."""

import asyncio
import hmac
import socket
from collections.abc import Coroutine, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar, cast

import uvicorn
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from siftline.errors import SiftlineError
from siftline.serve import log
from siftline.serve.endpoint import Endpoint
from siftline.serve.runtime.source import Source

_Result = TypeVar("_Result")
_GRACE_SECONDS = 35
_HEALTH_PATHS = ("/health", "/healthz")


async def unless_disconnected(request: Request, work: Coroutine[Any, Any, _Result]) -> _Result:
    """Stop a call when its client hangs up, which the SDK does not do for the older protocol revisions."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    call, watcher = asyncio.create_task(work), asyncio.create_task(watch())
    try:
        await asyncio.wait((call, watcher), return_when=asyncio.FIRST_COMPLETED)
        if not call.done():
            raise MCPError(code=types.CONNECTION_CLOSED, message="The client closed the connection")
        return call.result()
    finally:
        call.cancel()
        watcher.cancel()


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _security(endpoint: Endpoint) -> TransportSecuritySettings:
    def any_port(names: Sequence[str]) -> list[str]:
        return [form for name in names for form in (name, f"{name}:*")]

    hosts = ["127.0.0.1", "localhost", "[::1]", _bracketed(endpoint.host)]
    origins = [f"http://{host}" for host in hosts]
    return TransportSecuritySettings(
        allowed_hosts=any_port([*hosts, *endpoint.allowed_hosts]),
        allowed_origins=[
            *any_port(origins),
            *(origin.removesuffix("/") for origin in endpoint.allowed_origins),
        ],
    )


class _WholeWrites:
    """A transport that sends the writes of one turn of the loop together.

    uvicorn writes an answer's head and body apart. If the server is killed between the two, a proxy has
    already passed the head on, and can no longer retry the call on another replica.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._pending: list[bytes] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._pending:
            asyncio.get_running_loop().call_soon(self._flush)
        self._pending.append(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        data, self._pending = b"".join(self._pending), []
        if not self._transport.is_closing():
            self._transport.write(data)


class _Protocol(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _WholeWrites(transport)))


class _Uvicorn(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The signals are the caller's."""
        return nullcontext()


class HttpService:
    """Binds at once, so that a refusal comes before anything else is started."""

    def __init__(self, server: Server[Any], endpoint: Endpoint, sources: Sequence[Source]) -> None:
        self._token = endpoint.token()
        self._sources = sources
        security = _security(endpoint)
        self._guard = TransportSecurityMiddleware(security)
        self._app = server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            json_cancel_on_disconnect=True,
            transport_security=security,
        )
        address = f"{_bracketed(endpoint.host)}:{endpoint.port}"
        try:
            family = socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET
            self._socket = socket.create_server((endpoint.host, endpoint.port), family=family, backlog=1024)
        except (OSError, TypeError) as error:
            raise SiftlineError("cannot_listen", f"cannot listen on {address}: {error}") from None
        # asyncio sets this only on sockets made with an explicit protocol. Without it, answers wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._url = f"http://{address}/mcp/"
        config = uvicorn.Config(
            self._route,
            interface="asgi3",
            http=_Protocol,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        self._uvicorn = _Uvicorn(config)

    async def run(self) -> None:
        log.event("listening", url=self._url, bearer_token=bool(self._token))
        await self._uvicorn.serve([self._socket])

    def stop(self) -> None:
        """Finish the calls under way first, unless asked twice."""
        self._uvicorn.force_exit = self._uvicorn.should_exit
        self._uvicorn.should_exit = True

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            if response := await self._own_response(Request(scope)):
                return await response(scope, receive, send)
            if scope["path"] == "/mcp/":
                scope = {**scope, "path": "/mcp", "raw_path": b"/mcp"}
        return await self._app(scope, receive, send)

    async def _own_response(self, request: Request) -> Response | None:
        if request.scope["path"] in _HEALTH_PATHS:
            # Open to load balancers, which know no token and may send any Host. It tells only counts.
            states = [(await source.entry())["status"]["state"] for source in self._sources]
            return JSONResponse({"status": "ok", "repositories": len(states), "ready": states.count("ready")})
        if refusal := await self._guard.validate_request(request):
            return refusal
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self._token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self._token.encode())
        ):
            return JSONResponse(
                {"error": "a valid bearer token is needed"}, 401, {"WWW-Authenticate": "Bearer"}
            )
        return None
