"""Orders the files of a tree for a question, from the word index and their paths."""

import math
from typing import NamedTuple

import numpy as np

from siftline.ask.fields import Field
from siftline.ask.file_features import RELATIVE_FEATURES, word_evidence
from siftline.ask.inquiry import Inquiry
from siftline.ask.lexicon import Floats
from siftline.ask.path_features import kind_features, link_features, name_features, path_facts
from siftline.ask.weights import Features, Weights, relative, rows_of
from siftline.ask.word_index import WordIndex

_FILES = 400
"""How many files have their paths looked at. No other file can be in the answer."""
_SMALL_FILE_TOKENS = 100
_MOST_RELATIVE = 1.5
_LEAD = 1.8
_ADMITTED_SHARE = 0.1
"""What is left of the penalty, so that source still wins a tie."""


class Shortlist(NamedTuple):
    """Files, best first. Each list and array has an element for each, but for the last two."""

    paths: list[str]
    scores: Floats
    features: Features
    kinds: list[tuple[str, ...]]
    copies: list[list[str]]
    """The other files of the same name and content."""
    tokens: Floats
    rarities: Floats
    """Of the question's terms."""
    context: Floats


def shortlist(inquiry: Inquiry, index: WordIndex, weights: Weights) -> Shortlist:
    features, coverage, rarities, in_text = word_evidence(inquiry, index)
    context = inquiry.context(_smallness(index))
    scores = weights.score("words", features, context, index.paths)
    files = np.argsort(-scores, kind="stable")[:_FILES]
    features, scores = rows_of(features, files), scores[files]

    paths = [index.paths[at] for at in files]
    facts = path_facts(index, files)
    features |= kind_features(inquiry, facts)
    features |= name_features(inquiry, paths, facts, rarities)
    features |= link_features(index, files, facts, scores)
    _admit_other_kinds(inquiry, paths, coverage[files], features)
    # Tests and documents often hold the most words, and should not set the scale for the rest.
    is_wanted = features["other kind"] < 1
    for name in RELATIVE_FEATURES:
        best = max(features[name][is_wanted].max(initial=0), 0.5)
        features[name] = np.minimum(features[name] / best, _MOST_RELATIVE)
    # A subject has a home, the file that uses its words most. A fault is as often elsewhere.
    shares = np.zeros(len(files))
    shares[is_wanted] = index.shares(in_text, files[is_wanted]) @ inquiry.weights["words"]
    features["home of the words"] = relative(shares, 0.3) * (1 - inquiry.fault)
    scores = weights.score("paths", features, context, paths)

    same: dict[bytes, list[int]] = {}
    for row in np.argsort(-scores, kind="stable").tolist():
        same.setdefault(index.content(files[row]), []).append(row)
    rows = [group[0] for group in same.values()]
    return Shortlist(
        [paths[row] for row in rows],
        scores[rows],
        rows_of(features, rows),
        [facts[row].kinds for row in rows],
        [[paths[row] for row in group[1:]] for group in same.values()],
        index.lengths[files[rows], Field.TEXT],
        rarities,
        context,
    )


def _smallness(index: WordIndex) -> float:
    """Where files are so small that the judge reads most of each, its opinion deserves more weight."""
    mean_tokens = max(index.lengths[:, Field.TEXT].mean(), 1)
    return min(max(1 - math.log(mean_tokens / _SMALL_FILE_TOKENS, 3), 0), 1)


def _admit_other_kinds(inquiry: Inquiry, paths: list[str], coverage: Floats, features: Features) -> None:
    """Do not hold a file's kind against it where the answer is plainly not in the wanted kind.

    That is so if the question is the file's path, or a name that only such files define, or if no file of the
    wanted kind has much more than half of the words that this one has.
    """
    is_wanted = features["other kind"] + features["other format"] == 0
    is_named = np.array([f"/{path}".endswith(f"/{inquiry.text}") for path in paths])
    defines = features["defines identifiers"] > 0.9 * features["defines identifiers"].max()
    if is_named.any():
        features["path mentioned"][is_named] = 1
        admitted = is_named
    elif inquiry.name and defines.any() and not is_wanted[defines].any():
        admitted = defines
    elif not inquiry.wanted:
        # A test repeats the words of its source and adds its own, so it needs a wider lead.
        lead = np.where(features["other kind by name"], 2 * _LEAD, _LEAD)
        admitted = coverage / lead > coverage[is_wanted].max(initial=0)
    else:
        return
    for name in ("other kind", "other kind by name", "other format"):
        features[name][admitted] *= _ADMITTED_SHARE
