import json
import os
import random
import shlex
from pathlib import Path

import pytest

import random_text
from siftline.index import signatures, store
from siftline.index.build import refresh
from siftline.index.plan import ANYTHING, plan
from siftline.index.reader import Index
from siftline.match import Query, Reading, Strict, match
from siftline.pattern import compile_query
from siftline.tree import stamps
from siftline.walk import Scope, walk

WORDS = ["alpha", "bravo", "KETTLE", "kettle", "日本語です", "zulu_9"]
SCOPES = [
    Scope(),
    Scope(),
    Scope(globs=["!r", "*.txt"]),
    Scope(max_depth=2),
    Scope(hidden=False, types=["log"]),
]
SCOPES += [Scope(dirs=True, trace=True), Scope(dirs=True, trace=True, sort="utf-16", parents=False)]


def content(rng):
    body = "".join(" ".join(rng.sample(WORDS, rng.randint(0, 2))) + "\n" for _ in range(rng.randint(0, 4)))
    odd = [b"\0", b"\xff", b"x" * 300, b"\r", b"filler\n" * 9000]
    if rng.random() < 0.1:
        return body.encode(rng.choice(["utf-16", "utf-8-sig"]))
    return (rng.choice(odd) if rng.random() < 0.3 else b"") + body.encode()


