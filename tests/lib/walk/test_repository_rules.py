"""What a repository adds to its ignore files, and what the server asks of a walk."""

import os
import pickle
import shutil
import time
import unicodedata
from pathlib import Path

import pytest

from siftline.errors import SiftlineError
from siftline.index.build import refresh
from siftline.tree import HERE, DiskTree
from siftline.tree.commit import CommitTree
from siftline.walk import RIPGREP_SCOPE, EncodingsByGlob, PathLookup, Scope, ignore_sources, walk, walker

COMMIT = "git add -f . && git commit -qm files"


def walked(*paths, tree=HERE, **scope):
    return [record["path"] for record in walk(paths, Scope(**scope), tree=tree) if record["type"] == "file"]


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.delenv("GIT_CONFIG_GLOBAL")
    return path


def test_global_excludes_follow_every_change_of_the_settings(tree, sh, home):
    tree({"a": "", "b": "", "c": ""})
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("a")
    assert walked() == ["a", "b", "c"]
    sh("git init -q")
    assert walked() == ["b", "c"]
    sh("git config --global include.path more; echo b > ~/second; echo c > ~/third; sleep 0.05")
    assert walked() == ["b", "c"]
    sh("git config --file ~/more core.excludesFile '~/second'; sleep 0.05")
    assert walked() == ["a", "c"]
    sh("git config core.excludesFile ~/third")
    assert walked() == ["a", "b"]
    assert walked(parents=False) == walked(ignore_files=[".gitignore"]) == ["a", "b", "c"]


def test_a_repeated_search_does_not_start_git(tree, sh):
    tree(
        {
            "r/.gitignore": "*.o",
            "r/a.o": "tea",
            "bin/git": f'#!/bin/sh\necho >> "$LOG"; exec {shutil.which("git")} "$@"',
        }
    )
    sh(f"chmod +x bin/git; cd r; git init -q; {COMMIT}; sleep 0.1")
    for _ in range(3):
        assert sh("export LOG=$PWD/log PATH=$PWD/bin:$PATH; siftline -l tea r").lines == ["r/a.o"]
        assert Path("log").read_text() == "\n\n"


def test_a_repository_of_another_owner_still_hides_what_it_ignores(tree, sh, monkeypatch):
    tree({".gitignore": "*.dump\n.gitignore", "A.DUMP": "", "b": ""})
    sh("git init -q; git config core.ignoreCase true")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert walked() == ["b"]


def test_git_reads_the_index_of_another_owner_only_once_that_is_trusted(tree, sh, home, monkeypatch):
    tree({".gitignore": "*.o", "a.o": "tea\n", "b": "tea\n"})
    sh(f"git init -q; {COMMIT}")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    refused = sh("siftline -l tea")
    assert refused.lines == ["b"] and "safe.directory" in refused.err
    trusted = sh('git config --global safe.directory "$(pwd -P)"; siftline -l tea')
    assert (trusted.lines, trusted.err) == (["a.o", "b"], "")


def test_a_walk_runs_no_program_that_a_repository_names(tree, sh):
    tree({"r/.gitignore": "*.o", "r/a.o": "", "r/.gitattributes": "* filter=x", "spy": "#!/bin/sh\n>$0.ran"})
    names = "core.fsmonitor core.pager pager.config pager.ls-files filter.x.clean filter.x.process"
    sh(f"chmod +x spy; cd r; git init -q; {COMMIT}; touch a.o")
    sh("ln -s ../../../spy r/.git/hooks/post-index-change")
    sh(f"for name in {names}; do git -C r config $name $PWD/spy; done")
    assert walked("r") == walked("r", tracked=True) == ["r/.gitattributes", "r/.gitignore", "r/a.o"]
    assert walked("r", changed="HEAD") == []
    assert sorted(os.listdir()) == ["r", "spy"]


