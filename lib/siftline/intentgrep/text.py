"""Output as grep prints it. A terminal gets the same layout as a pipe, with control characters escaped."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from siftline.intentgrep.inputs import Inputs
from siftline.intentgrep.request import Request
from siftline.records import Record
from siftline.render import Style, render
from siftline.text import printable


def as_text(request: Request, inputs: Inputs, hits: list[Record], *, terminal: bool) -> Iterator[bytes]:
    output = request.output

    def name(path: str) -> str:
        return printable(output.name_of(path)) if terminal and not output.null else output.name_of(path)

    def shown(span: Record) -> Record:
        span = {**span, "path": name(span["path"])}
        if terminal:
            span["text"] = "\n".join(map(printable, span["text"].split("\n")))
            if output.context:
                span["before"] = list(map(printable, span["before"]))
                span["after"] = list(map(printable, span["after"]))
        return span

    style = Style(null=output.null, paths=output.names, line_numbers=output.numbers, scores=output.scores)
    counts = Counter(hit["path"] for hit in hits)
    if output.mode == "lines":
        spans = hits if request.chunking.input == "jsonl" else _source_lines(request, inputs, hits)
        yield from render(map(shown, spans), style)
    elif output.mode == "count":
        for path in inputs.sources:
            head = name(path) + ("\0" if output.null else ":") if output.names else ""
            yield f"{head}{counts[path]}\n".encode(errors="surrogateescape")
    elif output.mode != "quiet":
        listed = (path for path in inputs.sources if bool(counts[path]) == (output.mode == "files"))
        files: list[Record] = [{"type": "file", "path": name(path)} for path in listed]
        yield from render(files, style)


def _source_lines(request: Request, inputs: Inputs, hits: list[Record]) -> Iterator[Record]:
    """Each line of the hits once, whole, with the best score of the units that hold it."""
    scores: dict[tuple[str, int], float] = {}
    for hit in hits:
        for line in range(hit["line"], hit["end_line"] + 1):
            scores[hit["path"], line] = max(hit["score"], scores.get((hit["path"], line), 0))
    lines_of = cache(lambda path: inputs.sources[path].lines())
    for path, places in groupby(scores, lambda place: place[0]):
        lines, numbers = lines_of(path), [line for _, line in places]
        for last, line, following in zip(
            [0, *numbers], numbers, [*numbers[1:], len(lines) + 1], strict=False
        ):
            span: Record = {"type": "span", "path": path, "line": line, "text": lines[line - 1]}
            span["score"] = scores[path, line]
            if request.output.context:
                before, after = request.output.context
                span["before"] = lines[max(last, line - 1 - before) : line - 1]
                span["after"] = lines[line : min(following - 1, line + after)]
            yield span
