"""`siftline-rg` in the seat of ripgrep: what editors and agents send, and what they rely on."""

import gzip
import json
import os
import pty
import re
import select
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from programs import needs, needs_ripgrep
from siftline_cmds.siftline_rg import command

CODE = "--hidden --no-require-git"
CODE_END = "--no-config --json"
CALLERS = {
    "VS Code": f"{CODE} --case-sensitive -g '!**/.git' --crlf --regexp 'te[a]$' {CODE_END} -- .",
    "VS Code, every option": (
        f"{CODE} --ignore-case --glob-case-insensitive --ignore-file-case-insensitive -g '*.PY' -g '*.txt' "
        "--max-filesize 17179869184 --no-ignore-parent --follow --encoding utf-8 --threads 2 --crlf "
        f"--engine auto --regexp '(?<=green )tea' --no-ignore-global {CODE_END} "
        "--before-context 1 --after-context 1 -- ."
    ),
    "VS Code, plain text": f"{CODE} --ignore-case --no-ignore --crlf --fixed-strings {CODE_END} -- 'tea(' .",
    "VS Code, two lines": rf"{CODE} --crlf --engine auto --regexp 'tea\r?\n\w' {CODE_END} --multiline -- .",
    "VS Code, files": f"--files {CODE} --case-sensitive -g '!**/.git' --no-config",
    "VS Code, any file": f"--files {CODE} -g '*.py' --no-ignore-vcs --ignore-file rules --follow --quiet",
    "Telescope": "--color=never --no-heading --with-filename --line-number --column --smart-case tea",
    "Telescope, files": "--files --color never",
    "fzf.vim": "--column --line-number --no-heading --color=always --smart-case -- Tea",
    "fzf-lua": "--column --line-number --no-heading --color=always -S -M4096 --iglob '*.JS' -e tea",
    "fzf-lua, files": "--color=never --files -g '!.git' --hidden --no-ignore -L",
    "consult": (
        "--null --line-buffered --color=never --max-columns=1000 --path-separator / --smart-case "
        "--no-heading --with-filename --line-number --search-zip -P -e '^(?=.*tea)(?=.*green)' . src"
    ),
    "Claude Code": "--files --glob '**/*.py' --sort=modified --no-ignore --hidden $PWD",
    "Codex": "--files-with-matches --sortr=modified --regexp tea --no-messages --glob '*.{py,log}' -- $PWD",
    "Gemini CLI": "--json --hidden -i --regexp TEA --context 1 --max-count 2 --glob '!.git' --threads 4 $PWD",
    "Gemini CLI, ignoring": (
        "--json --hidden -F --regexp tea --glob '!*.js' --no-ignore-vcs --no-ignore-exclude "
        "--ignore-file rules --threads 4 src docs"
    ),
    "opencode": "--no-config --json --hidden --no-messages '--glob=!**/.git/**' -- tea .",
    "opencode, files": "--no-config --files --hidden --follow '--glob=*.txt' .",
    "Cline": "--json -e tea --glob '*' --context 1 $PWD/src",
}


@pytest.fixture
def shop(tree, sh):
    files = {
        ".gitignore": "*.log\n",
        ".rgignore": "drafts/\n",
        ".hidden.txt": "hidden tea\n",
        "rules": "menu.py\n",
        "brew.log": "logged tea\n",
        "drafts/idea.txt": "draft tea\n",
        "docs/windows.txt": "green tea\r\nblack Tea\r\ncoffee\r\n",
        "docs/latin.txt": b"caf\xe9 or tea\n",
        "docs/old.txt.gz": gzip.compress(b"green tea, packed\n"),
        "docs/logo.png": b"\x89PNG\0tea",
        "src/kettle.py": "import os\n\ndef tea(cups):\n    return '茶: green tea'\n# tea\nend\n",
        "src/menu.py": "green tea\nTea",
        "src/bundle.js": "var green, tea;" * 400 + "\n",
    }
    root = tree(files)
    for age, name in enumerate(files):
        os.utime(name, (1e9 + age * 7 % len(files),) * 2)
    sh("git init -q; ln -s docs linked")
    return root


