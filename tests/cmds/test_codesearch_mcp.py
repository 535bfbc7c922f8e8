import json
import os
import re
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from mcp_rig import (
    GitHost,
    HttpServer,
    Remote,
    configure,
    connect,
    descendants,
    free_port,
    is_running,
    wait_for,
    write_secrets,
)

SERVE = ["codesearch-mcp", "serve"]
SEARCH = {"repository": "shop", "pattern": "version"}
NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")


def version(number):
    """Every file changes, and one is renamed."""
    return {f"{name}.txt": f"version {number}\n" for name in (*range(40), f"only{number}")}


@pytest.fixture
def shop(sh):
    remote = Remote("remotes/shop", version(0))
    configure({"shop": remote})
    sh("codesearch-sync")
    return remote


def whole_version(answer):
    (text,) = {match["line_content"] for match in answer["matches"]}
    assert answer["total_matches"] == 41 and answer["matches"][-1]["file_path"] == f"only{text[8:]}.txt"
    assert all(answer["commit"] in match["git_url"] for match in answer["matches"])
    return int(text[8:]), answer["commit"]


@contextmanager
def under_load(call, clients=4):
    """Repeat a call from several threads. Gives the list of results, and raises what any call raised."""
    results, stop = [], threading.Event()

    def repeat():
        while not stop.is_set():
            results.append(call())

    with ThreadPoolExecutor(clients) as threads:
        loops = [threads.submit(repeat) for _ in range(clients)]

        def more(count):
            goal = len(results) + count
            wait_for(lambda: len(results) >= goal or any(loop.done() for loop in loops))
            return results

        try:
            yield more
        finally:
            stop.set()
        for loop in loops:
            loop.result()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_scheduler_syncs_with_a_token_and_http_serves_it(tree, mode):
    remote = Remote("remotes/shop", version(0))
    with GitHost("remotes", "x-access-token:s3cr3t") as host:
        configure({"shop": f"{host.url}/shop", "gone": "remotes/gone"})
        write_secrets('[secrets.shop]\nauth_type = "token"\ntoken = "s3cr3t"\n')
        host.may_answer.clear()
        server = HttpServer(*SERVE, "--enable-scheduler", CODE_SEARCH_LOG_LEVEL="debug")
        with server, connect(server.url, mode=mode) as session:
            assert session.client.server_info.name == "codesearch-mcp"
            assert session.error("list_tree")["details"] == {"repository": "shop", "state": "uninitialized"}
            host.may_answer.set()
            wait_for(lambda: len(server.events("scheduled_sync")) == 2)
            assert whole_version(session("search_code", pattern="version|s3cr3t")) == (0, remote.head)
            assert session.error("list_tree", "gone")["details"]["state"] == "failed"
    assert server.events("server_start")[0]["scheduler"] and server.events("tool_call_end")
    assert {event["direction"] for event in server.events("jsonrpc_message")} == {"incoming", "outgoing"}
    assert "s3cr3t" not in server.log.read_text() and "version 0" not in server.log.read_text()


def test_searches_during_syncs_and_a_force_push_see_one_commit(shop, sh):
    commits = {(0, shop.head)}
    with (
        connect(SERVE) as session,
        under_load(lambda: whole_version(session("search_code", **SEARCH)), 2) as more,
    ):
        for number in range(1, 4):
            shop.commit({**version(number), f"only{number - 1}.txt": None}, *["--amend"] * (number == 2))
            commits.add((number, shop.head))
            assert sh("codesearch-sync").status == 0
            assert whole_version(session("search_code", **SEARCH)) == (number, shop.head)
        assert set(more(5)) <= commits


def test_a_sync_killed_in_mid_checkout_leaves_a_whole_commit(shop, sh):
    """A Git filter stalls the checkout at one file, with others already written."""
    shop.commit({**version(1), "only0.txt": None})
    stalled = Path("stalled").absolute()
    stall = f'case "$PWD" in */shop) touch {stalled}; sleep 60;; esac; cat'
    Path("attributes").write_text("25.txt filter=stall\n")
    settings = {"core.attributesFile": os.path.abspath("attributes"), "filter.stall.smudge": stall}
    variables = {"GIT_CONFIG_COUNT": "2"}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    with connect(SERVE) as session:
        with subprocess.Popen(["codesearch-sync"], env=os.environ | variables) as running:
            wait_for(stalled.exists)
            assert whole_version(session("search_code", **SEARCH))[0] == 0
            running.kill()
        assert whole_version(session("search_code", **SEARCH))[0] == 0
        shop.commit({**version(2), "only1.txt": None})
        assert sh("codesearch-sync").status == 0
        assert whole_version(session("search_code", **SEARCH)) == (2, shop.head)


def test_the_index_is_built_and_follows_each_commit(shop, sh):
    long = "".join(f"filler {n}\n" for n in range(30_000))
    shop.commit({"old.sjis": "緑茶と紅茶\n".encode("shift_jis"), "long.log": f"{long}far down\n{long}"})
    configure({"shop": shop}, 'encodings = {"*.sjis" = "shift_jis"}')
    sh("codesearch-sync")
    with HttpServer(*SERVE) as server, connect(server.url) as session:
        wait_for(lambda: server.events("index_ready"))
        assert session.hits("緑茶と紅茶|far down") == ["long.log:30001:far down", "old.sjis:1:緑茶と紅茶"]
        shop.commit({"7.txt": "altogether different\n"})
        sh("codesearch-sync")
        assert session.hits("altogether") == ["7.txt:1:altogether different"]
        wait_for(lambda: 1 in [event["refreshed"] for event in server.events("index_ready")])
        assert session.hits("altogether") == ["7.txt:1:altogether different"]


