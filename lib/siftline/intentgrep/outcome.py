"""Judges the input, and ranks the hits."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from siftline.errors import SiftlineError
from siftline.judge import Backend, Question, Selection, judge
from siftline.judge.spool import Spool
from siftline.rank import by_score, rank
from siftline.records import Record


class Outcome(NamedTuple):
    judged: Spool[Record] | list[Record]
    """In input order: with `keep_all`, all the spans that were judged."""
    hits: Spool[Record] | list[Record]
    counts: dict[str, Any]
    """The judge's summary."""

    @property
    def complete(self) -> bool:
        return not (self.counts["unjudged"] or self.counts["over_limit"])

    @property
    def stop_reason(self) -> str | None:
        return None if self.complete else "match-limit"

    def summary(self) -> dict[str, int]:
        counts, spent = self.counts, ("requests", "input_bytes", "input_tokens", "output_tokens")
        return {
            "candidates": counts["judged"] + counts["unjudged"],
            "evaluated": counts["judged"],
            "matched": counts["selected"],
            "returned": len(self.hits),
            **{key: counts.get(key, 0) for key in spent},
        }

    def best_first(self, top: int | None) -> "Outcome":
        ranked = rank(self.hits, top=top, profile=by_score)
        return self._replace(hits=[record for record in ranked if record["type"] == "span"])


def search(
    spans: Iterable[Record],
    question: Question,
    backend: Backend,
    selection: Selection,
    progress: Callable[[int], None] | None = None,
    into: Callable[[], Spool[Record] | list[Record]] = Spool,
) -> Outcome:
    """Runs to the end before it returns, so that a failure leaves no partial answer."""
    outcome = Outcome(into(), into(), {})
    for record in judge(spans, question, backend, selection, progress=progress):
        if record["type"] == "summary":
            outcome.counts.update(record)
        elif record["type"] == "diagnostic":
            # The file became a link or a credential after it was read.
            raise SiftlineError(record["code"], f"{record['path']}: {record['message']}")
        else:
            if selection.keep_all:
                outcome.judged.append(record)
            if record.get("selected", True):
                outcome.hits.append(record)
    return outcome
