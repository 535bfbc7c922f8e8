"""What release 3250e8b stored still opens.

That release wrote `stored/`: `workspace.tar.gz` in two syncs under `config/`, `status.json` with
`codesearch-mcp status`, each `records/*.ndjson` in the clone, and the `.txt` beside it with `render`.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from mcp_rig import Remote, connect
from siftline.codesearch.config import load_server

STORED = Path(__file__).parent / "stored"
STATUS = json.loads((STORED / "status.json").read_text())


@pytest.fixture(autouse=True)
def unpacked(tree):
    shutil.copytree(STORED / "config", "config")
    Path("config/secrets.toml").chmod(0o600)
    with tarfile.open(STORED / "workspace.tar.gz") as archive:
        archive.extractall(filter="data")


def change_times(session):
    files = session("list_files", pattern="*")["files"]
    return {file["file_path"]: file["last_modified"] for file in files}


def test_the_workspace_is_served_whole_under_its_configuration(sh):
    assert sh("codesearch-mcp status").json() == STATUS
    assert load_server(None).allowed_hosts == ["search.example.org"]
    with connect(["codesearch-mcp", "serve"]) as session:
        assert session.hits("緑茶|boil.cup") == ["kettle.py:6:    boil(cup)  # お茶", "menu.sjis:1:緑茶"]
        assert change_times(session) == {
            "kettle.py": "2024-02-03T04:05:06Z",
            "menu.sjis": "2024-01-02T03:04:05Z",
            "notes.md": "2024-01-02T03:04:05Z",
        }


def test_a_sync_carries_the_workspace_on_even_to_another_remote(sh):
    files = {name: Path("workspace/shop", name).read_bytes() for name in ("kettle.py", "menu.sjis")}
    remote = Remote("moved", files)
    remote.commit({"notes.md": "Steep it.\n"}, date="2024-03-04T05:06:07Z")
    sh("sed -i.old 's|^remote = .*|remote = \"moved\"|' config/repos.toml")
    done = sh("codesearch-sync")
    assert (done.json()[0]["head_commit"], done.err) == (remote.head, "")
    with connect(["codesearch-mcp", "serve"]) as session:
        assert change_times(session) == {
            "notes.md": "2024-03-04T05:06:07Z",
            "kettle.py": "2024-02-03T04:05:06Z",
            "menu.sjis": "2024-01-02T03:04:05Z",
        }


@pytest.mark.parametrize("name", ["files", "hits", "ranked"])
def test_records_are_shown_as_they_were(sh, name):
    done = sh(f"render < '{STORED}/records/{name}.ndjson'")
    assert (done.status, done.out) == (0, (STORED / f"records/{name}.txt").read_text())


def test_records_pass_through_the_stages(sh):
    def piped(name, stages):
        return sh(f"cd workspace/shop; cat '{STORED}/records/{name}.ndjson' | {stages}")

    assert piped("files", "match 'boil.cup' | render").lines == ["kettle.py:6:    boil(cup)  # お茶"]
    widened = piped("hits", "match cup | chunk --unit symbol | rank").records("span")
    assert [(span["symbol"], span["line"], span["end_line"]) for span in widened] == [("pour", 5, 6)]
    assert "def pour(cup):" in piped("ranked", "render --budget 500").out
