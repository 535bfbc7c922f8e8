"""Proxies, certificates and deadlines, and what is asked of the hub. Every server here is on loopback."""

import json
import os
import socketserver
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from programs import needs
from siftline.errors import SiftlineError
from siftline.judge.jev.service import endpoint_from, proxy_for
from siftline.judge.jev.transport import JevClient
from siftline.judge.local import models
from siftline.judge.local.download import download
from siftline.judge.local.model_files import POOLING, SOURCE_FILES

pytest_plugins = ["jev_double"]

NOUL = {"a": {"type": "noul", "instructions": "Is it?"}}
SPAN = json.dumps({"type": "span", "text": "retry(fetch)"})


@contextmanager
def serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        server.seen = []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


class RefusingSocks(socketserver.BaseRequestHandler):
    """Notes where the client wants to go, and goes nowhere."""

    def handle(self):
        self.request.recv(100)
        self.request.sendall(b"\5\0")
        self.server.seen.append(self.request.recv(300)[5:-2].decode())
        self.request.sendall(b"\5\2\0\1" + bytes(6))


class GatedHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.seen.append((self.path, self.headers["User-Agent"]))
        self.send_response(401)
        self.send_header("X-Error-Code", "GatedRepo")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_jev_goes_through_a_socks_proxy(no_proxies, monkeypatch, scheme):
    with serving(RefusingSocks) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy.address}")
        monkeypatch.setenv("NO_PROXY", "fd00::/8,10.0.0.0/8,[::1]")
        client = JevClient("key", base_url="https://jev.invalid", retries=0)
        with client, pytest.raises(SiftlineError, match="cannot reach"):
            client.evaluate("state", NOUL)
    assert proxy.seen == ["jev.invalid"]


def test_a_download_goes_through_a_socks_proxy(no_proxies, sh, tmp_path):
    with serving(RefusingSocks) as proxy:
        settings = f"ALL_PROXY=socks5://{proxy.address} NO_PROXY=fd00::/8 HF_ENDPOINT=https://hub.invalid"
        done = sh(f"{settings} HF_HOME={tmp_path} judge --model a/b retries", SPAN)
    assert set(proxy.seen) == {"hub.invalid"}
    assert done.status == 2 and "cannot download the model a/b" in done.err


@pytest.mark.parametrize(
    ("no_proxy", "url", "expected"),
    [
        ("fd00::/8", "https://jev.invalid", "http://proxy.invalid:3128"),
        ("fd00::/8", "https://[fd00::7]:8443", None),
        ("a.invalid, 10.0.0.0/8", "https://10.1.2.3", None),
        (".corp.invalid", "https://jev.corp.invalid", None),
        ("*", "https://jev.invalid", None),
        ("", "https://localhost", None),
    ],
)
def test_no_proxy_takes_names_and_ranges(no_proxies, monkeypatch, no_proxy, url, expected):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy_for(endpoint_from(url)) == expected


@needs("openssl")
def test_a_local_endpoint_is_trusted_through_ssl_cert_file(jev, sh, monkeypatch):
    names = "-subj /CN=local -addext subjectAltName=IP:127.0.0.1"
    sh(f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes {names} -keyout key -out cert")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert", "key")
    jev.socket = context.wrap_socket(jev.socket, server_side=True)
    monkeypatch.setenv("SSL_CERT_FILE", "cert")
    with JevClient(base_url=jev.url.replace("http", "https"), retries=0) as client:
        assert client.evaluate("state", NOUL)["answers"]["a"]["noul"] == 0.5


def test_the_timeout_covers_headers_that_trickle():
    class Trickle(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.sendall(b"HTTP/1.1 200 OK\r\n")
                for _ in range(100):
                    self.request.sendall(b"A: b\r\n")
                    time.sleep(0.05)

    with serving(Trickle) as server:
        client = JevClient("key", base_url=f"http://{server.address}", timeout_ms=300, retries=0)
        with client, pytest.raises(SiftlineError) as raised:
            client.evaluate("state", NOUL)
    assert raised.value.code == "timeout"


def test_the_hub_is_asked_for_the_pinned_commit_alone_and_a_gate_is_named(no_proxies, sh, tmp_path):
    model = models.ENGLISH.embedding
    with serving(GatedHub) as hub:
        settings = f"HF_ENDPOINT=http://{hub.address} HF_HOME={tmp_path} XDG_CACHE_HOME={tmp_path}"
        done = sh(f"{settings} AI_AGENT=some-agent judge retries", SPAN)
    assert {path for path, _ in hub.seen} == {f"/{model}/resolve/{models.REVISIONS[model]}/config.json"}
    assert not any("agent/" in agent for _, agent in hub.seen)
    assert done.status == 2 and "it is gated" in done.err and "HF_TOKEN" in done.err


def test_a_model_is_not_built_from_a_part_of_its_files(sh, tmp_path):
    source = models.source_of(models.ENGLISH.embedding)
    for name in SOURCE_FILES:
        whole = Path(download(source, name))
        part = tmp_path.joinpath("hub", *whole.parts[-4:])
        part.parent.mkdir(parents=True, exist_ok=True)
        part.symlink_to(whole.resolve())
    done = sh(f"HF_HUB_OFFLINE=1 HF_HOME={tmp_path} XDG_CACHE_HOME={tmp_path} judge retries", SPAN)
    assert done.status == 2 and f"the cache lacks its {POOLING}" in done.err
