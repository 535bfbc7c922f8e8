"""What the index leaves for a search to read. A search with no index needs only this module of it."""

from typing import Any, NamedTuple

Extent = tuple[int, int, int]
"""The offset, length and first line number of a run of whole lines."""
Extents = tuple[bytes, list[Extent]]
"""The parts of a file that may match, with the stamp that it must still have. A binary file has none."""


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
