"""Finds the files that hold a private key under any name, which a walk cannot tell by their paths."""

from contextlib import suppress

from siftline.credentials import CONTENT_MARKERS, HEAD_BYTES, is_credential_content
from siftline.match import Query, match
from siftline.text import Skipped
from siftline.tree import Tree
from siftline.walk import Scope, walk

_MARKERS = Query(CONTENT_MARKERS, dialect="fixed", ranges=False, count_only=True, max_count=1)
_MAX_KNOWN = 512
_known: dict[object, list[str]] = {}


def holds_key(tree: Tree, path: str) -> bool:
    with suppress(OSError, Skipped), tree.open(path) as file:
        return is_credential_content(file.read(HEAD_BYTES))
    return False


def files_with_keys(tree: Tree, scope: Scope, operands: tuple[str, ...]) -> list[str]:
    """The files that are credentials by their content alone.

    They are found apart from any client's pattern, so that no count tells whether it matches in one.
    """
    # The ignore rules of the day can change while a commit does not.
    scope, version = scope._replace(ignore_in_commits=False), tree.commit or tree.version
    key = tree.root, scope, operands, version
    if key in _known:
        return _known[key]
    marked = match(walk(operands, scope, tree=tree), _MARKERS, tree=tree)
    paths = [each["path"] for each in marked if each["type"] == "count" and holds_key(tree, each["path"])]
    if version is not None:
        if len(_known) >= _MAX_KNOWN:
            _known.clear()
        _known[key] = paths
    return paths
