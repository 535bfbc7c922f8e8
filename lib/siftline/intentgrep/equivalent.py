"""`--explain`: the pipeline that finds the same hits."""

from collections.abc import Mapping, Sequence

from siftline.chunk import Chunking
from siftline.errors import usage_error
from siftline.explain import pipeline
from siftline.intentgrep.invocation import Request
from siftline.judge import Question, Selection
from siftline.records import STDIN

_FLAGS = {"context": "context-lines", "max_chars": "chunk-chars", "invert": "invert-match"}
_FORMATS = {"count": "count", "files": "files", "other_files": "files", "json": "json", "jsonl": "ndjson"}


def explain(request: Request, condition_files: Sequence[str]) -> str:
    """`condition_files` stand in for the conditions when those files hold none."""
    discovery, question, output = request.discovery, request.question, request.output
    if not question.conditions and STDIN in condition_files:
        raise usage_error("--explain needs a condition, and stdin held none")
    stages = [["chunk", *_flags(request.chunking._asdict(), Chunking._field_defaults)]]
    operands = ["--", *discovery.paths]
    if not discovery.recursive or list(discovery.paths) == [STDIN]:
        stages[0] += operands
    elif STDIN in discovery.paths:
        raise usage_error("no one pipeline reads both stdin and a tree; explain them one at a time")
    else:
        globs = [f"--glob={glob}" for glob in discovery.globs()]
        hidden = [] if discovery.hidden else ["--no-hidden"]
        stages.insert(0, ["walk", "--no-ignore", *hidden, *globs, *operands])
    settings = request.settings._asdict()
    settings["no_cache"] = not settings.pop("cache") or None
    judging = _flags(
        question._replace(conditions=())._asdict(), {"conditions": (), **Question._field_defaults}
    )
    judging += _flags(request.selection._replace(keep_all=False)._asdict(), Selection._field_defaults)
    judging += _flags(settings, {})
    judging += [f"--condition={text}" for text in question.conditions] or [
        f"--file={f}" for f in condition_files
    ]
    stages.append(["judge", "--backend=jev" if request.backend == "jev" else "--guard", *judging])
    if output.ranked:
        stages.append(["rank", *_flags({"top": output.top}, {})])
    return pipeline(*stages, ["render", *_flags({"format": _FORMATS.get(output.mode)}, {})])


def _flags(values: Mapping[str, object], defaults: Mapping[str, object]) -> list[str]:
    """A flag for each value that is not the default."""
    return [
        f"--{_FLAGS.get(name, name.replace('_', '-'))}" + ("" if value is True else f"={value}")
        for name, value in values.items()
        if value != defaults.get(name)
    ]
