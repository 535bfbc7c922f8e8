"""grep's habits. The stand-in for Jev selects lines that hold the condition, so grep is the oracle."""

import hashlib
import os
import pty
import random
import signal
import subprocess

import pytest

pytest_plugins = ["jev_double"]


@pytest.fixture(autouse=True)
def files(tree, jev):
    tree({"a": "hit 1\nno\n\nhit 2\n", "b": "no\n", "empty": "", "d/c": "x\nhit 3\n", "-n": "-hit\n"})
    tree({"conditions": "1\nno\n"})


@pytest.mark.parametrize(
    "arguments",
    [
        *("hit a", "hit b", "-n hit a d/c", "-H hit a", "-Hh hit a b", "-hH hit a", "hit d/c a", "hit a -n"),
        *(
            "hit",
            "hit - a",
            "-H hit",
            "-H --label name hit",
            "-r hit d",
            "-rnl hit d",
            "-v hit a",
            "-vn hit a b",
        ),
        *("-e 1 -e no a b", "-f conditions a", "$'1\\nno' a", "-- -hit ./-n", "-e -hit -- -n", "-f - a"),
        *(
            "-c hit a b empty",
            "-c hit b",
            "-cv hit a",
            "-l hit a b",
            "-L hit a b empty",
            "-L hit b",
            "-lc hit a b",
        ),
        *("-q hit a", "-q hit b", "-qlc hit a", "-m1 hit a d/c", "-cm1 hit a", "-m1 -A1 hit a"),
        *("-nA1 hit a d/c", "-B1 hit a", "-C1 -A0 -n hit a", "-C0 hit a"),
        *("-Z -n -C1 hit a d/c", "-lZ hit a d/c", "-cZ hit a b", "-vf empty a"),
    ],
)
def test_as_grep_does(sh, arguments):
    stdin = "hit 1\nother\n"
    ours, grep = (sh(f"{name} {arguments}", stdin=stdin) for name in ("intentgrep", "grep -F"))
    assert (ours.out, ours.status, ours.err) == (grep.out, grep.status, "")


def test_context_as_grep_does_on_random_files(sh, tree):
    rng = random.Random(1)
    for _ in range(6):
        tree({name: "".join(rng.choices(["hit\n", "no\n"], [1, 4], k=30)) for name in "pq"})
        arguments = f"-n -A{rng.randrange(4)} -B{rng.randrange(4)} hit p q"
        assert sh(f"intentgrep {arguments}").out == sh(f"grep {arguments}").out


def test_names_help_and_version(sh):
    assert sh("jevgrep hit a").lines == ["hit 1", "hit 2"]
    assert sh("intentgrep --version").out.startswith("intentgrep 0.")
    assert sh("intentgrep --help").status == 0


@pytest.mark.parametrize(("arguments", "status"), [("-f empty a", 1), ("-vf empty a", 0), ("-m0 hit a", 1)])
def test_what_needs_no_model(sh, jev, arguments, status):
    assert (sh(f"intentgrep {arguments}").status, jev.raw) == (status, [])


def test_scores_sort_and_top(sh, tree, jev):
    tree({"s": "=0.6\n=0.8\n=0.59\n=0.7\n"})
    assert sh("intentgrep -n --score --top 2 x s").lines == ["2:0.800:=0.8", "4:0.700:=0.7"]
    assert len(jev.texts) == 4
    assert sh("intentgrep --sort score x s").lines == ["=0.8", "=0.7", "=0.6"]
    assert sh("intentgrep --threshold 0.75 x s").lines == ["=0.8"]


def test_model_context_is_not_printed_and_printed_context_is_not_sent(sh, jev):
    assert sh("intentgrep --context-lines 1 hit d/c").lines == ["hit 3"]
    assert sh("intentgrep -C 1 hit d/c").lines == ["x", "hit 3"]
    seen = [{"text": "x", "after": ["hit 3"]}, {"text": "hit 3", "before": ["x"]}]
    assert jev.candidates == [*seen, {"text": "x"}, {"text": "hit 3"}]


def test_larger_units_print_each_line_once_and_count_as_units(sh, tree):
    tree({"w": "1\n2\nhit\n4\n5\n6\n7\n"})
    window = "--unit window --lines 3 --overlap 1 hit w"
    assert sh(f"intentgrep -n {window}").lines == ["1:1", "2:2", "3:hit", "4:4", "5:5"]
    assert sh(f"intentgrep -c {window}").lines == ["2"]
    assert sh("intentgrep --unit paragraph 1 a").lines == ["hit 1", "no"]
    assert sh("intentgrep --unit document hit d/c").lines == ["x", "hit 3"]


def test_a_long_line_fails_alone_and_prints_whole_in_a_paragraph(sh, tree):
    tree({"long": "😀" * 2000 + "hit\n"})
    assert "--unit paragraph" in sh("intentgrep hit long").err
    assert sh("intentgrep --unit paragraph hit long").lines == ["😀" * 2000 + "hit"]
    assert sh("intentgrep -c --chunk-chars 2003 hit long").lines == ["1"]


