"""What is in one directory."""

import os
from typing import NamedTuple


class Listing(NamedTuple):
    """Names by kind. The files are sorted."""

    files: list[str]
    dirs: list[str]
    links: list[str]
    specials: list[str]


def list_directory(path: str) -> Listing:
    with os.scandir(path) as found:
        entries = list(found)
    files = [entry.name for entry in entries if not entry.is_symlink() and entry.is_file()]
    files.sort()
    listing = Listing(files, [], [], [])
    if len(files) < len(entries):
        for entry in entries:
            if entry.is_symlink():
                listing.links.append(entry.name)
            elif not entry.is_file():
                (listing.dirs if entry.is_dir() else listing.specials).append(entry.name)
    return listing
