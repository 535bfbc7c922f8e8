"""What is in one directory."""

import os
from typing import NamedTuple


class Listing(NamedTuple):
    """Names by kind, each list sorted."""

    files: list[str]
    dirs: list[str]
    links: list[str]
    specials: list[str]


def list_directory(path: str) -> Listing:
    files, dirs, links, specials = listing = Listing([], [], [], [])
    with os.scandir(path) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                files.append(entry.name)
            elif entry.is_dir(follow_symlinks=False):
                dirs.append(entry.name)
            else:
                (links if entry.is_symlink() else specials).append(entry.name)
    for names in listing:
        names.sort()
    return listing
