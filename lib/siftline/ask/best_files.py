"""Scores the symbols of the best files, with the judge's opinion of them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

import numpy as np

from siftline.ask.answers import NAMED, Answer
from siftline.ask.inquiry import Inquiry
from siftline.ask.lexicon import Floats
from siftline.ask.meaning import Meaning, unit_digest
from siftline.ask.shortlist import Shortlist
from siftline.ask.unit_features import (
    CutFile,
    branching,
    called_by_the_best,
    cut_file,
    term_weights,
    text_features,
)
from siftline.ask.weights import Features, Weights, relative, rows_of
from siftline.ask.word_index import WordIndex
from siftline.records import Record

Cutter = Callable[[list[str]], dict[str, list[Record]]]
"""Gives the units of each of some files."""

_FILES = 12
_SMALL_FILE_TOKENS = 150
"""The words of so small a file say little, so the judge reads many such files."""
_MOST_SMALL_FILES = 200
_READINGS = 15
_UNITS_PER_FILE = 3
# No labelled set says which unit of a file is right, so the next two are not fitted.
_FEWER_WORDS = 2.0
"""What a unit loses if it has none of the words that its file's best unit has."""
_SAME_FILE_AGAIN = 1.5


class BestFiles:
    """The best files of a shortlist. Their number does not depend on how many answers are wanted."""

    def __init__(self, inquiry: Inquiry, index: WordIndex, files: Shortlist, cutter: Cutter) -> None:
        self._inquiry = inquiry
        self._index = index
        self._shortlist = files
        self._cutter = cutter
        self.term_weights = term_weights(inquiry, files.rarities)
        is_small = np.cumsum(files.tokens) <= _SMALL_FILE_TOKENS * np.arange(1, len(files.paths) + 1)
        self.count = max(_FILES, int(np.argmin([*is_small[_FILES:_MOST_SMALL_FILES], False])) + _FILES)
        self.files = self._cut(range(min(self.count, len(files.paths))))
        """By their rows in the shortlist."""
        self.judged = 0

    def _cut(self, rows: Sequence[int]) -> dict[int, CutFile]:
        paths = self._shortlist.paths
        units = self._cutter([paths[row] for row in rows])
        return {
            row: cut_file(self._inquiry, units[paths[row]], self.term_weights)
            for row in rows
            if units.get(paths[row])
        }

    def answers(self, meaning: Meaning, weights: Weights) -> list[Answer]:
        if not self.files:
            return []
        files = list(self.files.values())
        # Every file's best unit comes first, then every file's second best, and so on.
        turns = zip_longest(*([(at, unit) for unit in file.best_units()] for at, file in enumerate(files)))
        ordered = [pair for turn in turns for pair in turn if pair]
        judged = max(_READINGS, len(files))
        chosen = ordered[: max(judged, _UNITS_PER_FILE * min(len(files), _FILES))]
        owners = [at for at, _ in chosen]

        digests = [unit_digest(files[at].units[unit]) for at, unit in chosen[:judged]]
        cosines = meaning.cosines(digests)
        self.judged = len(digests) if meaning.is_ready else 0
        # A unit that was not read is taken to be as near as its file's best one.
        unit_cosines = np.concatenate([cosines, cosines[owners[len(digests) :]]])

        features = rows_of(self._shortlist.features, list(self.files))
        features |= text_features(self._inquiry, files, self._shortlist.rarities)
        earlier = self._shortlist.scores[list(self.files)]
        features["called by the best"] = called_by_the_best(files, earlier, self._index)
        features = rows_of(features, owners) | _unit_features(self._inquiry, files, chosen, unit_cosines)
        paths = [files[at].units[0]["path"] for at in owners]
        scores = weights.score("units", features, self._shortlist.context, paths)
        words = features["words in unit"]
        scores -= _FEWER_WORDS * np.maximum(1 - (words + 0.01) / (words[owners] + 0.01), 0)
        # The weights are fitted on each file's first unit, so its score goes to whichever unit does best.
        best = np.full(len(files), -np.inf)
        np.maximum.at(best, owners, scores)
        scores += (scores[: len(files)] - best)[owners]
        repeats = [0] * len(files)
        for at in np.argsort(-scores, kind="stable"):
            scores[at] -= _SAME_FILE_AGAIN * repeats[owners[at]]
            repeats[owners[at]] += 1
        rows = list(self.files)
        return [
            self._answer(rows[owner], unit, scores[at], unit_cosines[at] if at < self.judged else None)
            for at, (owner, unit) in enumerate(chosen)
        ]

    def runners_up(self, ceiling: float) -> Iterator[Answer]:
        """The best unit of each further file, below `ceiling`. A file is read only when its turn comes."""
        scores = self._shortlist.scores
        has_words = self._shortlist.features["words in text"] + self._shortlist.features["title in path"] > 0
        for row in range(self.count, len(scores)):
            if has_words[row] and (cut := self._cut([row])):
                self.files |= cut
                score = ceiling - (scores[self.count - 1] - scores[row])
                yield self._answer(row, cut[row].best_units()[0], score, None)

    def _answer(self, row: int, unit: int, score: float, cosine: float | None) -> Answer:
        file = self.files[row]
        span = file.units[unit].copy()
        if copies := self._shortlist.copies[row]:
            span["copies"] = [f"{path}:{span['line']}" for path in copies]
        notes = [NAMED] if self._shortlist.features["path mentioned"][row] else []
        notes += self._shortlist.kinds[row]
        return Answer(span, float(score), file.found_in(unit), cosine, bool(file.defines[unit]), notes)


def _unit_features(
    inquiry: Inquiry, files: list[CutFile], chosen: list[tuple[int, int]], cosines: Floats
) -> Features:
    return {
        "words in unit": relative(np.array([files[at].words[unit] for at, unit in chosen])),
        "branching of unit": inquiry.fault
        * np.array([branching(files[at].units[unit]) for at, unit in chosen]),
        # The judge reads only the start of a report, which adds nothing to all of the report's words.
        "meaning of unit": 5 * cosines * (1 - inquiry.length),
    }
