"""The local models as a back end."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING

from siftline import __version__
from siftline.errors import SiftlineError
from siftline.judge.local.judging import LocalJudge, readings_of
from siftline.judge.pauses import precedes_pause, until_pause
from siftline.judge.question import Cost, Question, Scored
from siftline.judge.spool import Spool
from siftline.language.kinds import is_code, is_document
from siftline.records import Record

if TYPE_CHECKING:
    from siftline.judge.local.log_judging import LogCondition

_EARLY_BATCH = 32
"""Where the caller may stop at the first hit, little is judged beyond it."""
_BATCH = 512
_LOG_HEAD = 200
_LOG_BATCH = 5000
_LOG_STRETCH = 2_000_000
"""A log is weighed against its best line, so this many spans are read before any is given out."""


class LocalBackend:
    name = "local"
    remote = False

    def __init__(
        self, model: str | None = None, *, cache: bool = True, max_candidates: int | None = None
    ) -> None:
        self.limits = {} if max_candidates is None else {"max_candidates": max_candidates}
        self._judge = LocalJudge(model, cache=cache)

    def accept(self, question: Question) -> None:
        if question.instructions is not None or question.context is not None:
            message = "the local judge cannot follow instructions; put them in the condition, or use Jev"
            raise SiftlineError("unsupported_option", message)

    def cost(self, question: Question, spans: Iterable[Record]) -> Cost:
        models: set[str] = set()
        cached = 0
        for is_a_log, run in _runs(spans, question.profile, _BATCH):
            conditions = self._log_conditions(question) if is_a_log else []
            for batch in _batches(run, _LOG_BATCH):
                if is_a_log:
                    costs = [cost for condition in conditions for cost in condition.costs(batch)]
                else:
                    readings = readings_of(batch, question.profile)
                    costs = [self._judge.cost(*ask, readings) for ask in question.asks()]
                models.update(*(cost.models for cost in costs))
                cached += min(cost.cached for cost in costs)
        return Cost(sorted(models), cached)

    def prompt(self, question: Question) -> dict[str, str]:
        return {"version": f"local-{__version__}", "layout": "isolated", "task": question.task}

    def score(
        self, question: Question, spans: Iterator[Record], stops_early: bool
    ) -> Generator[Scored, None, None]:
        for is_a_log, run in _runs(spans, question.profile, _EARLY_BATCH if stops_early else _BATCH):
            if is_a_log:
                yield from self._score_log(question, iter(run))
            else:
                batch = list(run)
                columns = [self._judge.score(*ask, batch, question.profile) for ask in question.asks()]
                yield _scored(batch, columns)

    def usage(self) -> dict[str, int]:
        return {}

    def _log_conditions(self, question: Question) -> list["LogCondition"]:
        from siftline.judge.local.log_judging import LogCondition

        return [LogCondition(text, self._judge) for text, _ in question.asks()]

    def _score_log(self, question: Question, spans: Iterator[Record]) -> Iterator[Scored]:
        conditions = self._log_conditions(question)
        while waiting := Spool(
            (
                (batch, [condition.margins(batch) for condition in conditions])
                for batch in _batches(until_pause(islice(spans, _LOG_STRETCH)), _LOG_BATCH)
            ),
            in_memory=2,
        ):
            scorers = [lru_cache(maxsize=10_000)(condition.score) for condition in conditions]
            for batch, margins in waiting:
                yield _scored(batch, [list(map(*pair)) for pair in zip(scorers, margins, strict=True)])


def _runs(spans: Iterable[Record], profile: str, size: int) -> Iterator[tuple[bool, Iterable[Record]]]:
    """In order, and each with whether it is a log: all the spans of a log, or a batch of other spans."""
    batch: list[Record] = []
    for path, own in groupby(spans, lambda span: span.get("path", "")):
        head = list(until_pause(islice(own, _LOG_HEAD))) if _may_be_log(path, profile) else []
        rest = chain(head, own)  # noqa: B031
        if head and _is_log(head, profile):
            if batch:
                yield False, batch
                batch = []
            yield True, rest
            continue
        for span in rest:
            batch.append(span)
            if len(batch) == size or precedes_pause(span):
                yield False, batch
                batch = []
    if batch:
        yield False, batch


def _may_be_log(path: str, profile: str) -> bool:
    if profile != "auto":
        return profile in ("log", "generic")
    return not is_code(path) and (not is_document(path) or path.lower().endswith(".txt"))


def _is_log(head: list[Record], profile: str) -> bool:
    # A search of code does not wait for the patterns of logs to compile.
    from siftline.judge.local.log_judging import is_log

    return is_log(head, profile)


def _batches(spans: Iterable[Record], size: int) -> Iterator[list[Record]]:
    spans = iter(spans)
    while batch := list(islice(spans, size)):
        yield batch


def _scored(spans: Sequence[Record], columns: list[list[float]]) -> Scored:
    return list(zip(spans, map(list, zip(*columns, strict=True)), strict=True))
