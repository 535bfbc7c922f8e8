"""Feeds a snapshot's text to the matcher.

A command must prove each file unchanged before it trusts the index. A snapshot already knows which are, so
their candidate blocks go straight to `match`'s line finder. Other files take its usual way.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from siftline.index.store import BINARY, OPAQUE, READ_WHOLE
from siftline.match import Query, Reading
from siftline.match.contents import ContentSearch, timed_out
from siftline.match.lines import LineFinder
from siftline.match.reading import line_ending
from siftline.pattern import compile_query
from siftline.records import Files, Item
from siftline.serve.snapshot import Snapshot
from siftline.text import binary_file, unreadable_file

Extents = dict[str, list[Sequence[int]]]
"""For the files that need not be read whole: each part's offset, length and line. A binary file has none."""


class Share(NamedTuple):
    """One worker's part of a search: every `of`-th file of the listing."""

    number: int
    of: int


def candidates(snapshot: Snapshot, query: Query, share: Share) -> tuple[list[str], Extents]:
    """The sorted files that may hold a match, and where in them."""
    listing, (number, of) = snapshot.listing, share
    pattern, files = compile_query(query), listing.files
    if not (index := listing.index) or (blocks := index.blocks(pattern)) is None:
        return files[number::of], {}
    places, flags, owners, spans = (
        listing.index_places,
        index.tables.flags,
        index.block_files,
        index.block_places,
    )
    whole = set(map(listing.place, (*listing.unindexed, *listing.encodings, *snapshot.touched)))
    whole.update(places[file] for file in index.flagged if flags[file] & OPAQUE)
    parts: dict[int, list[Sequence[int]]] = {
        places[file]: [] for file in index.flagged if flags[file] & BINARY
    }
    for block in blocks:
        if (place := places[file := owners[block]]) % of != number:
            continue
        if flags[file] & READ_WHOLE:
            whole.add(place)
        else:
            parts.setdefault(place, []).append(spans[3 * block : 3 * block + 3].tolist())
    mine = [place for place in sorted(whole.union(parts)) if place >= 0 and place % of == number]
    return [files[place] for place in mine], {
        files[place]: parts[place] for place in mine if place not in whole
    }


def scan(snapshot: Snapshot, query: Query, files: list[str], extents: Extents) -> Iterator[Item]:
    """What `match` would give for the files, without its summary."""
    pattern, encodings = compile_query(query), snapshot.listing.encodings
    reading = Reading(encodings.get if encodings else None)
    # Each of these compiles the pattern, which is most of the work for a rare one.
    finder = cache(lambda: LineFinder(pattern, query))
    contents = cache(lambda: ContentSearch(pattern, query, reading, snapshot.root, None))
    root = os.open(snapshot.root, os.O_RDONLY)
    try:
        for way, paths in groupby(files, lambda path: bool(extents[path]) if path in extents else None):
            if way is None:
                yield from contents().files(Files("", list(paths)))
            elif way:
                yield from _in_extents(finder(), root, paths, extents)
            else:
                yield from map(binary_file().diagnostic, paths)
    finally:
        os.close(root)


def _in_extents(finder: LineFinder, root: int, paths: Iterable[str], extents: Extents) -> Iterator[Item]:
    """The hot loop. On the large tree it takes half the time of `match(candidates, index=index)`."""
    find, ends, counting = finder.scan, finder.ends, finder.query.count_only
    for path in paths:
        count = 0
        try:
            fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK, dir_fd=root)
            try:
                for offset, length, line in extents[path]:
                    data = os.pread(fd, length, offset)
                    if data and data[-1] != 10:
                        data += line_ending(data[-1])
                    find(data)
                    if ends and counting:
                        count += finder.count(data)
                    elif ends and (hits := finder.select(path, data, line)).lines:
                        yield hits
                    ends.clear()
            finally:
                os.close(fd)
        except OSError as error:
            # The finder's TimeoutError is the one with no number.
            yield unreadable_file(error).diagnostic(path) if error.errno else timed_out(path)
        if count:
            yield {"type": "count", "path": path, "count": count}
