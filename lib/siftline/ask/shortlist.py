"""Chooses the units that the judge reads, and weighs its scores against the evidence of words."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from siftline.ask.survey import Surveyed
from siftline.language.words import split_words
from siftline.rank.bm25 import Terms, by_words
from siftline.records import Record

_UNITS_A_FILE = 3
_JUDGED_A_RESULT = 2.4
_JUDGED_A_FILE = 0.4
_DIGEST_CHARS = 300
_UNRELATED = 0.2
"""With a lower score from the judge and no word of the question, a unit is no answer."""

# Points are in the unit of the judge's log-odds.
_UNIT_WORDS, _FILE_WORDS, _FILE_NAME = 1.2, 0.7, 1.0
_DEFINES_THE_NAME, _DEFINES_A_NAME = 5.0, 1.5
_PLACE_POINTS = {"example": -0.8, "document": -1.0, "test": -1.2, "generated": -2.0, "vendored": -2.0}
_NEIGHBOUR_SHARE = 0.6
_SAME_FILE_AGAIN = -0.3
_NEUTRAL = 4.0
"""Lifts the log-odds of an unrelated text to about zero."""


class Candidate(NamedTuple):
    span: Record
    points: float
    """All the evidence but the judge's."""
    has_words: bool
    reasons: list[str]
    meaning: float | None = None


def shortlist(question: str, units: Sequence[Record], files: Sequence[Surveyed], top: int) -> list[Candidate]:
    """The best units, a few of each file before more of any.

    Where files are small and many, their names and words say little, so the judge reads more.
    """
    taken: Counter[str] = Counter()
    first: list[Candidate] = []
    spare: list[Candidate] = []
    for candidate in sorted(_candidates(question, units, files), key=lambda one: -one.points):
        taken[path := candidate.span["path"]] += 1
        (first if taken[path] <= _UNITS_A_FILE else spare).append(candidate)
    return (first + spare)[: int(max(max(top, 10) * _JUDGED_A_RESULT, len(files) * _JUDGED_A_FILE))]


def _candidates(question: str, units: Sequence[Record], files: Sequence[Surveyed]) -> list[Candidate]:
    terms = Terms(question)
    verdicts = list(by_words(question, units))
    best_unit = max((verdict.score for verdict in verdicts), default=0) or 1
    best_file = max((file.score for file in files), default=0) or 1
    # Whoever asks about tests or documents wants them.
    asked_for = {name for name in _PLACE_POINTS if terms[name] or (name == "document" and terms["docs"])}
    place = {file.path: file.places for file in files}
    standing = {
        file.path: _FILE_WORDS * file.score / best_file
        + _FILE_NAME * _named_share(file.path, terms)
        + sum(_PLACE_POINTS[name] / (2 if name in asked_for else 1) for name in file.places)
        for file in files
    }
    names = dict.fromkeys(terms.identifiers, _DEFINES_A_NAME)
    if terms.name:
        names[terms.name] = _DEFINES_THE_NAME
    candidates = []
    for unit, (score, reasons) in zip(units, verdicts, strict=True):
        name = unit.get("symbol", "").rpartition(".")[2]
        points = standing[unit["path"]] + _UNIT_WORDS * score / best_unit + names.get(name, 0)
        why = [*([f"defines {name}"] if name in names else []), *reasons, *place[unit["path"]]]
        candidates.append(Candidate(unit, points, score > 0, why))
    return candidates


def _name_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _named_share(path: str, terms: Terms) -> float:
    """How much of a file's name is in the question."""
    words = split_words(_name_of(path))
    return sum(bool(terms[word]) for word in words) / (len(words) or 1)


def digest(span: Record) -> str:
    """What the judge reads of a unit: its names and its start, where the signature and the summary are."""
    file = [word for word in split_words(_name_of(span["path"])) if len(word) > 2 and word.isalpha()]
    name = " ".join([*file, *split_words(span.get("symbol", ""))]) or "code"
    return " ".join([name, "\n", *span["text"][: 4 * _DIGEST_CHARS].split()])[:_DIGEST_CHARS]


def ranked(candidates: Sequence[Candidate]) -> list[Record]:
    """Best first. A file with several good units is likelier to be the place, but must not fill the list."""
    by_file: dict[str, list[tuple[float, Candidate]]] = defaultdict(list)
    for one in candidates:
        if one.has_words or (one.meaning or 0) >= _UNRELATED:
            by_file[one.span["path"]].append((one.points + _odds(one.meaning), one))
    half = max((points for rows in by_file.values() for points, _ in rows), default=0) / 2
    spans: list[Record] = []
    for rows in by_file.values():
        rows.sort(key=lambda row: -row[0])
        support = sum(max(points - half, 0) / at for at, (points, _) in enumerate(rows[1:3], 1))
        for at, (points, one) in enumerate(rows):
            score = round(points + _NEIGHBOUR_SHARE * support + _SAME_FILE_AGAIN * at, 3)
            judged = [] if one.meaning is None else [f"meaning: {one.meaning:.2f}"]
            spans.append({**one.span, "score": score, "reasons": [*judged, *one.reasons]})
    return sorted(spans, key=lambda span: (-span["score"], span["path"], span["line"]))


def _odds(score: float | None) -> float:
    if score is None:
        return 0
    score = min(max(score, 1e-4), 1 - 1e-4)
    return _NEUTRAL + math.log(score / (1 - score))
