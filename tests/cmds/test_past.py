"""`--rev` and `--history`, through the commands."""

import os
import random

import pytest

from random_history import git, grow

OLD = "def boil(water):\n    return heat(water)\n\n\ndef pour(cup):\n    boil(cup)\n"
NEW = "import stove\n\n\ndef pour(cup):\n    warm(cup)\n"


@pytest.fixture
def ids(tree, sh, monkeypatch):
    """Two pushed commits. The first is tagged `v1`, and the working tree equals neither."""
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2024-05-06T12:00:00+02:00")
    tree({"src/kettle.py": OLD, "gone/notes.md": "boil first\n", ".gitignore": "gone/\n"})
    sh("git init -qb main; git add -f .; git commit -qm 'Add a kettle'; git tag -am one v1; git rm -qr gone")
    tree({"src/kettle.py": NEW})
    sh("git commit -qam 'Warm the cup' -m 'Do not boil it.'; echo 'boil = 1' > src/kettle.py")
    sh("git remote add origin git@github.com:shop/tea.git; git update-ref refs/remotes/origin/main HEAD")
    return git("rev-parse", "HEAD~", "HEAD").split()


@pytest.mark.parametrize("seed", range(2))
def test_a_revision_has_the_lines_that_git_grep_finds(tree, sh, seed):
    rng = random.Random(seed)
    git("init", "-qb", "main")
    grow(rng, 40)
    sh("git reset -q --hard")
    for step in ("true", "siftline-index", "find src doc -type f -exec sh -c 'echo tea >> \"$0\"' {} ';'"):
        sh(step)
        for commit in ["main", rng.choice(git("rev-list", "--all").split())]:
            pattern = rng.choice(["tea", "^kettle", "[0-9]7$", "茶 (cup|boil)"])
            rows = [row.split("\0") for row in sh(f"git grep -znIE '{pattern}' {commit}").lines]
            expected = sorted((name.partition(":")[2], int(line), text) for name, line, text in rows)
            for search in (f"siftline --format ndjson --rev {commit}", f"walk --rev {commit} | match"):
                spans = sh(f"{search} '{pattern}'").records("span")
                assert [(span["path"], span["line"], span["text"]) for span in spans] == expected


@pytest.mark.parametrize(
    "flags",
    [
        "-C1 boil",
        "-c boil",
        "boil --unit symbol --top 1",
        "boil --budget 300",
        "boil --format outline",
        "--ast 'heat($A)'",
        "--def boil",
        "--refs boil",
        "--ask 'where is the water heated?'",
        "--files",
    ],
)
def test_every_search_gives_what_a_checkout_would_and_so_does_its_pipeline(ids, sh, flags):
    sh("git worktree add -q --detach ../checkout-$$ v1; mv ../checkout-$$ .git/checkout")
    expected = sh(f"cd .git/checkout; siftline {flags}").out
    assert "kettle.py" in expected
    assert sh(f"siftline --rev v1 {flags}").out == expected
    assert sh(sh(f"siftline --explain --rev v1 {flags}").out).out == expected


def test_paths_start_at_the_working_directory_wherever_that_is(ids, sh, tmp_path_factory):
    assert sh("cd src; siftline --rev v1 -l boil . ../gone").lines == ["kettle.py", "../gone/notes.md"]
    assert sh("siftline --rev v1 --changed main -l .").lines == ["gone/notes.md", "src/kettle.py"]
    assert sh(
        "git clone -q --bare . $XDG_CACHE_HOME/b; cd $XDG_CACHE_HOME/b; siftline --rev v1 -l heat"
    ).lines == ["src/kettle.py"]
    here, elsewhere = os.getcwd(), tmp_path_factory.mktemp("elsewhere")
    piped = sh(
        f"cd {elsewhere}; walk --rev v1 {here}/src | match heat | chunk --unit symbol | render --links"
    )
    link = f"https://github.com/shop/tea/blob/{ids[0]}/src/kettle.py#L1-L2"
    assert piped.lines[0] == f"{here}/src/kettle.py:1:def boil(water):\t{link}"


def test_history_is_headed_by_its_commits(ids, sh):
    old, new = ids
    expected = [
        f"commit {new[:12]} 2024-05-06 Warm the cup\thttps://github.com/shop/tea/commit/{new}",
        "kettle.py:6:-    boil(cup)",
        "kettle.py:5:+    warm(cup)",
        f"commit {old[:12]} 2024-05-06 Add a kettle\thttps://github.com/shop/tea/commit/{old}",
        "kettle.py:6:+    boil(cup)",
    ]
    search = r"--history --links '^ +\w+\(cup'"
    assert sh(f"cd src; siftline {search}").lines == expected
    assert sh("cd src; " + sh(f"siftline --explain {search}").out).lines == expected
    assert "2 commits, 2 read" in sh("siftline-index --history").out
    assert "2 commits, 0 read" in sh("siftline-index --history").out
    assert sh(f"cd src; siftline {search}").lines == expected
    assert os.getcwd() in sh("siftline-index --list").out
    assert "removed" in sh("siftline-index --history --clear").out