def comparable(done, arguments):
    """The output without its times, and in an order that threads cannot change."""
    lines = done.raw.split(b"\n")
    if "--json" in arguments:
        events = [json.loads(line) for line in lines if line]
        for event in events:
            event["data"].pop("elapsed_total", None)
            event["data"].get("stats", {}).pop("elapsed", None)
        return sorted(events, key=lambda event: str(event["data"].get("path")))
    return lines if "--sort" in arguments else sorted(lines)


@needs_ripgrep
@pytest.mark.parametrize("caller", CALLERS)
def test_a_callers_command_line_gets_ripgreps_answer(shop, sh, caller):
    arguments = CALLERS[caller]
    ours, theirs = sh(f"siftline-rg {arguments}"), sh(f"rg {arguments}")
    assert (ours.status, ours.err) == (theirs.status, theirs.err) == (0, "")
    assert comparable(ours, arguments) == comparable(theirs, arguments)


@needs_ripgrep
@pytest.mark.parametrize(
    "line",
    [
        r"echo xaxbx | RG -P '^(?=.*b)(?=.*a)'",
        "echo tea | RG -H -c tea",
        "echo tea | RG -f - src/menu.py",
        "echo tea | RG -f - -",
        ": | RG tea",
        "RG tea missing src/menu.py",
        "RG -q tea missing src/menu.py",
        "RG --no-messages tea missing",
        "RG tea -g '*.none'",
        "RG tea -g '*.none' .",
        "RG --json -m0 tea",
        "RG -f /dev/null",
        "RG -v -f /dev/null src/menu.py",
        "RG --files -l Tea src",
        "RG -l --files src/menu.py",
        "RG -c --json --no-json Tea src",
        "RG -uuuu tea",
        "RG -iSs -e=Tea -C=1 --passthru -A0 src/menu.py",
        "RG --type-clear py --type-add py:menu.* -tpy tea",
        r"RG --field-match-separator '\t\x41' -n tea src/menu.py",
        "RG --max-filesize 1k tea",
        "RG --ignore-file missing Tea src",
        "RG",
    ],
)
def test_streams_and_exit_status_are_ripgreps(shop, sh, line):
    ours, theirs = (sh(line.replace("RG", program)) for program in ("siftline-rg", "rg"))
    assert (ours.raw, ours.status, bool(ours.err)) == (theirs.raw, theirs.status, bool(theirs.err))


@needs_ripgrep
def test_it_takes_every_flag_that_ripgrep_does(sh):
    named = set(re.findall(r"--[a-z0-9-]+", sh("rg --generate complete-bash").out.split('opts="', 2)[2]))
    short = set(re.findall(r"(?m)^  (-.), ", sh("rg -h").out))
    assert len(named) > 100 and len(short) > 30
    assert (named | short) - command.flags.keys() == set()


@pytest.mark.parametrize("engine", ["default", "auto", "pcre2"])
def test_a_bad_pattern_is_a_regex_parse_error(shop, sh, engine):
    done = sh(f"siftline-rg --engine {engine} --json '(tea'")
    assert (done.status, done.out) == (2, "")
    assert "regex parse error" in done.err


def test_the_configuration_file_comes_before_the_command_line(tree, sh, monkeypatch):
    tree({"a": "Tea\n", "flags": "\ufeff# any case\r\n\r\n  --ignore-case\r\n--replace\r\n<$0> \r\n"})
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", "flags")
    assert sh("siftline-rg tea a").out == "<Tea>\n"
    assert sh("siftline-rg -s tea a || siftline-rg --no-config tea a").status == 1
    done = sh("RIPGREP_CONFIG_PATH=missing siftline-rg Tea a")
    assert (done.status, done.out) == (0, "Tea\n")
    assert "RIPGREP_CONFIG_PATH: missing" in done.err