def test_the_pid_file_belongs_to_one_live_server(shop, sh):
    pid_file = Path("workspaces/.serve.pid")
    with HttpServer(*SERVE) as first:
        with HttpServer(*SERVE):
            pass
        assert pid_file.read_text() == f"{first.process.pid}\n"
        assert json.loads(sh("codesearch-sync").err)["ctx"]["pid"] == first.process.pid
        wait_for(lambda: first.events("sighup_received"))
        children = descendants(first.process.pid)
    assert first.process.returncode == 0 and not pid_file.exists()
    wait_for(lambda: not any(map(is_running, children)))


def test_http_checks_the_token_the_host_and_the_origin(shop, tree, sh):
    tree({"token": "\ufeffopen-sesame\r\n", "config/server.toml": 'allowed_hosts = ["code.example.org"]\n'})
    with HttpServer(*SERVE, "--token-file", "token", "--allowed-origin", "https://app.example.org") as server:

        def status(url=None, **headers):
            return server.post(
                "search_code", SEARCH, {"Authorization": "Bearer open-sesame"} | headers, url
            ).status_code

        assert status() == status(server.url.rstrip("/")) == status(Host="code.example.org:443") == 200
        assert status(Host="localhost", Origin="https://app.example.org") == 200
        assert status(Authorization="") == status(Authorization="Bearer wrong") == 401
        assert (status(Host="other.example.org"), status(Origin="http://other.example.org")) == (421, 403)
        health = httpx.get(server.url.replace("mcp/", "health"), trust_env=False)
        assert health.json() == {"status": "ok", "repositories": 1, "ready": 1}

        assert "HTTP 401" in sh(f"codesearch-mcp probe --url {server.url}").err
        assert "\n  - list_tree: " in sh(f"codesearch-mcp probe --url {server.url} --token-file token").out
        taken = sh(f"codesearch-mcp serve --transport http --port {server.port}")
        assert taken.status == 2 and "cannot listen" in taken.err


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("", 2, "Missing command"),
        ("serve --port 70000", 2, "--port"),
        ("serve --transport http --host 0.0.0.0", 2, "config error: 0.0.0.0 is open to other machines"),
        ("serve --config missing.toml", 2, "config error: missing.toml"),
        ("status --repos missing.toml", 2, "config error: missing.toml"),
        ("probe", 2, "--url"),
        ("probe --stdio", 1, "needs a command"),
        ("probe --arg bare --stdio -- true", 1, "KEY=VALUE"),
        ("probe --stdio -- true", 2, "cannot talk to the server"),
    ],
)
def test_bad_usage_is_one_line(sh, arguments, status, cause):
    configure({"shop": "remotes/shop"})
    done = sh(f"codesearch-mcp {arguments}")
    assert (done.status, done.out, done.err.count("\n")) == (status, "", 1) and cause in done.err


def test_the_probe_types_arguments_by_the_schema(shop, sh):
    arguments = "--arg pattern=0 --arg repository=shop --arg max_results=1"
    done = sh(f"codesearch-mcp probe {arguments} --stdio -- codesearch-mcp serve")
    assert (done.status, done.lines[2]) == (0, "isError: False")
    assert json.loads(done.lines[3])["total_matches"] == 41
    done = sh("codesearch-mcp probe --tool list_tree --arg repository=nope --stdio -- codesearch-mcp serve")
    assert (done.status, done.lines[2]) == (1, "isError: True")


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_behind_nginx_a_replica_can_be_stopped_under_load(shop, tree, number):
    example = Path(__file__).parents[2] / "examples/codesearch/nginx.conf"
    with HttpServer(*SERVE) as first, HttpServer(*SERVE) as second:
        ports = {"8001": first.port, "8002": second.port, "8080": free_port()}
        site = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(ports[port[0]]), example.read_text())
        folders = " ".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        main = "daemon off; master_process off; pid nginx.pid; events {}"
        tree({"nginx.conf": f"{main} http {{ access_log off; {folders} {site} }}"})
        with subprocess.Popen([NGINX, "-p", os.getcwd(), "-c", "nginx.conf", "-e", "nginx.log"]) as nginx:
            try:
                wait_for(Path("nginx.pid").exists)
                with (
                    connect(f"http://127.0.0.1:{ports['8080']}/mcp/") as session,
                    under_load(lambda: whole_version(session("search_code", **SEARCH))) as more,
                ):
                    more(40)
                    children = descendants(first.process.pid)
                    first.process.send_signal(number)
                    first.process.wait(60)
                    assert set(more(40)) == {(0, shop.head)}
            finally:
                nginx.terminate()
        assert first.events("tool_call_end") and second.events("tool_call_end")
        wait_for(lambda: not any(map(is_running, children)))
