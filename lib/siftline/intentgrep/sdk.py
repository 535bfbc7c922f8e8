"""The Python API: judges an application's own records, with the command's batching and budgets."""

from collections.abc import Iterable, Mapping, Sequence
from threading import Event
from typing import Any, NamedTuple, NoReturn, TypedDict, Unpack, cast

from siftline.errors import SiftlineError, usage_error
from siftline.intentgrep.outcome import search
from siftline.judge import Backend, Plan, Question, Selection, check_count, plan
from siftline.judge.backends import Settings, make_backend
from siftline.judge.jev import JevBackend
from siftline.judge.jev.limits import Limits
from siftline.judge.jev.wire import MODEL, Evaluator, cancelled
from siftline.judge.question import THRESHOLD, Layout, Profile, Task
from siftline.records import Record

__all__ = ["Evaluator", "Judged", "Options", "QueryResult", "plan_query", "query_records"]


class Options(TypedDict, total=False):
    task: Task
    profile: Profile
    layout: Layout
    instructions: str
    context: Any
    checks: Mapping[str, str]
    threshold: float
    invert: bool
    max_matches: int
    max_candidates: int
    batch_size: int
    concurrency: int
    max_request_bytes: int
    max_requests: int
    max_input_bytes: int


class Judged(NamedTuple):
    record: Mapping[str, Any]
    """The caller's own object."""
    relevance: float
    selected: bool
    checks: dict[str, float]


class QueryResult(NamedTuple):
    matches: list[Judged]
    results: list[Judged]
    """Every record that was judged, in input order."""
    complete: bool
    stop_reason: str | None
    summary: dict[str, int]


def plan_query(
    records: Iterable[Mapping[str, Any]],
    predicate: str | Sequence[str],
    *,
    model: str = MODEL,
    **options: Unpack[Options],
) -> Plan:
    """What `query_records` would send. It needs no key and makes no request."""
    question, selection = _asked(predicate, options)
    backend = _jev(None, model, options)
    return plan(_spans(records, backend), question, backend, selection)


def query_records(
    evaluator: Evaluator | None,
    records: Iterable[Mapping[str, Any]],
    predicate: str | Sequence[str],
    *,
    cancel: Event | None = None,
    **options: Unpack[Options],
) -> QueryResult:
    """Judge `{id?, text, metadata?, context?}` records against one condition, or any of several.

    With no evaluator, they are judged on this machine.
    """

    def check_cancel(_: int = 0) -> None:
        if cancel and cancel.is_set():
            raise cancelled()

    check_cancel()
    question, selection = _asked(predicate, options)
    if evaluator is None:
        settings: dict[str, Any] = {
            name: value for name, value in options.items() if name in Settings._fields
        }
        backend = make_backend("local", Settings(cache=False, **settings))
    else:
        backend = _jev(evaluator, getattr(evaluator, "model", MODEL), options, cancel)
    outcome = search(_spans(records, backend), question, backend, selection, check_cancel, into=list)
    spans = cast(list[dict[str, Any]], outcome.judged)
    results = [Judged(s["record"], s["score"], s["selected"], s.get("checks", {})) for s in spans]
    matches = [result for result in results if result.selected]
    return QueryResult(matches, results, outcome.complete, outcome.stop_reason, outcome.summary())


def _asked(predicate: str | Sequence[str], options: Options) -> tuple[Question, Selection]:
    if unknown := options.keys() - Options.__annotations__:
        raise TypeError(
            f"unknown option {min(unknown)!r}; the options are {', '.join(Options.__annotations__)}"
        )
    checks = options.get("checks") or {}
    if not isinstance(checks, Mapping):
        raise usage_error("checks must map each name to a condition")
    question = Question(
        [predicate] if isinstance(predicate, str) else list(predicate),
        options.get("task", "filter"),
        options.get("profile", "generic"),
        list(checks.items()),
        options.get("instructions"),
        options.get("context"),
    )
    threshold, invert = options.get("threshold", THRESHOLD), options.get("invert", False)
    return question, Selection(threshold, invert, keep_all=True, limit=options.get("max_matches"))


def _jev(
    evaluator: Evaluator | None, model: str, options: Options, cancel: Event | None = None
) -> JevBackend:
    limits = Limits(**{name: cast(int, value) for name, value in options.items() if name in Limits._fields})
    layout = options.get("layout", "isolated")
    return JevBackend(lambda: cast(Evaluator, evaluator), model, layout, limits, cancel=cancel)


def _spans(records: Iterable[Mapping[str, Any]], backend: Backend) -> list[Record]:
    spans = []
    for number, record in enumerate(records, 1):
        check_count(number, backend)
        if not isinstance(record, Mapping) or not isinstance(record.get("text"), str):
            _refuse(number, 'needs a "text" string')
        span = {"type": "span", "text": record["text"], "metadata": record.get("metadata"), "record": record}
        context = record.get("context") or {}
        if not isinstance(context, Mapping):
            _refuse(number, 'has a "context" that is not {"before": ..., "after": ...}')
        for side in ("before", "after"):
            if not (lines := context.get(side)):
                continue
            span[side] = lines = [lines] if isinstance(lines, str) else lines
            if not isinstance(lines, list | tuple) or not all(isinstance(line, str) for line in lines):
                _refuse(number, f'has a context "{side}" that is not a string or a list of strings')
        spans.append(cast(Record, span))
    return spans


def _refuse(number: int, cause: str) -> NoReturn:
    raise SiftlineError("invalid_record", f"record {number} {cause}")
