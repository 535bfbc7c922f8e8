"""codesearch-mcp: the MCP server over a team's synced repositories."""

from typing import Annotated

import typer

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline.errors import SiftlineError
from siftline_cmds import serving
from siftline_cmds.cli import process
from siftline_cmds.cli.typer_apps import new_app, start
from siftline_cmds.codesearch_sync import Repos, Secrets, WorkspaceRoot, configured, print_json, sync

app = new_app()


@app.command()
def serve(
    transport: serving.Transport = None,
    host: serving.Host = None,
    port: serving.Port = None,
    scheduler: Annotated[
        bool | None, typer.Option("--enable-scheduler/--no-enable-scheduler", help="Sync in this process.")
    ] = None,
    ask: Annotated[
        bool | None, typer.Option("--enable-ask/--no-enable-ask", help="Offer ask_code, which needs a model.")
    ] = None,
    answers: serving.Answers = None,
    max_answer_bytes: serving.MaxAnswerBytes = None,
    serve_credentials: serving.ServeCredentials = None,
    token_file: serving.TokenFile = None,
    allowed_hosts: serving.AllowedHosts = None,
    allowed_origins: serving.AllowedOrigins = None,
    proxy_authenticates: serving.ProxyAuthenticates = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="Settings; config/server.toml.")] = None,
    repos: Repos = None,
    secrets: Secrets = None,
    workspace_root: WorkspaceRoot = None,
) -> None:
    """Serve the synced repositories over MCP."""
    from siftline.codesearch.config import load_server

    with configured(repos, secrets, workspace_root) as team:
        settings = load_server(
            config,
            transport=transport,
            host=host,
            port=port,
            enable_scheduler=scheduler,
            enable_ask=ask,
            answers=answers,
            max_answer_bytes=max_answer_bytes,
            serve_credentials=serve_credentials,
            token_file=token_file,
            allowed_hosts=allowed_hosts or None,
            allowed_origins=allowed_origins or None,
            proxy_authenticates=proxy_authenticates,
        )
        from siftline.codesearch.team import serve_team

        serve_team(team, settings)


app.command()(sync)


@app.command()
def status(repos: Repos = None, secrets: Secrets = None, workspace_root: WorkspaceRoot = None) -> None:
    """Print each repository's state, from the disk alone."""
    from siftline.codesearch.workspace import Clone

    with configured(repos, secrets, workspace_root) as team:
        clones = [Clone(team.workspace_root, repository) for repository in team.repositories]
    print_json([clone.status(clone.state()) for clone in clones])


@app.command()
def probe(
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[-- COMMAND...]", show_default=False)
    ] = None,
    url: Annotated[str, typer.Option(show_default=False, help="The server's HTTP endpoint.")] = "",
    stdio: Annotated[bool, typer.Option("--stdio", help="Start COMMAND as the server.")] = False,
    list_only: Annotated[bool, typer.Option("--list", help="List the tools and call none.")] = False,
    tool: Annotated[
        str | None, typer.Option(metavar="NAME", help="The tool; search_code by default.")
    ] = None,
    arg: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="An argument; repeatable.")
    ] = None,
    token_file: serving.TokenFile = None,
) -> int:
    """List a server's tools, or call one."""
    if not stdio and (command or not url):
        raise SiftlineError("usage", "give --url URL, or --stdio -- COMMAND")
    if (stdio and not command) or not all("=" in pair for pair in arg or ()):
        process.say("--stdio needs a command after --" if stdio and not command else "--arg needs KEY=VALUE")
        return 1
    import asyncio
    import logging

    from siftline.codesearch.probe import probe
    from siftline.serve.endpoint import bearer_token

    logging.disable()
    pairs = dict(pair.split("=", 1) for pair in arg or ())
    tool = None if list_only or not (tool or pairs) else tool or "search_code"
    return asyncio.run(probe(url, command or (), bearer_token(token_file), tool, pairs))


def main() -> None:
    start(app)
