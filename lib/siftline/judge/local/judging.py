"""Scores spans, from the cache where it can.

A margin is the log-odds by which a text meets a condition: at 0, its score is the default threshold.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from siftline import __version__
from siftline.judge.local import models, routing
from siftline.judge.question import THRESHOLD, Cost
from siftline.judge.score_cache import NUMBER, ScoreCache, keys_for
from siftline.records import Record

UNREADABLE = -20.0
"""The margin of a text with no words. It meets no condition, not even a denied one."""

_REVISION = 14
"""Raise it with any change to routing, wording or scoring, so that stored scores are not used."""
_CONTEXT_SHARE = 0.4
_THRESHOLD_ODDS = math.log(THRESHOLD / (1 - THRESHOLD))


class Reading(NamedTuple):
    """One text for the models, and what its path or the profile says that it is."""

    text: str
    genre: str


class LocalJudge:
    """`model` is a name on huggingface.co or a folder. Without it, models are chosen for each text."""

    def __init__(self, model: str | None = None, *, cache: bool = True) -> None:
        self.model = model
        self.cache = ScoreCache(enabled=cache)

    def score(self, condition: str, task: str, spans: Sequence[Record], profile: str = "auto") -> list[float]:
        """A score depends on its own span alone."""
        pairs = readings_of(spans, profile)
        margins = self.margins(condition, task, chain(*pairs))
        return [score_of(blend(margins[alone], margins[among])) for alone, among in pairs]

    def cost(self, condition: str, task: str, readings: Sequence[Sequence[Reading]]) -> Cost:
        """Of judging some spans, given the readings of each."""
        keys = self._keys(condition, task, chain(*readings))
        stored = self._stored(keys)
        routes = {route for each in keys for route, _ in routing.routes(condition, task, *each, self.model)}
        cached = sum(1 for own in readings if all(reading in stored for reading in own))
        return Cost(sorted({model for route in routes for model in route if model}), cached)

    def margins(self, condition: str, task: str, readings: Iterable[Reading]) -> dict[Reading, float]:
        keys = self._keys(condition, task, readings)
        margins = self._stored(keys)
        if missing := [reading for reading in keys if reading not in margins]:
            fresh = self._judge(condition, task, missing)
            self.cache.put({keys[reading]: NUMBER.pack(margin) for reading, margin in fresh.items()})
            margins |= fresh
        return margins

    def _keys(self, condition: str, task: str, readings: Iterable[Reading]) -> dict[Reading, bytes]:
        distinct = list(dict.fromkeys(readings))
        source = models.identity(self.model) if self.model else sorted(models.REVISIONS.values())
        scope = (__version__, _REVISION, source, task, condition)
        keys = keys_for(scope, (f"{genre} {text}" for text, genre in distinct))
        return dict(zip(distinct, keys, strict=True))

    def _stored(self, keys: dict[Reading, bytes]) -> dict[Reading, float]:
        found = self.cache.get(list(keys.values()))
        return {reading: NUMBER.unpack(found[key])[0] for reading, key in keys.items() if key in found}

    def _judge(self, condition: str, task: str, readings: list[Reading]) -> dict[Reading, float]:
        """A text meets a condition only as well as it meets the worst of its parts."""
        groups = defaultdict(list)
        for reading in readings:
            for route, part in routing.routes(condition, task, *reading, self.model):
                groups[route, part].append(reading)
        by_part = defaultdict(list)
        for (route, part), group in groups.items():
            margins = self._run(route, part.condition, [reading.text for reading in group])
            for reading, margin in zip(group, margins, strict=True):
                by_part[reading].append(-margin if part.denied else margin)
        return {reading: min(by_part[reading], default=UNREADABLE) for reading in readings}

    def _run(self, route: routing.Route, condition: str, texts: list[str]) -> list[float]:
        """The runtime is imported only here, and after the tokenizers have started to compile."""
        from siftline.judge.local.tokenizing import tokenizer_in

        for model in filter(models.is_ready, filter(None, route)):
            tokenizer_in(models.built_folder(model))
        from siftline.judge.local.scoring import margins

        return margins(route, condition, texts, self.cache)


def readings_of(spans: Iterable[Record], profile: str) -> list[tuple[Reading, Reading]]:
    """Each span alone, and among its neighbouring lines if it has any."""
    pairs = []
    for span in spans:
        genre, text = routing.genre_of(span.get("path"), profile), with_metadata(span)
        among = "\n".join([*span.get("before", ()), text, *span.get("after", ())])
        pairs.append((Reading(text.strip(), genre), Reading(among.strip(), genre)))
    return pairs


def with_metadata(span: Record) -> str:
    metadata = span.get("metadata")
    if isinstance(metadata, dict):
        metadata = ", ".join(f"{key}: {value}" for key, value in metadata.items())
    return f"{span['text']} ({metadata})" if metadata else span["text"]


def blend(alone: float, among_neighbours: float) -> float:
    """Neighbours move a margin, but the span has the larger say, so that they are not hits through it."""
    return alone + _CONTEXT_SHARE * (among_neighbours - alone)


def score_of(margin: float) -> float:
    return round(0.5 + math.tanh((margin + _THRESHOLD_ODDS) / 2) / 2, 4)
