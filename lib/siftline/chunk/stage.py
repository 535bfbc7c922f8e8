"""The stage: opens each file, and cuts it or widens its hits."""

import sys
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, groupby, islice
from typing import BinaryIO

from siftline.chunk.chunking import Chunking
from siftline.chunk.cutting import cut, read_source
from siftline.chunk.widen import widen
from siftline.records import STDIN, Item, Record, stage, summary, unbatch, version_of
from siftline.text import Skipped, unreadable_file
from siftline.tree import HERE, Tree

_WHOLE = ("file", "stdin")
_BY_LINE = Chunking()
_HITS_AT_ONCE = 50_000
_UNITS_REMEMBERED = 100_000


@stage
def chunk(
    source: Iterable[Item], options: Chunking = _BY_LINE, *, tree: Tree = HERE
) -> Generator[Item, None, None]:
    options.check()
    tree = tree.with_encoding(options.encoding)

    def work(task: list[Record]) -> Iterator[Record]:
        first = task[0]
        if first["type"] not in _WHOLE and not _hit_path(first):
            yield from task
            return
        path = first.get("path", STDIN)
        try:
            with _open(first, tree) as file:
                codec = tree.of(first).encoding(path)
                encoded = options._replace(encoding=codec)
                if codec != "utf-8":
                    first = {**first, "encoding": codec}
                if first["type"] == "span":
                    yield from widen(read_source(path, file, encoded.encoding), task, options)
                elif len(first) > 2:
                    for record in chunk_file(path, file, encoded):
                        yield {**first, **record} if record["type"] == "span" else record
                else:
                    yield from chunk_file(path, file, encoded)
        except (Skipped, OSError) as error:
            yield (error if isinstance(error, Skipped) else unreadable_file(error)).diagnostic(path)
            yield from (record for record in task if record["type"] == "span")

    files = spans = 0
    has_hits = False

    def tasks() -> Iterator[list[Record]]:
        nonlocal files, has_hits
        for version, records in groupby(unbatch(source), lambda each: _hit_path(each) and version_of(each)):
            for task in _lists(records, _HITS_AT_ONCE if version else 1):
                files += 1 if task[0]["type"] in _WHOLE else 0
                has_hits |= bool(version)
                yield task

    if options.unit == "symbol":
        from siftline.workers import in_parallel

        # Only parsing pays for workers: the other units cost as much to send as to cut.
        groups: Iterable[Iterable[Record]] = in_parallel(lambda task: _lists(work(task), 200), tasks())
    else:
        groups = map(work, tasks())
    # Ranked hits come back to a unit that has gone out already.
    seen: set[tuple[object, int, int]] = set()
    for record in chain.from_iterable(groups):
        if record["type"] == "span":
            if has_hits and _hit_path(record):
                if (key := (version_of(record), record["line"], hash(record["text"]))) in seen:
                    continue
                if len(seen) == _UNITS_REMEMBERED:
                    seen.clear()
                seen.add(key)
            spans += 1
        yield record
    yield summary("chunk", files=files, spans=spans)


def chunk_file(path: str, file: BinaryIO, options: Chunking) -> Iterator[Record]:
    """The units of one open file, and diagnostics for what could not be cut."""
    try:
        yield from cut(read_source(path, file, options.encoding), options)
    except Skipped as skipped:
        yield skipped.diagnostic(path)


def _hit_path(record: Record) -> str | None:
    """The file of a span that can be widened."""
    if record["type"] == "span" and "line" in record and record.get("path") != STDIN:
        return record.get("path")
    return None


def _lists(records: Iterator[Record], size: int) -> Iterator[list[Record]]:
    while some := list(islice(records, size)):
        yield some


def _open(record: Record, tree: Tree) -> BinaryIO:
    if record["type"] == "stdin":
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return tree.of(record).open(record["path"])
