"""Output as grep prints it. A terminal gets the same layout as a pipe, with control characters escaped."""

from collections import Counter
from collections.abc import Iterable, Iterator

from siftline.intentgrep.inputs import Inputs
from siftline.intentgrep.invocation import Output, Request
from siftline.records import Record
from siftline.render import Style, render
from siftline.text import printable


def as_text(request: Request, inputs: Inputs, hits: Iterable[Record], *, terminal: bool) -> Iterator[bytes]:
    output = request.output
    if output.mode == "lines":
        spans = hits if request.chunking.unit == "line" else _whole_lines(inputs, hits, output.ranked)
        if output.context:
            spans = inputs.with_context(spans, *output.context)
        yield from render((_shown(span, output, terminal) for span in spans), _style(output))
        return
    counts = Counter(hit["path"] for hit in hits)
    if output.mode == "count":
        for path in inputs.copies:
            head = _name(path, output, terminal) + ("\0" if output.null else ":") if output.names else ""
            yield f"{head}{counts[path]}\n".encode(errors="surrogateescape")
    elif output.mode != "quiet":
        listed = (path for path in inputs.copies if bool(counts[path]) == (output.mode == "files"))
        files = [Record(type="file", path=_name(path, output, terminal)) for path in listed]
        yield from render(files, _style(output))


def line_by_line(lines: Iterable[Record], output: Output, *, terminal: bool) -> Iterator[bytes]:
    """Each line is rendered alone, since `render` holds one back until it has seen the next."""
    style, last = _style(output), None
    for line in lines:
        if output.context and last not in (None, line["line"] - 1):
            yield b"--\n"
        yield from render([_shown(line, output, terminal)], style)
        last = line["line"]


def _style(output: Output) -> Style:
    return Style(null=output.null, paths=output.names, line_numbers=output.numbers, scores=output.scores)


def _name(path: str, output: Output, terminal: bool) -> str:
    return printable(output.name_of(path)) if terminal and not output.null else output.name_of(path)


def _shown(hit: Record, output: Output, terminal: bool) -> Record:
    span: Record = {**hit, "path": _name(hit["path"], output, terminal)}
    if not output.context:
        # These are the lines that the model saw.
        span.pop("before", None)
        span.pop("after", None)
    if terminal:
        span["text"] = "\n".join(map(printable, span["text"].split("\n")))
        if "before" in span:
            span["before"] = list(map(printable, span["before"]))
            span["after"] = list(map(printable, span["after"]))
    return span


def _whole_lines(inputs: Inputs, hits: Iterable[Record], ranked: bool) -> Iterable[Record]:
    """Each line of the hits once, whole, with the best score of the units that hold it."""
    lines: dict[tuple[str, int], Record] = {}
    for hit in hits:
        for number in range(hit["line"], hit["end_line"] + 1):
            new = Record(type="span", path=hit["path"], line=number, end_line=number, score=0)
            line = lines.setdefault((hit["path"], number), new)
            line["score"] = max(line["score"], hit["score"])
    in_source_order = []
    for path in dict.fromkeys(path for path, _ in lines):
        for number, text in enumerate(inputs.copies[path].lines(), 1):
            if (path, number) in lines:
                lines[path, number]["text"] = text
                in_source_order.append(lines[path, number])
    return lines.values() if ranked else in_source_order
