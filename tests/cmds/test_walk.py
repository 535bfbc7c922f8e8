import os

import pytest

FILES = "| render --format files"


def test_it_lists_in_path_order_with_dot_files_but_never_dot_git(tree, sh):
    tree(
        {
            "a/b": "",
            "a.txt": "",
            ".env": "",
            ".git/config": "",
            "sub/.git": "",
            "x.log": "",
            ".ignore": "*.log",
        }
    )
    assert sh("walk").records() == [
        *({"type": "file", "path": path} for path in (".env", ".ignore", "a.txt", "a/b")),
        {"type": "summary", "stage": "walk", "files": 4, "dirs": 2, "ignored": 1, "filtered": 0},
    ]


@pytest.mark.parametrize(
    ("flags", "paths"),
    [
        ("-g '*.{ts,tsx}'", "src/a.ts src/ui/b.tsx"),
        ("-g '*.*'", ".gitignore src/a.ts src/ui/b.tsx z.py"),
        ("-g '!ui' --no-hidden", "src/a.ts z.py"),
        ("src -g 'ui/*'", "src/ui/b.tsx"),
        ("src -g './src/*.ts'", "src/a.ts"),
        ("-t ts -g 'a*'", "src/a.ts"),
        ("-t python", "z.py"),
        ("--max-depth 1 --dirs --no-hidden", "src z.py"),
        ("--no-ignore -t ts", "out/c.ts src/a.ts src/ui/b.tsx"),
        ("./out/ out/c.ts", "out/c.ts"),
        ("z.py src src/ui", "src/a.ts src/ui/b.tsx z.py"),
    ],
)
def test_flags_narrow_it(tree, sh, flags, paths):
    tree({".gitignore": "out/", "src/a.ts": "", "src/ui/b.tsx": "", "out/c.ts": "", "z.py": ""})
    assert sh(f"walk {flags} {FILES}").lines == paths.split()


def test_rules_above_the_start_apply_as_far_as_the_repository(tree, sh):
    tree({".gitignore": "a", "r/.gitignore": "b", "r/s/a": "", "r/s/b": ""})
    sh("git init -q r")
    assert sh(f"cd r/s; walk {FILES}").lines == ["a"]
    assert sh(f"cd r/s; walk --no-ignore-parent {FILES}").lines == ["a", "b"]
    assert sh(f"cd r/s; walk --git-root {FILES}").lines == ["../.gitignore", "../s/a"]
    assert sh(f"walk {FILES}").lines == [".gitignore", "r/.gitignore", "r/s/a"]


def test_a_named_directory_is_entered_though_a_star_ignores_it(tree, sh):
    tree({"venv/.gitignore": "*", "venv/lib/a.py": ""})
    assert sh(f"walk venv/lib {FILES}").lines == ["venv/lib/a.py"]


def test_tracked_and_changed(tree, sh):
    tree({".gitignore": "*.log", "a": "1", "d/b": "1", "gone": "", "kept.log": ""})
    sh("git init -q; git add -f .; git commit -qm a; echo 2 >d/b; rm gone; touch new new.log")
    assert sh(f"walk --tracked {FILES}").lines == [".gitignore", "a", "d/b", "kept.log"]
    assert sh(f"walk --changed HEAD {FILES}").lines == ["d/b", "new"]
    assert sh(f"walk --changed HEAD --tracked {FILES}").lines == ["d/b"]
    assert sh(f"cd d; walk --changed HEAD {FILES}").lines == ["b"]
    assert "no revision 'nope'" in sh("walk --changed nope").err
    assert "no revision" in sh("walk --changed=--output=x").err
    assert not os.path.exists("x")


@pytest.mark.parametrize("listing", [b"b\na c\n", b"\xef\xbb\xbfb\r\n\r\na c", "b\r\na c".encode("utf-16")])
def test_a_list_of_paths_as_editors_save_it(tree, sh, listing):
    tree({"a c": "", "b": "", "d": ""})
    assert sh(f"walk --from - {FILES}", listing).lines == ["a c", "b"]


def test_a_list_from_find_gives_each_file_once(tree, sh):
    tree({"a/b.py": "", "a/c\n.py": "", "d": ""})
    assert sh(f"find . -print0 | walk --from - -0 -t py {FILES} -0").out == "a/b.py\0a/c\n.py\0"
    assert sh(f"walk --from - {FILES}").out == ""


def test_a_list_from_git_may_have_quoted_names_and_deleted_files(tree, sh):
    tree({"café.txt": "tea\n", 'say "tea"': "tea\n", '"plain"': "tea\n", "gone": "tea\n"})
    sh("git init -q; git add .; rm gone")
    for search in ("siftline --from - tea -l", "walk --from - | match tea | render -l"):
        done = sh(f"git ls-files | {search}")
        assert (done.lines, done.status) == (['"plain"', "café.txt", 'say "tea"'], 2)
        assert "gone: No such file" in done.err
    assert sh("echo gone | walk --from -").status == 2
    assert sh(f"walk --from - {FILES}", '"plain"\n').lines == ['"plain"']


def test_links_and_special_files_are_reported_and_not_followed(tree, sh):
    tree({"d/a": ""})
    sh("ln -s . loop; ln -s d link; mkfifo pipe")
    skipped = [(record["path"], record["code"]) for record in sh("walk").records("diagnostic")]
    assert skipped == [
        ("link", "symlink_skipped"),
        ("loop", "symlink_skipped"),
        ("pipe", "special_file_skipped"),
    ]
    assert sh(f"walk link {FILES}").lines == ["link/a"]


def test_an_ignore_file_may_be_a_pipe(tree, sh):
    tree({"a/x.md": "", "a/y": "", "b/x.md": "", "b/y": ""})
    for command in ("siftline", "siftline-rg"):
        done = sh(f"{command} --files --ignore-file <(echo '*.md') --ignore-file /dev/null a b")
        assert (done.lines, done.err) == (["a/y", "b/y"], "")


def test_paths_and_counts_follow_the_order_of_time(tree, sh):
    tree({"a": "tea\n", "b": "tea\ntea\n", "c": "no\n", "d/e": "tea\n", "f": "no\n"})
    sh("touch -d 2001-01-01 b f; touch -d 2002-01-01 a c d/e")
    for command in ("siftline", "siftline-rg"):
        assert sh(f"{command} --sort modified -c tea").lines == ["b:2", "a:1", "d/e:1"]
        assert sh(f"{command} --sortr modified -l tea").lines == ["a", "d/e", "b"]
        assert sh(f"{command} --sort modified --files-without-match tea").lines == ["f", "c"]


def test_a_list_from_git_starts_at_the_top_with_git_root(tree, sh):
    tree({"s/a": "", "s/b": "", "c": ""})
    sh("git init -q")
    assert sh(f"cd s; walk --git-root --from - {FILES}", "s/a\nc\n").lines == ["../c", "../s/a"]
    assert "nowhere: No such file" in sh("walk --git-root nowhere").err


def test_a_range_of_changes_has_uncommitted_work_unless_only_tracked_is_asked_for(tree, sh):
    tree({"committed": "", "edited": "", "same": ""})
    sh("git init -qb main; git add .; git commit -qm one; git checkout -qb topic")
    sh("echo 1 >committed; git commit -qam two; echo 1 | tee edited new")
    assert sh(f"walk --changed main... {FILES}").lines == ["committed", "edited", "new"]
    assert sh(f"walk --changed main... --tracked {FILES}").lines == ["committed"]
