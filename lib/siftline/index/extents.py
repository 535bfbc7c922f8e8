"""What the index leaves for a search to read. A search with no index needs only this module of it."""

from typing import Any, NamedTuple

Extent = tuple[int, int, int]
"""The offset, length and first line number of a run of whole lines."""
Extents = tuple[bytes, list[Extent] | None]
"""The stamp that a file must still have on disk, and its parts that may match.

A binary file has no parts. None stands for the whole of a commit's file, which is quicker to read from disk.
"""


class Candidates(NamedTuple):
    """The files that are left of a batch, in its order."""

    paths: list[str]
    extents: list[Extents | None]
    """For each path. None means the whole file, as the tree has it."""
    ruled_out: tuple[int, int] = (0, 0)
    """How many text files were left out, and their bytes, if the search counts them."""


class KeptNames(list[str]):
    """The names of a batch that never changes and is searched again and again."""

    coverage: Any = None
    """Where they are in an index, once a search has worked that out."""
