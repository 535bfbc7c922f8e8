"""The results for one file, from its blocks. `scanned` says that each has just been scanned."""

from collections.abc import Iterable, Iterator
from itertools import compress

from siftline.match.context import Context
from siftline.match.lines import LineFinder
from siftline.match.reading import Block, Part, count_lines
from siftline.records import Hits, Item


def count_selected(finder: LineFinder, path: str, parts: Iterable[Part], scanned: bool) -> Iterator[Item]:
    count, most = 0, finder.query.max_count
    for part in parts:
        if not isinstance(part, Block):
            # The empty line that stands for a skipped one must not count.
            count -= finder.may_select(b"\n") and finder.count(b"\n")
            yield part
            continue
        for start, end in [(0, part.size)] if scanned else part.pieces():
            if scanned or finder.may_select(memoryview(part.data)[start:end]):
                count += finder.count(part.data[start:end])
        if most is not None and count >= most:
            count = most
            break
    if count:
        yield {"type": "count", "path": path, "count": count}


def select_lines(finder: LineFinder, path: str, parts: Iterable[Part], scanned: bool) -> Iterator[Item]:
    query = finder.query
    context = Context(query.before, query.after) if query.before or query.after else None
    wanted = query.max_count
    skipped_lines = set()
    for part in parts:
        if not isinstance(part, Block):
            skipped_lines.add(part["line"])
            yield part
            continue
        data, _, line = part
        view = memoryview(data)
        counted = 0
        for start, end in [(0, part.size)] if scanned else part.pieces():
            hits = None
            if wanted != 0 and (scanned or finder.may_select(view[start:end])):
                if start:
                    line += count_lines(view[counted:start])
                    counted = start
                hits = finder.select(path, data[start:end], line)
                if skipped_lines or wanted is not None:
                    hits = _only(hits, skipped_lines, wanted)
                    wanted = wanted and wanted - len(hits.lines)
            if context:
                yield from context.advance(data[start:end], line, hits)
            elif hits and hits.lines:
                yield hits
            if wanted == 0 and not (context and context.waiting):
                return
    if context:
        yield from context.waiting


def _only(hits: Hits, skipped_lines: set[int], most: int | None) -> Hits:
    keep = [number not in skipped_lines for number in hits.lines]
    lines, texts = list(compress(hits.lines, keep))[:most], list(compress(hits.texts, keep))[:most]
    return Hits(hits.path, lines, texts, hits.ranges and list(compress(hits.ranges, keep))[:most])
