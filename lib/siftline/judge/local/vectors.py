"""How near texts are to a query: by sentence vectors, which are cached, and by shared words."""

from collections.abc import Sequence

import numpy as np

from siftline.judge.local import models
from siftline.judge.local.encoder import Matrix, load
from siftline.judge.score_cache import ScoreCache, keys_for
from siftline.language.words import key_words, split_words, stems


def vectors(model: str, texts: Sequence[str], cache: ScoreCache) -> list[Matrix]:
    """For each text, a row for each piece. Fresh ones are rounded as stored ones are, so that they agree."""
    keys = keys_for(models.identity(model), texts)
    found = cache.get(keys)
    if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
        results = load(model).vectors(list(missing.values()))
        fresh = {
            key: np.concatenate(([rows.shape[1]], rows.ravel())).astype(np.float16).tobytes()
            for key, rows in zip(missing, results, strict=True)
        }
        cache.put(fresh)
        found |= fresh
    stored = (np.frombuffer(found[key], np.float16).astype(np.float32) for key in keys)
    return [numbers[1:].reshape(-1, int(numbers[0])) for numbers in stored]


def cosines(model: str, query: str, texts: Sequence[str], cache: ScoreCache) -> Matrix:
    wanted, *others = vectors(model, [query, *texts], cache)
    return np.array([(rows @ wanted.T).max() for rows in others])


def shared_words(query: str, texts: Sequence[str]) -> Matrix:
    """For each text, the share of the query's key words that it has."""
    wanted = set(key_words(query))
    counts = [len(wanted.intersection(stems(split_words(text)))) for text in texts]
    return np.array([count / max(len(wanted), 1) for count in counts], np.float32)
