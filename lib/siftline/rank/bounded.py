"""Keeps a bounded number of records for ranking, however many arrive.

While they are few, all are kept. Past that, only the most promising stay whenever the list is full.
"""

from collections import Counter
from collections.abc import Iterable

from siftline.rank.verdict import Profile
from siftline.records import Files, Hits, Item, Record, unbatch

MAX_RECORDS = 20_000
_RECORD_BYTES = 1000
"""What a record with a short text is charged. One with a long text counts as several."""


def _size(record: Record) -> int:
    """About the bytes that it takes in memory."""
    size = len(record.get("text", "")) + 100 * len(record.get("ranges", ()))
    if "before" in record or "after" in record:
        size += sum(len(line) + 64 for line in (*record.get("before", ()), *record.get("after", ())))
    return max(_RECORD_BYTES, size)


class Shortlist:
    def __init__(self, top: int | None, profile: Profile | None) -> None:
        """The profile chooses which to keep. None stands for the code profile, which is too slow for that."""
        self._top = top
        self._profile = profile
        self.records: list[Record] = []
        """In the order in which they came."""
        self.counts: Counter[str] = Counter()
        """How many came for each path."""
        self._floor: float | None = None
        """Once some were dropped, the rough score that a later record must beat."""
        self._room = MAX_RECORDS * _RECORD_BYTES
        """The bytes that may still be added before the list is thinned."""

    def add(self, item: Item) -> None:
        if isinstance(item, Hits):
            self.counts[item.path or "-"] += item.selected()
        else:
            self.counts.update(item.paths() if isinstance(item, Files) else [item.get("path", "-")])
        for record in self._promising(item):
            self.records.append(record)
            if self._top is not None:
                self._room -= _size(record)
                if self._room < 0:
                    self._thin(self._top)

    def _promising(self, item: Item) -> Iterable[Record]:
        if self._floor is None:
            return unbatch([item])
        from siftline.rank.code import roughly_above

        return roughly_above(item, self._floor)

    def _thin(self, top: int) -> None:
        records = self.records
        if self._profile:
            scores = [verdict.score for verdict in self._profile(records)]
        else:
            from siftline.rank.code import rough_score

            scores = list(map(rough_score, records))
        # Scores that depend on the other records drift less if few survive each round.
        share = 10 if self._profile else 4
        kept: list[int] = []
        size = 0
        for at in sorted(range(len(records)), key=lambda at: -scores[at]):
            size += _size(records[at])
            is_full = len(kept) >= top and size > MAX_RECORDS * _RECORD_BYTES // share
            # Plain uses tie, so the first ones win. A few are spare, for files that prove to be generated.
            if is_full or (not self._profile and scores[at] <= 0 and len(kept) >= top + MAX_RECORDS // 40):
                self._floor = None if self._profile or not kept else scores[kept[-1]]
                break
            kept.append(at)
        kept.sort()
        self.records = [records[at] for at in kept]
        self._room = max(MAX_RECORDS * _RECORD_BYTES // (1 if self._floor is None else share) - size, size)
