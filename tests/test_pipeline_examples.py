import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from programs import find, needs

EXAMPLES = Path(__file__).parent.parent / "examples" / "pipelines"
PATTERN = """'it'"'"'s \\d{1,} \\$x'"""


@pytest.fixture
def many_hits(tree):
    """Enough files for several shards, and records larger than a pipe writes at once."""
    tree({f"{'d' * 200}/{n}": f"it's {n} $x {'y' * 9000 * (n % 5 == 0)}\nother\n" * 3 for n in range(1200)})


@needs("jq")
def test_jq(tree, sh):
    tree({"a": "x\n", "b": "x\nx\n"})
    assert sh(f"{EXAMPLES}/busiest-files.sh x").lines == ["2 b", "1 a"]


def test_xargs_mixes_no_records_and_summaries_add_up(many_hits, sh):
    whole = sh(f"siftline {PATTERN} --format json").json()
    sharded = sh(f"{EXAMPLES}/shard-xargs.sh {PATTERN} --format json").json()
    assert sorted(sharded["hits"], key=lambda hit: (hit["path"], hit["line"])) == whole["hits"]
    assert sharded["summary"]["match"] == whole["summary"]["match"] == {"files": 1200, "hits": 3600}


@needs("parallel")
def test_parallel(many_hits, sh, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PARALLEL_HOME", str(tmp_path_factory.mktemp("parallel")))
    assert sh(f"{EXAMPLES}/shard-parallel.sh {PATTERN}").out == sh(f"siftline --rank {PATTERN}").out != ""
    assert sh(f"{EXAMPLES}/shard-parallel.sh '('").status == 2


@pytest.fixture
def ssh_command(tmp_path_factory):
    """Starts an sshd of its own on loopback, and gives the command that logs in to it."""
    home = tmp_path_factory.mktemp("ssh")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = [
        f"ListenAddress 127.0.0.1:{port}",
        f"HostKey {home}/key",
        f"AuthorizedKeysFile {home}/key.pub",
    ]
    settings += ["StrictModes no", "PidFile none", "PasswordAuthentication no"]
    settings += [f'ForceCommand PATH={os.environ["PATH"]} bash -c "$SSH_ORIGINAL_COMMAND"']
    (home / "config").write_text("\n".join(settings))
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    client = (
        f"ssh -F none -q -p {port} -i {home}/key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
    )
    with subprocess.Popen([find("sshd"), "-D", "-f", home / "config"]) as server:
        for _ in range(100):
            if not subprocess.run(
                f"{client} 127.0.0.1 true", shell=True, stdin=subprocess.DEVNULL
            ).returncode:
                break
            time.sleep(0.1)
        yield client
        server.terminate()


@needs("parallel", "sshd")
def test_parallel_over_ssh(many_hits, sh, ssh_command, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PARALLEL_HOME", str(tmp_path_factory.mktemp("parallel")))
    done = sh(f"{EXAMPLES}/shard-parallel.sh {PATTERN} --sshlogin '2/{ssh_command} 127.0.0.1'")
    assert done.out == sh(f"siftline --rank {PATTERN}").out != "", done.err


@needs("vim")
def test_vims_quickfix(tree, sh):
    tree({"a.py": "tea()\n", "b.py": "def tea():\n    pass\n"})
    sh(f"vim -u NONE -N -es -c 'source {EXAMPLES}/quickfix.vim' -c 'grep tea' -c 'normal D' -c 'wq'")
    assert Path("b.py").read_text() == "def \n    pass\n"


def test_a_makefile_check(tree, sh):
    tree({"a.py": "requests.get(url)\n"})
    assert sh(f"make -sf {EXAMPLES}/check.mk").status == 0
    tree({"b.py": "requests.post(url, verify=False)\n"})
    done = sh(f"make -sf {EXAMPLES}/check.mk")
    assert (done.status, done.out) == (2, "b.py:1:requests.post(url, verify=False)\n")


def test_a_git_hook(tree, sh):
    tree({"a": "fine\n"})
    sh("git init -q")
    shutil.copy(EXAMPLES / "pre-commit", ".git/hooks")
    assert sh("git add a; git commit -qm a").status == 0
    tree({"a": "<" * 7 + " HEAD\n"})
    assert sh("git commit -qam b").status == 1
