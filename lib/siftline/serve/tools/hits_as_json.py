"""A page of matching lines in the JSON style: in path order, each with its context, symbol and link."""

from collections.abc import Iterator

from siftline.records import Ranges, Record
from siftline.render.clip import clip
from siftline.serve.tools.hits import FileCount, FileHits, HitFinder, enclosing_symbols
from siftline.serve.tools.replies import Answer, Key, to_json, write_key

MAX_LINE = 500


def matches(finder: HitFinder, counts: list[FileCount], after: Key, most: int, with_symbols: bool) -> Answer:
    files, certain = [], 0
    for file in counts:
        position = (0, file.repository, file.path)
        if position >= after[:3] and certain <= most:
            files.append(file)
            # The cursor's own file may have no more hits.
            certain += 0 if position == after[:3] else file.hits
    shown: list[FileHits] = []
    seen = 0
    for hits in finder.read(files, max(after[3], 0) + most + 1):
        spans = [span for span in hits.spans if (0, hits.repository, hits.path, span["line"]) > after]
        shown.append(hits._replace(spans=spans[: max(most - seen, 0)]))
        seen += len(spans)
    items = (item for hits in shown if hits.spans for item in _items(finder, hits, with_symbols))
    page = finder.call.page("matches", items, seen > most)
    return {**page, "total_matches": sum(file.hits for file in counts)}


def _items(finder: HitFinder, hits: FileHits, with_symbols: bool) -> Iterator[tuple[str, Answer]]:
    call, snapshot = finder.call, finder.call.snapshots[hits.repository]
    symbols = enclosing_symbols(snapshot, hits) if with_symbols else {}
    near = _share_context(hits, finder.query.before, finder.query.after)
    for span in hits.spans:
        first, last = span["line"], span["end_line"]
        lines = [_line(finder, number, hits.context[number], [], "content") for number in near.get(first, ())]
        if lines and len(to_json(lines)) > call.room() * 3 // 4:
            call.notices.say("context_dropped")
            lines = []
        numbers = [first, last, *(line["line_number"] for line in lines)]
        item = {
            "repository": snapshot.id,
            "file_path": hits.path,
            **_line(finder, first, span["text"], span["ranges"], "line_content"),
            **({"end_line": last} if last > first else {}),
            "context_before": [line for line in lines if line["line_number"] < first],
            "context_after": [line for line in lines if line["line_number"] > first],
            "git_url": call.cite(snapshot, hits.path, min(numbers), max(numbers)),
        }
        if with_symbols:
            symbol = symbols.get(first)
            item["symbol"] = symbol and {"name": symbol[2], "start_line": symbol[0], "end_line": symbol[1]}
        yield write_key((0, hits.repository, hits.path, first)), item


def _share_context(hits: FileHits, before: int, after: int) -> dict[int, list[int]]:
    """The context lines of each hit. A line goes to the nearest that asks for it, the earlier of two."""
    owners: dict[int, Record] = {}

    def distance(span: Record, number: int) -> int:
        return max(span["line"] - number, number - span["end_line"])

    for span in hits.spans if hits.context else ():
        for number in hits.context.keys() & range(span["line"] - before, span["end_line"] + after + 1):
            if number not in owners or distance(span, number) < distance(owners[number], number):
                owners[number] = span
    shared: dict[int, list[int]] = {}
    for number in sorted(owners):
        shared.setdefault(owners[number]["line"], []).append(number)
    return shared


def _line(finder: HitFinder, number: int, text: str, ranges: Ranges, key: str) -> Answer:
    if len(text) <= MAX_LINE:
        return {"line_number": number, key: text}
    finder.call.notices.say("lines_clipped", limit=MAX_LINE)
    return {"line_number": number, key: clip(text, ranges, MAX_LINE)[0], "clipped": True}
