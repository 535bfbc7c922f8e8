"""Does once, before any worker is forked, the loading that each search would otherwise pay for."""

import json
from collections.abc import Iterator
from importlib import import_module

from siftline.console import Console
from siftline.index.reader import forget_indexes
from siftline.tree import Tree
from siftline.walk.memo import forget_walks
from siftline_cmds.resident.jobs import COMMANDS

_NOWHERE = r"(?i)\bno such text \w+ 7f3a9c is expected|\p{Greek}7f3a9c\d"
_REQUEST = {"version": 1, "query": {"type": "regex", "text": "no such text+ 7f3a9c"}}


class _Silent(Console):
    def __init__(self, request: bytes) -> None:
        super().__init__()
        self._request = request

    def read_input(self, limit: int) -> bytes:
        return self._request


def warm_up(tree: Tree) -> Iterator[None]:
    """Run each command as users do. That imports its modules, and keeps its walk of the tree."""
    if tree.version is None:
        return
    console = _Silent(json.dumps({**_REQUEST, "root": tree.root}).encode())
    forget_walks()
    forget_indexes()
    search = ["--no-config", _NOWHERE]
    for name, words in (("miku_grep", []), ("siftline_rg", search), ("siftline", search)):
        COMMANDS[name]([name, *words], tree, console)
        yield
    for module in ("siftline.definitions", "siftline.references", "siftline.spellings"):
        import_module(module)
    import_module("siftline.language.symbols").load_parsers()
