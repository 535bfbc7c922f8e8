"""Whether a walk from the root would reach one path, at the cost of listing only the folders above it."""

from collections import Counter
from typing import Literal

from siftline.tree import HERE, Tree
from siftline.walk.operands import tidy
from siftline.walk.scope import Scope
from siftline.walk.selection import Selection
from siftline.walk.walker import Walker

Reason = Literal["missing", "unreadable", "link", "special", "filtered", "ignored", "withheld"]


def why_left_out(path: str, scope: Scope = Scope(), *, tree: Tree = HERE) -> Reason | None:
    """None if the walk lists this file or enters this directory. The path starts at the tree's root."""
    selection = Selection(tree, "", scope.checked(), Counter())
    walker = Walker(selection)
    visit = walker.first_visit()
    names = tidy(path).split("/") if tidy(path) else []
    for depth, name in enumerate(names, 1):
        directory, folder = walker.read(visit), visit.folder
        files, dirs, links, specials = directory.listing
        ignored, allowed, _ = directory.verdicts
        if any(note.get("code") == "directory_not_readable" for note in directory.notes):
            return "unreadable"
        if name not in dirs + links and (depth < len(names) or name not in files + specials):
            return "missing"
        select, restore = selection.files, selection.restored_files
        if name in dirs:
            select, restore = selection.dirs, selection.restored_dirs
        is_too_deep = scope.max_depth is not None and depth > scope.max_depth
        if is_too_deep or (name == ".git" and not scope.dot_git) or not select(folder, [name], allowed):
            return "filtered"
        if name in ignored and not restore(folder, [name]):
            return "ignored"
        if name in links:
            return "link"
        if name in specials:
            return "special"
        if name in files and selection.credentials(folder, [name]):
            return "withheld"
        visit = directory.child(visit, name)
    return None
