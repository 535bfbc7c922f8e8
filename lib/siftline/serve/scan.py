"""Feeds a snapshot's text to the matcher.

A command must prove each file unchanged before it trusts the index. A snapshot already knows which are, so
their candidate blocks go straight to the search of contents.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from siftline.index.plan import ANYTHING, plan
from siftline.index.store import BINARY, OPAQUE, READ_WHOLE
from siftline.match import Query, Reading
from siftline.match.contents import ContentSearch
from siftline.pattern import compile_query
from siftline.records import Item
from siftline.serve.snapshot import Snapshot

Extents = dict[str, list[Sequence[int]]]
"""For the files that need not be read whole: the parts that may match."""


class Share(NamedTuple):
    """One worker's part of a search: every `of`-th file of the listing."""

    number: int
    of: int


def candidates(snapshot: Snapshot, query: Query, share: Share) -> tuple[list[str], Extents]:
    """The sorted files that may hold a match, and where in them."""
    listing, (number, of) = snapshot.listing, share
    pattern, files = compile_query(query), listing.files
    if (
        not (index := listing.index)
        or (needs := plan(pattern.tree)) == ANYTHING
        or (blocks := index.blocks(needs)) is None
    ):
        return files[number::of], {}
    places, flags, owners, spans = (
        listing.index_places,
        index.tables.flags,
        index.block_files,
        index.block_extents,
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
    return ContentSearch(query, Reading(), snapshot.tree, False).files(files)
