"""Real Git remotes, real servers and the SDK's client, for the tests of the MCP commands."""

import base64
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


def git(directory, *arguments, **variables):
    done = subprocess.run(
        ["git", "-C", directory, *arguments], env={**os.environ, **variables}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def descendants(pid):
    rows = subprocess.run(
        ["ps", "-Ao", "pid=,ppid=,stat="], capture_output=True, text=True
    ).stdout.splitlines()
    parents = {int(child): int(parent) for child, parent, state in map(str.split, rows) if state[0] != "Z"}
    found = [pid]
    for each in found:
        found += [child for child, parent in parents.items() if parent == each]
    return found[1:]


def is_running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(state) and state[0] != "Z"


class Remote:
    """A repository to sync from. In `commit`, None deletes a file and a `Path` makes a link."""

    def __init__(self, path, files):
        self.path = Path(path).absolute()
        self.path.mkdir(parents=True)
        git(self.path, "init", "-qb", "main")
        self.commit(files)

    def commit(self, files, *options, date="2024-01-02T03:04:05Z"):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, Path):
                path.symlink_to(content)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        git(self.path, "add", "-Af")
        author = "-c", "user.name=test", "-c", "user.email=test@example.org"
        git(self.path, *author, "commit", "-qm", "change", *options, GIT_COMMITTER_DATE=date)
        self.head = git(self.path, "rev-parse", "HEAD")
        return self.head


def configure(remotes, extra="", branch="main", folder="."):
    """Write config/repos.toml for `{id: remote}`. `extra` goes in the last table."""
    tables = [
        f'[[repository]]\nid = "{id}"\nremote = "{getattr(remote, "path", remote)}"\nbranch = "{branch}"\n'
        f'hosting = "github"\nhosting_base_url = "https://example.org/{id}"\ndescription = "About {id}"\n'
        for id, remote in remotes.items()
    ]
    Path(folder, "config").mkdir(exist_ok=True)
    Path(folder, "config/repos.toml").write_text("\n".join(tables) + extra)


def write_secrets(text):
    Path("config/secrets.toml").write_text(text)
    Path("config/secrets.toml").chmod(0o600)


class _GitHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        given = self.headers.get("Authorization", "")
        host.logins.append(base64.b64decode(given[6:]).decode())
        if host.redirect:
            return self.answer(302, [("Location", host.redirect + self.path)])
        if host.logins[-1] != host.login:
            return self.answer(401, [("WWW-Authenticate", 'Basic realm="git"')])
        host.reached.set()
        host.may_answer.wait()
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": host.root,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | variables, capture_output=True
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        return self.answer(200, [line.split(": ", 1) for line in head.decode().splitlines()], content)

    do_POST = do_GET

    def answer(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", len(content))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class GitHost(ThreadingHTTPServer):
    """Git's smart HTTP on loopback, for one `user:password`. Clear `may_answer` to make it stall."""

    def __init__(self, root, login):
        super().__init__(("127.0.0.1", 0), _GitHandler)
        self.root, self.login, self.logins, self.redirect = os.path.abspath(root), login, [], None
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reached, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """Killed clients are expected."""

    def __exit__(self, *_):
        self.may_answer.set()
        self.shutdown()
        self.server_close()


class Session:
    """The SDK's client, without `await`. Calling it gives a tool's answer; `error` gives its failure."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def ask(self, method, *arguments):
        return self.portal.call(getattr(self.client, method), *arguments)

    def __call__(self, tool, repository="shop", **arguments):
        arguments |= {"repository": repository} if tool != "list_repositories" else {}
        result = self.ask("call_tool", tool, arguments)
        assert not result.is_error, result.content
        assert [json.loads(block.text) for block in result.content] == [result.structured_content]
        return result.structured_content

    def error(self, tool, repository="shop", **arguments):
        result = self.ask("call_tool", tool, {"repository": repository, **arguments})
        assert result.is_error and result.structured_content is None, result
        failure = json.loads(result.content[0].text)
        assert list(failure) == ["code", "message", "details"] and not failure["message"].endswith(".")
        return failure

    def text(self, tool, **arguments):
        """A compact answer."""
        result = self.ask("call_tool", tool, arguments)
        assert not result.is_error and result.structured_content is None, result
        (block,) = result.content
        return block.text

    def hits(self, pattern, **arguments):
        matches = self("search_code", pattern=pattern, **arguments)["matches"]
        return [f"{each['file_path']}:{each['line_number']}:{each['line_content']}" for each in matches]


@contextmanager
def connect(server, *, cwd=None, **options):
    """A session with a URL, or over stdio with a command given as a list."""
    if isinstance(server, list):
        variables = {**os.environ, "CODE_SEARCH_LOG_LEVEL": "ERROR"}
        server = StdioServerParameters(command=server[0], args=server[1:], env=variables, cwd=cwd)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Session(portal, client)


class HttpServer:
    """`codesearch-mcp serve` or `serve-mcp` on a free loopback port."""

    def __init__(self, *command, cwd=".", **variables):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp/"
        self.log = Path(cwd, f"server-{self.port}.log").absolute()
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--transport", "http", "--port", str(self.port)],
                stdin=subprocess.DEVNULL,
                stderr=log,
                cwd=cwd,
                env=os.environ | variables,
            )

    def events(self, name):
        lines = self.log.read_text().split("\n")[:-1]
        return [record["ctx"] for record in map(json.loads, lines) if record["msg"] == name]

    def post(self, tool, arguments, headers=None, url=None, timeout=60):
        """One call with no handshake, as an older client would send it."""
        message = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        headers = {"Accept": "application/json, text/event-stream", **(headers or {})}
        return httpx.post(
            url or self.url, json=message, headers=headers, timeout=timeout, verify=False, trust_env=False
        )

    def __enter__(self):
        wait_for(lambda: self.process.poll() is not None or '"listening"' in self.log.read_text())
        assert self.process.poll() is None, self.log.read_text()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()


def isolate(patch, home):
    """For a fixture that outlives a test, and so starts before the suite's own isolation."""
    for name in [name for name in os.environ if name.startswith(("CODE_SEARCH_", "SIFTLINE_", "GIT_"))]:
        patch.delenv(name)
    patch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
