"""Turns the outputs of models into the log-odds by which a text meets a condition.

The weights were fitted so that a score of 0.6 selects; `man/siftline-accuracy.7.md` says on what.
A text in several pieces scores as its best piece.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from siftline.judge.local import log_scoring
from siftline.judge.local.claims import Claim, claim_of
from siftline.judge.local.encoder import Matrix, load
from siftline.judge.local.models import ENGLISH, MULTILINGUAL
from siftline.judge.local.routing import FOR_LOGS, Route
from siftline.judge.local.vectors import cosines, shared_words
from siftline.judge.local.wording import subject_of
from siftline.judge.score_cache import ScoreCache
from siftline.language.glossary import gloss
from siftline.language.words import split_words


class _Cosines(NamedTuple):
    """The least cosine that selects."""

    line: float
    block: float
    prose: float


class _Entailment(NamedTuple):
    """Weights of the log-odds of entailment and of contradiction, the cosine, and a topical claim."""

    entails: float
    contradicts: float
    cosine: float
    topical: float
    bias: float
    unrelated: float
    """Below this cosine the model, which is four times as slow as the cosine's, is not asked."""


_COSINES = {MULTILINGUAL.embedding: _Cosines(0.52, 0.35, 0.52)}
_OTHER_COSINES = _Cosines(0.44, 0.40, 0.48)
_COSINE_SLOPE = 10
_SHARED_WORDS = 0.15
_EVERY_WORD = 0.15
"""Prose with every word of the query is on its subject, though a long sentence dilutes the cosine."""
_MERE_NAME = 0.15
"""A line that only names a thing, as an import does, must be this much nearer."""
_NAMES_ONLY = re.compile(r"(?:import|from \S+ import|#include|using|use) |[\w\"']+,$")
_LEAST_RELEVANCE = {MULTILINGUAL.relevance: -1.6}
_RELEVANCE_SLOPE = 0.35
_ANSWERING_SHARE = 0.75
_IRRELEVANT = -7
"""Below this logit of relevance the answering model is not asked: it takes any duration for "how long"."""
_ENTAILMENT = {
    ENGLISH.entailment: _Entailment(0.41, -0.15, 11.4, 2.0, -3.8, 0.24),
    MULTILINGUAL.entailment: _Entailment(0.33, 0, 7.6, 0, -3.4, 0.15),
}
_OTHER_ENTAILMENT = _Entailment(0.4, 0, 0, 0, 0.4, 0)
_SHORT_TEXT = 200
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])(?=.)|\n\s*")
_SAME_SUBJECT = 0.4
"""Above this cosine, a statement and its denial are equally close, so more says nothing."""


def margins(route: Route, condition: str, texts: Sequence[str], cache: ScoreCache) -> list[float]:
    if route == FOR_LOGS:
        return list(map(float, log_scoring.margins(condition, texts, cache)))
    if route.named:
        route = Route(**{load(route.named).kind: route.named})
    views = [_views(text) if route.entailment or route.relevance else [text] for text in texts]
    distinct = list(dict.fromkeys(view for some in views for view in some))
    if route.entailment:
        odds = _entailed(route.entailment, route.embedding, claim_of(condition), distinct, cache)
    else:
        odds = _as_evidence(route, condition, distinct, cache)
    found = dict(zip(distinct, map(float, odds), strict=True))
    return [max(map(found.__getitem__, some)) for some in views]


def _as_evidence(route: Route, condition: str, texts: Sequence[str], cache: ScoreCache) -> Matrix:
    opinions = []
    if route.embedding:
        is_prose = route.relevance is not None
        opinions.append(_COSINE_SLOPE * _cosine_margins(route.embedding, is_prose, condition, texts, cache))
    if route.relevance:
        query = condition
        if route.embedding and not route.answering:
            query = _query_for(route.embedding, condition)
        logits = _relevance(route.relevance, query, texts)
        if route.answering and (related := np.flatnonzero(logits > _IRRELEVANT).tolist()):
            answers = _relevance(route.answering, query, [texts[at] for at in related])
            logits[related] += _ANSWERING_SHARE * (answers - logits[related])
        opinions.append(_RELEVANCE_SLOPE * (logits - _LEAST_RELEVANCE.get(route.relevance, 0)))
    return np.asarray(np.max(opinions, axis=0))


def _relevance(model: str, query: str, texts: Sequence[str]) -> Matrix:
    return np.array([rows.max() for rows in load(model).relevance(query, texts)])


def _query_for(embedding: str, condition: str) -> str:
    subject = subject_of(condition)
    return (embedding == ENGLISH.embedding and gloss(subject).english) or subject


def _cosine_margins(
    model: str, prose: bool, condition: str, texts: Sequence[str], cache: ScoreCache
) -> Matrix:
    """By how much each text is closer to the query than it must be."""
    least = _COSINES.get(model, _OTHER_COSINES)
    query = _query_for(model, condition)
    read, needed = [], []
    for text, shared in zip(texts, shared_words(gloss(query).english, texts), strict=True):
        if "\n" in text and not prose:
            read.append(text)
            needed.append(least.block)
            continue
        # A line has so few words that each shared one counts. Without its punctuation it runs faster.
        read.append(text if prose or not text.isascii() else " ".join(split_words(text)))
        bar = least.prose if prose else least.line
        if prose and shared == 1:
            bar -= _EVERY_WORD
        elif not prose and _NAMES_ONLY.match(text):
            bar += _MERE_NAME
        needed.append(bar - _SHARED_WORDS * shared)
    return cosines(model, query, read, cache) - np.array(needed, np.float32)


def _views(text: str) -> list[str]:
    """A text and, if it is long, each two sentences of it, since one telling sentence drowns among many."""
    sentences = _SENTENCE_END.split(text) if len(text) > _SHORT_TEXT else []
    return [text, *map(" ".join, pairwise(sentences))] if len(sentences) > 2 else [text]


def _entailed(
    model: str, embedding: str | None, claim: Claim, texts: Sequence[str], cache: ScoreCache
) -> Matrix:
    weights = _ENTAILMENT[model] if embedding else _OTHER_ENTAILMENT
    near = np.full(len(texts), _SAME_SUBJECT)
    if embedding:
        near = np.minimum(near, cosines(embedding, claim.topic, texts, cache))
    floor = weights.unrelated / 2 if claim.topical else weights.unrelated
    bias = weights.bias + weights.topical if claim.topical else weights.bias
    odds = _COSINE_SLOPE * (near - floor) - 3
    if related := [at for at in range(len(texts)) if near[at] >= floor]:
        results = load(model).entailment([texts[at] for at in related], claim.statement)
        for at, labels in zip(related, results, strict=True):
            pieces = weights.entails * labels["entailment"] + weights.contradicts * labels.get(
                "contradiction", 0
            )
            odds[at] = pieces.max() + weights.cosine * near[at] + bias
    return np.asarray(odds)
