"""The stage: opens each file, and cuts it or widens its hits."""

import sys
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from itertools import chain, compress, groupby
from operator import not_
from typing import BinaryIO

from siftline.chunk.chunking import Chunking
from siftline.chunk.cutting import Source, cut, read_source
from siftline.chunk.widen import widen
from siftline.records import STDIN, Item, Record, diagnostic, stage, summary, unbatch, version_of
from siftline.text import Skipped, unreadable_file
from siftline.tree import HERE, Tree
from siftline.tree.moved_spans import MovedSpans
from siftline.workers import in_lists, in_parallel

_WHOLE = ("file", "stdin")
_BY_LINE = Chunking()
_HITS_AT_ONCE = 50_000
_SPANS_PER_MESSAGE = 200
_UNITS_REMEMBERED = 100_000


@stage
def chunk(
    source: Iterable[Item], options: Chunking = _BY_LINE, *, tree: Tree = HERE
) -> Generator[Item, None, None]:
    options.check()
    work = partial(_work, options, tree.with_encoding(options.encoding))
    files = spans = 0
    has_hits = False

    def tasks() -> Iterator[list[Record]]:
        nonlocal files, has_hits
        for version, records in groupby(unbatch(source), lambda each: _hit_path(each) and version_of(each)):
            for task in in_lists(records, _HITS_AT_ONCE if version else 1):
                files += 1 if task[0]["type"] in _WHOLE else 0
                has_hits |= bool(version)
                yield task

    groups: Iterable[Iterable[Record]]
    if options.unit == "symbol":
        # Only parsing pays for workers: the other units cost as much to send as to cut.
        groups = in_parallel(lambda task: in_lists(work(task), _SPANS_PER_MESSAGE), tasks())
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


def _work(options: Chunking, tree: Tree, task: list[Record]) -> Iterator[Record]:
    """A task is the hits of one file, or one record of any other kind."""
    first = task[0]
    if first["type"] not in _WHOLE and not _hit_path(first):
        yield first
        return
    path, is_piped = first.get("path", STDIN), first["type"] == "stdin"
    try:
        tree = tree.of(first)
        with open(sys.stdin.fileno(), "rb", closefd=False) if is_piped else tree.open(path) as file:
            options = options._replace(encoding=(codec := tree.encoding(path)))
            if first["type"] == "span":
                yield from _widened(read_source(path, file, options), task, options, tree)
                return
            # The spans get the file's other keys, such as its commit.
            keys: Record = first if codec == "utf-8" else {**first, "encoding": codec}
            records = chunk_file(path, file, options)
            if len(keys) > 2:
                records = (keys | record if record["type"] == "span" else record for record in records)
            yield from records
    except (Skipped, OSError) as error:
        cause = error if isinstance(error, Skipped) else unreadable_file(error)
        if first["type"] == "span" and cause.code == "binary_file_skipped":
            cause = Skipped("not_widened", "hits in a compressed or binary file are not widened")
        yield cause.diagnostic(path)
        yield from (record for record in task if record["type"] == "span")


def _widened(source: Source, hits: list[Record], options: Chunking, tree: Tree) -> list[Record]:
    has_moved = list(map(MovedSpans(tree).__contains__, hits))
    units = widen(source, list(compress(hits, map(not_, has_moved))), options)
    if not any(has_moved):
        return units
    message = "some hits are not widened, since the file no longer has them at their lines"
    return [*units, *compress(hits, has_moved), diagnostic("warning", "not_widened", message, source.path)]


def chunk_file(path: str, file: BinaryIO, options: Chunking) -> Iterator[Record]:
    """The units of one open file, and diagnostics for what could not be cut."""
    try:
        yield from cut(read_source(path, file, options), options)
    except Skipped as skipped:
        yield skipped.diagnostic(path)


def _hit_path(record: Record) -> str | None:
    """The file of a span that can be widened."""
    if record["type"] == "span" and "line" in record and record.get("path") != STDIN:
        return record.get("path")
    return None
