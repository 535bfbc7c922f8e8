"""The options that `serve-mcp` and `codesearch-mcp serve` share."""

from typing import Annotated, Literal

import typer

from siftline.serve.answer_settings import ANSWER_BYTES, MAX_ANSWER_BYTES, MIN_ANSWER_BYTES, AnswerStyle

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
Answers = Annotated[AnswerStyle | None, typer.Option(help="compact text for a model, or json.")]
MaxAnswerBytes = Annotated[
    int | None,
    typer.Option(
        min=MIN_ANSWER_BYTES,
        max=MAX_ANSWER_BYTES,
        metavar="N",
        help=f"Page answers below this size; {ANSWER_BYTES} by default.",
    ),
]
ServeCredentials = Annotated[
    bool | None, typer.Option("--serve-credentials", help="Also serve files such as .env and private keys.")
]
