"""Output as grep prints it."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from siftline.intentgrep.inputs import Inputs
from siftline.intentgrep.request import Request
from siftline.records import Record
from siftline.text import printable


class _Row(NamedTuple):
    path: str
    line: int
    text: str
    score: float | None
    """None for a line of context."""


def as_text(request: Request, inputs: Inputs, hits: list[Record], *, terminal: bool) -> Iterator[bytes]:
    output = request.output
    shown = printable if terminal else str

    def name(path: str, mark: str) -> str:
        return output.name_of(path) + "\0" if output.null else shown(output.name_of(path)) + mark

    if output.mode == "lines":
        last = None
        for path, line, text, score in _rows(request, inputs, hits):
            mark = "-" if score is None else ":"
            head = "--\n" if output.context and last not in (None, (path, line - 1)) else ""
            head += name(path, mark) * output.names + f"{line}{mark}" * output.numbers
            head += f"{score:.3f}:" if output.scores and score is not None else ""
            yield os.fsencode(head) + shown(text).encode() + b"\n"
            last = path, line
    counts = Counter(hit["path"] for hit in hits)
    for path in inputs.sources:
        if output.mode == "count":
            yield os.fsencode(name(path, ":") * output.names + f"{counts[path]}\n")
        elif output.mode == ("files" if counts[path] else "other_files"):
            yield os.fsencode(name(path, "\n"))


def _rows(request: Request, inputs: Inputs, hits: list[Record]) -> Iterator[_Row]:
    """Each source line once, whole, with the best score of the units that hold it."""
    if request.chunking.input == "jsonl":
        for hit in hits:
            yield from (
                _Row(hit["path"], hit["line"], text, hit["score"]) for text in hit["text"].split("\n")
            )
        return
    scores: dict[tuple[str, int], float] = {}
    for hit in hits:
        for line in range(hit["line"], hit["end_line"] + 1):
            scores[hit["path"], line] = max(hit["score"], scores.get((hit["path"], line), 0))
    before, after = request.output.context or (0, 0)
    lines_of = cache(lambda path: inputs.sources[path].lines())
    for path, places in groupby(scores, lambda place: place[0]):
        lines, done = lines_of(path), 0
        for _, hit_line in places:
            first = hit_line if request.output.ranked else max(done + 1, hit_line - before)
            done = min(hit_line + after, len(lines))
            yield from (_Row(path, n, lines[n - 1], scores.get((path, n))) for n in range(first, done + 1))
