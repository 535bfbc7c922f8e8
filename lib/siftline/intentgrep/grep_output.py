"""Output as grep prints it. A terminal gets the same layout as a pipe, with control characters escaped."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from siftline.intentgrep.inputs import Inputs
from siftline.intentgrep.invocation import Request
from siftline.records import Record
from siftline.render import Style, render
from siftline.text import printable


def as_text(request: Request, inputs: Inputs, hits: Iterable[Record], *, terminal: bool) -> Iterator[bytes]:
    output = request.output

    def name(path: str) -> str:
        return printable(output.name_of(path)) if terminal and not output.null else output.name_of(path)

    def shown(hit: Record) -> Record:
        span: Record = {**hit, "path": name(hit["path"])}
        if not output.context:
            # These are the lines that the model saw.
            span.pop("before", None)
            span.pop("after", None)
        if terminal:
            span["text"] = "\n".join(map(printable, span["text"].split("\n")))
            if output.context:
                span["before"] = list(map(printable, span["before"]))
                span["after"] = list(map(printable, span["after"]))
        return span

    style = Style(null=output.null, paths=output.names, line_numbers=output.numbers, scores=output.scores)
    if output.mode == "lines":
        spans = hits if request.chunking.unit == "line" else _whole_lines(inputs, hits, output.ranked)
        if output.context:
            spans = inputs.with_context(spans, *output.context)
        yield from render(map(shown, spans), style)
        return
    counts = Counter(hit["path"] for hit in hits)
    if output.mode == "count":
        for path in inputs.copies:
            head = name(path) + ("\0" if output.null else ":") if output.names else ""
            yield f"{head}{counts[path]}\n".encode(errors="surrogateescape")
    elif output.mode != "quiet":
        listed = (path for path in inputs.copies if bool(counts[path]) == (output.mode == "files"))
        files: list[Record] = [{"type": "file", "path": name(path)} for path in listed]
        yield from render(files, style)


def _whole_lines(inputs: Inputs, hits: Iterable[Record], ranked: bool) -> Iterator[Record]:
    """Each line of the hits once, whole, with the best score of the units that hold it."""
    by_path: defaultdict[str, dict[int, Record]] = defaultdict(dict)
    in_order = []
    for hit in hits:
        path = hit["path"]
        for line in range(hit["line"], hit["end_line"] + 1):
            if line not in by_path[path]:
                by_path[path][line] = {
                    "type": "span",
                    "path": path,
                    "line": line,
                    "end_line": line,
                    "score": 0,
                }
                in_order.append(by_path[path][line])
            by_path[path][line]["score"] = max(by_path[path][line]["score"], hit["score"])
    for path, spans in by_path.items():
        for line, text in enumerate(inputs.copies[path].lines(), 1):
            if line in spans:
                spans[line]["text"] = text
        if not ranked:
            yield from (spans[line] for line in sorted(spans))
    if ranked:
        yield from in_order
