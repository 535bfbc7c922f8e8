"""serve-mcp: the stages as MCP tools over working trees."""

from typing import Annotated

import typer

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline_cmds import serving
from siftline_cmds.cli.typer_apps import new_app, start

app = new_app()


@app.command()
def serve_mcp(
    directories: Annotated[list[str] | None, typer.Argument(metavar="[DIR]...", show_default=False)] = None,
    transport: serving.Transport = None,
    host: serving.Host = None,
    port: serving.Port = None,
    answers: serving.Answers = None,
    max_answer_bytes: serving.MaxAnswerBytes = None,
    serve_credentials: serving.ServeCredentials = None,
    token_file: serving.TokenFile = None,
    allowed_hosts: serving.AllowedHosts = None,
    allowed_origins: serving.AllowedOrigins = None,
    proxy_authenticates: serving.ProxyAuthenticates = None,
    ask: Annotated[bool, typer.Option(help="Offer ask_code, which downloads a small model.")] = True,
) -> None:
    """Serve directories, or the working directory, to an AI agent over MCP."""
    from siftline.serve import log
    from siftline.serve.answer_settings import ANSWER_BYTES, Settings
    from siftline.serve.endpoint import Endpoint
    from siftline.serve.protocol.server import serve
    from siftline.serve.runtime.worktree import working_trees

    log.start_logging()
    usual = Endpoint()
    endpoint = Endpoint(
        transport or ("http" if host or port else usual.transport),
        host or usual.host,
        port or usual.port,
        token_file,
        allowed_hosts or (),
        allowed_origins or (),
        bool(proxy_authenticates),
    )
    settings = Settings(answers or "compact", max_answer_bytes or ANSWER_BYTES, bool(serve_credentials), ask)
    serve("siftline", working_trees(directories or ()), endpoint, settings)


def main() -> None:
    start(app)
