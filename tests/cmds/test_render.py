import json
import os
import pty
import random
import subprocess

import pytest

from siftline import ndjson
from siftline.errors import SiftlineError
from siftline.match import Query, match
from siftline.rank import rank
from siftline.render import FORMATS, Style, render


def on_terminal(command, **env):
    ours, theirs = pty.openpty()
    child = subprocess.Popen(command, shell=True, stdout=theirs, env={**os.environ, "TERM": "xterm", **env})
    os.close(theirs)
    output = b""
    try:
        while chunk := os.read(ours, 65536):
            output += chunk
    except OSError:
        pass
    child.wait()
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("grep", "a:1:é x x\nd/b:2:x\nd/b:3:x\n"),
        ("vimgrep", "a:1:4:é x x\na:1:6:é x x\nd/b:2:1:x\nd/b:3:1:x\n"),
        ("files", "a\nd/b\n"),
        ("files -0", "a\0d/b\0"),
        ("count", "a:1\nd/b:2\n"),
        ("tree", ".\n├── a (1)\n└── d/\n    └── b (2)\n"),
        ("markdown", "### `a`\n\n```\n1: é x x\n```\n\n### `d/b`\n\n```\n2: x\n3: x\n```\n\n"),
    ],
)
def test_each_format_from_the_pipe_and_from_the_wrapper(tree, sh, name, expected):
    tree({"a": "é x x\n", "d/b": "y\nx\nx\n"})
    assert sh(f"walk | match x | render --format {name}").out == expected
    assert sh(f"siftline x --format {name}").out == expected


def test_json_and_markdown_say_what_was_left_out(tree, sh):
    tree({"a": "x\n", "b": "x\0"})
    document = sh("siftline x --format json").json()
    assert [hit["path"] for hit in document["hits"]] == ["a"]
    assert [each["code"] for each in document["diagnostics"]] == ["binary_file_skipped"]
    assert sh("siftline z --format json").json()["hits"] == []
    assert sh("siftline z --format markdown").out == "No hits.\n\n> `not searched: 1 binary file (b)`\n"


def test_context_is_merged_as_grep_merges_it(tree, sh):
    rng = random.Random(0)
    tree({name: "".join(rng.choice("xyyyy") + "\n" for _ in range(60)) for name in "ab"})
    for flags in ("-C1", "-A2", "-B3", "-A1 -B2"):
        assert sh(f"siftline {flags} x").out == sh(f"grep -n {flags} x a b").out


def test_markdown_keeps_text_as_text(tree, sh):
    tree({"`a`\n# b": "x ``` \x1b[2J\n"})
    assert (
        sh("siftline x --format markdown").out == "### `` `a`\\x0a# b ``\n\n````\n1: x ``` \\x1b[2J\n````\n\n"
    )


def test_a_terminal_gets_groups_colour_and_links(tree):
    here = tree({"a b": "x\x1b[2J\n", "c": "x\n"})
    shown = on_terminal("siftline x")
    assert f"{here}/a%20b\x1b\\\x1b[35ma b\x1b[0m" in shown
    assert "\x1b[32m1\x1b[0m:\x1b[1;31mx\x1b[0m\\x1b[2J\n" in shown
    assert on_terminal("walk | match x | render", NO_COLOR="1") == "a b\n1:x\\x1b[2J\n\nc\n1:x\n"


def test_a_minified_line_is_cut_for_a_reader_and_whole_for_a_program(tree, sh):
    line = "a" * 300_000 + "needle" + "b" * 300_000
    tree({"m.js": line})
    excerpt = "…" + "a" * 147 + "needle" + "b" * 147 + "…"
    assert on_terminal("siftline needle", NO_COLOR="1") == f"m.js\n1:{excerpt}\n"
    assert f"1: {excerpt}\n" in sh("siftline needle --format markdown").out
    assert sh("siftline needle").out == f"m.js:1:{line}\n"


def test_no_record_ends_in_a_traceback(tree):
    import io

    tree({"a.py": "def a():\n    return 1\n"})
    rng = random.Random(0)
    odd = [
        None,
        True,
        -1,
        0,
        10**18,
        1.5,
        "",
        "a\nb\n",
        "\0",
        [],
        ["a"],
        [[5, 1]],
        [[-3, 99]],
        {},
        "span",
        "error",
    ]
    usual = {"path": "a.py", "line": 1, "end_line": 2, "text": "def a():", "ranges": [[4, 5]], "score": 1}
    keys = [
        *usual,
        "before",
        "after",
        "url",
        "count",
        "severity",
        "code",
        "stage",
        "path_bytes",
        "symbol",
        "ignored",
    ]
    outcomes = set()
    for _ in range(3000):
        record = {
            "type": rng.choice(["span", "span", "file", "dir", "count", "diagnostic", "summary"]),
            **usual,
        }
        record = {key: value for key, value in record.items() if rng.random() < 0.9}
        record |= {key: rng.choice(odd) for key in rng.sample(keys, rng.randint(0, 2))}
        records = ndjson.read(io.BytesIO(json.dumps(record).encode()))
        records = rng.choice(
            [records, rank(records), rank(records, "a"), match(records, Query(["a"], after=1))]
        )
        budget = rng.choice([None, None, 200])
        style = Style(
            rng.choice(FORMATS), terminal=rng.random() < 0.5, color=rng.random() < 0.5, budget=budget
        )
        try:
            outcomes.add(bool(b"".join(render(records, style))))
        except SiftlineError as error:
            outcomes.add(error.code)
    assert outcomes >= {True, False, "invalid_record"}


@pytest.mark.parametrize(
    "stages", ["CUT | match tea", "CUT | chunk", "match tea | CUT | rank", "match tea | CUT | chunk | rank"]
)
def test_a_later_stage_does_not_hide_that_its_input_was_cut(tree, sh, stages):
    tree({"a.txt": "tea\n", "b.txt": "tea\n"})
    for cut, is_complete in (("cat", True), ("head -n 1", False), ("head -n 0", False)):
        answer = sh(f"walk | {stages.replace('CUT', cut)} | render --format json").out
        assert json.loads(answer)["complete"] is is_complete
