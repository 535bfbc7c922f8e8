"""Refuses a regular expression that is malformed, or of a shape that is sure to explode."""

from siftline.errors import SiftlineError
from siftline.pattern import Query, compile_query
from siftline.pattern.nodes import Choice, Group, Node, Repeat, children, descendants

_UNSAFE = "a repeated group holds only another open-ended repeat, as in (a+)+; drop one of them"


def check_regex(text: str, case: str) -> None:
    try:
        tree = compile_query(Query([text], "ecma", case)).tree
    except SiftlineError as error:
        raise SiftlineError("invalid_regex", error.message) from None
    for node in descendants(tree):
        if isinstance(node, Repeat) and node.most is None and isinstance(node.node, Group):
            body = node.node.node
            if any(map(_is_one_endless_run, body.items if isinstance(body, Choice) else [body])):
                raise SiftlineError("unsafe_regex", _UNSAFE)


def _is_one_endless_run(branch: Node) -> bool:
    """One element repeated without bound, and otherwise only optional ones."""
    items = children(branch)
    needed = [item for item in items if not isinstance(item, Repeat) or item.least]
    is_endless = any(isinstance(item, Repeat) and item.most is None for item in needed or items)
    return len(needed) <= 1 and is_endless
