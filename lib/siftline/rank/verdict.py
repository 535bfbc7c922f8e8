"""What a profile gives."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from siftline.records import Record


class Verdict(NamedTuple):
    score: float
    reasons: list[str]


Profile = Callable[[Sequence[Record]], Iterable[Verdict]]


def by_score(records: Sequence[Record]) -> Iterable[Verdict]:
    """The profile that keeps the scores of an earlier stage, such as `judge`."""
    return (Verdict(record.get("score", 0), record.get("reasons", ["score"])) for record in records)
