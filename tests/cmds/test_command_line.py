"""How flags are read, and how a command ends."""

import gzip
import os
import random
import re
import shutil
import subprocess
import sys

import pytest

from siftline.console import Console
from siftline.definitions import find_definition
from siftline.errors import SiftlineError
from siftline.match import Query
from siftline.rank import rank
from siftline.render import Style, render
from siftline.search import Search, find
from siftline.tree import DiskTree
from siftline_cmds import siftline, siftline_rg, walk
from siftline_cmds.cli.own_flags import GROUPS
from siftline_cmds.cli.settings import Settings

FLAGS = [flag for group in GROUPS for flag in group.flags]


def test_each_flag_has_names_of_its_own_and_changes_settings_that_exist():
    names = [name for flag in FLAGS for name in flag.spellings]
    assert len(names) == len(set(names))
    changed = {setting for flag in FLAGS for setting in (flag.sets, flag.adds, *flag.clears) if setting}
    assert changed <= Settings.__annotations__.keys()


@pytest.mark.parametrize(
    ("flags", "printed"),
    [
        ("-i -S Tea", "f:2:Tea\n"),
        ("-S -i Tea -c", "f:2\n"),
        ("-i -s tea", "f:1:tea\n"),
        ("-v --no-invert-match tea", "f:1:tea\n"),
        ("-l -c tea", "f:1\n"),
        ("-c -l tea", "f\n"),
        ("-l --format count tea", "f:1\n"),
        ("-Nn tea", "f:1:tea\n"),
        ("-nNI tea", "tea\n"),
        ("-A0 -C1 Tea -N -I", "tea\nTea\n"),
        ("tea --max-count=1 -ie Tea f --regexp=-x", ""),
        ("-ie-x -m=1", "f:3:-x\n"),
        ("--encoding utf-16 --encoding auto tea", "f:1:tea\n"),
    ],
)
def test_the_last_flag_wins(tree, sh, flags, printed):
    tree({"f": "tea\nTea\n-x\n"})
    assert sh(f"siftline {flags}").out == printed


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        ("--ignorecase", "--ignore-case"),
        ("--vim", "--vimgrep"),
        ("--include=*.py", "use -g GLOB"),
        ("-R", "directories are always searched"),
        ("--py", "use -t py"),
        ("x -3", "use -C N"),
        ("x -t rb", "did you mean 'ruby'?"),
        ("x -t c++", "did you mean 'cpp'?"),
        ("'->x'", "put -e before it"),
        ("--hidden=yes", "it takes none"),
        ("x -g", "missing value for flag -g"),
        ("x --sort size", "one of none, path, modified"),
        ("--ask why --ast x", "give only one"),
        ("--def x --files-without-match", "does not apply to --def"),
        ("x --top 1 -co", "a count of matches does not go with --top"),
        ("x --rank --json", "--format json"),
        ("x -r y --format markdown", "--replace does not go with --format markdown"),
        ("--ask why -i", "--ignore-case is for patterns of text, and does not apply to --ask"),
    ],
)
def test_a_mistake_gets_one_line_with_the_way_out(sh, flags, hint):
    done = sh(f"siftline {flags}")
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert hint in done.err


def test_a_flag_of_another_command_is_pointed_there(sh):
    assert "give it to `render`" in sh("match -l tea").err
    assert "give it to `siftline`" in sh("siftline-rg --def tea").err


def test_a_stage_says_its_error_once_on_a_terminal(sh):
    assert sh("python -", "import pty; pty.spawn(['walk', 'missing'])").out.count("No such file") == 1


def test_an_outline_or_a_tree_needs_no_pattern(tree, sh):
    tree({"a.py": "def boil():\n    pass\n"})
    assert sh("siftline --format tree").lines == [".", "└── a.py"]
    assert "def boil" in sh("siftline --format outline").out


def test_a_path_that_is_taken_as_the_pattern_of_an_outline_is_pointed_out(tree, sh):
    tree({"src/a.py": "def boil(): pass\n"})
    assert "add --files" in sh("siftline --format outline src").err
    for arguments in ("--files src", "boil", "boil src"):
        done = sh(f"siftline --format outline {arguments}")
        assert "def boil" in done.out and done.err == ""


