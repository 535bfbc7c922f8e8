"""The generator, and the plan of what it would do."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple, cast

from siftline.errors import SiftlineError
from siftline.judge.guard import held_back
from siftline.judge.local.routing import profile_of
from siftline.judge.question import Backend, Question, Scored, Selection
from siftline.records import Item, Record, stage, summary, unbatch, version_of
from siftline.tree import HERE, Tree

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
    spans: Iterable[Record], question: Question, backend: Backend, selection: Selection = _ABOVE_THRESHOLD
) -> Plan:
    """Works offline, and loads no model. The spans are read twice."""
    if isinstance(spans, Iterator):
        spans = list(spans)
    _check(question, backend, selection)
    paths = Counter(span.get("path", "") for span in spans)
    check_count(paths.total(), backend)
    asked = spans if question.asks() and 0 not in (selection.max_count, selection.limit) else []
    cost = backend.cost(question, asked)
    guidance = question.instructions
    prompt = {
        **backend.prompt(question),
        "profile": question.profile,
        "profiles": sorted({profile_of(path, question.profile) for path in paths}),
        "instructions_sha256": guidance and hashlib.sha256(guidance.encode()).hexdigest(),
    }
    return Plan(
        backend=backend.name,
        candidates=paths.total(),
        conditions=len(question.conditions),
        checks=len(question.checks),
        threshold=selection.threshold,
        stop_early=selection.stops_early,
        prompt=prompt,
        limits=backend.limits,
        **cost._asdict(),
    )


@stage
def judge(
    source: Iterable[Item],
    question: Question,
    backend: Backend | None = None,
    selection: Selection = _ABOVE_THRESHOLD,
    *,
    tree: Tree = HERE,
    guard: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Generator[Item, None, None]:
    """Judge with `backend`, or else locally. `guard` holds credentials back from a local one too."""
    if backend is None:
        from siftline.judge.on_device import LocalBackend

        backend = LocalBackend()
    _check(question, backend, selection)
    counts = Counter(judged=0, selected=0, unjudged=0, over_limit=0, held_back=0)
    records: Iterable[Record] = admitted(source, backend, counts, tree=tree, guard=guard)
    if backend.remote:
        records = list(records)
        _preflight(records, question, backend, selection)
    records = iter(records)
    # The back end returns the spans, so only other records wait here, each with the count of spans before it.
    others: deque[tuple[int, Record]] = deque()
    drawn = 0
    unanswered: Counter[str | None] = Counter()
    selected: Counter[str | None] = Counter()
    stops_early, conditions = selection.stops_early, len(question.conditions)

    def finished(path: str | None) -> bool:
        return selected[path] == selection.max_count or counts["selected"] == selection.limit

    def wanted() -> Iterator[Record]:
        nonlocal drawn
        for record in records:
            if record["type"] != "span":
                others.append((drawn, record))
            elif stops_early and finished(record.get("path")):
                counts["unjudged"] += 1
            else:
                drawn += 1
                if stops_early:
                    unanswered[record.get("path")] += 1
                yield record

    def decide(batch: Scored) -> Iterator[Record]:
        for number, (span, scores) in enumerate(batch, counts["judged"]):
            while others and others[0][0] <= number:
                yield others.popleft()[1]
            score = max(scores[:conditions]) if conditions else 0.0
            chosen = (conditions > 0 and score >= selection.threshold) != selection.invert
            if stops_early:
                chosen = within_limits(span.get("path"), chosen)
            if chosen:
                counts["selected"] += 1
            if chosen or selection.keep_all:
                yield _scored(span, score, scores, question, chosen if selection.keep_all else None)
        counts["judged"] += len(batch)

    def within_limits(path: str | None, chosen: bool) -> bool:
        unanswered[path] -= 1
        if not unanswered[path]:
            del unanswered[path]
        if chosen and finished(path):
            counts["over_limit"] += 1
            return False
        if chosen:
            selected[path] += 1
        return chosen

    spans = wanted()
    ask = backend.score if question.asks() else _unasked
    abandoned = True
    while abandoned:
        abandoned = False
        with closing(ask(question, spans, stops_early)) as batches:
            for batch in batches:
                yield from decide(batch)
                if progress:
                    progress(len(batch))
                # Answers that can no longer matter are not waited for, and their failure is no failure.
                if abandoned := bool(unanswered) and all(map(finished, unanswered)):
                    counts["unjudged"] += unanswered.total()
                    break
        yield from (record for _, record in others)
        others.clear()
        unanswered.clear()
        drawn = counts["judged"]
    yield summary("judge", **counts, **backend.usage())


def admitted(
    source: Iterable[Item], backend: Backend, counts: Counter[str], *, tree: Tree = HERE, guard: bool = False
) -> Iterator[Record]:
    """The input, with a diagnostic in place of the spans that must not be judged."""
    is_held: dict[tuple[str | None, ...], bool] = {}
    spans = 0
    for record in unbatch(source):
        if record["type"] in ("file", "dir"):
            raise SiftlineError("not_a_span", "judge reads spans, not files; put `chunk` before it")
        if record["type"] == "span":
            if (guard or backend.remote) and "path" in record:
                file = version_of(record)
                if file not in is_held:
                    refusal = held_back(record["path"], tree.of(record))
                    is_held[file] = refusal is not None
                    if refusal:
                        yield refusal
                if is_held[file]:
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
