"""`--plan`, `--json` and `--jsonl`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

from siftline.intentgrep.inputs import Candidates, Inputs
from siftline.intentgrep.invocation import GENERATED_DIRS, Request
from siftline.intentgrep.outcome import Outcome
from siftline.judge import Plan
from siftline.judge.spool import Spool
from siftline.ndjson import dumps, indented
from siftline.records import Record

SCHEMA_VERSION = 1


def report(
    request: Request, inputs: Inputs, candidates: Candidates, plan: Plan, outcome: Outcome | None = None
) -> Iterable[bytes]:
    """With no outcome, the plan alone. All of it is encoded first, so a failure leaves no half answer."""
    scope = _scope(request, inputs, candidates)
    head = {"schemaVersion": SCHEMA_VERSION, "scope": scope, "plan": _camel(plan._asdict())}
    as_lines = request.output.mode == "jsonl"
    if outcome is None:
        return [_line({"type": "plan", **head}) if as_lines else indented(head)]
    ending = {
        "backend": plan.backend,
        "complete": outcome.complete,
        "stopReason": outcome.stop_reason,
        "summary": _camel(outcome.summary()),
    }
    matches = _matches(request, inputs, outcome.hits)
    if as_lines:
        lines = Spool(_line({"type": "match", **match}) for match in matches)
        lines.append(_line({"type": "summary", **head, **ending}))
        return lines
    results = (_item(span, request) for span in outcome.judged)
    return Spool(_document({**head, "result": {**ending, "matches": [], "results": []}}, matches, results))


def _line(value: dict[str, Any]) -> bytes:
    return dumps(cast(Record, value))


def _document(frame: dict[str, Any], *lists: Iterable[object]) -> Iterator[bytes]:
    """The frame, with these lists in place of its last, empty ones. They are encoded an item at a time."""
    first, *rests = indented(frame).rsplit(b"[]", len(lists))
    yield first
    for items, rest in zip(lists, rests, strict=True):
        opening = b"["
        for item in items:
            yield opening + (b"\n" + indented(item).rstrip()).replace(b"\n", b"\n      ")
            opening = b","
        yield (b"[]" if opening == b"[" else b"\n    ]") + rest


def _matches(request: Request, inputs: Inputs, hits: Iterable[Record]) -> Iterator[dict[str, Any]]:
    if not request.output.context:
        yield from (_item(hit, request) for hit in hits)
        return
    # A hit's own `before` and `after` are what the model saw, so the lines to show go on copies.
    shown = inputs.with_context((hit.copy() for hit in hits), *request.output.context)
    for hit, span in zip(hits, shown, strict=True):
        yield {**_item(hit, request), "context": {"before": span["before"], "after": span["after"]}}


def _camel(fields: Mapping[str, Any]) -> dict[str, Any]:
    renamed = {re.sub("_(.)", lambda found: found[1].upper(), key): value for key, value in fields.items()}
    return {key: _camel(value) if isinstance(value, dict) else value for key, value in renamed.items()}


def _scope(request: Request, inputs: Inputs, candidates: Candidates) -> dict[str, Any]:
    files = [
        {
            "path": request.output.name_of(path),
            "bytes": copy.size,
            "sha256": copy.sha256,
            "candidates": candidates.counts[path],
            **({"rowsWithoutText": rows} if (rows := candidates.rows_without_text[path]) else {}),
        }
        for path, copy in inputs.copies.items()
    ]
    chunking = request.chunking
    return {
        **_camel(request.discovery._asdict()),
        "defaultExcludeDir": GENERATED_DIRS,
        "input": chunking.input,
        "unit": chunking.unit,
        "contextLines": chunking.context,
        "limits": _camel(request.sizes._asdict()),
        "files": files,
        "skipped": [{"path": path, "reason": reason} for path, reason in inputs.skipped],
    }


def _item(span: Record, request: Request) -> dict[str, Any]:
    path = request.output.name_of(span["path"])
    record = {"id": span.get("id", f"{path}:{span['line']}"), "text": span["text"]}
    if "metadata" in span:
        record["metadata"] = span["metadata"]
    if "before" in span:
        record["context"] = {"before": span["before"], "after": span["after"]}
    source = {"path": path, "line": span["line"], "endLine": span["end_line"], "sha256": span["sha256"]}
    if "symbol" in span:
        source["symbol"] = span["symbol"]
    return {"record": record, "source": source, "relevance": span["score"], "selected": span.get("selected")}
