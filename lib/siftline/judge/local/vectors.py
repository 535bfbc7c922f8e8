"""Sentence vectors, cached by the text that they stand for."""

from collections.abc import Sequence

import numpy as np

from siftline.judge.local import models
from siftline.judge.local.encoder import Matrix, load
from siftline.judge.score_cache import Store, keys_for


def vectors(model: str, texts: Sequence[str], store: Store) -> list[Matrix]:
    """For each text, a row for each piece. They are rounded as stored, whether or not they were."""
    keys = keys_for(models.identity(model), texts)
    found = store.get(keys)
    if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
        results = load(model).vectors(list(missing.values()))
        fresh = {
            key: np.concatenate(([rows.shape[1]], rows.ravel())).astype(np.float16).tobytes()
            for key, rows in zip(missing, results, strict=True)
        }
        store.put(fresh)
        found |= fresh
    stored = (np.frombuffer(found[key], np.float16).astype(np.float32) for key in keys)
    return [numbers[1:].reshape(-1, int(numbers[0])) for numbers in stored]


def cosines(model: str, query: str, texts: Sequence[str], store: Store) -> Matrix:
    wanted, *others = vectors(model, [query, *texts], store)
    return np.array([(rows @ wanted.T).max() for rows in others])
