import os
import signal
import subprocess
import time

import pytest

from programs import needs

pytestmark = needs("pgrep")


@pytest.fixture
def busy(tree):
    """Starts a command that is sure to have workers and unwritten output, and checks that none is left."""
    tree({f"{n % 9}/{n}": "x\n" * 2000 for n in range(600)})
    started = []

    def start(*words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        child = subprocess.Popen(
            words, env={**os.environ, "SIFTLINE_WORKERS": "2"}, start_new_session=True, **pipes
        )
        started.append(child)
        while not (workers := processes("-P", child.pid)):
            assert child.stdout.read1(1 << 16)
        return child, workers

    yield start
    for _ in range(100):
        if not (left := processes("-r", "R,S,D", "-g", started[0].pid)):
            break
        time.sleep(0.05)
    assert left == []


def processes(*flags):
    return list(
        map(int, subprocess.run(["pgrep", *map(str, flags)], capture_output=True, check=False).stdout.split())
    )


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_signal_leaves_no_worker_and_no_whole_looking_answer(busy, number, status):
    child, _ = busy("siftline", "x", "--format", "json")
    child.send_signal(number)
    out, err = child.communicate()
    assert (child.returncode, b'"complete"' in out, b"Traceback" in err) == (status, False, False)


def test_a_killed_worker_fails_the_stage(busy):
    child, workers = busy("match", "x", ".")
    os.kill(workers[0], signal.SIGKILL)
    out, err = child.communicate()
    assert (child.returncode, err) == (
        2,
        b"match: a worker process was killed, so the answer is incomplete\n",
    )
    assert b'"severity":"error"' in out.splitlines()[-1]


def test_a_closed_pipe_ends_it_quietly(busy):
    child, _ = busy("siftline", "x")
    child.stdout.close()
    assert (child.wait(), child.stderr.read()) == (0, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")
@pytest.mark.parametrize("command", ["siftline x", "walk", """miku-grep <<<'{}'"""])
def test_a_full_disk_is_an_error(tree, sh, command):
    tree({"a": "x\n"})
    done = sh(f"{command} >/dev/full")
    assert (done.status, "No space left" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("tr '\\0' a </dev/zero | render", "the limit for a record"),
        ("siftline -f /dev/zero", "the limit for a list"),
        ("miku-grep </dev/zero", "at most 16 MiB"),
        ("walk -g $(printf '{a,b}%.0s' {1..40})", "more than 1024 alternatives"),
        ("siftline '((a{999}){999}){999}'", "written out"),
        ("siftline $(printf '[%.0s' {1..9999})", "nested more than"),
    ],
)
def test_input_past_a_limit_is_refused_within_caps_on_memory_and_time(sh, command, cause):
    done = sh(f"ulimit -d 500000 -t 10; {command}")
    assert (done.status, cause in done.err) == (2, True)
