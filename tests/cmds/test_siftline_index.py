import os
import random
import stat
from pathlib import Path

from siftline.index import store


def test_build_status_and_clear(tree, sh):
    here = tree({"a": "alpha\n", "d/b": "bravo\n"})
    assert sh("siftline-index --status").status == 1
    assert sh("siftline-index").out.startswith(f"{here}: 2 files, 2 read")
    tree({"a": "edited\n"})
    status = sh("cd d; siftline-index --status").lines
    assert (status[:2], status[-1]) == ([f"root     {here}", "files    2"], "changed  1 (50.0%)")
    assert "2 files, 1 read" in sh("siftline-index").out
    assert {stat.S_IMODE(os.stat(path).st_mode) for path in store.files_of(".")} == {0o600}
    assert sorted(os.listdir()) == ["a", "d"]
    assert sh("siftline-index --clear").out == f"{here}: index removed\n"
    assert store.files_of(".") == []


def test_searches_use_it_by_themselves(tree, sh):
    tree({"d/a": "alpha\n", "d/b": "bravo\n"})
    sh("siftline-index")
    # An index that claims, with a valid checksum, to hold no gram shows whether it was consulted.
    path = store.index_path(".")
    emptied = store.dumps(store.load(path)._replace(segments=[]))
    Path(path).write_bytes(emptied)
    request = """echo '{"version":1,"root":"d","query":{"type":"literal","text":"alpha"}}' | miku-grep"""
    for command in (
        "siftline alpha",
        "cd d; siftline alpha",
        "cd d; siftline alpha ..",
        "walk | match alpha | render",
    ):
        assert sh(command).status == 1
    assert sh(request).json()["matches"] == []
    assert sh("siftline --no-index alpha").out == "d/a:1:alpha\n"


def test_another_format_is_passed_over_and_replaced(tree, sh):
    tree({"a": "alpha\n"})
    sh("siftline-index")
    path = Path(store.index_path("."))
    path.write_bytes(path.read_bytes().replace(b"index ", b"index 9", 1))
    assert sh("siftline alpha").out == "a:1:alpha\n"
    assert "1 read" in sh("siftline-index").out


def test_builds_at_once_a_kill_and_a_full_disk_leave_right_answers(tree, sh):
    rng = random.Random(0)
    tree({f"{n % 9}/{n}": rng.randbytes(4000).hex() + "\nneedle\n" * (n % 100 == 0) for n in range(1500)})
    expected = sh("siftline needle").out
    for command in (
        *(f"timeout -s KILL {seconds} siftline-index" for seconds in (0.2, 0.35, 0.5)),
        "siftline-index --clear; siftline-index & siftline-index & siftline-index; wait",
    ):
        sh(command)
        assert sh("siftline needle").out == expected
    stored = store.files_of(".")
    assert len(stored) == 3
    full = sh("touch 1/*; trap '' XFSZ; ulimit -f 20; siftline-index")
    assert (full.status, "cannot write the index" in full.err) == (2, True)
    assert store.files_of(".") == stored
    assert sh("siftline needle").out == expected


def test_later_builds_remove_the_indexes_of_trees_that_are_gone_or_unused(tree, sh):
    here = tree({"gone/a": "tea\n", "old/a": "tea\n", "used/a": "tea\n", "new/a": "tea\n"})
    sh("siftline-index gone; siftline-index old; siftline-index used; rm -r gone")
    for path in store.files_of("old") + store.files_of("used"):
        os.utime(path, (0, 0))
    sh("siftline tea used; siftline-index new")
    assert [line.split()[-1] for line in sh("siftline-index --list").lines] == [f"{here}/new", f"{here}/used"]
    assert store.files_of("old") == store.files_of("gone") == []
