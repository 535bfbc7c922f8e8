import os
from pathlib import Path

import pytest

from siftline.cache import cache_path
from siftline.language import extraction, symbol_store
from siftline.language.symbols import symbols

TEXT = "def pour(): pass\n"


def entries():
    return [path for path in Path(cache_path("symbols")).rglob("*") if path.is_file()]


def test_the_same_content_under_another_path_is_not_parsed_again(monkeypatch):
    first = symbols("a.py", TEXT)
    monkeypatch.setattr(extraction, "extract", lambda *_: pytest.fail("it was parsed"))
    assert symbols("other/b.py", TEXT) == first


def test_the_same_content_in_another_language_is_parsed_as_that():
    assert symbols("a.py", TEXT)[0].name == "pour"
    assert symbols("a.md", TEXT) == []


def test_only_the_owner_can_read_an_entry():
    symbols("a.py", TEXT)
    (entry,) = entries()
    assert [path.stat().st_mode & 0o077 for path in (entry, entry.parent, entry.parent.parent)] == [0, 0, 0]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-3], lambda data: data.replace(b"pour", b"sour")]
)
def test_a_damaged_entry_changes_no_answer(damage):
    first = symbols("a.py", TEXT)
    (entry,) = entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert symbols("a.py", TEXT) == first


def test_no_cache_is_needed(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    assert symbols("a.py", TEXT)[0].name == "pour"


def test_the_store_is_bounded(monkeypatch):
    monkeypatch.setattr(symbol_store, "MAX_BYTES", 256)
    for number in range(700):
        symbols("a.py", f"def f{number}(): pass\n")
    assert len(entries()) <= 256


def test_processes_that_store_at_once_agree(tree, sh):
    tree({f"a{n}.py": f"def pour(n={n}): pass\n" for n in range(100)})
    done = sh("for n in 1 2 3 4; do siftline --def pour . | cksum & done; wait")
    assert len(done.lines) == 4
    assert set(done.lines) == set(sh("siftline --def pour | cksum").lines)
    assert len(entries()) == 100
