"""A command that a resident process answers cannot be told from one that runs by itself."""

import json
import mmap
import os
import platform
import random
import shlex
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from changing_tree import WORDS, change, plant
from siftline.index.watcher import Watcher
from siftline_cmds.resident import marks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="watching needs Linux")
ALONE = "export XDG_CACHE_HOME=/nonexistent; "
FILES = {"a.txt": "green tea\nblack tea\n", "d/b.py": "tea = 1\n", "d/.h": "tea\n", ".gitignore": "*.log\n"}


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def request(word):
    return shlex.quote(json.dumps({"version": 1, "root": ".", "query": {"type": "literal", "text": word}}))


def signal_all(root, number):
    with suppress(ProcessLookupError):
        if pid := marks.resident_pid(root):
            os.killpg(pid, number)


@pytest.fixture
def watch(tree, sh):
    """Watches the folder `t`, which becomes the working directory."""
    root = str(tree({}) / "t")
    os.mkdir(root)
    os.chdir(root)

    def start(files=()):
        tree({f"t/{name}": text for name, text in dict(files).items()})
        assert sh("siftline-index --watch").out.endswith("; watched\n")
        return root

    yield start
    marks.unwatch(root)


@pytest.fixture
def relayed(sh):
    """Runs a command until the resident process answers it. A busy machine may make a client give up."""

    def run(command):
        def attempt():
            done = sh(f"PYTHONPROFILEIMPORTTIME=1 {command}")
            return "siftline_cmds.resuming" not in done.err and done

        return until(attempt)

    return run


def test_nothing_resident_starts_unasked(tree, sh):
    tree(FILES)
    assert sh(
        "siftline-index >/dev/null; siftline -c tea a.txt; siftline-index --status | grep watched"
    ).lines[1:] == ["watched  no"]
    assert marks.resident_pid(".") is None


