"""Scores passages, from the cache where it can.

A margin is the log-odds by which a text meets a condition: at 0, its score is the default threshold.
"""

import math
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from siftline import __version__
from siftline.judge.local import models, routing
from siftline.judge.question import THRESHOLD
from siftline.judge.score_cache import Store, keys_for

UNREADABLE = -20.0
"""The margin of a text with no words. It meets no condition, not even a denied one."""

_REVISION = 14
"""Raise it with any change to routing, wording or scoring, so that stored scores are not used."""
_CONTEXT_SHARE = 0.4
_THRESHOLD_ODDS = math.log(THRESHOLD / (1 - THRESHOLD))
_MARGIN = struct.Struct("d")


class Passage(NamedTuple):
    text: str
    path: str | None = None
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    metadata: Any = None


class Reading(NamedTuple):
    """One text for the models, and what its path or the profile says that it is."""

    text: str
    genre: str


class LocalJudge:
    """`model` is a name on huggingface.co or a folder. Without it, models are chosen for each passage."""

    def __init__(self, model: str | None = None, *, cache: bool = True) -> None:
        self.model = model
        self._store = Store(enabled=cache)
        self._cache = cache

    def with_model(self, model: str) -> "LocalJudge":
        return LocalJudge(model, cache=self._cache)

    def score(
        self, condition: str, task: str, candidates: Sequence[Passage], profile: str = "auto"
    ) -> list[float]:
        """0.6 or more selects. A score depends on its own passage alone."""
        pairs = _readings(candidates, profile)
        margins = self.margins(condition, task, (reading for pair in pairs for reading in pair))
        return [score_of(blend(margins[alone], margins[among])) for alone, among in pairs]

    def cached(self, condition: str, task: str, candidates: Sequence[Passage], profile: str = "auto") -> int:
        """How many of the candidates need no model."""
        pairs = _readings(candidates, profile)
        stored = self.stored(condition, task, (reading for pair in pairs for reading in pair))
        return sum(1 for alone, among in pairs if alone in stored and among in stored)

    def models(
        self, condition: str, task: str, candidates: Sequence[Passage], profile: str = "auto"
    ) -> list[str]:
        """The models that these candidates call for."""
        readings = {reading for pair in _readings(candidates, profile) for reading in pair}
        return sorted(self.models_for(condition, task, readings))

    def models_for(self, condition: str, task: str, readings: Iterable[Reading]) -> set[str]:
        if self.model:
            return {self.model}
        routes = {route for reading in readings for route, _ in routing.routes(condition, task, *reading)}
        return {model for route in routes for model in route if model}

    def margins(self, condition: str, task: str, readings: Iterable[Reading]) -> dict[Reading, float]:
        keys = self._keys(condition, task, readings)
        margins = self._look_up(keys)
        if missing := [reading for reading in keys if reading not in margins]:
            fresh = self._judge(condition, task, missing)
            self._store.put({keys[reading]: _MARGIN.pack(margin) for reading, margin in fresh.items()})
            margins |= fresh
        return margins

    def stored(self, condition: str, task: str, readings: Iterable[Reading]) -> dict[Reading, float]:
        """The margins that are in the cache."""
        return self._look_up(self._keys(condition, task, readings))

    def _keys(self, condition: str, task: str, readings: Iterable[Reading]) -> dict[Reading, bytes]:
        distinct = list(dict.fromkeys(readings))
        source = models.identity(self.model) if self.model else sorted(models.REVISIONS.values())
        keys = keys_for(
            (__version__, _REVISION, source, task, condition), (f"{r.genre} {r.text}" for r in distinct)
        )
        return dict(zip(distinct, keys, strict=True))

    def _look_up(self, keys: dict[Reading, bytes]) -> dict[Reading, float]:
        found = self._store.get(list(keys.values()))
        return {reading: _MARGIN.unpack(found[key])[0] for reading, key in keys.items() if key in found}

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

        return margins(route, condition, texts, self._store)


def _readings(candidates: Sequence[Passage], profile: str) -> list[tuple[Reading, Reading]]:
    """Each passage alone, and among its neighbours if it has any."""
    pairs = []
    for text, path, before, after, metadata in candidates:
        genre = routing.genre_of(path, profile)
        own = f"{text} ({in_words(metadata)})" if metadata else text
        alone = Reading(own.strip(), genre)
        pairs.append(
            (alone, Reading("\n".join([*before, own, *after]).strip(), genre) if before or after else alone)
        )
    return pairs


def in_words(metadata: Any) -> str:
    if isinstance(metadata, dict):
        return ", ".join(f"{key}: {value}" for key, value in metadata.items())
    return str(metadata)


def blend(alone: float, among_neighbours: float) -> float:
    """Neighbours move a margin, but the passage has the larger say, so that they are not hits through it."""
    return alone + _CONTEXT_SHARE * (among_neighbours - alone)


def score_of(margin: float) -> float:
    return round(0.5 + math.tanh((margin + _THRESHOLD_ODDS) / 2) / 2, 4)
