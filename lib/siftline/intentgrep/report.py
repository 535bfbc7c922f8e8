"""`--plan`, `--json` and `--jsonl`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, cast

import orjson

from siftline.intentgrep.inputs import Inputs
from siftline.intentgrep.request import GENERATED_DIRS, Request
from siftline.intentgrep.search import Outcome
from siftline.judge import Plan
from siftline.ndjson import dumps
from siftline.records import Record

SCHEMA_VERSION = 1


def report(request: Request, inputs: Inputs, plan: Plan, outcome: Outcome | None = None) -> Iterator[bytes]:
    """With no outcome, the plan alone."""
    head = {"schemaVersion": SCHEMA_VERSION, "scope": _scope(request, inputs), "plan": _camel(plan._asdict())}
    as_lines = request.output.mode == "jsonl"
    if outcome is None:
        yield _json({"type": "plan", **head} if as_lines else head, as_lines)
        return
    lines_of = cache(lambda path: inputs.sources[path].lines())

    def match(span: Record) -> dict[str, Any]:
        item = _item(span, request)
        if request.output.context:
            (before, after), lines = request.output.context, lines_of(span["path"])
            start, end = span["line"] - 1, span["end_line"]
            item["context"] = {
                "before": lines[max(0, start - before) : start],
                "after": lines[end : end + after],
            }
        return item

    ending = {
        "backend": plan.backend,
        "complete": outcome.complete,
        "stopReason": outcome.stop_reason,
        "summary": _camel(outcome.summary()),
    }
    if as_lines:
        # All of it is encoded first, since a failure must not leave half an answer.
        rows = [{"type": "match", **match(span)} for span in outcome.hits]
        yield b"".join(_json(row, True) for row in [*rows, {"type": "summary", **head, **ending}])
    else:
        results = [_item(span, request) for span in outcome.judged]
        result = {**ending, "matches": list(map(match, outcome.hits)), "results": results}
        yield _json({**head, "result": result}, False)


def _json(value: dict[str, Any], one_line: bool) -> bytes:
    return dumps(cast(Record, value), orjson.OPT_APPEND_NEWLINE | (0 if one_line else orjson.OPT_INDENT_2))


def _camel(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        re.sub("_(.)", lambda found: found[1].upper(), key): _camel(value)
        if isinstance(value, dict)
        else value
        for key, value in fields.items()
    }


def _scope(request: Request, inputs: Inputs) -> dict[str, Any]:
    counts = Counter(span["path"] for span in inputs.spans)
    files = [
        {
            "path": request.output.name_of(path),
            "bytes": len(source.data),
            "sha256": source.sha256(),
            "candidates": counts[path],
        }
        for path, source in inputs.sources.items()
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
