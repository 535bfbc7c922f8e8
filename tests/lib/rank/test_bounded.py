import random
import tracemalloc

import pytest

from siftline.rank import bounded, rank
from siftline.records import Hits


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(bounded, "MAX_RECORDS", 200)


@pytest.mark.parametrize("top", [0, 3, 500])
def test_the_best_scores_are_exact_and_ties_keep_their_order(top):
    rng = random.Random(0)
    spans = [{"type": "span", "text": str(n), "score": rng.randrange(300)} for n in range(3000)]
    *best, counts = rank(spans, top=top)
    assert best == list(rank(spans))[:top]
    assert (counts["ranked"], counts["cut"]) == (3000, 3000 - top)


def test_words_find_the_one_record_that_has_them_and_the_shortcut_is_reported():
    spans = [{"type": "span", "text": "boil the kettle" if n == 700 else "pour the tea"} for n in range(3000)]
    best, notice, _ = rank(spans, "kettle", top=1)
    assert (best["text"], notice["code"]) == ("boil the kettle", "ranked_in_part")


def test_memory_does_not_grow_with_the_hits():
    def peak(files):
        lines = range(1, 501)
        hits = (
            Hits(f"{n}.x", [*lines], [f"pour({at})" for at in lines], [[(0, 4)]] * 500) for n in range(files)
        )
        tracemalloc.start()
        try:
            assert len(list(rank(hits, top=5))) == 7
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(30) < 2 * peak(3)