def change(rng):
    """Do one of the things that happen to a tree."""
    files = sorted(path for path in Path().rglob("*") if path.is_file() and not path.is_symlink())
    dirs = sorted(path for path in Path().rglob("*") if path.is_dir())
    folder = rng.choice([Path(), *dirs])
    new = folder / f"f{rng.randrange(10**6)}.{rng.choice(['txt', 'log'])}"
    file = rng.choice(files)
    action = rng.choice(
        ["edit", "disguise", "add", "mkdir", "delete", "rename", "swap", "ignore", "link", "refresh"]
    )
    if action == "edit":
        file.write_bytes(content(rng))
    elif action == "disguise":
        before = file.stat()
        file.write_bytes(file.read_bytes().replace(b"alpha", b"bravo").replace(b"kettle", b"zulu_9"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif action == "add":
        new.write_bytes(content(rng))
    elif action == "mkdir":
        new.mkdir()
        (new / "a.txt").write_bytes(content(rng))
    elif action == "delete" and len(files) > 5:
        file.unlink()
    elif action == "rename":
        file.rename(new)
    elif action == "swap":
        for old, name in (("p", "swap"), ("q", "p"), ("swap", "q")):
            os.rename(old, name)
    elif action == "ignore":
        rules = rng.sample(["*.log", "!*.log", "q/", "a.txt", "/p/r", "f1*"], 2)
        (folder / rng.choice([".gitignore", ".ignore"])).write_text("\n".join(rules))
    elif action == "link":
        new.symlink_to("a.txt")
    elif action == "refresh":
        refresh(".")


def candidates_for(index, query):
    needs = plan(compile_query(query).tree)
    blocks = None if needs == ANYTHING else index.blocks(needs)
    return None if blocks is None else sorted({index.paths[index.block_files[block]] for block in blocks})


def plant(tree, rng):
    tree(
        {
            f"{folder}{name}": content(rng)
            for folder in ("", "p/", "q/", "p/r/")
            for name in ("a.txt", "b.log", "r-c")
        }
    )
    refresh(".")


@pytest.mark.parametrize("seed", range(3))
def test_commands_print_the_same_with_and_without_it(tree, sh, seed):
    rng = random.Random(seed)
    plant(tree, rng)
    for _ in range(7):
        for _ in range(4):
            change(rng)
        word, start = rng.choice(WORDS), rng.choice([".", ".", "p"])
        request = {"version": 1, "root": ".", "query": {"type": "literal", "text": word}}
        request["search"] = {
            "maxLineChars": rng.choice([200, 10**6]),
            "maxFileBytes": rng.choice([999, 10**7]),
        }
        commands = (
            f"siftline {word}; walk | match -i {word}; echo {shlex.quote(json.dumps(request))} | miku-grep"
        )
        indexed = sh(f"cd {start}; {commands}")
        scanned = sh(f"cd {start}; export XDG_CACHE_HOME=/nonexistent; {commands}")
        assert (indexed.out, indexed.err) == (scanned.out, scanned.err)


@pytest.mark.parametrize("seed", range(6))
def test_stages_give_the_same_records_after_every_change(tree, seed):
    rng = random.Random(seed)
    plant(tree, rng)
    for _ in range(120):
        change(rng)
        query = Query(
            [rng.choice(WORDS)], case=rng.choice(["sensitive", "insensitive"]), after=rng.choice([0, 0, 1])
        )
        how = rng.choice([Reading(), Reading(), Reading(strict=Strict(10**6, 200)), Reading("shift_jis")])
        start = [rng.choice([".", "p", os.getcwd()])]
        scope = rng.choice(SCOPES)
        scanned = list(match(walk(start, scope._replace(use_index=False)), query, how, use_index=False))
        assert list(match(walk(start, scope), query, how)) == scanned


@pytest.mark.parametrize("dialect", ["regex", "rust", "ecma", "fixed", "ecma-fixed"])
def test_the_planner_never_rules_out_a_file_that_matches(tree, monkeypatch, dialect):
    monkeypatch.setattr(signatures, "_BLOCK", 40)
    rng = random.Random(dialect)
    words = [random_text.word(rng, 7) for _ in range(14)]
    tree({f"f{n:03}": random_text.text(rng, rng.sample(words, 3), 8) for n in range(60)})
    refresh(".")
    index = Index.open(".")
    narrowed = 0
    for _ in range(500):
        count = rng.choice([1, 1, 2])
        patterns = [random_text.pattern(rng, words, extended=dialect != "rust") for _ in range(count)]
        patterns = rng.sample(words, count) if "fixed" in dialect else patterns
        query = Query(patterns, dialect, rng.choice(["sensitive", "insensitive"]), word=rng.random() < 0.1)
        scanned = list(match(walk(), query, use_index=False))
        assert list(match(walk(), query)) == scanned, query
        if (candidates := candidates_for(index, query)) is not None:
            assert {record["path"] for record in scanned if record["type"] == "span"} <= set(candidates), (
                query
            )
            narrowed += len(candidates) < 60
    assert narrowed > 100


def test_a_file_written_in_the_tick_of_the_build_is_not_trusted(tree, monkeypatch):
    tree({"a": "alpha\n"})
    monkeypatch.setattr(stamps.time, "time_ns", lambda: os.stat("a").st_ctime_ns)
    refresh(".")
    assert Index.open(".").stale(["a"]) == ["a"]


def test_a_refresh_reads_only_what_changed_and_stays_small(tree):
    rng = random.Random(0)
    tree({f"f{n}": rng.randbytes(300).hex() for n in range(200)})
    assert refresh(".") == (200, 200)
    size = sum(map(os.path.getsize, store.files_of(".")))
    for _ in range(30):
        tree({f"f{n}": rng.randbytes(300).hex() for n in rng.sample(range(200), 7)})
        assert refresh(".") == (200, 7)
    assert sum(map(os.path.getsize, store.files_of("."))) < 1.4 * size
    index = Index.open(".")
    for n in range(200):
        assert candidates_for(index, Query([Path(f"f{n}").read_text()[:40]])) == [f"f{n}"]


def test_damage_anywhere_changes_no_answer(tree):
    rng = random.Random(0)
    plant(tree, rng)
    queries = [Query([word]) for word in WORDS]
    expected = [list(match(walk(), query, use_index=False)) for query in queries]
    for _ in range(60):
        path = Path(rng.choice([path for path in store.files_of(".") if not path.endswith(".lock")]))
        data = path.read_bytes()
        at, size = rng.randrange(len(data)), rng.choice([1, 100, 10**5])
        damaged = rng.choice([data[:at], (data[:at] + bytes(size) + data[at + size :])[: len(data)], None])
        path.unlink()
        if damaged is not None:
            path.write_bytes(damaged)
        assert [list(match(walk(), query)) for query in queries] == expected
        refresh(".")
        assert all(segment.is_whole() for segment in Index.open(".").segments)
