"""No command reaches for the network once its models are on disk."""

import json
import os
import shlex
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

from programs import find
from siftline.judge.local import models

pytestmark = pytest.mark.skipif(
    not find("unshare") or subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode != 0,
    reason="needs network namespaces",
)

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
ASK = {"name": "ask_code", "arguments": {"repository": "shop", "question": "where is water boiled?"}}
SESSION = [
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/call", "params": ASK},
]
MIKU = {"version": 1, "root": "shop", "query": {"type": "literal", "text": "boil"}}
TEAM = """[[repository]]
id = "shop"
remote = "{remote}"
branch = "main"
hosting = "github"
hosting_base_url = "https://git.invalid/o/shop"
"""


def offline(sh, *commands):
    script = shlex.quote(str(Path(__file__).with_name("offline.py")))
    return sh(f"unshare -rn {shlex.quote(sys.executable)} {script}", "\n".join(commands)).json()


@pytest.fixture(autouse=True)
def home(isolated, tmp_path_factory, monkeypatch):
    """No setting of the machine's may turn telemetry off on siftline's behalf."""
    for name in list(os.environ):
        if name.upper().endswith(("_TELEMETRY", "_PROXY", "_OFFLINE", "DO_NOT_TRACK")) or name == "CI":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder := tmp_path_factory.mktemp("home")))
    return folder


def test_the_rig_sees_a_connection(sh):
    seen = offline(
        sh,
        """python -c 'import httpx; httpx.get("https://example.invalid")' 2>&-""",
    )
    assert seen["proxied"][0].startswith("CONNECT example.invalid:443")


def test_no_command_connects_to_anything(sh, tree, home):
    models.fetch(models.ENGLISH.embedding)
    tree(
        {
            "shop/kettle.py": "def boil_water(kettle):\n    kettle.heat(100)\n",
            "session": "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in SESSION),
            "miku.json": json.dumps(MIKU),
            "config/repos.toml": TEAM.format(remote=os.path.abspath("shop")),
        }
    )
    sh("cd shop && git init -qb main && git add . && git commit -qm first")
    # The model runtime first reports about ten seconds after it loads, so the servers are kept waiting.
    servers = (
        "talk() { cat session; sleep 20; }; talk | serve-mcp shop & talk | codesearch-mcp serve && wait $!"
    )
    commands = [
        "walk shop | match boil | chunk --unit symbol | judge 'boil water' | rank | render",
        "intentgrep -r 'heat the kettle' shop && jevgrep -r --plan 'heat the kettle' shop",
        "siftline-index shop && siftline-rg boil shop && siftline --ask 'boil water' shop",
        "miku-grep < miku.json && codesearch-sync",
        servers,
    ]
    assert {entry.name for entry in distribution("siftline").entry_points} <= set(" ".join(commands).split())
    seen = offline(sh, *commands)
    assert {command: output for command, output in seen["outputs"].items() if output[0]} == {}
    assert "boil_water" in seen["outputs"][servers][1]
    assert (seen["proxied"], seen["direct"]) == ([], 0)
    assert list(home.iterdir()) == []
    assert os.listdir(os.environ["XDG_CACHE_HOME"]) == ["siftline"]
