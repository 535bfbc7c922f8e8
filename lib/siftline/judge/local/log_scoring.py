"""Scores the templates of log lines. The small model rules most out, and the large one reads the rest.

The small one cannot rule a line in: to it "session opened" and "session closed" are much the same.
`tests/bench/evaluate_conditions.py logs LOGHUB --fit` gives the weights.
"""

from collections.abc import Sequence

import numpy as np

from siftline.judge.local.claims import claim_of, sentence
from siftline.judge.local.encoder import Matrix, load
from siftline.judge.local.models import ENGLISH, LARGE_ENTAILMENT
from siftline.judge.local.vectors import cosines, shared_words
from siftline.judge.score_cache import ScoreCache

WEIGHTS = (10.23, 3.28, 0.44)
"""Of each column of `features`."""
BIAS = -3.13

_LEAST_COSINE = 0.2
_LEAST_SHARED = 0.5
"""A template that has neither this cosine nor this share of the condition's words is ruled out."""
_RULED_OUT = -9.0
"""About the lowest log-odds that the large model gives."""


def margins(condition: str, texts: Sequence[str], cache: ScoreCache) -> Matrix:
    """The log-odds by which each text passes, if no other line of its log does better."""
    return np.asarray(features(condition, texts, cache) @ np.array(WEIGHTS) + BIAS)


def features(condition: str, texts: Sequence[str], cache: ScoreCache) -> Matrix:
    """For each text: its cosine, its share of the condition's words, and its entailment."""
    claim = claim_of(condition)
    cosine = cosines(ENGLISH.embedding, claim.topic, texts, cache)
    shared = shared_words(claim.topic, texts)
    entailment = np.full(len(texts), _RULED_OUT)
    if doubtful := np.flatnonzero((cosine >= _LEAST_COSINE) | (shared >= _LEAST_SHARED)).tolist():
        results = load(LARGE_ENTAILMENT).entailment([texts[at] for at in doubtful], sentence(claim.statement))
        entailment[doubtful] = [odds["entailment"].max() for odds in results]
    return np.column_stack([cosine, shared, entailment])
