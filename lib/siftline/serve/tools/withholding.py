"""What is kept from clients beyond a walk's own rules: keys under any name, and what is ignored by now."""

from contextlib import suppress

from siftline.credentials import CONTENT_MARKERS, HEAD_BYTES, is_credential_content
from siftline.match import Query, match
from siftline.text import Skipped
from siftline.tree import Tree
from siftline.walk import Scope, walk, why_left_out

_MARKERS = Query(CONTENT_MARKERS, dialect="fixed", ranges=False, count_only=True, max_count=1)
_MAX_KNOWN = 512
_known: dict[tuple[str, Scope, object], list[str]] = {}


def holds_key(tree: Tree, path: str) -> bool:
    with suppress(OSError, Skipped), tree.open(path) as file:
        return is_credential_content(file.read(HEAD_BYTES))
    return False


def files_with_keys(tree: Tree, scope: Scope) -> list[str]:
    """The files that are credentials by their content alone.

    They are found apart from any client's pattern, so that no count tells whether it matches in one.
    """
    key = tree.root, scope, tree.version
    if key in _known:
        return _known[key]
    marked = match(walk((), scope, tree=tree), _MARKERS, tree=tree)
    paths = [each["path"] for each in marked if each["type"] == "count" and holds_key(tree, each["path"])]
    if tree.version is not None:
        if len(_known) >= _MAX_KNOWN:
            _known.clear()
        _known[key] = paths
    return paths
