"""Which files `intentgrep` searches, what it says of the rest, and `--explain`."""

import os

import pytest

pytest_plugins = ["jev_double"]


@pytest.fixture(autouse=True)
def files(tree, jev):
    names = [".hidden", ".env", "a.py", "[x].md", "src/b.py", "src/c.ts", "src/x.py/d", "node_modules/m.js"]
    tree(dict.fromkeys(names, "hit\nno\n") | {".gitignore": "a.py\n", "logo.png": b"hit\0" * 300_000})
    os.symlink("src", "link")


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ("", ".hidden [x].md a.py src/b.py src/c.ts src/x.py/d"),
        ("--no-hidden --exclude-dir src", "[x].md a.py"),
        ("--include '*.py' --include '?.ts' --exclude 'b.*'", "a.py src/c.ts"),
        ("--exclude '*.py' src", "src/c.ts src/x.py/d"),
        ("--include 'src/**/d' --include '[x].md'", "[x].md src/x.py/d"),
        ("--exclude '*.py' --no-hidden a.py .hidden node_modules", "a.py .hidden node_modules/m.js"),
        ("link/b.py", "link/b.py"),
    ],
)
def test_discovery(sh, arguments, found):
    assert sh(f"intentgrep -rl hit {arguments}").lines == found.split()


def test_what_is_left_out_is_said(sh):
    scope = sh("intentgrep -r --plan --exclude '*.ts' hit").json()["scope"]
    assert {entry["path"]: entry["reason"] for entry in scope["skipped"]} == {
        ".env": "credential",
        "link": "symlink",
        "logo.png": "binary",
        "node_modules": "generated",
        "src/c.ts": "excluded",
    }
    assert scope["exclude"] == ["*.ts"] and ".git" in scope["defaultExcludeDir"]
    assert "not searched: 1 credential, 1 symlink, 1 binary, 1 generated" in sh("intentgrep -r hit").err


def test_a_binary_file_is_not_an_empty_one(sh):
    assert sh("intentgrep -L hit logo.png .gitignore").lines == [".gitignore"]


@pytest.mark.parametrize("path", ["link", "link/", ".ssh", "alias/config"])
def test_links_and_credentials_cannot_be_named(sh, tree, jev, path):
    tree({".ssh/config": "hit\n"})
    os.symlink(".ssh", "alias")
    assert (sh(f"intentgrep -r hit {path}").status, jev.raw) == (2, [])


@pytest.mark.parametrize(
    "arguments",
    [
        "-r hit",
        "-r --no-hidden --include '*.py' --include '[x].md' --exclude 'a.*' -v hit",
        "-r --top 2 --task filter --threshold 0.5 --no-cache --batch-size 2 hit src",
        "-m1 -e no -e \"it's \\$(touch bad)\" --instructions $'one\\ntwo' a.py src/b.py",
        "--unit window --lines 1 hit a.py",
        "-r --backend local --threshold 0 hit",
    ],
)
def test_explain_prints_a_pipeline_that_finds_the_same(sh, jev, arguments):
    (line,) = sh(f"intentgrep --explain {arguments}").lines
    assert not jev.raw
    hits = sh(f"intentgrep -nH {arguments}").lines
    assert hits and sh(line).lines == hits
    assert not os.path.exists("bad")


def test_a_doubled_slash_does_not_make_a_path_absolute(sh, tree, jev):
    tree({"a": "hit\n", "-": "hit dash\n"})
    assert sh("intentgrep --regexp hit .//a ././-").lines == ["a:hit", "./-:hit dash"]


def test_stray_space_in_an_instructions_file_changes_nothing(sh, tree, jev):
    tree({"clean": "Be strict.\nVery.", "saved": "\ufeffBe strict. \r\nVery.\r\n \r\n"})
    clean, saved = (
        sh(f"intentgrep --plan --instructions-file {name} x").json() for name in ("clean", "saved")
    )
    assert clean == saved


def test_a_named_log_is_searched_despite_a_nul(sh, tree):
    tree({"logs/crash.log": "a hit before the crash\n\0\0\nand a line after it\n"})
    assert sh("intentgrep -c hit ./logs/crash.log; intentgrep -c hit <logs/crash.log").lines == ["1", "1"]
    assert "1 binary" in sh("intentgrep -r hit logs").err
