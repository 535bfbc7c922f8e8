"""The options that `serve-mcp` and `codesearch-mcp serve` share."""

from typing import Annotated, Literal

import typer

Transport = Annotated[Literal["stdio", "http"] | None, typer.Option(help="stdio (the default) or http.")]
Host = Annotated[str | None, typer.Option(help="The address to listen on; 127.0.0.1 by default.")]
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="The port to listen on; 8000 by default.")]
TokenFile = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="The file with the bearer token; or set SIFTLINE_MCP_TOKEN."),
]
AllowedHosts = Annotated[
    list[str] | None, typer.Option("--allowed-host", metavar="NAME", help="Also accept this Host header.")
]
AllowedOrigins = Annotated[
    list[str] | None, typer.Option("--allowed-origin", metavar="URL", help="Also accept this Origin header.")
]
ProxyAuthenticates = Annotated[
    bool | None, typer.Option("--proxy-authenticates", help="Allow an open address with no token.")
]
