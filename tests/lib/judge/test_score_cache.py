import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from siftline.cache import cache_path
from siftline.judge import score_cache as store
from siftline.judge.score_cache import ScoreCache, keys_for


def entries(scope, count=300):
    return {key: key * 4 for key in keys_for(scope, map(str, range(count)))}


def test_values_come_back():
    values = entries("a", 2000)
    ScoreCache().put(values)
    assert ScoreCache().get([*values, *entries("b")]) == values


def test_a_disabled_store_writes_nothing():
    ScoreCache(enabled=False).put(entries("a"))
    assert not os.path.exists(cache_path("judge"))


def test_writers_at_once_lose_nothing():
    sets = [entries(at) for at in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ScoreCache().put, sets))
    assert [ScoreCache().get(list(values)) for values in sets] == sets


def test_damage_never_gives_a_wrong_value():
    values = entries("a")
    ScoreCache().put(values)
    path = Path(cache_path("judge", "scores.sqlite"))
    whole = path.read_bytes()
    rng = random.Random(1)
    for _ in range(150):
        data = bytearray(whole[: rng.choice([len(whole), len(whole), rng.randrange(1, len(whole))])])
        for _ in range(rng.choice([1, 30])):
            data[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(data)
        assert ScoreCache().get(list(values)).items() <= values.items()
        ScoreCache().put(values)


def test_a_file_that_is_no_database_is_replaced():
    values = entries("a")
    ScoreCache().put(values)
    Path(cache_path("judge", "scores.sqlite")).write_text("rubbish" * 100)
    assert ScoreCache().get(list(values)) == {}
    ScoreCache().put(values)
    assert ScoreCache().get(list(values)) == values


def test_a_full_disk_keeps_what_was_stored():
    values = entries("a")
    ScoreCache().put(values)
    program = (
        "import resource; from siftline.judge.score_cache import *;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000));"
        "ScoreCache().put({key: bytes(1000) for key in keys_for('b', map(str, range(300)))})"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert ScoreCache().get([*values, *entries("b")]) == values


def test_the_oldest_go_when_it_is_full(monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 200_000)
    for at in range(20):
        ScoreCache().put(entries(at))
    assert ScoreCache().get(list(entries(0))) == {}
    assert ScoreCache().get(list(entries(19))) == entries(19)
    assert os.path.getsize(cache_path("judge", "scores.sqlite")) < 300_000
