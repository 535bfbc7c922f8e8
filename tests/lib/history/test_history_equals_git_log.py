"""`history | match` selects the commits of `git log -G`, in its order, with the index and without."""

import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from random_history import git, grow
from siftline.git import Git
from siftline.history import history, patches
from siftline.history.database import Database, database_path
from siftline.history.indexing import refresh
from siftline.index import catalog
from siftline.match import Query, match
from siftline.tree import HERE
from siftline.walk import Scope

PATTERNS = ["tea", "^kettle", "[0-9]7$", "^(-- a|>|@@)", "茶 (cup|boil)", "^}$"]


def search(pattern, *arguments, hinted=True, **options):
    query = Query([pattern])
    records = match(history(*arguments, hint=query if hinted else None, **options), query)
    return [
        record
        for record in records
        if record["type"] != "summary" and record.get("code") != "binary_file_skipped"
    ]


def commits(spans):
    return list(dict.fromkeys(span["commit"] for span in spans))


def check(rng):
    for revision in ("main", "side", "side..main", "main...other"):
        for paths in ([], rng.choice([["src"], ["doc", "src/deep"], ["a.py"]])):
            pattern = rng.choice(PATTERNS)
            if paths and not all(git("rev-list", "-1", revision, "--", path) for path in paths):
                continue
            spans = search(pattern, paths, [revision])
            as_text = ["--text"] if paths == ["a.py"] else []  # A file that is named is never binary.
            expected = git("log", "--format=%H", *as_text, "-G", pattern, revision, "--", *paths).split()
            assert commits(spans) == expected
            assert spans == search(pattern, paths, [revision], Scope(use_index=False), hinted=False)
    for span in rng.sample(everything := search("", [], ["main"]), min(10, len(everything))):
        assert HERE.of(span).read_lines(span["path"])[span["line"] - 1] == span["text"]
    messages = search("boil", [], ["main"], messages=True)
    assert commits(messages) == git("log", "--format=%H", "--grep=boil", "main").split()


@pytest.mark.parametrize("seed", range(4))
def test_random_histories(tree, monkeypatch, seed):
    if seed % 2:  # Commits then cross the edges of pieces and blocks.
        monkeypatch.setattr(patches, "_PIECE_BYTES", 150)
        monkeypatch.setattr(patches, "_BLOCK_BYTES", 200)
    rng = random.Random(seed)
    git("init", "-qb", "main")
    early = grow(rng, 25)
    late = grow(rng, 40, early)
    check(rng)
    total = int(git("rev-list", "--count", "--all"))
    assert refresh(Git.at(".")) == (total, total, 0)
    check(rng)
    grow(rng, 8, late)
    check(rng)
    assert refresh(Git.at(".")).read == 8
    grow(rng, 20, early)  # Every branch is rewritten.
    check(rng)
    assert refresh(Git.at(".")).read <= 20
    check(rng)


@pytest.fixture
def indexed(tree):
    git("init", "-qb", "main")
    grow(random.Random(1), 60)
    refresh(Git.at("."))
    return search("tea")


def test_an_indexed_search_asks_git_for_no_patch_and_no_list(indexed, monkeypatch):
    started, start = [], Git.start
    monkeypatch.setattr(
        Git, "start", lambda self, *words, **how: started.append(words[0]) or start(self, *words, **how)
    )
    assert search("tea") == indexed
    assert not {"diff-tree", "rev-list"}.intersection(started)


def test_a_damaged_index_changes_no_answer(indexed):
    path = database_path(Git.at("."))
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.execute("UPDATE blocks SET text = CAST(upper(text) AS BLOB) WHERE id = 2")
    assert search("tea") == indexed
    Path(path).write_bytes(b"junk" * 1000)
    assert search("tea") == indexed
    assert refresh(Git.at(".")).read == 60


@pytest.mark.parametrize(
    "change",
    [
        "mkdir src; echo '* -diff' > src/.gitattributes",
        "git replace --graft HEAD~3",
        "git rev-parse HEAD~3 > .git/shallow",
    ],
)
def test_the_index_follows_what_else_decides_a_patch(indexed, sh, change):
    sh(change)
    for _ in range(2):
        spans = [record for record in search("tea") if record["type"] == "span"]
        assert spans != indexed
        assert commits(spans) == git("log", "--format=%H", "-Gtea").split()
        refresh(Git.at("."))
    assert Database.open(Git.at("."))


def test_the_index_of_a_repository_that_is_gone_is_removed(indexed, sh):
    sh("git clone -q . gone")
    refresh(Git.at("gone"))
    sh("rm -rf gone")
    refresh(Git.at("."))
    assert [entry.root for entry in catalog.entries()] == [Git.at(".").top]


def test_the_scope_keeps_paths_out_in_every_commit(tree, sh):
    tree({".env": "tea\n", "vendor/a.py": "tea\n", "kept.py": "tea\n", "b.md": "tea\n", "c.py": "tea\n"})
    sh("git init -q; git add .; git commit -qm one; git rm -qr .env vendor; git commit -qm two")
    scope = Scope(globs=["!*.md"], withhold_credentials=True, excluded_prefixes=["vendor/"])
    assert [span["path"] for span in search("tea", scope=scope, keep="c.py".__ne__)] == ["kept.py"]
    assert search("tea", [".env", "vendor"], scope=scope) == []
    assert [span["text"] for span in search("o", scope=scope, messages=True)] == ["one"]
