"""A page of matching lines in the JSON style: in path order, each with its context, symbol and link."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from siftline.render.clip import clip
from siftline.serve.tools.hits import FileCount, FileHits, HitFinder
from siftline.serve.tools.replies import Answer, Key, to_json

MAX_LINE = 500


def matches(finder: HitFinder, counts: list[FileCount], after: Key, most: int, with_symbols: bool) -> Answer:
    _, repository, path, line = after
    files, certain = [], 0
    for file in counts[bisect_left(counts, (repository, path)) :]:
        files.append(file)
        # The cursor's own file may have no more hits.
        certain += 0 if file[:2] == (repository, path) else file.hits
        if certain > most:
            break
    shown, seen = {}, 0
    for file, hits in finder.read(files, max(line, 0) + most + 1).items():
        start = bisect_right(hits.lines, line) if file[:2] == (repository, path) else 0
        if hits.lines[part := slice(start, start + max(most - seen, 0))]:
            shown[file] = FileHits(hits.lines[part], hits.texts[part], hits.context)
        seen += len(hits.lines) - start
    items = (item for file, hits in shown.items() for item in _items(finder, file, hits, with_symbols))
    page = finder.call.page("matches", items, seen > most)
    return {**page, "total_matches": sum([file.hits for file in counts])}


def _items(
    finder: HitFinder, file: FileCount, hits: FileHits, with_symbols: bool
) -> Iterator[tuple[Key, Answer]]:
    call, snapshot = finder.call, finder.call.snapshots[file.repository]
    symbols = finder.symbols(file, hits.lines) if with_symbols else {}
    near = _share_context(hits, finder.query.before, finder.query.after) if hits.context else {}
    for first, text in zip(hits.lines, hits.texts, strict=True):
        last = first + text.count("\n")
        lines = [_line(finder, number, hits.context[number], "content") for number in near.get(first, ())]
        if lines and len(to_json(lines)) > call.room() * 3 // 4:
            call.notices.say("context_dropped")
            lines = []
        numbers = [first, last, *[line["line_number"] for line in lines]]
        item = {
            "repository": snapshot.id,
            "file_path": file.path,
            **_line(finder, first, text, "line_content"),
            **({"end_line": last} if last > first else {}),
            "context_before": [line for line in lines if line["line_number"] < first],
            "context_after": [line for line in lines if line["line_number"] > first],
            "git_url": call.cite(snapshot, file.path, min(numbers), max(numbers)),
        }
        if with_symbols:
            item["symbol"] = symbols[first]._asdict() if first in symbols else None
        yield (0, file.repository, file.path, first), item


def _share_context(hits: FileHits, before: int, after: int) -> dict[int, list[int]]:
    """The context lines of each hit. A line goes to the nearest that asks for it, the earlier of two."""
    nearest: dict[int, tuple[int, int]] = {}
    for first, text in zip(hits.lines, hits.texts, strict=True):
        last = first + text.count("\n")
        for number in filter(hits.context.__contains__, range(first - before, last + after + 1)):
            claim = max(first - number, number - last), first
            nearest[number] = min(claim, nearest.get(number, claim))
    shared: dict[int, list[int]] = {}
    for number, (_, first) in sorted(nearest.items()):
        shared.setdefault(first, []).append(number)
    return shared


def _line(finder: HitFinder, number: int, text: str, key: str) -> Answer:
    if len(text) <= MAX_LINE:
        return {"line_number": number, key: text}
    finder.call.notices.say("lines_clipped", limit=MAX_LINE)
    return {"line_number": number, key: clip(text, finder.ranges([text])[0], MAX_LINE)[0], "clipped": True}