def test_later_stages_read_the_version_that_has_the_line(ids, sh):
    def texts(flags, key):
        spans = sh(rf"siftline --history --format ndjson '^ +\w+\(cup' {flags}").records("span")
        return [(span["change"], span[key]) for span in spans]

    old, new = "def pour(cup):\n    boil(cup)", "def pour(cup):\n    warm(cup)"
    assert texts("--unit symbol", "text") == [("removed", old), ("added", new), ("added", old)]
    assert [before[0] for _, before in texts("-B4", "before")] == [
        "    return heat(water)",
        "import stove",
        "    return heat(water)",
    ]
    assert sh("siftline --history -w boil --top 1").lines[1].endswith("def boil(water):")


def test_history_is_narrowed_and_budgeted(ids, sh):
    assert sh("siftline --history -t md --rev v1.. boil").lines[1:] == ["gone/notes.md:1:-boil first"]
    assert sh("siftline --history --rev v1 boil gone").lines[1:] == ["gone/notes.md:1:+boil first"]
    assert sh("siftline --commit-messages boil").lines[1:] == ["3:Do not boil it."]
    assert sh("siftline --history nothing").status == 1
    brief = sh("siftline --history . --budget 70").lines
    assert brief[0].endswith("Warm the cup") and "more lines in 2 commits" in brief[-1]


def test_history_is_read_as_files_are(tree, sh):
    tree({"bom.txt": "\ufefftea\r\n", "old.sjis": "緑茶\n".encode("cp932")})
    sh("git init -q; git add .; git commit -qm $'Red \\e[31m'")
    assert sh("siftline --history '^tea$'").lines[1:] == ["bom.txt:1:+tea"]
    found = sh("siftline --history --encoding '*.sjis=shift_jis' 緑茶")
    assert found.lines[1:] == ["old.sjis:1:+緑茶"] and "\x1b" not in found.out


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--depth=1", "is shallow"),
        ("--filter=blob:none", "partial clone"),
        ("--filter=tree:0", "partial clone"),
    ],
)
def test_a_clone_says_what_it_lacks_and_fetches_nothing(ids, sh, option, cause):
    sh(f"git config uploadpack.allowFilter 1; git clone -q {option} file://$PWD .git/part")
    before = sh("find .git/part -type f").out
    for step in ("true", "siftline-index --history"):
        assert cause in sh(f"cd .git/part; {step}; siftline --history warm").err
        assert "Warm the cup" in sh("cd .git/part; siftline --commit-messages cup").out
    lacking = sh("cd .git/part; siftline --rev v1 heat")
    assert lacking.status and any(words in lacking.err for words in ("shallow", "lacks", "unreadable"))
    assert sh("find .git/part -type f").out == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--rev nope x", "no revision 'nope'"),
        ("--rev v1..main x", "with --history"),
        ("--history --rev v1..nope x", "no revision 'nope'"),
        ("--history --rev=--output=x x", "no revision"),
        ("--rev main x gone", "not in commit"),
        ("--history x never", "no commit that is searched has it"),
        ("--history --ast 'f($A)'", "pattern of text"),
        ("--history --json x", "--format json"),
        ("--rev v1 x -", "piped text"),
        ("--rev v1 x /", "not in a Git repository"),
    ],
)
def test_a_mistake_is_one_line(ids, sh, flags, cause):
    done = sh(f"siftline {flags}")
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert cause in done.err


@pytest.mark.parametrize("step", ["true", "siftline-index --history"])
def test_history_reports_the_files_that_git_takes_for_binary(ids, tree, sh, step):
    tree({"keys.js": "boil('\0')\n", "a and é.png": "\0boil", "old.bin": "\0" + "boil\n" * 99})
    sh("git add .; git commit -qm add; echo 1 | tee -a a*.png >> old.bin; git mv old.bin new.bin")
    sh(f"git commit -qam change; git rm -q keys.js; git commit -qm remove; {step}")
    skipped = sh("siftline --history --format ndjson boil").records("diagnostic")
    assert [each["path"] for each in skipped] == ["keys.js", "a and é.png", "new.bin", "old.bin"]
    assert "not searched: 4 binary files (keys.js, ...)" in sh("siftline --history boil").err
    assert sh("siftline --history boil src").err == ""
    named = sh("siftline --history boil keys.js")
    assert named.err == "" and named.lines[1::2] == ["keys.js:1:-boil('\0')", "keys.js:1:+boil('\0')"]
    as_text = sh("siftline --history -a -l boil")
    assert as_text.err == "" and {"keys.js", "a and é.png", "old.bin"} < set(as_text.lines)


@pytest.mark.parametrize("codec", ["utf-16", "utf-32"])
def test_history_gives_the_lines_of_a_named_file_in_a_wide_encoding(ids, tree, sh, codec):
    for text in ("green\r\noolong 1\r\nblack\r\n", "white\r\ngreen\r\noolong 2\r\nblack\r\n"):
        tree({"menu.txt": text.encode(codec), "other": "oolong\n"})
        sh("git add menu.txt other; git commit -qm menu")
    sh("git rm -q menu.txt; git commit -qm remove")
    changes = ["menu.txt:3:-oolong 2", "menu.txt:2:-oolong 1", "menu.txt:3:+oolong 2", "menu.txt:2:+oolong 1"]
    for arguments in ("oolong menu.txt", "-a 'oolong .$'"):
        assert [line for line in sh(f"siftline --history {arguments}").lines if ":" in line] == changes
    assert "not searched: 1 binary file (menu.txt)" in sh("siftline --history oolong").err


