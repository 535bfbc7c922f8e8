"""Whatever is stored, the word index must say what one built from nothing says."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from siftline.ask import word_cache
from siftline.ask.fields import Field
from siftline.ask.lexicon import terms_of
from siftline.ask.word_cache import word_index
from siftline.tree import DiskTree

WORDS = ["kettle", "basket", "upload", "teapot", "saucer"]
TERMS = np.array(terms_of(WORDS))


class CountingTree(DiskTree):
    def __init__(self):
        super().__init__()
        self.opened = []

    def open(self, path):
        self.opened.append(path)
        return super().open(path)


def listing(folder="."):
    return sorted(str(path) for path in Path(folder).rglob("*") if path.is_file())


def view(paths, tree=None, **options):
    index, skipped = word_index(paths, tree or DiskTree(), **options)
    scores = index.bm25(index.find(TERMS, Field.TEXT), np.arange(1.0, 6), 2, 0.5) if index.paths else []
    return dict(zip(index.paths, scores, strict=True)), skipped


def stored():
    return sorted(Path(os.environ["XDG_CACHE_HOME"], "siftline", "index").iterdir())


def in_a_new_process():
    word_cache._answered.clear()


@pytest.mark.parametrize("seed", range(3))
def test_it_is_never_stale(tree, seed):
    chance = random.Random(seed)
    tree({"keep.txt": "kettle"})
    for _ in range(80):
        path = Path(chance.choice(["", "a", "a/b"]), f"{chance.randrange(6)}.py")
        action = chance.random()
        if action < 0.2:
            path.unlink(missing_ok=True)
        elif action < 0.3:
            tree({str(path): b"\0binary"})
        else:
            before = path.stat() if path.exists() else None
            tree({str(path): " ".join(chance.choices(WORDS, k=3))})
            if before:
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        if chance.random() < 0.3:
            time.sleep(0.035)
        if chance.random() < 0.5:
            in_a_new_process()
        paths = listing(chance.choice([".", ".", "a", os.path.abspath("a")]))
        assert view(paths) == view(paths, cache=False)
    assert len(stored()) < 60


def test_only_what_changed_is_read_and_known_content_is_not_stored_again(tree):
    tree({"a.py": "kettle", "b.py": "basket", "sub/c.py": "upload"})
    time.sleep(0.05)
    view(listing())
    files = stored()
    in_a_new_process()
    os.rename("b.py", "sub/b.py")
    counting = CountingTree()
    assert list(view(listing(), counting)[0]) == ["a.py", "sub/b.py", "sub/c.py"]
    assert counting.opened == ["sub/b.py"]
    assert stored() == files


def test_a_folder_is_served_by_the_index_above_it(tree, monkeypatch):
    tree({"a.py": "kettle", "sub/c.py": "upload"})
    time.sleep(0.05)
    view(listing())
    monkeypatch.chdir("sub")
    counting = CountingTree()
    assert view(["c.py"], counting)[0]["c.py"] > 0
    assert counting.opened == []


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:70] + bytes(30) + data[100:]]
)
def test_damage_is_mended(tree, damage):
    tree({"a.py": "kettle", "b.py": "basket kettle"})
    time.sleep(0.05)
    expected = view(listing())
    for path in stored():
        in_a_new_process()
        path.write_bytes(damage(path.read_bytes()))
        assert view(listing()) == expected


def test_it_is_its_owners_alone_and_can_be_done_without(tree, monkeypatch):
    tree({"a.py": "kettle"})
    expected = view(listing())
    assert {path.stat().st_mode & 0o777 for path in stored()} == {0o600}
    in_a_new_process()
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("a.py"))
    assert view(listing()) == expected


def test_runs_at_the_same_time_leave_one_sound_index(tree):
    tree({f"{at}.py": f"{WORDS[at % 5]} name{at}\n" * 300 for at in range(600)})
    program = "from siftline.ask import prepare; from siftline.walk import walk; prepare(walk())"
    runs = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    counting = CountingTree()
    assert view(listing(), counting) == view(listing(), cache=False)
    assert counting.opened == []


def test_an_interrupted_reading_keeps_the_segments_that_it_finished(tree):
    tree({f"{at}.txt": f"{WORDS[at % 5]}{at} kettle\n" * 20_000 for at in range(10)})

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        view(listing(), progress=interrupt)
    finished = {path: path.stat().st_ino for path in stored()}
    assert len(finished) > 1
    assert view(listing()) == view(listing(), cache=False)
    assert {path: path.stat().st_ino for path in finished} == finished
