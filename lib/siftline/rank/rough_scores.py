"""What the code profile is likely to give a hit, from its path and its line alone."""

from functools import lru_cache

from siftline.language.guesses import UNLIKELY, are_worth_guessing
from siftline.language.kinds import kinds_of
from siftline.rank.code import file_points
from siftline.rank.roles import definition_promise
from siftline.records import Hits, Item, Record, unbatch

_PROMISE_POINTS = (0, 50, 100)
"""For a line that is unlikely to, that may and that is likely to define the name which was matched."""


@lru_cache(maxsize=1024)
def _file_points(path: str) -> float:
    return file_points(kinds_of(path))


def rough_score(record: Record) -> float:
    """A record that has a score keeps it."""
    if "score" in record:
        return record["score"]
    path, text, ranges = record.get("path", ""), record.get("text", ""), record.get("ranges", [])
    is_a_use = ranges and "\n" not in text and not any(are_worth_guessing([text], [ranges]))
    promise = UNLIKELY if is_a_use else definition_promise(path, text, ranges)
    return _file_points(path) + _PROMISE_POINTS[promise]


def above(item: Item, floor: float) -> list[Record]:
    """The records whose rough score is over a floor."""
    # No file has more than 0 points, so from that floor up only a definition can pass.
    if isinstance(item, Hits) and item.ranges and not item.multiline and floor >= 0:
        worth = are_worth_guessing(item.texts, item.ranges)
        if not any(worth):
            return []
        item = item.only(worth)
    return [record for record in unbatch([item]) if rough_score(record) > floor]
