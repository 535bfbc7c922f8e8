"""Judges the input, and ranks the hits."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from siftline.errors import SiftlineError
from siftline.judge import Backend, Question, Selection, judge
from siftline.rank import by_score, rank
from siftline.records import Record


class Outcome(NamedTuple):
    judged: list[Record]
    """In input order: the selected spans or, with `keep_all`, all that were judged."""
    hits: list[Record]
    counts: dict[str, Any]
    """The judge's summary."""

    @property
    def complete(self) -> bool:
        return not (self.counts["unjudged"] or self.counts["over_limit"])

    @property
    def stop_reason(self) -> str | None:
        return None if self.complete else "match-limit"

    def summary(self) -> dict[str, int]:
        counts = self.counts
        return {
            "candidates": counts["judged"] + counts["unjudged"],
            "evaluated": counts["judged"],
            "matched": counts["selected"],
            "returned": len(self.hits),
            **{
                key: counts.get(key, 0)
                for key in ("requests", "input_bytes", "input_tokens", "output_tokens")
            },
        }

    def best_first(self, top: int | None) -> "Outcome":
        ranked = rank(self.hits, top=top, profile=by_score)
        return self._replace(hits=[record for record in ranked if record["type"] == "span"])


def search(
    spans: Sequence[Record],
    question: Question,
    backend: Backend,
    selection: Selection,
    progress: Callable[[int], None] | None = None,
) -> Outcome:
    """Runs to the end before it returns, so that a failure leaves no partial answer."""
    *records, counts = judge(spans, question, backend, selection, progress=progress)
    for record in records:
        if record["type"] == "diagnostic":
            # The file became a link or a credential after it was read.
            raise SiftlineError(record["code"], f"{record['path']}: {record['message']}")
    return Outcome(records, [span for span in records if span.get("selected", True)], dict(counts))