def test_forks_walk_a_large_tree_in_the_same_order_and_with_the_same_counts(tree, monkeypatch):
    names = ("a.c", "b.o", "sub/.gitignore", "sub/a.c", "sub/b.c", "z.c")
    files = {f"{top}/{number}/{name}": "a.c" for top in "xyz" for number in range(150) for name in names}
    tree({".ignore": "*.o", **files})
    scope = Scope(dirs=True, trace=True)
    monkeypatch.setattr(walker, "_VISITS_PER_CHECK", 10**6)
    alone = list(walk((), scope))
    assert (alone[-1]["files"], alone[-1]["ignored"]) == (1801, 900)
    monkeypatch.setattr(walker, "_VISITS_PER_CHECK", 1)
    monkeypatch.setattr(walker, "_BUSY_SHARE", 0)
    monkeypatch.setenv("SIFTLINE_WORKERS", "3")
    assert list(walk((), scope)) == alone
    time.sleep(0.05)
    refresh(".")
    for top in "xyz":  # The index then answers only for the folders that are dealt out.
        os.utime(top)
    assert list(walk((), scope)) == alone


@pytest.mark.parametrize(
    "making", ["mkdir p/.git", "touch p/.git", "echo gitdir: gone > p/.git", "ln -s gone p/.git"]
)
def test_a_dot_git_that_is_no_repository_resets_nothing(tree, sh, making):
    tree({".gitignore": "private", "p/private": "", "p/a": ""})
    sh(f"git init -q; {making}")
    assert walked() == [".gitignore", "p/a"]
    assert walked("p") == ["p/a"]


def test_a_dot_git_that_is_a_link_is_a_repository(tree, sh):
    tree({"r/private": "", "r/a": ""})
    sh("git init -q r; mv r/.git r.git; ln -s ../r.git r/.git; echo private > r.git/info/exclude")
    assert [record.get("path") for record in walk(["r"])] == ["r/a", None]


def test_committed_files_are_listed_whatever_git_rules_say_and_an_index_keeps_up(tree, sh):
    tree(
        {
            ".gitignore": "build/\n*.log\n",
            ".ignore": "big.log",
            "t/build/x/pack.py": "",
            "t/a.log": "",
            "t/big.log": "",
        }
    )
    sh(f"git init -q; {COMMIT}")
    tree({"t/build/out": "", "t/build/x/out": "", "t/b.log": "", "u/c.log": ""})
    refresh(".")
    assert walked()[2:] == ["t/a.log", "t/build/x/pack.py"]
    assert walked(parents=False)[2:] == []
    sh("git add -f u/c.log t/build/out; git rm -q --cached t/a.log")
    assert walked()[2:] == ["t/build/out", "t/build/x/pack.py", "u/c.log"]
    assert list(walk()) == list(walk((), Scope(use_index=False)))


@pytest.mark.parametrize(
    "scope",
    [
        Scope(),
        Scope(types=["py"], hidden=False),
        Scope(globs=["!e"]),
        Scope(parents=False, sort="utf-16", trace=True, trace_subtrees=True),
        Scope(withhold_credentials=True, fail_closed=True),
        RIPGREP_SCOPE,
        RIPGREP_SCOPE._replace(hidden=True, globs=["!.git"]),
        RIPGREP_SCOPE._replace(globs=["*.py"], require_git=False),
    ],
)
def test_an_index_answers_for_unchanged_subtrees(tree, sh, home, scope):
    tree(
        {
            ".gitignore": "*.o",
            "d/.gitignore": "x",
            "d/.rgignore": "a.py",
            "d/e/a.py": "",
            "d/e/b.py": "",
            "d/b.o": "",
        }
    )
    sh("git init -q; git config --global core.excludesFile ~/ignore; echo '*~' > ~/ignore")
    time.sleep(0.05)
    refresh(".")
    listed = []

    class Listing(DiskTree):
        def list(self, folder):
            listed.append(folder)
            return super().list(folder)

    files = [record for record in walk((), scope, tree=Listing()) if record["type"] == "file"]
    assert listed == [""]
    assert files == [
        record for record in walk((), scope._replace(use_index=False)) if record["type"] == "file"
    ]


