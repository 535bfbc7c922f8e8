"""Tests build a small tree, run the real commands in it, and compare what they print."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

BIN = str(Path(sys.executable).parent)


@pytest.fixture(scope="session")
def model_cache():
    """Where models are kept between tests, and between runs."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "siftline" / "models"
    path.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch, model_cache):
    """An empty cache but for the models, no Jev key and no personal Git settings."""
    hub = os.environ.get("HF_HOME") or str(model_cache.parent.parent / "huggingface")
    cache = tmp_path_factory.mktemp("cache")
    (cache / "siftline").mkdir(mode=0o700)
    (cache / "siftline" / "models").symlink_to(model_cache)
    for name in list(os.environ):
        if name.startswith(("TYPESAFE_", "CODE_SEARCH_", "SIFTLINE_", "GIT_", "NO_COLOR", "RIPGREP_")):
            monkeypatch.delenv(name)
    settings = {
        "HF_HOME": hub,
        "XDG_CACHE_HOME": str(cache),
        "XDG_CONFIG_HOME": str(cache / "config"),
        "PATH": BIN + os.pathsep + os.environ["PATH"],
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "test",
        "GIT_AUTHOR_EMAIL": "test@example.org",
        "GIT_COMMITTER_NAME": "test",
        "GIT_COMMITTER_EMAIL": "test@example.org",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """`tree({"a/b.txt": "text"})` writes files under the working directory, which starts empty."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return write


class Done:
    def __init__(self, process):
        self.status = process.returncode
        self.raw = process.stdout
        self.out = os.fsdecode(process.stdout)
        self.err = os.fsdecode(process.stderr)

    @property
    def lines(self):
        return self.out.split("\n")[:-1]

    def json(self):
        return json.loads(self.raw)

    def records(self, kind=None):
        return [record for record in map(json.loads, self.raw.splitlines()) if kind in (None, record["type"])]


@pytest.fixture
def sh(tree):
    """`sh("walk | match x")` runs a command line in bash, which must print no traceback or internal error.

    Its stdin is a pipe if there is text for it, and otherwise /dev/null.
    """

    def run(command, stdin=None, timeout=300):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        source = {"stdin": subprocess.DEVNULL} if data is None else {"input": data}
        done = Done(subprocess.run(["bash", "-c", command], capture_output=True, timeout=timeout, **source))
        assert "Traceback" not in done.err and "internal error" not in done.err, done.err
        return done

    return run
