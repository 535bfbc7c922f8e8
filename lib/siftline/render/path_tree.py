"""Draws paths as a tree."""

from collections.abc import Iterable, Iterator

from siftline.text import printable

_Branch = dict[str, "_Branch"]


def tree_lines(paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each line with its path. A directory's path ends in a slash; parents need not be given."""
    top: _Branch = {}
    for path in paths:
        branch = top
        *folders, name = path.split("/")
        for folder in folders:
            branch = branch.setdefault(folder + "/", {})
        if name:
            branch.setdefault(name, {})
    pending: list[tuple[str, str, str, _Branch]] = [("", "", "", top)]
    while pending:
        line, path, indent, branch = pending.pop()
        if line:
            yield line, path
        for at, name in enumerate(sorted(branch, key=lambda name: name.removesuffix("/"), reverse=True)):
            joint, below = ("├── ", "│   ") if at else ("└── ", "    ")
            pending.append((indent + joint + printable(name), path + name, indent + below, branch[name]))