@pytest.mark.parametrize(("stored", "asked"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_composed_and_decomposed_names_find_each_other(tree, stored, asked):
    path = unicodedata.normalize(stored, "資料ガ/ガイド.md")
    tree({path: "", "other.md": ""})
    for glob in ("ガイド.md", "ガ*", "*ド.md", "資料ガ/**", "???.md", "[ガギ]イ*"):
        assert walked(globs=[unicodedata.normalize(asked, glob)]) == [path]
    assert walked(unicodedata.normalize(asked, path)) == [path]


def test_credentials_and_excluded_prefixes_are_left_out_even_if_named(tree):
    tree(dict.fromkeys([".env", ".env.example", "d/id_rsa", "d/a", "vendor/a", "vendors.py"], ""))
    scope = Scope(withhold_credentials=True, excluded_prefixes=["vendor/"])
    *files, counts = walk((), scope)
    assert [file["path"] for file in files] == [".env.example", "d/a", "vendors.py"]
    assert (counts["withheld"], counts["filtered"]) == (2, 1)
    assert [record["type"] for record in walk([".env", "vendor", "vendor/a"], scope)] == ["summary"]


def test_failing_closed_lists_nothing_under_rules_that_cannot_be_read(tree, monkeypatch):
    tree({"a": "", "d/.gitignore": "private" * 9, "d/private": "", "d/e/private": ""})
    monkeypatch.setattr(ignore_sources, "MAX_IGNORE_BYTES", 10)
    assert len(walked()) == 4
    assert walked(fail_closed=True) == ["a"]
    assert walked("d/e", fail_closed=True) == []
    assert PathLookup(Scope(fail_closed=True)).why_left_out("d/private") == "unreadable"


def test_one_path_is_judged_as_the_walk_would(tree):
    (tree({".gitignore": "gen/\nold", "gen/a": "", "d/a": "", "d/.env": "", "x/a": ""}) / "l").symlink_to("d")
    lookup = PathLookup(Scope(withhold_credentials=True, excluded_prefixes=["x/"]))
    reasons = {"d/a": None, "./d/": None, "gen/a": "ignored", "e/old": "ignored", "d/.env": "withheld"}
    reasons |= {"x/a": "filtered", "l/a": "link", "d/b": "missing", "d/a/b": "missing", "../a": "missing"}
    assert {path: lookup.why_left_out(path) for path in reasons} == reasons


def test_a_commit_is_walked_whole_unless_todays_rules_are_asked_for(tree, sh):
    tree({"d/secret": "", "d/a": "", "kept.log": ""})
    sh(f"git init -q; {COMMIT}; git rm -q d/secret; printf 'secret\\n*.log' > .gitignore; {COMMIT}")
    old = CommitTree.at_revision("HEAD~")
    assert walked(tree=old) == ["d/a", "d/secret", "kept.log"]
    assert walked(tree=old, ignore_in_commits=True) == ["d/a", "kept.log"]


@pytest.mark.parametrize(
    "fields",
    [{"globs": "*.py"}, {"max_depth": -1}, {"sort": "size"}, {"ignore_files": ["x"]}, {"types": None}],
)
def test_a_scope_is_checked(fields):
    with pytest.raises(SiftlineError, match=f"Scope.{next(iter(fields))} must be"):
        walk((), Scope(**fields))


def test_scopes_and_encodings_are_values():
    assert {Scope(globs=["a"]).checked()} == {Scope(globs=("a",)).checked()}
    encodings = pickle.loads(
        pickle.dumps(EncodingsByGlob([("old/**", "gbk"), ("*.txt", "cp932")], "latin-1"))
    )
    assert list(map(encodings, ["old/a.txt", "new/a.txt", os.devnull])) == ["gbk", "cp932", "latin-1"]


def test_failing_closed_heeds_git_settings_that_cannot_be_read(tree, sh, monkeypatch):
    tree({"a": "", "settings": ""})
    sh("git init -q")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "settings")
    assert walked(fail_closed=True) == ["a", "settings"]
    monkeypatch.setattr("os.access", lambda path, _: not path.endswith("/settings"))
    assert walked(fail_closed=True) == []