# Runs a command under a seccomp filter that answers socket(2), which is call 41, with EPERM.
WITHOUT_SOCKETS = """
import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 41), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the filter is for x86-64")
def test_a_command_that_may_open_no_socket_searches_by_itself(watch, sh):
    watch(FILES)
    sandbox = shlex.join([sys.executable, "-c", WITHOUT_SOCKETS])
    done = sh(f"{sandbox} sh -c 'siftline-rg green .; walk | match green | render'")
    assert (done.out, done.err) == ("./a.txt:green tea\na.txt:1:green tea\n", "")


def test_the_client_imports_almost_nothing(watch, relayed):
    watch(FILES)
    done = relayed("siftline green")
    assert done.out == "a.txt:1:green tea\n"
    imported = [line.split("|")[-1].strip() for line in done.err.splitlines()]
    assert imported[-3:] == ["siftline_cmds", "siftline_cmds.client", "_socket"]
    assert not {"re", "siftline", "typing"}.intersection(imported)


def test_it_cannot_be_told_from_a_local_run(watch, sh, relayed):
    watch(FILES)
    relayed("siftline tea")
    Path("../config").write_text("--ignore-case\n")
    for command in (
        "siftline tea",
        "siftline --color always -C1 green",
        "siftline nothing",
        "siftline 'tea(' ; siftline --no-such-flag; siftline tea missing",
        "cd d; siftline tea ..; siftline tea",
        "cd ..; siftline -l tea t",
        "siftline-rg --sort path tea; siftline-rg --sort path --files --hidden",
        "walk; walk -t py | match tea | render",
        f"echo {request('tea')} | miku-grep; echo '{{' | miku-grep",
        "siftline --version; siftline --help",
        "SIFTLINE_CONFIG_PATH=../config siftline GREEN; siftline GREEN",
        "echo white tea | siftline tea; siftline tea <(echo red tea) | cut -d: -f3",
        "siftline tea > out.txt; cat out.txt; rm out.txt",
        "siftline tea > /dev/full",
        'python -c \'import pty; pty.spawn(["siftline", "tea"])\'',
    ):
        line = f"exec </dev/null 2>&1; {command.replace(';', '; echo $?;')}"
        watched, alone = sh(line), sh(ALONE + line)
        assert (watched.out, watched.status) == (alone.out, alone.status), command


def test_a_closed_pipe_and_ctrl_c_end_it_as_usual(watch, sh):
    watch({"a": "tea\n" * 300_000})
    assert sh("siftline tea . | head -n 1; echo ${PIPESTATUS[0]}").out == "a:1:tea\n0\n"
    for number in (signal.SIGINT, signal.SIGTERM):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(["siftline", "tea", "."], **pipes) as search:
            search.stdout.readline()
            search.send_signal(number)
            assert search.wait(30) == 128 + number
            assert search.stderr.read() == b"siftline: interrupted, so the answer is incomplete\n"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_search_goes_on_from_the_same_byte_and_holds_up_no_other(watch, relayed, number):
    root = watch({f"f{n}": "tea\n" * 100_000 for n in range(8)} | {"g": "milk\n"})
    relayed("siftline milk .")
    with subprocess.Popen(["siftline", "tea", "."], stdout=subprocess.PIPE) as search:
        first = search.stdout.readline()
        assert relayed("siftline milk .").out == "g:1:milk\n"
        signal_all(root, number)
        lines = (first + search.stdout.read()).decode().splitlines()
    assert search.returncode == 0
    assert lines == [f"f{n}:{line}:tea" for n in range(8) for line in range(1, 100_001)]


def overflow():
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for name in ("x", "y") * (limit // 2 + 1):
        os.close(os.open(f"p/{name}.log", os.O_WRONLY | os.O_CREAT))


@pytest.mark.parametrize("seed", range(2))
def test_it_is_never_stale(tree, watch, sh, relayed, seed):
    rng = random.Random(seed)
    plant(lambda files: tree({f"t/{name}": text for name, text in files.items()}), rng)
    sh("git init -q; git add -f .; git commit -qm first")
    root = watch()
    mishaps = ["checkout", "overflow", "kill", "stop", *["none"] * 4]
    for mishap in rng.sample(mishaps * 2, 16):
        if mishap in ("overflow", "stop"):
            signal_all(root, signal.SIGSTOP)
        if mishap == "overflow":
            overflow()
        elif mishap == "checkout":
            commits = sh("git add -A; git commit -qm next >&2; git rev-list --all --topo-order").lines
            assert sh(f"git checkout -qf {rng.choice(commits)}").status == 0
        for _ in range(3):
            # Builds take turns, so one would wait for ever behind a build that has been stopped.
            change(rng, may_build=mishap not in ("overflow", "stop"))
        if mishap == "overflow":
            signal_all(root, signal.SIGCONT)
        word = rng.choice(WORDS)
        commands = f"siftline {word} .; walk | match -i {word}; siftline-rg --sort path -c {word} p"
        commands = f"exec 2>&1; {commands}; echo {request(word)} | miku-grep"
        with ThreadPoolExecutor() as threads:
            watched = threads.submit(sh, commands)
            time.sleep(rng.random() / 20)
            if mishap == "kill":
                signal_all(root, signal.SIGKILL)
        assert watched.result().out == sh(ALONE + commands).out, mishap
        signal_all(root, signal.SIGCONT)
        relayed("siftline -c alpha .")


def test_32_commands_at_once_during_edits(watch, sh):
    watch({f"d{n % 4}/f{n}": "old\n" for n in range(32)})

    def edit_and_search(n):
        return sh(
            f"mkdir d{n % 4}/e{n}; echo new{n}. | tee d{n % 4}/f{n} >d{n % 4}/e{n}/g; siftline -Fl new{n}. ."
        )

    with ThreadPoolExecutor(32) as threads:
        for n, done in enumerate(threads.map(edit_and_search, range(32))):
            assert done.lines == [f"d{n % 4}/e{n}/g", f"d{n % 4}/f{n}"]


def test_writes_that_inotify_does_not_report(tree, watch, relayed):
    tree({"t/d/linked": "alpha\n", "t/d/later": "alpha\n", "t/d/mapped": "alpha\n"})
    os.link("d/linked", "../outside")
    watch()
    Path("../outside").write_text("bravo\n")
    assert relayed("siftline -l bravo .").out == "d/linked\n"
    os.link("d/later", "inside")
    Path("inside").write_text("delta\n")
    assert relayed("siftline -l delta .").lines == ["d/later", "inside"]
    with open("d/mapped", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:5] = b"kilos"
        until(lambda: relayed("siftline -l kilos .").out == "d/mapped\n")


def test_it_refreshes_the_index_and_starts_again_on_demand(tree, watch, sh, relayed):
    root = watch(FILES)
    tree({f"t/new/{n}": "oolong\n" for n in range(40)})
    until(lambda: sh("siftline-index --status").lines[-1] == "changed  0 (0.0%)")
    signal_all(root, signal.SIGKILL)
    assert sh("siftline -l oolong . | wc -l").out == "40\n"
    assert len(relayed("siftline -l oolong .").lines) == 40
    assert f"watched  yes, by process {marks.resident_pid(root)}" in sh("siftline-index --status").lines


def test_a_tree_may_hold_the_cache(watch, sh, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath(".cache"))
    root = watch(FILES)
    assert marks.resident_pid(root)
    sh("siftline-index")
    watcher = Watcher(root)
    watcher.sync()
    assert watcher.refresh_due() is None
    watcher.close()
    marks.unwatch(root)


@pytest.mark.parametrize("end", ["siftline-index --no-watch", "rm -r $XDG_CACHE_HOME/siftline", "rm -r $PWD"])
def test_what_ends_it(watch, sh, end):
    pid = marks.resident_pid(watch(FILES))
    assert os.stat(os.path.dirname(marks.mark_of("."))).st_mode & 0o077 == 0
    sh(end)
    until(lambda: not os.path.exists(f"/proc/{pid}/cwd"))


def test_another_installation_answers_by_itself(watch, sh, relayed, tmp_path):
    watch(FILES)
    relayed("siftline tea .")
    shutil.copytree(Path(marks.__file__).parents[1], tmp_path / "other" / "siftline_cmds")
    done = sh(f"PYTHONPATH={tmp_path}/other PYTHONPROFILEIMPORTTIME=1 siftline green .")
    assert (done.out, "siftline_cmds.resuming" in done.err) == ("a.txt:1:green tea\n", True)


def test_nothing_that_one_search_learnt_outlives_its_cause(watch, relayed, sh):
    watch(FILES)
    commit = "git init -q; git add .; git commit -qm one; git remote add origin git@github.com:shop"
    sh(f"{commit}/outer; touch ../rules")
    searches = ["--links tea", "--rev HEAD --links tea d", "--rev HEAD --ignore-file ../rules tea"]
    for step in ("true", f"cd d; {commit}/inner", "rm -rf d/.git; echo a.txt > ../rules"):
        sh(step)
        for flags in searches:
            assert relayed(f"siftline {flags}").out == sh(f"{ALONE}siftline {flags}").out


def test_a_preprocessor_runs_as_the_user_would_run_it(watch, relayed, sh):
    watch({"a.txt": ""})
    sh("printf '#!/bin/sh\\numask\\n' > ../pre; chmod +x ../pre")
    relayed("siftline tea")
    assert sh("umask 027; siftline --pre ../pre 0").out == "a.txt:1:0027\n"


def test_a_configuration_on_a_descriptor_is_read(watch, relayed, sh):
    watch(FILES)
    relayed("siftline tea")
    assert sh("env SIFTLINE_CONFIG_PATH=<(echo -c) siftline tea a.txt").out == "a.txt:2\n"