def test_jsonl_input(sh, jev):
    rows = '{"body": "no"}\n\n{"id": "r", "body": "hit\\nmore", "metadata": {"k": 1}, "private": 1}\n'
    assert sh("intentgrep -n --input jsonl --text-field body hit", stdin=rows).lines == ["3:hit", "3:more"]
    assert jev.candidates == [{"text": "no"}, {"text": "hit\nmore", "metadata": {"k": 1}}]


def test_rows_without_the_text_are_counted_and_a_field_may_be_nested(sh):
    rows = ['{"m": {"parts": ["hit 1"]}}', '{"m": null}', '{"m.parts": ["hit 3"]}', '{"m": {"parts": [7]}}']
    command = "intentgrep -n --input jsonl --text-field m.parts.0 hit"
    done = sh(command, stdin="\n".join(rows))
    assert (done.status, done.lines) == (0, ["1:hit 1", "3:hit 3"]) and "2 rows without text" in done.err
    assert sh(f"{command} --json", stdin="\n".join(rows)).json()["scope"]["files"][0]["rowsWithoutText"] == 2
    done = sh("intentgrep --input jsonl hit", stdin="\n".join(rows))
    assert done.status == 2 and "--text-field" in done.err


def test_an_input_too_large_for_memory_prints_as_grep_does(sh, tree):
    tree({"big": "".join(f"{number} {'x' * 150}\n" for number in range(60_000))})
    command = "intentgrep --backend local -v -f empty"
    assert sh(f"{command} -n -C1 big a big").raw == sh("grep -v -f empty -n -C1 big a").raw
    result = sh(f"{command} --json --top 2 big").json()["result"]
    assert (len(result["matches"]), len(result["results"])) == (2, 60_000)


def test_json(sh):
    answer = sh("intentgrep --json hit d/c").json()
    assert list(answer) == ["schemaVersion", "scope", "plan", "result"]
    result = answer["result"]
    source = {"path": "d/c", "line": 2, "endLine": 2, "sha256": hashlib.sha256(b"x\nhit 3\n").hexdigest()}
    match = {"record": {"id": "d/c:2", "text": "hit 3"}, "source": source, "relevance": 0.9, "selected": True}
    assert result["matches"] == result["results"][1:] == [match]
    assert (result["backend"], result["complete"], result["summary"]["evaluated"]) == ("jev", True, 2)
    *matches, summary = sh("intentgrep --jsonl hit d/c").records()
    assert (matches, summary["type"], summary["plan"]["cached"]) == (
        [{"type": "match", **match}],
        "summary",
        2,
    )


def test_no_match_is_whole_json(sh):
    done = sh("intentgrep --json hit b")
    assert (done.status, done.json()["result"]["matches"]) == (1, [])


def test_an_early_stop_is_marked_and_the_rest_is_not_false(sh):
    result = sh("intentgrep --json -m1 --batch-size 1 hit a").json()["result"]
    assert (result["complete"], result["stopReason"]) == (False, "match-limit")
    assert result["summary"]["evaluated"] == len(result["results"]) == 1


@pytest.mark.parametrize(("flag", "asked"), [("-q", 1), ("-l", 3), ("-L", 3), ("-m1", 3)])
def test_early_stops_save_requests(sh, jev, flag, asked):
    assert sh(f"intentgrep {flag} --batch-size 1 --concurrency 1 hit a d/c").status == 0
    assert len(jev.raw) == asked


def test_a_plan_sends_nothing_and_says_how_it_would_ask(sh, tree, jev):
    tree({"a.py": "x\n", "a.md": "x\n", "rubric": "\ufeffbe strict\r\n"})
    plan = sh("intentgrep --plan --instructions-file rubric x a.py a.md b").json()["plan"]
    assert plan["prompt"] == {
        "version": "siftline-1",
        "task": "search",
        "profile": "auto",
        "layout": "isolated",
        "profiles": ["code", "docs", "generic"],
        "instructionsSha256": hashlib.sha256(b"be strict").hexdigest(),
    }
    assert (plan["models"], plan["candidates"], plan["requests"], jev.raw) == (["jev-1.13.0"], 3, 1, [])
    assert list(plan["limits"].values()) == [500, 8, 4, 24_000, 100, 1_000_000]
    sh("intentgrep --instructions 'be strict' x a.py a.md b")
    assert plan["inputBytes"] == len(jev.raw[0]) and b"be strict" in jev.raw[0]


def test_model_profile_and_layout_change_the_request(sh, jev):
    assert sh("intentgrep --model jev-1.14.0 --profile memory --layout shared hit d/c").lines == ["hit 3"]
    assert jev.bodies[0]["model"] == "jev-1.14.0" and len(jev.bodies[0]["state"]["candidates"]) == 2
    assert b"who spoke" in jev.raw[0]


