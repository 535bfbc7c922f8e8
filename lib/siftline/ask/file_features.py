"""What the word index says of every file. No file is read here."""

from typing import NamedTuple

import numpy as np

from siftline.ask.fields import Field
from siftline.ask.inquiry import Inquiry
from siftline.ask.lexicon import Floats, terms_of
from siftline.ask.weights import Features, relative
from siftline.ask.word_index import Postings, WordIndex, rarity

# Each feature is BM25 of one view of the question in one field, with these k1 and b. A high k1 rewards a
# file that keeps using a word, and a low one asks only whether it is there.
_BM25 = {
    "words in text": ("words", Field.TEXT, 8, 0.8),
    "title in text": ("title", Field.TEXT, 12, 0.8),
    "identifiers in text": ("identifiers", Field.TEXT, 0.3, 0.3),
    "compounds in text": ("compounds", Field.TEXT, 2, 0.6),
    "title in file name": ("title", Field.FILE_NAME, 0.5, 0.5),
    "identifiers in file name": ("identifiers", Field.FILE_NAME, 0.5, 0.5),
    "title in head comment": ("title", Field.HEAD, 1, 0.3),
    "words in defined names": ("words", Field.DEFINED, 2, 0.9),
    "defines identifiers": ("identifiers", Field.NAMES, 0.3, 0.3),
    "defines types of title": ("title", Field.TYPES, 0.3, 0.1),
}
RELATIVE_FEATURES = tuple(_BM25)
_LEAST_BEST = 2
"""A file that scores less than this is no strong match, even if no other scores more."""
_BRANCHES = np.array(terms_of(["if", "else", "elif", "elsif"]))
_LEAST_SIZE = 200
"""Among files of fewer tokens, size says nothing."""


class WordEvidence(NamedTuple):
    features: Features
    coverage: Floats
    """For each file, the summed rarity of the title's words that it holds."""
    rarities: Floats
    """Of the question's terms."""
    in_text: Postings


def word_evidence(inquiry: Inquiry, index: WordIndex) -> WordEvidence:
    found = {field: index.find(inquiry.terms, field) for field in {row[1] for row in _BM25.values()}}
    holders = found[Field.TEXT].holders
    features: Features = {}
    for name, (view, field, k1, b) in _BM25.items():
        # A common word says little even where few names hold it, but a name that is defined once says much.
        among = found[field].holders if field in (Field.NAMES, Field.TYPES) else holders
        weights = rarity(among, len(index.paths)) * inquiry.weights[view]
        features[name] = relative(
            index.bm25(found[field], weights, k1, b), min(weights.sum() / 10, _LEAST_BEST) or 1
        )
    size = np.maximum(index.lengths[:, Field.TEXT], _LEAST_SIZE)
    features["size"] = np.log(size) / 5
    # Behaviour, and so most bugs, is where code decides things, and not in tables and declarations.
    branches = index.total(index.find(_BRANCHES, Field.TEXT))
    features["branching"] = np.minimum(5 * np.sqrt(branches / size), 1) * index.is_code
    is_wanted = ~index.is_code if "document" in inquiry.wanted else index.is_code
    features["other format"] = np.where(is_wanted, 0.0, 1.0)
    rarities = rarity(holders, len(index.paths))
    coverage = index.bm25(found[Field.TEXT], rarities * inquiry.weights["title"], 0, 0)
    return WordEvidence(features, coverage, rarities, found[Field.TEXT])
