"""The generator, and the plan of what it would do."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, cast

from siftline.credentials import held_back
from siftline.errors import SiftlineError
from siftline.judge.profiles import profile_of
from siftline.judge.question import Backend, Question, Scored, Selection
from siftline.records import Item, Record, stage, summary, unbatch

_ABOVE_THRESHOLD = Selection()


class Plan(NamedTuple):
    """What a run would judge and spend. Requests and bytes are for a full scan with no retries."""

    backend: str
    models: list[str]
    candidates: int
    conditions: int
    checks: int
    cached: int
    requests: int
    input_bytes: int
    threshold: float
    stop_early: bool
    can_complete_within_budget: bool
    prompt: dict[str, Any]
    limits: dict[str, Any]


def plan(
    spans: Sequence[Record], question: Question, backend: Backend, selection: Selection = _ABOVE_THRESHOLD
) -> Plan:
    """Works offline, and loads no model."""
    _check(question, backend, selection)
    check_count(len(spans), backend)
    asked = spans if question.asks() and 0 not in (selection.max_count, selection.limit) else []
    cost = backend.cost(question, asked)
    guidance = question.instructions
    prompt = {
        **backend.prompt(),
        "task": question.task,
        "profile": question.profile,
        "profiles": sorted({profile_of(span, question) for span in spans}),
        "instructions_sha256": guidance and hashlib.sha256(guidance.encode()).hexdigest(),
    }
    return Plan(
        backend.name,
        cost.models,
        len(spans),
        len(question.conditions),
        len(question.checks),
        cost.cached,
        cost.requests,
        cost.input_bytes,
        selection.threshold,
        selection.stops_early,
        cost.within_budget,
        prompt,
        backend.limits,
    )


@stage
def judge(
    source: Iterable[Item],
    question: Question,
    backend: Backend | None = None,
    selection: Selection = _ABOVE_THRESHOLD,
    *,
    root: str = "",
    guard: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Generator[Item, None, None]:
    """Judge with `backend`, or else locally. `guard` holds credentials back from a local one too."""
    if backend is None:
        from siftline.judge.on_device import LocalBackend

        backend = LocalBackend()
    _check(question, backend, selection)
    counts = Counter(judged=0, selected=0, unjudged=0, over_limit=0, held_back=0)
    records: Iterable[Record] = admitted(source, backend, counts, root=root, guard=guard)
    if backend.remote:
        records = list(records)
        _preflight(records, question, backend, selection)
    records = iter(records)
    waiting: deque[Record] = deque()
    selected: Counter[str | None] = Counter()

    def finished(path: str | None) -> bool:
        return selected[path] == selection.max_count or counts["selected"] == selection.limit

    def wanted() -> Iterator[Record]:
        for record in records:
            if record["type"] == "span" and selection.stops_early and finished(record.get("path")):
                counts["unjudged"] += 1
                continue
            waiting.append(record)
            if record["type"] == "span":
                yield record

    def decide(batch: Scored) -> Iterator[Record]:
        counts["judged"] += len(batch)
        for span, scores in batch:
            while (record := waiting.popleft())["type"] != "span":
                yield record
            score = max(scores[: len(question.conditions)], default=0.0)
            chosen = (bool(question.conditions) and score >= selection.threshold) != selection.invert
            if chosen and selection.stops_early:
                chosen = not finished(span.get("path"))
                if chosen:
                    selected[span.get("path")] += 1
                else:
                    counts["over_limit"] += 1
            if chosen:
                counts["selected"] += 1
            if chosen or selection.keep_all:
                yield _scored(span, score, scores, question, chosen if selection.keep_all else None)

    spans = wanted()
    ask = backend.score if question.asks() else _unasked
    abandoned = True
    while abandoned:
        abandoned = False
        with closing(ask(question, spans, selection.stops_early)) as batches:
            for batch in batches:
                yield from decide(batch)
                if progress:
                    progress(len(batch))
                # Answers that can no longer matter are not waited for, and their failure is no failure.
                ahead = [record for record in waiting if record["type"] == "span"]
                if abandoned := bool(ahead) and all(finished(span.get("path")) for span in ahead):
                    counts["unjudged"] += len(ahead)
                    break
        yield from (record for record in waiting if record["type"] != "span")
        waiting.clear()
    yield summary("judge", **counts, **backend.usage())


def admitted(
    source: Iterable[Item], backend: Backend, counts: Counter[str], *, root: str = "", guard: bool = False
) -> Iterator[Record]:
    """The input, with a diagnostic in place of the spans that must not be judged."""
    verdicts: dict[str | None, Record | None] = {None: None}
    spans = 0
    for record in unbatch(source):
        if record["type"] in ("file", "dir"):
            raise SiftlineError("not_a_span", "judge reads spans, not files; put `chunk` before it")
        if record["type"] == "span":
            if guard or backend.remote:
                if (path := record.get("path")) is not None and path not in verdicts:
                    verdicts[path] = held_back(path, root)
                    yield from filter(None, [verdicts[path]])
                if verdicts[path]:
                    counts["held_back"] += 1
                    continue
            spans += 1
            check_count(spans, backend)
        yield record


def check_count(candidates: int, backend: Backend) -> None:
    if (limit := backend.limits.get("max_candidates")) is not None and candidates > limit:
        advice = "narrow the input, use a larger --unit, or raise --max-candidates"
        raise SiftlineError("too_many_candidates", f"more than {limit:,} candidates; {advice}")


def _check(question: Question, backend: Backend, selection: Selection) -> None:
    question.check()
    selection.check()
    backend.accept(question)


def _preflight(records: list[Record], question: Question, backend: Backend, selection: Selection) -> None:
    for record in records:
        if record["type"] == "diagnostic" and record.get("severity") == "error":
            cause = record.get("message", "no reason given")
            raise SiftlineError("input_failed", f"nothing was sent, since an earlier stage failed: {cause}")
    planned = plan([record for record in records if record["type"] == "span"], question, backend, selection)
    if not planned.can_complete_within_budget and not planned.stop_early:
        raise SiftlineError(
            "budget_exceeded",
            f"this needs {planned.requests:,} requests and {planned.input_bytes:,} bytes, over the budget, so"
            " nothing was sent; narrow the input, or raise --max-requests and --max-input-bytes",
        )


def _unasked(_: Question, spans: Iterator[Record], __: bool) -> Generator[Scored, None, None]:
    """With no condition, nothing matches and no model is needed."""
    return ([(span, [])] for span in spans)


def _scored(
    span: Record, score: float, scores: list[float], question: Question, chosen: bool | None
) -> Record:
    scored: dict[str, Any] = {**span, "score": score}
    # An earlier stage's reasons explain its own score, which this one replaces.
    scored.pop("reasons", None)
    if question.checks:
        names = (name for name, _ in question.checks)
        scored["checks"] = dict(zip(names, scores[len(question.conditions) :], strict=True))
    if chosen is not None:
        scored["selected"] = chosen
    return cast(Record, scored)
