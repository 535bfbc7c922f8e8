"""A stdin that stays open, as that of `tail -f` does. An answer that waits for its end hangs the read."""

import json
import subprocess
from contextlib import contextmanager
from threading import Timer

import pytest

FULL = "May  1 06:55:41 gate backup[21]: write failed: No space left on device"
FINE = "May  1 06:55:42 gate shop[22]: order accepted"
QUESTION = "a disk ran out of space"


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        watchdog = Timer(120, process.kill)
        watchdog.start()
        yield process
        watchdog.cancel()


def send(process, *lines):
    print(*lines, sep="\n", file=process.stdin, flush=True)


def read(process, count):
    return [process.stdout.readline().rstrip("\n") for _ in range(count)]


def test_hits_and_their_context_come_as_lines_arrive():
    with running("intentgrep", "-n", "-C1", QUESTION) as process:
        send(process, FINE, FINE, FULL)
        assert read(process, 2) == [f"2-{FINE}", f"3:{FULL}"]
        send(process, FINE, FINE, FINE, FULL)
        assert read(process, 4) == [f"4-{FINE}", "--", f"6-{FINE}", f"7:{FULL}"]
        assert process.communicate() == ("", None)
    assert process.returncode == 0


@pytest.mark.parametrize(("flag", "printed"), [("-q", ""), ("-m1", FULL + "\n")])
def test_an_early_stop_ends_the_command(flag, printed):
    with running("intentgrep", flag, QUESTION) as process:
        send(process, FINE, FULL, FULL)
        assert (process.wait(), process.stdout.read()) == (0, printed)


def test_prose_is_followed_too():
    with running("intentgrep", "A deployment failed.") as process:
        send(process, "The deployment did not fail.", "The deployment failed.")
        assert read(process, 1) == ["The deployment failed."]


def test_the_judge_stage_answers_at_a_pause():
    with running("judge", QUESTION) as process:
        send(process, *(json.dumps({"type": "span", "text": text}) for text in (FINE, FULL)))
        assert json.loads(read(process, 1)[0])["text"] == FULL