def test_a_vain_search_for_line_endings_says_why(tree, sh):
    tree({"a": "tea\r\n"})
    assert "use siftline-rg" in sh(r"siftline -l '\r$'").err
    assert sh(r"siftline-rg -l '\r$'").lines == ["a"]
    assert sh(r"siftline 'tea\r?$'; siftline 'coffee\s|milk\r?$'").err == ""


def test_a_layout_in_the_configuration_file_does_not_forbid_a_budget(tree, sh):
    tree({"a": "tea\n", "config": "--max-columns=150\n-N\n"})
    assert sh("SIFTLINE_CONFIG_PATH=config siftline --budget 500 tea a").status == 0
    assert "drop -0, -N" in sh("siftline --budget 500 -N tea a").err


def test_help_has_examples_first_and_then_every_flag_in_a_group(sh):
    page = sh("siftline --help").out
    assert page.index("Examples:") < page.index("\nPatterns:") < page.index("\nFiles:")
    assert [name for name in siftline.command.flags if name not in page] == []
    assert max(map(len, page.split("\n"))) <= 110


@pytest.mark.parametrize("name", ["siftline", "siftline-rg", "chunk"])
def test_a_shell_completes_flags(sh, name):
    variable = f"_{name.upper().replace('-', '_')}_COMPLETE"
    offered = sh(f"COMP_WORDS='{name} --enc' COMP_CWORD=1 {variable}=complete_bash {name}")
    assert offered.lines == ["--encoding"]


def test_generated_pages_and_scripts(sh):
    assert "\\-\\-vimgrep" in sh("siftline-rg --generate man").out
    assert sh("siftline-rg --generate complete-bash | bash -n").status == 0
    assert "_SIFTLINE_RG_COMPLETE" in sh("siftline-rg --generate complete-zsh").out


