"""The first sieve: reads every file once, and scores it by how often it holds the question's words."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import stringzilla

from siftline.rank.bm25 import Terms, rarity, saturation
from siftline.records import Record
from siftline.text import Skipped, read_text
from siftline.workers import in_parallel

MAX_FILE_BYTES = 8 << 20
_FILES_A_TASK = 100
_NEEDLE_LETTERS = 6
_NAME_WEIGHT = 2.0
_FOLDER_WEIGHT = 1.0


class Surveyed(NamedTuple):
    path: str
    size: int
    score: float


def survey(paths: Sequence[str], terms: Terms, root: str) -> tuple[list[Surveyed], list[Record]]:
    """The text files, best first, and a diagnostic for each of the others."""
    needles = [_start_of(stem, word) for stem, word in terms.words.items()]
    needles += sorted(identifier.lower() for identifier in terms.identifiers)
    labels = [*terms.words.values(), *sorted(terms.identifiers)]

    def count(path: str) -> tuple[int, ...] | Record:
        try:
            text = read_text(os.path.join(root, path), limit=MAX_FILE_BYTES).lower()
        except Skipped as skipped:
            return skipped.diagnostic(path)
        return (len(text), *[stringzilla.count(text, needle) for needle in needles])

    def work(start: int) -> Iterator[list[tuple[int, ...] | Record]]:
        yield [count(path) for path in paths[start : start + _FILES_A_TASK]]

    results = [row for rows in in_parallel(work, range(0, len(paths), _FILES_A_TASK)) for row in rows]
    counted = {path: row for path, row in zip(paths, results, strict=True) if isinstance(row, tuple)}
    skipped = [row for row in results if isinstance(row, dict)]
    if not counted:
        return [], skipped
    sizes, *columns = zip(*counted.values(), strict=True)
    mean_size = sum(sizes) / len(sizes) or 1
    weights = [rarity(len(column) - column.count(0), len(column)) for column in columns]
    files = []
    for path, (size, *counts) in counted.items():
        score = sum(w * saturation(n, size / mean_size) for w, n in zip(weights, counts, strict=True) if n)
        if any(map(path.lower().__contains__, (needle[:4] for needle in needles))):
            folder, name = os.path.split(path)
            in_name, in_folder = terms.count(name)[0], terms.count(folder)[0]
            for label, weight in zip(labels, weights, strict=True):
                score += weight * _NAME_WEIGHT * min(in_name.get(label, 0), 1)
                score += weight * _FOLDER_WEIGHT * min(in_folder.get(label, 0), 1)
        files.append(Surveyed(path, size, score))
    return sorted(files, key=lambda file: -file.score), skipped


def _start_of(stem: str, word: str) -> str:
    """It finds the word's other forms, at a hundredth of the cost of splitting and stemming each file."""
    # The stem of "retries" is "retri", which "retry" does not hold.
    return (stem.removesuffix("i") if len(stem) > 3 and stem != word else stem)[:_NEEDLE_LETTERS]
