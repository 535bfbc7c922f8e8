"""The profile for a query: BM25 over the stems of split identifiers, in text, symbol and path."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from siftline.language.glossary import GUESS_WEIGHT, gloss
from siftline.language.words import key_words, split_words, stems
from siftline.rank.verdict import Verdict
from siftline.records import Record

_FIELD_WEIGHTS = {"text": 1.0, "symbol": 2.0, "file name": 1.0, "folder": 0.3}
_SHORTEST_ABBREVIATION = 4
_ABBREVIATION_SHARE = 0.5
_TOKEN = re.compile(r"\w+")


class Terms(dict[str, list[tuple[str, float]]]):
    """The terms of a query. As a mapping: the terms that a token holds, and how fully."""

    def __init__(self, query: str) -> None:
        self.words = key_words(query)
        """The word of the query for each stem."""
        guessed = {} if query.isascii() else key_words(gloss(query).english)
        self._guessed = guessed.keys() - self.words.keys()
        self.words |= guessed
        self.identifiers = {
            token for token in _TOKEN.findall(query) if token.isascii() and len(split_words(token)) > 1
        }
        self._starts = {word[:2] for word in chain(self.words, *map(split_words, self.identifiers))}

    def __missing__(self, token: str) -> list[tuple[str, float]]:
        held = [(token, 1.0)] if token in self.identifiers else []
        parts = [part for part in split_words(token) if part[:2] in self._starts]
        for part, stem in zip(parts, stems(parts) if parts else (), strict=True):
            if stem in self.words:
                held.append((self.words[stem], GUESS_WEIGHT if stem in self._guessed else 1.0))
            elif len(stem) >= _SHORTEST_ABBREVIATION:
                longer = (word for word in self.words.values() if word.startswith(part))
                held += [(word, _ABBREVIATION_SHARE) for word in longer]
        self[token] = held
        return held

    def count(self, text: str) -> tuple[dict[str, float], int]:
        """How often each term is in a text, and the text's length."""
        tokens = _TOKEN.findall(text)
        counts: dict[str, float] = {}
        for term, share in chain.from_iterable(map(self.__getitem__, tokens)):
            counts[term] = counts.get(term, 0) + share
        return counts, len(tokens) if text.isascii() else max(len(tokens), len(text) // 6)


def rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def saturation(count: float, relative_length: float, k1: float = 1.2, b: float = 0.75) -> float:
    return count * (k1 + 1) / (count + k1 * (1 - b + b * relative_length))


def by_words(query: str, records: Sequence[Record]) -> Iterator[Verdict]:
    """A file or a directory is ranked by its path alone."""
    terms = Terms(query)
    bodies = [terms.count(record.get("text", "")) for record in records]
    mean_length = sum(length for _, length in bodies) / (len(bodies) or 1) or 1
    by_path = {
        path: {"file name": terms.count(name)[0], "folder": terms.count(folder)[0]}
        for path in {record.get("path", "") for record in records}
        for folder, name in [os.path.split(path)]
    }
    found = [
        {"text": body, "symbol": terms.count(record.get("symbol", ""))[0], **by_path[record.get("path", "")]}
        for record, (body, _) in zip(records, bodies, strict=True)
    ]
    holders = Counter(term for fields in found for term in set().union(*fields.values()))
    weights = {term: rarity(count, len(records)) for term, count in holders.items()}
    for fields, (_, length) in zip(found, bodies, strict=True):
        score = 0.0
        for field, counts in fields.items():
            for term, count in counts.items():
                amount = saturation(count, length / mean_length) if field == "text" else min(count, 1) / 2
                score += _FIELD_WEIGHTS[field] * weights[term] * amount
        reasons = [f"{field}: {', '.join(counts)}" for field, counts in fields.items() if counts]
        yield Verdict(round(score, 4), reasons or ["no word of the query"])