def test_an_early_stop_may_start_over_budget(sh):
    tight = "--batch-size 1 --max-requests 1"
    plan = sh(f"intentgrep --plan -q {tight} hit a").json()["plan"]
    assert (plan["stopEarly"], plan["canCompleteWithinBudget"]) == (True, False)
    assert [sh(f"intentgrep -q {tight} {word} a").status for word in ("hit", "2")] == [0, 2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *((f"-{flag} hit a", "not supported") for flag in "EFPiwxoR"),
        *((f"--json -{flag} hit a", "cannot go with") for flag in "clLq"),
        *((f"--top 1 -{flag} hit a", "cannot go with") for flag in ("q", "l", "L", "c", "m1", "C1")),
        ("--sort score -c hit a", "cannot go with"),
        ("--sort source --top 1 hit a", "cannot go with"),
        ("--json --jsonl hit a", "cannot go with"),
        ("--instructions x --instructions-file a hit a", "not both"),
        ("", "no PATTERN"),
        ("'' a", "blank"),
        ("-f a b", "line 3 of a is blank"),
        ("-f - ", "only once"),
        ("-f link a", "symbolic link"),
        ("-f fifo a", "not a regular file"),
        ("-f /dev/null a", "not a regular file"),
        ("-f latin a", "not UTF-8"),
        ("--instructions-file huge hit a", "1 MiB"),
        ("-q hit a missing", "missing: No such file"),
        ("-q hit a d", "add -r"),
        ("-q hit a link", "symbolic link"),
        ("-q hit a fifo", "not a regular file"),
        ("-q hit a .env", "credentials"),
        ("-q hit a huge", "--max-file-bytes"),
        ("-q hit a many", "more than 500 candidates"),
        ("-q --input jsonl hit a", "a line 1 is not JSON"),
        ("-q --max-files 1 hit a b", "--max-files"),
        ("-q --max-bytes 17 hit a b", "--max-bytes"),
        ("-q --max-request-bytes 100 hit a", "do not fit"),
        ("--max-input-bytes 100 hit a", "nothing was sent"),
    ],
)
def test_refused_before_any_request(sh, tree, jev, arguments, cause):
    tree({".env": "x", "latin": b"caf\xe9", "huge": "x" * (2**20 + 1), "many": "x\n" * 500})
    os.symlink("b", "link")
    os.mkfifo("fifo")
    done = sh(f"intentgrep {arguments}")
    assert (done.status, done.out, done.err.count("\n"), jev.raw) == (2, "", 1, [])
    assert cause in done.err


def test_silence(sh):
    done = sh("intentgrep -s hit a missing")
    assert (done.status, done.out, done.err) == (2, "", "")


@pytest.mark.parametrize("flag", ["", "--jsonl", "-c"])
def test_a_failure_leaves_no_partial_answer(sh, jev, flag):
    jev.script = [{}, {"status": 401, "body": {"error": f"bad key {jev.key}"}}]
    done = sh(f"intentgrep {flag} --batch-size 1 --concurrency 1 hit a")
    assert (done.status, done.out, len(jev.raw)) == (2, "", 2)
    assert "401" in done.err and jev.key not in done.err


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_signals(jev, number, status):
    jev.script = [{"delay": 600}]
    with subprocess.Popen(["intentgrep", "hit", "a"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert jev.arrived.wait(60)
        run.send_signal(number)
        out, err = run.communicate(timeout=20)
    assert (run.returncode, out, b"Traceback" in err) == (status, b"", False)


def test_a_closed_pipe(sh, tree):
    tree({"big": ("x" * 1500 + "\n") * 400})
    done = sh("set -o pipefail; intentgrep -vf empty big | head -1")
    assert (done.status, done.err) == (0, "")


def test_only_a_terminal_gets_control_characters_escaped(sh, tree):
    tree({"e\x1b": "hit \x1b[2J\n"})
    assert sh("intentgrep -H hit e?").out == "e\x1b:hit \x1b[2J\n"

    def on_terminal(*flags):
        ours, theirs = pty.openpty()
        with open(ours, "rb", 0) as screen, open(theirs, "wb") as terminal:
            subprocess.run(["intentgrep", *flags, "hit", "e\x1b"], stdout=terminal, check=True)
            return screen.read(4096)

    assert on_terminal("-H") == b"e\\x1b:hit \\x1b[2J\r\n"
    assert on_terminal("-lZ") == b"e\x1b\0"


def test_awkward_names(sh, tree):
    tree({"odd/a b\nc": "hit\n", os.fsdecode(b"odd/\xff"): "hit\n", "odd/-": "hit\n"})
    assert sh("cd odd && intentgrep -rlZ hit").raw == b"./-\0a b\nc\0\xff\0"
    assert len(sh("intentgrep -r --json hit odd").json()["result"]["matches"]) == 3
