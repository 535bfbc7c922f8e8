import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

pytest_plugins = ["jev_double"]

DEPLOYS = "The deployment failed.\nThe deployment succeeded.\nThe deployment did not fail.\n"
FAILED = "--task filter 'The line explicitly describes a failed deployment.'"


def texts(done):
    return [span["text"] for span in done.records("span")]


def ndjson(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_it_is_local_even_with_a_key(sh, jev):
    assert texts(sh(f"chunk - | judge {FAILED}", stdin=DEPLOYS)) == ["The deployment failed."]
    assert not jev.raw


def test_a_local_plan_counts_what_is_cached_and_the_cache_holds_no_text(sh):
    def cached(flags=""):
        return sh(f"chunk - | judge --plan {flags} {FAILED}", stdin=DEPLOYS).records("plan")[0]["cached"]

    assert cached() == 0
    sh(f"chunk - | head -2 | judge {FAILED}", stdin=DEPLOYS)
    assert (cached(), cached("--no-cache")) == (2, 0)
    stored = [path.read_bytes() for path in Path(os.environ["XDG_CACHE_HOME"], "siftline/judge").iterdir()]
    assert stored and not any(b"deployment" in data for data in stored)


def test_other_records_keep_their_places(sh, jev):
    records = [{"type": "a"}, {"type": "span", "text": "hit", "mine": 1}, {"type": "b"}]
    done = sh(
        "judge --backend jev hit", stdin=ndjson(*records, {"type": "span", "text": "no"}, {"type": "c"})
    )
    assert done.records()[:-1] == [records[0], {**records[1], "score": 0.9}, records[2], {"type": "c"}]


def test_all_checks_threshold_and_invert(sh, jev):
    done = sh("chunk - | judge --backend jev --all --check has_b=b a", stdin="a\nb\n")
    found = [(s["score"], s["selected"], s["checks"]) for s in done.records("span")]
    assert found == [(0.9, True, {"has_b": 0.1}), (0.1, False, {"has_b": 0.9})]
    assert texts(sh("chunk - | judge --backend jev -v --threshold 0.7 x", stdin="=0.7\n=0.69\n")) == ["=0.69"]


def test_an_early_stop_counts_what_was_not_judged(sh, jev, tree):
    tree({"a": "hit 1\nhit 2\nhit 3\n", "b": "no\nhit 4\n"})
    done = sh("chunk a b | judge --backend jev -m 1 --batch-size 1 --concurrency 1 hit")
    assert (texts(done), jev.texts) == (["hit 1", "hit 4"], ["hit 1", "no", "hit 4"])
    assert done.records("summary")[-1]["unjudged"] == 2


def test_credentials_and_links_never_leave(sh, jev, tree):
    tree({".env": "hit secret\n", "a": "hit\n", "target": "hit linked\n"})
    os.symlink("target", "link")
    done = sh("chunk .env a link | judge --backend jev hit")
    assert texts(done) == jev.texts == ["hit"]
    held = [(record["path"], record["code"]) for record in done.records("diagnostic")]
    assert held == [(".env", "credential_held_back"), ("link", "symlink_held_back")]
    assert done.records("summary")[-1]["held_back"] == 2


def test_the_local_judge_is_guarded_on_request(sh, tree):
    tree({".env": "x\n"})
    plans = [sh(f"chunk .env | judge --plan {flag} x").records("plan")[0] for flag in ("", "--guard")]
    assert [plan["candidates"] for plan in plans] == [1, 0]


def test_nothing_is_sent_after_an_earlier_stage_fails(sh, jev):
    done = sh("chunk --input jsonl - | judge --backend jev hit", stdin='{"text": "hit"}\nbroken\n')
    assert (done.status, jev.raw) == (2, []) and "nothing was sent" in done.err


def test_only_a_terminal_gets_a_progress_bar(sh, jev, tree):
    tree({"a": "hit\n"})
    command = "chunk a | judge --backend jev --no-cache hit"
    jev.script = [{"delay": 0.6}] * 2
    assert sh(command).err == ""
    ours, theirs = pty.openpty()
    with open(ours, "rb", 0) as screen, open(theirs, "wb") as terminal:
        subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=terminal, check=True)
        subprocess.run(command, shell=True, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
        terminal.write(b"end")
        terminal.flush()
        assert b"judging" in screen.read(4096)


def test_the_bar_makes_way_for_records_on_the_same_screen(jev, tree):
    tree({"a": "hit 1\nhit 2\nhit 3\n"})
    jev.script = [{"delay": 0.6}]
    command = "chunk a | judge --backend jev --batch-size 1 hit; echo end"
    ours, theirs = pty.openpty()
    with open(ours, "rb", 0) as screen, open(theirs, "wb") as terminal:
        subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=terminal, check=True)
        subprocess.run(command, shell=True, stderr=terminal, stdout=terminal, check=True)
        shown = b""
        while not shown.endswith(b"end\r\n"):
            shown += screen.read(4096)
    rows = [json.loads(row.rpartition(b"\r")[2]) for row in shown.split(b"\r\n")[:-2]]
    assert b"judging" in shown and [row["type"] for row in rows] == ["span"] * 3 + ["summary"] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "no query"),
        ("' '", "blank"),
        ("--backend jev x", "needs TYPESAFE_API_KEY"),
        ("--instructions strict x", "cannot follow instructions"),
        ("--layout shared x", "--layout is for Jev"),
        ("--retries 0 x", "--retries is for Jev"),
        ("--model jev-1.13.0 x", "is for Jev"),
        ("--threshold nan x", "from 0 to 1"),
        ("--check nameless x", "NAME=CONDITION"),
        ("x", "put `chunk` before it"),
    ],
)
def test_bad_input(sh, arguments, cause):
    done = sh(f"judge {arguments}", stdin=ndjson({"type": "file", "path": "a"}))
    assert (done.status, done.err.count("\n"), done.records()[-1]["severity"]) == (2, 1, "error")
    assert cause in done.err
