"""Replaces hits with the units that hold them."""

from collections.abc import Iterator
from itertools import accumulate

from siftline.chunk.chunking import Chunking
from siftline.chunk.cutting import Source, cut
from siftline.records import Record
from siftline.text import Skipped

# These describe the hit's own lines, and would be wrong for a wider span.
_OF_THE_HIT = ("ranges", "before", "after", "url", "symbol", "offset", "replacements")


def widen(source: Source, hits: list[Record], options: Chunking) -> list[Record]:
    """Each unit once, in the order of its first hit. A hit that lies in no unit stays as it is."""
    waiting = sorted(range(len(hits)), key=lambda at: hits[at]["line"], reverse=True)
    placed: list[tuple[int, Record]] = []
    units = cut(source, options, [hits[at]["line"] for at in reversed(waiting)])
    held: list[int] = []
    for unit in units:
        if unit["type"] != "span":
            continue
        while waiting and hits[waiting[-1]]["line"] <= unit["end_line"]:
            held.append(waiting.pop())
        placed += [(at, hits[at]) for at in held if _last_line(hits[at]) < unit["line"]]
        if inside := sorted(at for at in held if _last_line(hits[at]) >= unit["line"]):
            placed.append((inside[0], _merged(unit, [hits[at] for at in inside])))
        held = [at for at in inside if _last_line(hits[at]) > unit["end_line"]]
        if not waiting and not held:
            break
    placed += [(at, hits[at]) for at in waiting]
    return [record for _, record in sorted(placed, key=lambda pair: pair[0])]


def _last_line(hit: Record) -> int:
    return hit.get("end_line", hit["line"])


def _merged(unit: Record, hits: list[Record]) -> Record:
    span = max(hits, key=lambda hit: hit.get("score", 0)).copy()
    for key in _OF_THE_HIT:
        span.pop(key, None)  # type: ignore[misc]
    span.update(unit)
    if ranges := sorted(set(_moved_ranges(unit, hits))):
        span["ranges"] = ranges
    return span


def _moved_ranges(unit: Record, hits: list[Record]) -> Iterator[tuple[int, int]]:
    starts = [0, *accumulate(len(line) + 1 for line in unit["text"].split("\n"))]
    for hit in hits:
        row = hit["line"] - unit["line"]
        if not 0 <= row < len(starts) - 1:
            continue
        if unit["text"].startswith(hit["text"], starts[row]):
            for start, end in hit.get("ranges", ()):
                yield starts[row] + start, starts[row] + end
        elif "\ufffd" in unit["text"][starts[row] : starts[row + 1]] and "\ufffd" not in hit["text"]:
            message = "its hits are not widened; give chunk the --encoding that match had"
            raise Skipped("other_encoding", message)
        else:  # The hit is in a notebook's JSON, and the unit has the code that it spells.
            for start, end in hit.get("ranges", ()):
                if (at := unit["text"].find(hit["text"][start:end], starts[row], starts[row + 1])) >= 0:
                    yield at, at + end - start
