"""Turns scored units into a list to read: says why each is there, picks its lines, and folds copies."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from siftline.ask.inquiry import Inquiry
from siftline.ask.lexicon import Floats, tokens_in
from siftline.ask.occurrences import Occurrences
from siftline.ask.unit_features import own_name
from siftline.rank import Verdict
from siftline.records import Record

WEAK = "weak match"
NAMED = "path in the question"

_Shingles = set[tuple[bytes, bytes]]
_MOST_COMPARED = 200
_FOCUS_LINES = 3
_WORDS_NAMED = 5
_NEAR_COPY = 0.85
"""The share of their neighbouring tokens that two near copies have in common."""
_LEAST_COPY_TOKENS = 8
_LEAST_RELATED = 0.22
"""A unit with no word of the question needs a higher cosine than this to be listed."""
_COVERAGE_WORTH = 0.5
_GOOD_ENOUGH = 0.48
"""Of a cosine plus a share of the words. It parts questions about a tree from questions about another."""


class Answer(NamedTuple):
    span: Record
    score: float
    found: Occurrences
    """With lines counted from the span's start."""
    cosine: float | None = None
    """None if the judge did not read it."""
    defines: bool = False
    notes: Sequence[str] = ()

    def is_related(self) -> bool:
        return len(self.found.terms) > 0 or NAMED in self.notes or (self.cosine or 0) > _LEAST_RELATED


def has_good_answer(answers: Sequence[Answer], inquiry: Inquiry, weights: Floats) -> bool:
    """Whether any is good in itself, since scores only compare. Without the judge there is no telling."""
    if any(NAMED in answer.notes or (inquiry.name and answer.defines) for answer in answers):
        return True
    strengths = [
        answer.cosine + _COVERAGE_WORTH * weights[answer.found.distinct_terms()].sum()
        for answer in answers
        if answer.cosine is not None
    ]
    return bool(max(strengths, default=_GOOD_ENOUGH) >= _GOOD_ENOUGH)


def verdict(answer: Answer, inquiry: Inquiry, weights: Floats, notes: Sequence[str]) -> Verdict:
    reasons = [f"defines {own_name(answer.span['symbol'])}"] if answer.defines else []
    held = answer.found.distinct_terms()
    held = held[weights[held] > 0]
    words = list(inquiry.words.values())
    if best := [words[term] for term in held[np.argsort(-weights[held], kind="stable")[:_WORDS_NAMED]]]:
        reasons.append(f"words: {', '.join(best)}")
    if answer.cosine is not None:
        reasons.append(f"meaning: {max(answer.cosine, 0):.2f}")
    return Verdict(round(answer.score, 3), [*reasons, *answer.notes, *notes])


def with_focus(answer: Answer, weights: Floats) -> Record:
    """The span, with the numbers of the lines that matter most, best first.

    Each line is the one that adds most to the words of those before it.
    """
    span, found = answer.span, answer.found
    lines = span["text"].split("\n")
    if "line" not in span or len(lines) == 1:
        return span
    name = own_name(span.get("symbol", ""))
    opening = next((at for at, line in enumerate(lines) if name in line and _is_code(line)), 0)
    chosen = [opening] if answer.defines else []
    weights = weights.copy()
    while len(chosen) < _FOCUS_LINES:
        scores = found.scores(found.lines, np.full(len(lines), 0.1), weights)
        scores[chosen] = 0
        if not scores.any():
            break
        chosen.append(int(scores.argmax()))
        weights[found.terms[found.lines == chosen[-1]]] /= 4
    chosen += [at for at in range(opening, len(lines)) if lines[at].strip() and at not in chosen]
    return {**span, "focus": [span["line"] + at for at in chosen[:_FOCUS_LINES]]}


def _is_code(line: str) -> bool:
    return not line.lstrip().startswith(("//", "/*", "*", "# ", "--", "@"))


def folded(judged: list[Record], later: Iterable[Record]) -> Iterator[Record]:
    """Leaves out each span that nearly repeats an earlier one, and adds its location to that one's `copies`.

    The first spans are all compared before any is given, so that a short list names the same copies.
    """
    kept: list[tuple[Record, _Shingles]] = []

    def is_new(span: Record) -> bool:
        tokens = tokens_in(span["text"].encode(errors="replace"))
        if len(tokens) < _LEAST_COPY_TOKENS or "path" not in span:
            return True
        shingles = set(pairwise(tokens))
        for original, others in kept:
            if _are_near(shingles, others):
                location = f"{span['path']}:{span['line']}" if "line" in span else span["path"]
                original["copies"] = [*original.get("copies", ()), location, *span.get("copies", ())]
                return False
        if len(kept) < _MOST_COMPARED:
            kept.append((span, shingles))
        return True

    yield from list(filter(is_new, judged[:_MOST_COMPARED]))
    yield from filter(is_new, chain(judged[_MOST_COMPARED:], later))


def _are_near(one: _Shingles, other: _Shingles) -> bool:
    larger = max(len(one), len(other))
    return min(len(one), len(other)) >= _NEAR_COPY * larger and len(one & other) >= _NEAR_COPY * larger