@pytest.fixture
def linked(tree, tmp_path_factory, monkeypatch):
    """`rg` on PATH is a link to `siftline-rg`."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "rg").symlink_to(shutil.which("siftline-rg"))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    tree({"a.txt": "water\n", "src/b.txt": "milk\n\n茶 is oolong\n"})


@pytest.mark.parametrize(
    ("flags", "opening"),
    [
        ("-e 'a('", "regex parse error"),
        ("-t nope a", "unrecognized file type"),
        ("-g '[' a", "error parsing glob"),
        ("--files -g '{a'", "error parsing glob"),
        ("--nope a", "unrecognized flag"),
        ("-C x a", "error parsing flag"),
    ],
)
def test_a_refusal_opens_with_the_words_that_claude_code_looks_for(linked, sh, flags, opening):
    done = sh(f"rg {flags} .")
    assert done.status == 2
    assert done.err.startswith(f"rg: {opening}")


def test_linked_as_rg(linked, sh):
    assert re.match(r"ripgrep 15\.\d+\.\d+ \(siftline ", sh("rg --version").out)
    assert sh("rg oolong").out == "src/b.txt:茶 is oolong\n"
    assert sh("rg oolong missing").err == "rg: missing: No such file or directory (os error 2)\n"


@needs("nvim")
def test_neovim_opens_a_hit(linked, sh):
    settings = r"set grepprg=rg\ --vimgrep grepformat=%f:%l:%c:%m"
    report = 'call writefile([expand("%"), line("."), expand("<cword>")], "opened")'
    sh(f"nvim --clean --headless -n -c '{settings}' -c 'silent grep oolong' -c '{report}' -c 'qa!'", "")
    assert Path("opened").read_text() == "src/b.txt\n3\noolong\n"


def on_a_terminal(line, dialogue=()):
    """Runs a command line under a terminal. Each step waits for some output, and then types."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", "--wait", "sh", "-c", f"stty rows 24 cols 80; {line}"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm", "SHELL": "/bin/sh"},
    )
    os.close(theirs)
    screen, steps, deadline = b"", list(dialogue), time.monotonic() + 60
    try:
        while time.monotonic() < deadline:
            if select.select([ours], [], [], 1)[0]:
                screen += os.read(ours, 1 << 16)
            if steps and steps[0][0] in screen:
                os.write(ours, steps.pop(0)[1])
    except OSError:  # The last program on the terminal has ended.
        pass
    finally:
        os.close(ours)
        process.kill()
        process.wait()
    return screen


@needs("fzf", "nvim", "setsid")
def test_fzf_searches_as_you_type_and_opens_the_hit(linked):
    Path("open").write_text(
        """nvim --clean --headless -n "+$2" -c 'call writefile([getline(".")], "opened")' -c q -- "$1"\n"""
    )
    search = "rg --column --line-number --no-heading --color=always --smart-case -- {q}"
    on_a_terminal(
        f": | fzf --ansi --disabled --prompt 'ready>' --delimiter : --bind 'change:reload:{search} || true' "
        "--bind 'enter:execute(sh open {1} {2})+abort'",
        [(b"ready>", b"oolo"), (b"b.txt", b"\r")],
    )
    assert Path("opened").read_text() == "茶 is oolong\n"


@needs_ripgrep
@needs("setsid")
@pytest.mark.parametrize("arguments", ["--sort path tea", "-C1 tea src/kettle.py", "--sort path -c tea"])
def test_on_a_terminal_it_has_ripgreps_headings_numbers_and_colours(shop, arguments):
    ours = on_a_terminal(f"siftline-rg {arguments}")
    assert b"\x1b[" in ours
    assert ours == on_a_terminal(f"rg {arguments}")


def test_look_around_needs_its_flag(shop, sh):
    done = sh("siftline-rg '(?<=green )tea' src/menu.py")
    assert (done.status, "add -P" in done.err) == (2, True)
    assert sh("siftline-rg -P '(?<=green )tea' src/menu.py").out == "green tea\n"
