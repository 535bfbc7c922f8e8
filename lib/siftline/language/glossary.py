"""Puts a Chinese or Japanese query into English, term by term, since most code is named in English.

Multilingual models know everyday language, but little of the vocabulary of programming.
"""

import os
import re
from functools import cache, lru_cache
from typing import NamedTuple

GUESS_WEIGHT = 0.4
"""What a word that was guessed for a query is worth, beside one of its own."""

_LONGEST_FORM = 12
_WELL_KNOWN = 0.75
_RUN = re.compile(r"[0-9A-Za-z_À-ɏ.-]+|[^\W0-9A-Za-z_À-ɏ]+")
_HIRAGANA = re.compile("[\u3041-\u309f]")


class Gloss(NamedTuple):
    english: str
    unknown: list[str]
    """The parts of the query that are not in `english`."""
    is_enough: bool
    """Whether `english` can stand for the query."""


@cache
def _glossary() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "glossary.txt"), encoding="utf-8") as file:
        rows = [line.split(":") for line in file if not line.startswith("#")]
    return {form: english for english, forms in rows for form in forms.split()}


@lru_cache(maxsize=64)
def gloss(query: str) -> Gloss:
    """What is in English already stays as it is."""
    if query.isascii():
        return Gloss(query, [], True)
    terms: list[str] = []
    unknown: list[str] = []
    for run in _RUN.findall(query):
        found, missed = ([run], []) if run[0] <= "ɏ" else _segment(run)
        terms += found
        unknown += missed
    # A term is about two characters long.
    lost = sum(map(len, unknown)) / 2
    return Gloss(" ".join(terms), unknown, bool(terms) and len(terms) >= _WELL_KNOWN * (len(terms) + lost))


def _segment(run: str) -> tuple[list[str], list[str]]:
    """The terms and the unknown parts, in the reading with the fewest unknown characters, then terms."""
    glossary = _glossary()
    # For each start: the unknown characters and the steps from there on, and where the first step ends.
    best = {len(run): (0, 0, 0)}
    for at in reversed(range(len(run))):
        unknown, steps, _ = best[at + 1]
        readings = [(unknown + (not _HIRAGANA.match(run, at)), steps + 1, at + 1)]
        for end in range(at + 1, min(at + _LONGEST_FORM, len(run)) + 1):
            if run[at:end] in glossary:
                readings.append((best[end][0], best[end][1] + 1, end))
        best[at] = min(readings, key=lambda reading: (*reading[:2], -reading[2]))
    parts, at = [], 0
    while at < len(run):
        parts.append(run[at : (at := best[at][2])])
    rest = "".join(" " if part in glossary or _HIRAGANA.match(part) else part for part in parts)
    return [glossary[part] for part in parts if glossary.get(part)], rest.split()
