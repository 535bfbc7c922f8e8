"""Scores spans that an earlier stage has cut already, each by its own text."""

import numpy as np

from siftline.ask.answers import Answer
from siftline.ask.inquiry import Inquiry
from siftline.ask.lexicon import Floats
from siftline.ask.meaning import UNRELATED, Meaning, unit_digest
from siftline.ask.occurrences import occurrences
from siftline.ask.path_features import is_other_kind
from siftline.ask.unit_features import cut_file, term_weights
from siftline.ask.weights import Weights, relative
from siftline.ask.word_index import rarity
from siftline.language.kinds import kinds_of, outside_prefix
from siftline.records import Record

_JUDGED = 100


def score_spans(
    inquiry: Inquiry, spans: list[Record], meaning: Meaning, weights: Weights
) -> tuple[list[Answer], Floats]:
    """An answer for each span, and the weights of the question's terms among them."""
    lines = np.cumsum([span["text"].count("\n") + 1 for span in spans])
    found = occurrences(inquiry.terms, "\n".join(span["text"] for span in spans))
    count = len(inquiry.terms)
    held = np.unique(np.searchsorted(lines, found.lines, "right") * count + found.terms) % count
    worth = term_weights(inquiry, rarity(np.bincount(held, minlength=count).astype(float), len(spans)))
    together = cut_file(inquiry, spans, worth)

    paths = [span.get("path", "") for span in spans]
    prefix = outside_prefix(set(paths))
    kinds = {path: kinds_of(path.removeprefix(prefix)) for path in set(paths)}
    trust = 5 * (1 - inquiry.length)
    features = {
        "words in unit": relative(together.words),
        "other kind": np.array([is_other_kind(inquiry, kinds[path]) for path in paths], float),
        "meaning of unit": np.full(len(spans), UNRELATED * trust),
    }
    context = inquiry.context()
    best = np.argsort(-weights.score("spans", features, context, paths), kind="stable")[:_JUDGED]
    cosines = meaning.cosines([unit_digest(spans[at]) for at in best])
    features["meaning of unit"][best] = cosines * trust
    scores = weights.score("spans", features, context, paths)
    judged = dict(zip(best.tolist(), cosines.tolist(), strict=True)) if meaning.is_ready else {}
    answers = [
        Answer(
            span.copy(),
            score,
            together.found_in(at),
            judged.get(at),
            bool(together.defines[at]),
            kinds[paths[at]],
        )
        for at, (span, score) in enumerate(zip(spans, scores.tolist(), strict=True))
    ]
    return answers, worth
