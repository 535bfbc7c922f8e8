"""The fitted weights that turn features into scores."""

import json
import os
from collections.abc import Sequence
from functools import cache

import numpy as np

from siftline.ask.lexicon import Floats

Features = dict[str, Floats]
"""Columns by name, with an element for each candidate."""

WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.json")
CONTEXTS = ("always", "report", "name", "small files", "fault")
"""A feature has a weight for each. They add up, each times how far it holds, from 0 to 1."""


class Weights:
    """`steps` has the weights of each feature, for each step of the search."""

    def __init__(self, steps: dict[str, dict[str, list[float]]]) -> None:
        self.steps = steps

    def score(self, step: str, features: Features, context: Floats, paths: Sequence[str]) -> Floats:
        """A difference of 1 makes a candidate about e times as likely to be the answer."""
        weights = self.steps[step]
        scores = np.zeros(len(paths))
        for name, column in features.items():
            scores += column * float(context @ weights[name])
        return scores


@cache
def fitted_weights() -> Weights:
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        return Weights(json.load(file))


def relative(values: Floats, floor: float = 1e-9) -> Floats:
    """As shares of the largest, so that questions of any length compare."""
    return values / max(values.max(initial=0), floor)


def rows_of(features: Features, rows: Sequence[int] | np.ndarray) -> Features:
    return {name: column[rows] for name, column in features.items()}
