"""A searched repository runs nothing, is not written to, and is found whatever a hook hands down."""

import os
from pathlib import Path

import pytest

from siftline.errors import SiftlineError
from siftline.git import Git

COMMIT = "git add -f . && git commit -qm change"
INIT = f"git init -qb main . && {COMMIT}"
PATHS = "| render -l"


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()
    }


def test_changed_runs_no_program_of_the_repository_and_writes_nothing(tree, sh):
    root = tree({"r/.gitattributes": "* filter=a=b diff=d\n", "r/edited": "a\n", "r/touched": "b\n"})
    spy = root / "r/.git/hooks/post-index-change"
    sh(f"cd r; {INIT}")
    spy.write_text(f"#!/bin/sh\ntouch {root}/ran\ncat\n")
    spy.chmod(0o755)
    keys = "filter.a=b.clean filter.a=b.process diff.d.textconv diff.external core.fsmonitor core.pager"
    sh(f"cd r; for key in {keys}; do git config $key {spy}; done; git config filter.a=b.required true")
    sh("cd r; echo c > edited; touch -d tomorrow touched")
    before = snapshot(root)
    assert sh(f"cd r; walk --changed HEAD {PATHS}").lines == ["edited"]
    assert snapshot(root) == before


def test_a_folder_that_looks_like_a_repository_is_an_ordinary_folder(tree, sh):
    root = tree({"inner/a": "a\n", "inner/.gitattributes": "* filter=x\n", "r/pkg/a": "a\n"})
    sh(f"cd inner; {INIT}; cp -r .git/{{HEAD,objects,refs,index}} .gitattributes ../r/pkg")
    tree({"r/pkg/config": f'[core]\nbare=false\nworktree=.\n[filter "x"]\nclean="touch {root}/ran"\n'})
    sh(f"cd r; {INIT}; mkdir pkg/.git; echo new > pkg/new")
    assert sh(f"cd r; walk --changed HEAD pkg {PATHS}").lines == ["pkg/new"]
    assert not (root / "ran").exists()


def test_variables_of_a_hook_do_not_mislead(tree, sh):
    tree({"r/src/a": "a\n", "other/b": "b\n"})
    sh(f"(cd r; {INIT}; echo more >> src/a); cd other; {INIT}")
    hook = "export GIT_DIR=$PWD/other/.git GIT_INDEX_FILE=$PWD/other/.git/index GIT_WORK_TREE=."
    assert sh(f"{hook}; cd r; walk --changed HEAD --tracked src {PATHS}").lines == ["src/a"]


def test_changed_and_tracked_enter_submodules(tree, sh):
    root = tree({"dep/same": "a\n", "dep/edited": "a\n", "dep/moved": "a\n", "r/top": "a\n"})
    sh(f"(cd dep; {INIT}); cd r; {INIT}; git -c protocol.file.allow=always submodule add -q ../dep; {COMMIT}")
    sh(f"cd r/dep; echo b > moved; {COMMIT}; echo b > edited; echo b > new")
    sh(f"cd r/dep; echo '* filter=x' >.gitattributes; git config filter.x.clean '>{root}/ran'; touch same")
    assert sh(f"cd r; walk --changed HEAD --tracked {PATHS}").lines == ["dep/edited", "dep/moved"]
    assert "dep/new" in sh(f"cd r; walk --changed HEAD {PATHS}").lines
    assert "dep/same" in sh(f"cd r; walk --changed HEAD~ {PATHS}").lines
    assert sh(f"cd r; walk --tracked dep {PATHS}").lines == ["dep/edited", "dep/moved", "dep/same"]
    assert not (root / "ran").exists()


def test_changed_reads_ranges_and_odd_names_as_git_does(tree, sh):
    tree({'"odd\\\nname': "a\n", "crlf": "a\r\n", "ours": "a\n", "theirs": "a\n"})
    assert len(sh("git init -qb main; walk --changed HEAD").records("file")) == 4
    sh(f"git config core.autocrlf input; {COMMIT}; git branch side; echo b > theirs; {COMMIT}")
    sh(f"git checkout -q side; echo b > ours; {COMMIT}; touch -d tomorrow *")
    for revision in ("main", "main..", "main...", "main...side", "HEAD^!", "HEAD", "main^{tree}"):
        expected = sh(f"git diff --name-only '{revision}' --").lines
        sh("touch -d yesterday *")
        assert sh(f"walk --changed '{revision}' {PATHS}").lines == expected


def test_a_partial_clone_fetches_nothing(tree, sh):
    tree({"origin/old": "text\n" * 20})
    sh(f"cd origin; {INIT}; git mv old new; echo more >> new; {COMMIT}; git config uploadpack.allowFilter 1")
    sh("env -u GIT_NO_LAZY_FETCH git clone -q --filter=blob:none file://$PWD/origin r")
    before = snapshot(Path("r"))
    assert sh(f"cd r; walk --changed HEAD~ {PATHS}").lines == ["new"]
    with pytest.raises(SiftlineError) as caught:
        Git.at("r").run("cat-file", "blob", "HEAD~:old")
    assert caught.value.code == "missing_objects"
    assert snapshot(Path("r")) == before


def test_each_failure_has_its_own_code(tree, sh, monkeypatch):
    def code():
        with pytest.raises(SiftlineError) as caught:
            Git.at(".").resolve("nope")
        return caught.value.code

    root = tree({"a": "a\n"})
    assert code() == "no_repository"
    sh(INIT)
    assert code() == "unknown_revision"
    with monkeypatch.context() as patch:
        patch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        assert code() == "unsafe_repository"
        assert f"safe.directory {os.path.realpath(root)}" in sh("walk --changed HEAD").err
    tree({".git/index": "not an index, though long enough to be read as one"})
    assert "index" in sh("walk --changed HEAD").err
    tree({".git/config": "[broken"})
    assert code() == "git_failed"
    monkeypatch.setenv("PATH", str(root))
    assert code() == "git_missing"
