"""Keeps a bounded number of records for ranking, however many arrive.

While they are few, all are kept. Past that, only the most promising stay whenever the room is full.
"""

from collections import Counter
from functools import lru_cache

from siftline.language.guesses import are_worth_guessing
from siftline.language.kinds import kinds_of
from siftline.rank.code import file_points
from siftline.rank.roles import definition_promise
from siftline.rank.verdict import Profile
from siftline.records import Files, Hits, Item, Record, unbatch

MAX_RECORDS = 20_000
_RECORD_BYTES = 1000
"""What a record with a short text is charged. One with a long text counts as several."""
_PROMISE_POINTS = (0, 50, 100)
"""For a line that cannot, that may and that is likely to define the name which was matched."""


def _size(record: Record) -> int:
    context = [*record.get("before", ()), *record.get("after", ())] if len(record) > 6 else ()
    text_bytes = len(record.get("text", "")) + sum(map(len, context)) + 64 * len(context)
    return max(_RECORD_BYTES, text_bytes + 100 * len(record.get("ranges", ())))


@lru_cache(maxsize=1024)
def _file_points(path: str) -> float:
    return file_points(kinds_of(path))


def _rough_score(record: Record) -> float:
    """What the code profile is likely to give, from the path and the line alone."""
    if "score" in record:
        return record["score"]
    path = record.get("path", "")
    text, ranges = record.get("text", ""), record.get("ranges", [])
    is_a_use = ranges and "\n" not in text and not any(are_worth_guessing([text], [ranges]))
    promise = 0 if is_a_use else definition_promise(path, text, ranges)
    return _file_points(path) + _PROMISE_POINTS[promise]


class Finalists:
    def __init__(self, top: int | None, profile: Profile | None) -> None:
        """The profile chooses which to keep. None stands for the code profile, which is too slow for that."""
        self._top = top
        self._profile = profile
        self.records: list[Record] = []
        """In the order in which they came."""
        self.counts: Counter[str] = Counter()
        """How many came for each path."""
        self._rough_scores: list[float] = []
        self._floor: float | None = None
        """Once some were dropped, the rough score that a later record must beat."""
        self._room = MAX_RECORDS * _RECORD_BYTES

    def add(self, item: Item) -> None:
        if isinstance(item, Hits):
            self.counts[item.path or "-"] += item.selected()
        else:
            self.counts.update(item.paths() if isinstance(item, Files) else [item.get("path", "-")])
        for record in unbatch([item]) if self._floor is None else self._promising(item, self._floor):
            self.records.append(record)
            if self._top is not None:
                self._room -= _size(record)
                if self._room < 0:
                    self._thin(self._top)

    def _promising(self, item: Item, floor: float) -> list[Record]:
        # No file has more than 0 points, so from that floor up only a definition can still get in.
        if isinstance(item, Hits) and item.ranges and not item.multiline and floor >= 0:
            worth = are_worth_guessing(item.texts, item.ranges)
            if not any(worth):
                return []
            item = item.only(worth)
        return [record for record in unbatch([item]) if _rough_score(record) > floor]

    def _thin(self, top: int) -> None:
        records = self.records
        if self._profile:
            scores = [verdict.score for verdict in self._profile(records)]
        else:
            scores = self._rough_scores + list(map(_rough_score, records[len(self._rough_scores) :]))
        # Scores that depend on the other records drift less if few survive each round.
        share = 10 if self._profile else 4
        kept: list[int] = []
        size = 0
        for at in sorted(range(len(records)), key=lambda at: -scores[at]):
            size += _size(records[at])
            if len(kept) >= top and size > MAX_RECORDS * _RECORD_BYTES // share:
                self._floor = None if self._profile or not kept else scores[kept[-1]]
                break
            kept.append(at)
        kept.sort()
        self.records = [records[at] for at in kept]
        self._rough_scores = [scores[at] for at in kept]
        self._room = size if self._floor is not None else max(MAX_RECORDS * _RECORD_BYTES - size, size)
