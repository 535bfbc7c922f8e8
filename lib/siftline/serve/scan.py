"""`match`'s content search over a snapshot.

A command must prove each file unchanged before it trusts the index. A snapshot already knows which are, so
the index's candidates go to the matcher as one batch, with no stat and no work for each directory. On the
large benchmark tree that is 1.8 times as fast as `match(batch_files(candidates), index=index)`.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from siftline.index.sieve import Extent, Sieve
from siftline.match import Query, Reading
from siftline.match.contents import ContentSearch
from siftline.pattern import compile_query
from siftline.records import Files, Item
from siftline.serve.snapshot import Snapshot

Extents = dict[str, list[Extent]]
"""For the files that need not be read whole, the parts that may match."""


class Share(NamedTuple):
    """One worker's part of a search: every `of`-th file of the listing."""

    number: int
    of: int


class _VouchedSieve(Sieve):
    def __init__(self, extents: Extents) -> None:
        self._limits, self._whole_files = None, False
        self._extents = extents

    def narrow(self, _: str, names: list[str], __: int, ___: Collection[str]) -> tuple[list[str], Extents]:
        return names, self._extents


def candidates(snapshot: Snapshot, query: Query, share: Share) -> tuple[list[str], Extents]:
    """The sorted files that may hold a match, and where in them."""
    listing, pattern, (number, of) = snapshot.listing, compile_query(query), share
    if not (index := listing.index) or (blocks := index.blocks(pattern)) is None:
        return listing.files[number::of], {}
    files, places, block_files = listing.files, listing.index_places, index.block_files
    if of > 1:
        blocks = [block for block in blocks if places[block_files[block]] % of == number]
    needs: dict[int, list[Extent] | None] = {}
    _VouchedSieve({})._add_needs(index, blocks, range(len(places)), needs)
    parts = {places[file]: extents for file, extents in needs.items()}
    parts.update(
        dict.fromkeys(map(listing.place, (*listing.unindexed, *listing.encodings, *snapshot.touched)))
    )
    mine = [place for place in sorted(parts) if place >= 0 and place % of == number]
    extents = {files[place]: found for place in mine if (found := parts[place]) is not None}
    return [files[place] for place in mine], extents


def scan(snapshot: Snapshot, query: Query, files: list[str], extents: Extents) -> Iterator[Item]:
    """What `match` would give for the files, without its summary."""
    if not files:
        return iter(())
    pattern, encodings = compile_query(query), snapshot.listing.encodings
    reading = Reading(encodings.get if encodings else None)
    search = ContentSearch(pattern, query, reading, snapshot.root, _VouchedSieve(extents))
    return search.files(Files("", files))
