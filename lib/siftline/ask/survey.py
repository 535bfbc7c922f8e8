"""The first sieve: reads every file once, and scores it by how often it holds the question's words."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import stringzilla

from siftline.language.kinds import file_kinds
from siftline.rank.bm25 import Terms, rarity, saturation
from siftline.records import Record
from siftline.text import Skipped
from siftline.tree import Tree
from siftline.workers import in_parallel

MAX_FILE_BYTES = 8 << 20
_FILES_A_TASK = 100
_NEEDLE_LETTERS = 6
_SLOW_SEARCH_CHARS = 50_000
# A file on a subject repeats its words far more often than a function does.
_K1, _B = 3.0, 0.6
_NAME_WEIGHT = 2.0
_FOLDER_WEIGHT = 1.0
_DEFINITION_WEIGHT = 4.0
_DEFINERS = "class def enum fn fun func function interface struct trait type const #define"
_FILES_PLACED = 600
_NOT_SOURCE = 0.7


class Surveyed(NamedTuple):
    path: str
    size: int
    score: float
    places: Sequence[str] = ()
    """What it is if not source, such as a test."""


def survey(paths: Sequence[str], terms: Terms, tree: Tree) -> tuple[list[Surveyed], list[Record]]:
    """The text files, best first, and a diagnostic for each of the others."""
    needles = {word: _start_of(stem, word) for stem, word in terms.words.items()}
    needles |= {identifier: identifier.lower() for identifier in sorted(terms.identifiers)}
    definitions = [_definition_of(name) for name in sorted({*terms.identifiers, terms.name or ""}) if name]

    def count(path: str) -> tuple[int, ...] | Record:
        try:
            text = tree.read_text(path, limit=MAX_FILE_BYTES)
        except Skipped as skipped:
            return skipped.diagnostic(path)
        lower = text.lower()
        defined = sum(bool(pattern.search(text)) for pattern in definitions)
        return (len(text), defined, *[_occurrences(needle, lower) for needle in needles.values()])

    def work(start: int) -> Iterator[list[tuple[int, ...] | Record]]:
        yield [count(path) for path in paths[start : start + _FILES_A_TASK]]

    results = [row for rows in in_parallel(work, range(0, len(paths), _FILES_A_TASK)) for row in rows]
    counted = {path: row for path, row in zip(paths, results, strict=True) if isinstance(row, tuple)}
    files = sorted(_scored(counted, needles, terms), key=lambda file: -file.score) if counted else []
    best = files[:_FILES_PLACED]
    found = file_kinds([file.path for file in best], tree)
    best = [file._replace(places=found[file.path]) for file in best]
    best.sort(key=lambda file: -file.score * _NOT_SOURCE ** len(file.places))
    return best + files[_FILES_PLACED:], [row for row in results if isinstance(row, dict)]


def _scored(counted: dict[str, tuple[int, ...]], needles: dict[str, str], terms: Terms) -> Iterator[Surveyed]:
    sizes, definers, *columns = zip(*counted.values(), strict=True)
    mean_size = sum(sizes) / len(sizes) or 1
    weights = [rarity(len(column) - column.count(0), len(column)) for column in columns]
    definition = _DEFINITION_WEIGHT * rarity(len(definers) - definers.count(0), len(definers))
    # One search rules out most paths, which is far quicker than splitting each into words.
    may_be_named = re.compile("|".join(re.escape(needle[:4]) for needle in needles.values()), re.IGNORECASE)
    for path, (size, defined, *counts) in counted.items():
        score = definition * defined
        score += sum(
            w * saturation(n, size / mean_size, _K1, _B) for w, n in zip(weights, counts, strict=True) if n
        )
        if may_be_named.search(path):
            folder, name = os.path.split(path)
            in_name, in_folder = terms.count(name)[0], terms.count(folder)[0]
            for term, weight in zip(needles, weights, strict=True):
                score += weight * (_NAME_WEIGHT * (term in in_name) + _FOLDER_WEIGHT * (term in in_folder))
        yield Surveyed(path, size, score)


def _occurrences(needle: str, text: str) -> int:
    if len(needle) > 2 or not needle.isascii():
        return int(stringzilla.count(text, needle))
    # A letter or two are in every file, so these count only as a word, by a slower search.
    return len(re.findall(rf"{needle}(?![a-z])(?<![a-z]{needle})", text[:_SLOW_SEARCH_CHARS]))


def _start_of(stem: str, word: str) -> str:
    """It finds the word's other forms, at a hundredth of the cost of splitting and stemming each file."""
    # The stem of "retries" is "retri", which "retry" does not hold.
    return (stem.removesuffix("i") if len(stem) > 3 and stem != word else stem)[:_NEEDLE_LETTERS]


def _definition_of(name: str) -> re.Pattern[str]:
    """A guess, which only decides what gets parsed. It starts with the name, so that the search is quick."""
    after_keyword = "|".join(f"(?<={keyword} {name})" for keyword in _DEFINERS.split())
    return re.compile(rf"{name}\b(?:(?:{after_keyword})(?! \*)|(?<!\w{name})\([^;{{}}()]{{0,300}}\)\s*\{{)")
