"""What a walk found in each directory, kept so that an unchanged directory need not be listed again."""

import os
from typing import Any

from siftline.index.stamps import UNKNOWN, settled_stamp, stamp
from siftline.listing import Listing, list_directory

Saved = dict[str, list[Any]]
"""For each directory: its stamp, its files joined by slashes, its directories, links and special files,
the key of the ignore rules in force, and the names that they ignored."""


class Listings:
    def __init__(self, saved: Saved, base: str, record: Saved | None = None) -> None:
        """`base` leads from the index's root to the walk's start. A build collects its own in `record`."""
        self._saved = saved
        self._base = base
        self._record = record
        self._current: list[Any] = []

    def list(self, folder: str, path: str) -> Listing:
        """List a directory, which becomes the one that the other methods speak of."""
        entry = self._saved.get(self._base + folder)
        if entry and entry[0] == stamp(os.stat(path)) != UNKNOWN:
            listing = Listing(entry[1].split("/") if entry[1] else [], entry[2], entry[3], entry[4])
        else:
            seen = UNKNOWN if self._record is None else settled_stamp(path)
            listing = list_directory(path)
            entry = [seen, "/".join(listing.files), *listing[1:], None, None]
        if self._record is not None:
            self._record[folder] = entry
        self._current = entry
        return listing

    def ignored(self, rules_key: int) -> "tuple[str, ...] | None":
        return self._current[6] if self._current[5] == rules_key else None

    def remember_ignored(self, rules_key: int, names: tuple[str, ...]) -> None:
        self._current[5:] = rules_key, names