def test_the_configuration_file(tree, sh, monkeypatch):
    config = "\ufeff# mine\r\n--smart-case\r\n\r\n--glob=!config\r\n-N\r\n"
    root = tree({"a": "Tea\n", "siftline/config": config, "bad": "--glob *.py\n", "loose": "tea\n"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(root))
    assert sh("siftline tea a").out == "a:Tea\n"
    assert sh("siftline -n tea a").out == "a:1:Tea\n"
    assert sh("siftline --explain tea").out == "walk -g '!config' | match -S tea | render -N\n"
    assert sh("siftline --no-config tea a || SIFTLINE_CONFIG_PATH= siftline tea a").status == 1
    assert sh("siftline --ast 'f($A)'").status == 1
    tree({"spaced": "-g *.py\n"})
    for name in ("bad", "loose", "spaced", "missing"):
        done = sh(f"SIFTLINE_CONFIG_PATH={name} siftline tea")
        assert (done.status, done.err.startswith(f"siftline: {name}: ")) == (2, True)


def test_with_no_path_piped_or_redirected_text_is_searched(tree, sh):
    tree({"a": "tea\n", "b": "no\ngreen tea\n"})
    for line in ("cat b | siftline tea", "siftline tea <b", "cat b | siftline -e tea -t py"):
        done = sh(line)
        assert (done.out, done.err) == ("2:green tea\n", "")
    assert sh("cat b | siftline --explain tea").out == "match tea - | render\n"
    for line in ("siftline -l tea . <b", "siftline -l tea <&-", "echo tea | siftline -l -f -"):
        assert sh(line).lines == ["a", "b"]
    assert sh("echo a | siftline -l --from - tea; echo b | siftline --target path a").lines == ["a", "a"]
    assert sh("git init -q; git add a; echo | siftline -l --tracked tea").lines == ["a"]


def test_an_empty_stdin_is_pointed_out(tree, sh):
    tree({"a": "tea\n"})
    done = sh(": | siftline tea")
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
    assert "name a path" in done.err
    assert sh(": | siftline tea -; echo x | siftline tea").err == ""


def test_a_silent_stdin_is_pointed_out_and_still_searched(tree):
    pipe = subprocess.PIPE
    with subprocess.Popen(["siftline", "tea"], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        assert b"name a path" in process.stderr.readline()
        assert process.communicate(b"late tea\n") == (b"1:late tea\n", b"")


def test_line_buffered_hits_come_before_the_input_ends(tree):
    pipe = subprocess.PIPE
    with subprocess.Popen(["siftline", "--line-buffered", "tea", "-"], stdin=pipe, stdout=pipe) as process:
        process.stdin.write(b"tea\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"1:tea\n"


@pytest.mark.skipif(os.geteuid() == 0 and not shutil.which("setpriv"), reason="root can read any file")
def test_a_named_file_that_cannot_be_read_is_an_error(tree, sh):
    tree({"a": "tea\n", "locked": "tea\n"})
    os.chmod("locked", 0)
    powerless = "setpriv --bounding-set -dac_override,-dac_read_search " if os.geteuid() == 0 else ""
    done = sh(f"{powerless}siftline tea a ./locked")
    assert (done.status, done.out) == (2, "a:1:tea\n")
    assert "locked" in done.err
    assert sh(f"{powerless}siftline tea locked --format json").json()["complete"] is False
    for command in ("match tea", "chunk", "siftline --def tea", "siftline --refs tea"):
        assert sh(f"{powerless}{command} locked").status == 2
    assert sh(f"{powerless}siftline tea").status == 0
    assert sh(f"{powerless}siftline-rg tea").status == 2


class BrokenTree(DiskTree):
    def list(self, folder):
        raise KeyError("two\nlines")


def call(command, words, tree, folder):
    """A command in this process, on streams of its own: its status, stdout and stderr."""
    with open(os.devnull) as stdin, open(folder / "out", "w+") as out, open(folder / "err", "w+") as err:
        console = Console("name", (stdin.fileno(), out.fileno(), err.fileno()), {})
        status = command(["name", *words], tree, console)
    return status, (folder / "out").read_text(), (folder / "err").read_text()


def test_an_unexpected_exception_is_one_line_and_status_2(tree, tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    status, out, err = call(siftline.command, ["tea"], BrokenTree(), folder)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "KeyError" in err
    assert '"code":"internal_error"' in call(walk.command, [], BrokenTree(), folder)[1]


def test_a_command_keeps_nothing_from_one_call_to_the_next(tmp_path, tmp_path_factory):
    (tmp_path / "a.py").write_text("Tea\ntea\n")
    folder, tree = tmp_path_factory.mktemp("streams"), DiskTree(str(tmp_path))
    for command, plain in ((siftline.command, "a.py:2:tea\n"), (siftline_rg.command, "a.py:tea\n")):
        assert call(command, ["-ic", "-j1", "-g", "*.py", "-e", "tea"], tree, folder) == (0, "a.py:2\n", "")
        assert call(command, ["-g", "*.c", "-e", "Tea", "."], tree, folder)[:2] == (1, "")
        assert call(command, ["tea"], tree, folder) == (0, plain, "")


def test_a_search_from_python_is_checked(tree):
    tree({"a": "tea\n"})
    hits = [record["path"] for record in find(Search(Query(["tea"]))) if record["type"] == "span"]
    assert hits == ["a"]
    for wrong in (
        Search(Query("tea")),
        Search(Query(["tea"], case="ignore")),
        Search(Query(["tea"]), "a"),
        Search(Query(["tea"]), top=-1),
        Search(kind="guess"),
        Search(kind="syntax"),
    ):
        with pytest.raises(SiftlineError) as raised:
            list(find(wrong))
        assert raised.value.code == "invalid_option"


@pytest.mark.parametrize("name", ["siftline", "siftline_rg", "walk", "match", "render", "rank"])
def test_a_timed_command_imports_nothing_heavy(name):
    code = f"import sys, siftline_cmds.{name}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"typer", "numpy", "dataclasses", "subprocess", "inspect"}.isdisjoint(loaded)


RIPGREP_FLAGS = [
    *("-x", "-U", "-o", "-q", "-a", "-b", "-z", "-L", "-u", "-uuu", "-I", "-p", "-0", "-c", "-l", "-v"),
    *("-m1", "-C1", "-i", "-P", "-M5", "-r '<$0>'", "-d1", "--iglob '*.PY'", "--type-add x:*.txt -Tx"),
    *("--trim", "--column", "--vimgrep", "--count-matches", "--files-without-match", "--include-zero"),
    *("--passthru", "--heading", "--binary", "--sortr path", "--max-filesize 40", "--stop-on-nonmatch"),
    *("--null-data", "--json", "--stats", "--files", "--rank", "--top 2", "--ignore-file rules"),
    *("--pre ./upper", "-E latin-1", "--no-context-separator", "--field-match-separator '|'"),
    *("--path-separator :", "--no-ignore-vcs"),
]


@pytest.mark.parametrize("seed", range(2))
def test_ripgreps_flags_do_what_their_explanation_does(tree, sh, seed):
    rng = random.Random(seed)
    lines = ["tea", "  green tea, black tea", "Tea", "café", "", "coffee"]
    files = {name: "\n".join(rng.choices(lines, k=6)) for name in ("a.py", "b.txt", "d/c.log", "d/e.py")}
    others = {".gitignore": "*.log", "rules": "e.py", "nul": "tea\0\ntea\n", "z.gz": gzip.compress(b"tea\n")}
    tree(files | others | {"upper": "#!/bin/sh\ntr c T\n"})
    sh("chmod +x upper; ln -s d link")
    for _ in range(8):
        flags = " ".join(rng.sample(RIPGREP_FLAGS, 3))
        pattern = "" if "--files " in flags + " " else "-e tea"
        arguments = f"{flags} {pattern} {rng.choice(['', '', 'd', 'nul a.py'])}"
        direct, explained = sh(f"siftline {arguments}"), sh(f"siftline --explain {arguments}")
        piped = sh(explained.out) if explained.status == 0 else explained
        timeless = [re.sub(r'"nanos":\d+|\d\.\d{6}', "", done.out) for done in (direct, piped)]
        assert (timeless[0], direct.status) == (timeless[1], piped.status), arguments


@pytest.mark.parametrize("line", ["siftline tea", "siftline-rg tea", "match tea .", "siftline-index"])
def test_a_library_that_cannot_be_imported_is_one_line_and_status_2(tree, sh, line):
    tree({"stringzilla.py": "raise ImportError('a broken\\nwheel')"})
    done = sh(f"PYTHONPATH=. {line}")
    assert (done.status, done.err.count("\n"), "a broken wheel" in done.err) == (2, 1, True)


def test_a_working_directory_that_is_gone(sh):
    done = sh("mkdir gone; cd gone; rmdir ../gone; siftline tea")
    assert (done.status, "working directory has been removed" in done.err) == (2, True)


@pytest.mark.parametrize(
    "stage",
    [
        lambda: rank([], ["tea"]),
        lambda: rank([], profile="code"),
        lambda: render([], Style(budget="100")),
        lambda: find_definition([], ["boil"]),
    ],
)
def test_the_options_of_later_stages_are_checked(stage):
    with pytest.raises(SiftlineError) as raised:
        list(stage())
    assert raised.value.code == "invalid_option"


def test_an_endless_configuration_file_is_refused(tree, sh):
    tree({"a.txt": "tea\n"})
    assert "over 1 MiB" in sh("SIFTLINE_CONFIG_PATH=/dev/zero siftline tea").err
    done = sh("RIPGREP_CONFIG_PATH=/dev/zero siftline-rg tea")
    assert (done.out, "over 1 MiB" in done.err) == ("a.txt:tea\n", True)


def test_a_compressed_file_is_known_in_capitals_and_says_that_it_is_not_widened(tree, sh):
    sh("printf 'green\\ntea\\n' | gzip > A.GZ")
    done = sh("siftline -z tea --unit document")
    assert done.out == "A.GZ:2:tea\n" and "not widened" in done.err


def test_an_outline_obeys_the_encoding_and_shows_a_statement_once(tree, sh):
    tree({"a.py": b"def caf\xe9(): pass\n", "b.js": "export const { cup, pot } = set;\n"})
    out = sh("siftline -E latin1 --format outline").out
    assert "def café()" in out and out.count("cup") == 1


def test_indented_records_bring_advice(tree, sh):
    assert "jq -c" in sh("render", '{\n  "type": "file",\n  "path": "a"\n}\n').err


@pytest.mark.parametrize(
    "flags",
    [
        "--target path --files-without-match",
        "--target path -r pot",
        "--unit symbol -r pot",
        "--unit symbol -o",
        "--format ranked -o",
        "--rank -c --include-zero",
    ],
)
def test_a_flag_that_another_would_defeat_is_refused(tree, sh, flags):
    tree({"tea": "tea\n"})
    done = sh(f"siftline {flags} tea")
    assert (done.status, done.out) == (2, "") and "does not go with" in done.err


@pytest.mark.parametrize("line", ["siftline --format json tea", "siftline --json tea", "match tea a"])
def test_json_on_a_terminal_has_no_control_character(tree, sh, line):
    tree({"a": "tea \x9b31m \u202e\n"})
    assert r"tea \u009b31m \u202e" in sh(f"script -qec '{line}' /dev/null").out
