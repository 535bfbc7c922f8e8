"""Scores passages, from the cache where it can."""

import math
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from siftline import __version__
from siftline.judge.local import models, routing
from siftline.judge.score_cache import Store, keys_for

_REVISION = 9
"""Raise it with any change to routing, wording or scoring, so that stored scores are not used."""
_CONTEXT_SHARE = 0.4
_ODDS = struct.Struct("d")


class Passage(NamedTuple):
    text: str
    path: str | None = None
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    metadata: Any = None


class _Reading(NamedTuple):
    """One text for the models, and what its path or the profile says that it is."""

    text: str
    genre: str


class LocalJudge:
    """`model` is a name on huggingface.co or a folder. Without it, models are chosen for each passage."""

    def __init__(self, model: str | None = None, *, cache: bool = True) -> None:
        self.model = model
        self._store = Store(enabled=cache)

    def score(
        self, condition: str, task: str, candidates: Sequence[Passage], profile: str = "auto"
    ) -> list[float]:
        """0.6 or more selects. A score depends on its own passage alone."""
        readings = _readings(candidates, profile)
        keys, found = self._look_up(condition, task, readings)
        if missing := [reading for reading, key in keys.items() if key not in found]:
            fresh = {keys[r]: _ODDS.pack(odds) for r, odds in self._judge(condition, task, missing).items()}
            self._store.put(fresh)
            found |= fresh
        return [_blend([_ODDS.unpack(found[keys[one]])[0] for one in pair]) for pair in readings]

    def cached(self, condition: str, task: str, candidates: Sequence[Passage], profile: str = "auto") -> int:
        """How many of the candidates need no model."""
        readings = _readings(candidates, profile)
        keys, found = self._look_up(condition, task, readings)
        return sum(all(keys[one] in found for one in pair) for pair in readings)

    def models(
        self, condition: str, task: str, candidates: Sequence[Passage], profile: str = "auto"
    ) -> list[str]:
        """The models that these candidates call for."""
        if self.model:
            return [self.model]
        readings = {one for pair in _readings(candidates, profile) for one in pair}
        routes = {routing.route(condition, task, *one) for one in readings}
        return sorted({model for route in routes if route for model in route if model})

    def _look_up(
        self, condition: str, task: str, readings: list[list[_Reading]]
    ) -> tuple[dict[_Reading, bytes], dict[bytes, bytes]]:
        distinct = list(dict.fromkeys(one for pair in readings for one in pair))
        scope = (__version__, _REVISION, self.model and models.identity(self.model), task, condition)
        keys = keys_for(scope, (f"{one.genre} {one.text}" for one in distinct))
        return dict(zip(distinct, keys, strict=True)), self._store.get(keys)

    def _judge(self, condition: str, task: str, readings: list[_Reading]) -> dict[_Reading, float]:
        odds = dict.fromkeys(readings, -20.0)
        groups: dict[routing.Route, list[_Reading]] = {}
        for reading in readings:
            if route := routing.route(condition, task, *reading, self.model):
                groups.setdefault(route, []).append(reading)
        for route, group in groups.items():
            from siftline.judge.local.tokenizing import tokenizer_in

            for model in filter(models.is_ready, filter(None, route)):
                tokenizer_in(models.built_folder(model))
            # Imported only now, so that the tokenizers compile meanwhile.
            from siftline.judge.local.scoring import log_odds

            texts = [reading.text for reading in group]
            odds.update(zip(group, log_odds(route, condition, texts, self._store), strict=True))
        return odds


def _readings(candidates: Sequence[Passage], profile: str) -> list[list[_Reading]]:
    """Each passage alone and, if it has neighbours, among them."""
    readings = []
    for text, path, before, after, metadata in candidates:
        genre = routing.genre_of(path, profile)
        own = f"{text} ({_in_words(metadata)})" if metadata else text
        readings.append([_Reading(own.strip(), genre)])
        if before or after:
            readings[-1].append(_Reading("\n".join([*before, own, *after]).strip(), genre))
    return readings


def _in_words(metadata: Any) -> str:
    if isinstance(metadata, dict):
        return ", ".join(f"{key}: {value}" for key, value in metadata.items())
    return str(metadata)


def _blend(odds: list[float]) -> float:
    """Neighbours move a score, but the passage has the larger say, so that they are not hits through it."""
    mixed = odds[0] + _CONTEXT_SHARE * (odds[-1] - odds[0])
    return round(0.5 + math.tanh(mixed / 2) / 2, 4)
