"""Finds the words of a tree that are nearest in meaning to a question in another language."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from siftline.judge.local.models import MULTILINGUAL
from siftline.judge.local.vectors import vectors
from siftline.judge.score_cache import ScoreCache
from siftline.language.glossary import gloss
from siftline.language.words import STOP_WORDS, split_words
from siftline.text import Skipped
from siftline.tree import Tree

_FILES_SAMPLED = 300
_CHARS_PER_FILE = 30_000
_WORDS = 2000
_NEAREST = 2
_LEAST_COSINE = 0.6


def nearest_words(question: str, paths: Sequence[str], tree: Tree, cache: bool) -> list[str]:
    words = _vocabulary(paths, tree)
    if not words:
        return []
    parts = [question, *gloss(question).unknown, *re.findall(r"\b[A-Za-zÀ-ɏ]{4,}\b", question)]
    found = np.array(
        [rows[0] for rows in vectors(MULTILINGUAL.embedding, words + parts, ScoreCache(enabled=cache))]
    )
    nearest = [
        words[at]
        for cosines in found[len(words) :] @ found[: len(words)].T
        for at in np.argsort(-cosines, kind="stable")[:_NEAREST]
        if cosines[at] >= _LEAST_COSINE
    ]
    return list(dict.fromkeys(nearest))


def _vocabulary(paths: Sequence[str], tree: Tree) -> list[str]:
    """The commonest words in an even sample of the files. One file cannot flood the count."""
    weights: Counter[str] = Counter()
    for path in paths[:: len(paths) // _FILES_SAMPLED + 1]:
        with suppress(Skipped):
            text = tree.read_text(path, limit=1 << 20)[:_CHARS_PER_FILE]
            weights.update({word: min(n, 5) for word, n in Counter(split_words(f"{path} {text}")).items()})
    plain = (word for word, _ in weights.most_common() if word.isascii() and word.isalpha())
    return [word for word in plain if len(word) > 2 and word not in STOP_WORDS][:_WORDS]
