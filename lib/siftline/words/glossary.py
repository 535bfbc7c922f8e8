"""Puts a Chinese or Japanese query into English, term by term, since most code is named in English.

Multilingual models know everyday language, but little of the vocabulary of programming.
"""

import os
import re
from functools import cache, lru_cache
from typing import NamedTuple

_LONGEST_FORM = 12
_WELL_KNOWN = 0.75
_HIRAGANA = re.compile("[\u3041-\u309f]")


class Gloss(NamedTuple):
    english: str
    known: float
    """The share of the query's terms that are in `english`."""

    @property
    def is_enough(self) -> bool:
        return self.known >= _WELL_KNOWN


@cache
def _glossary() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "glossary.txt"), encoding="utf-8") as file:
        rows = [line.split(":") for line in file if not line.startswith("#")]
    return {form: english for english, forms in rows for form in forms.split()}


@lru_cache(maxsize=64)
def gloss(query: str) -> Gloss:
    """What is in English already stays as it is."""
    if query.isascii():
        return Gloss(query, 1)
    terms: list[str] = []
    unknown = 0
    for run in re.findall(r"[!-~]+|[^\W!-~]+", query):
        found, missed = ([run], 0) if run.isascii() else _segment(run)
        terms += found
        unknown += missed
    # A term is about two characters long.
    return Gloss(" ".join(terms), len(terms) / (len(terms) + unknown / 2) if terms else 0)


def _segment(run: str) -> tuple[list[str], int]:
    """The reading with the fewest unknown characters, then the fewest terms; and how many are unknown."""
    glossary = _glossary()
    # For each start: unknown characters and terms from there on, the first term's English, and its end.
    best = {len(run): (0, 0, "", 0)}
    for at in reversed(range(len(run))):
        unknown, count, _, _ = best[at + 1]
        readings = [(unknown + (not _HIRAGANA.match(run, at)), count + 1, "", at + 1)]
        for end in range(at + 1, min(at + _LONGEST_FORM, len(run)) + 1):
            if run[at:end] in glossary:
                readings.append((best[end][0], best[end][1] + 1, glossary[run[at:end]], end))
        best[at] = min(readings, key=lambda reading: (*reading[:2], -reading[3]))
    terms, at = [], 0
    while at < len(run):
        _, _, english, at = best[at]
        terms.append(english)
    return [term for term in terms if term], best[0][0]