def test_history_reports_data_that_an_attribute_makes_binary_even_beside_hits(ids, tree, sh):
    tree({".gitattributes": "*.json -diff\n", "lock.json": '"boil"\n'})
    sh("git add .; git commit -qm lock")
    assert "not searched: 1 binary file (lock.json)" in sh("siftline --history boil").err


def test_history_finds_a_path_in_either_unicode_form(ids, tree, sh):
    tree({"cafe\u0301/menu.txt": "oolong\n"})
    sh("git add .; git commit -qm menu")
    assert sh("siftline --history oolong caf\u00e9").lines[1:] == ["cafe\u0301/menu.txt:1:+oolong"]


def test_history_reports_a_line_past_the_limit_and_reads_on(ids, tree, sh):
    tree({"big": "oolong\n" + "x" * (33 << 20) + " oolong\noolong\n"})
    sh("git add big; git commit -qm add; git rm -q big; git commit -qm remove")
    done = sh("siftline --history oolong")
    assert [line for line in done.lines if line.startswith("big")] == [
        f"big:{line}:{sign}oolong" for sign in "-+" for line in (1, 3)
    ]
    assert "not searched: 1 oversized line (big)" in done.err


def test_history_in_markdown_stays_text_and_is_cut(ids, tree, sh):
    tree({"e\x1b.txt": "oolong \x1b[31m" + "x" * 6000 + "\n", "*_.txt": "\0"})
    sh("git add .; git commit -qm escape")
    for flags in ("--format markdown", "--format markdown --budget 250"):
        out = sh(f"siftline --history oolong {flags}").out
        assert "e\\x1b.txt:1:+oolong \\x1b[31m" in out and "\x1b" not in out and len(out) < 600
        assert out.endswith("> `not searched: 1 binary file (*_.txt)`\n")


def test_a_unit_of_history_marks_its_hits(ids, sh):
    lines = sh("siftline --history 'heat|warm' --rev HEAD~..HEAD --unit symbol src").lines
    assert {"src/kettle.py:2:-    return heat(water)", "src/kettle.py:5:+    warm(cup)"} < set(lines)
    assert "src/kettle.py:1:def boil(water):" in lines


def test_each_match_of_history_has_its_sign(ids, sh):
    lines = sh("siftline --history -o 'warm|cup|heat' --rev HEAD~..HEAD src").lines
    assert {"src/kettle.py:2:-heat", "src/kettle.py:5:+warm", "src/kettle.py:5:+cup"} < set(lines)


@pytest.mark.parametrize("flags", ["--history -U", "--history -z", "--history --stats", "--rev v1 --pre cat"])
def test_a_flag_that_the_past_cannot_honour_is_an_error(ids, sh, flags):
    done = sh(f"siftline {flags} boil src")
    assert (done.status, done.out) == (2, "")


@pytest.mark.parametrize("step", ["true", "siftline-index --history"])
def test_history_says_that_another_encoding_may_hide_a_match(ids, tree, sh, step):
    tree({"latin.txt": b"caf\xe9\n", "utf.txt": "café\n"})
    sh(f"git add latin.txt; git commit -qm one; git add utf.txt; git commit -qm two; {step}")
    done = sh("siftline --history café")
    assert done.lines[1:] == ["utf.txt:1:+café"] and "give its --encoding (latin.txt)" in done.err
    assert sh("siftline --history caf").err == ""


def test_a_saved_hit_that_an_edit_has_moved_gets_no_other_code(ids, tree, sh):
    tree({"src/kettle.py": OLD})
    saved = sh("walk src | match 'boil.cup'").raw
    assert "def pour" in sh("chunk --unit symbol | render", saved).out
    tree({"src/kettle.py": "def other():\n" + "    pass\n" * 9 + OLD})
    hit = "src/kettle.py:6:    boil(cup)\n"
    widened = sh("chunk --unit symbol | render", saved)
    assert widened.out == hit and "no longer has them" in widened.err
    assert sh("match -C1 boil | render", saved).out == hit
    assert "other" not in sh("render --format outline", saved).out
    linked = sh("git checkout -q src; render --links", saved)
    assert linked.out == hit and "no link" in linked.err
    written = '{"type":"span","path":"src/kettle.py","line":5,"text":"undefined name"}'
    assert "def pour" in sh("match name | chunk --unit symbol | render", written).out


def test_a_list_of_files_may_have_links(ids, sh):
    listing = f".gitignore\thttps://github.com/shop/tea/blob/{ids[1]}/.gitignore\n"
    assert sh("siftline --files --links .gitignore").out == listing
    assert sh(sh("siftline --explain --files --links .gitignore").out).out == listing
