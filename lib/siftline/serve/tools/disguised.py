"""Finds the credentials that a walk cannot tell by their paths.

These are private keys under any name, copies of a withheld file, and the names that one had in the past.
They are found apart from any client's pattern, so that no count tells whether it matches in one.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from siftline.credentials import (
    CONTENT_MARKERS,
    HEAD_BYTES,
    credential_names,
    is_credential_content,
    is_template,
)
from siftline.git import Git
from siftline.index.extents import KeptNames
from siftline.match import Query, match
from siftline.records import Files, Item, batch_files, batches
from siftline.text import Skipped
from siftline.tree import Tree
from siftline.tree.stamps import stamp
from siftline.walk import Scope, walk

_MAX_ORIGINALS = 100
_MARKER_CHARS = 60
_MAX_SURVEYS = 64


class Survey(NamedTuple):
    named: tuple[str, ...]
    """The files that are credentials by their names, ignored ones included."""
    disguised: tuple[str, ...]
    stamps: dict[str, bytes]
    """Those of the files that a watcher may not vouch for, such as the files of a new folder."""


_surveys: dict[object, Survey] = {}


def operands(start: str) -> tuple[str, ...]:
    """With `./` before it, a file called `-` is not standard input."""
    return ("./" + start,) if start else ()


def walk_undisguised(tree: Tree, scope: Scope, start: str, others: list[str]) -> tuple[Iterable[Item], int]:
    """The walk of a folder without its disguised files and some others, and how many those are."""

    def without(known: Survey) -> tuple[Iterable[Item], int]:
        hidden = sorted({*known.disguised, *others})
        globs = ("!/" + re.sub(r"([][*?{}\\ ,])", r"\\\1", path) for path in hidden)
        return walk(operands(start), scope._replace(globs=(*scope.globs, *globs)), tree=tree), len(hidden)

    items, count = without(known := survey(tree, scope, start))
    if tree.commit or tree.version is None:
        return items, count
    items = list(batches(items))
    if _unindexed_stamps(tree, items).items() <= known.stamps.items():
        return items, count
    _surveys.clear()
    return without(survey(tree, scope, start))


def _unindexed_stamps(tree: Tree, items: Iterable[Item]) -> dict[str, bytes]:
    """For the files of the folders that a walk had to list, since the index could not answer for them."""
    listed = (item for item in items if isinstance(item, Files) and not isinstance(item.names, KeptNames))
    return {path: stamp(tree.location(path)) for batch in listed for path in batch.paths()}


def survey(tree: Tree, scope: Scope, start: str = "") -> Survey:
    """For the files below a folder. It is kept for as long as the tree is known to be unchanged."""
    # The ignore rules of the day can change while a commit does not.
    scope, version = scope._replace(globs=(), types=(), ignore_in_commits=False), tree.commit or tree.version
    if (key := (tree.root, scope, start, version)) not in _surveys or version is None:
        if len(_surveys) >= _MAX_SURVEYS:
            _surveys.clear()
        _surveys[key] = _survey(tree, scope, start)
    return _surveys[key]


def _survey(tree: Tree, scope: Scope, start: str) -> Survey:
    files, left_out = [], []
    for item in batches(walk(operands(start), scope._replace(trace=True), tree=tree)):
        if isinstance(item, Files):
            files.append(item)
        elif isinstance(item, dict) and item.get("kind") == "file":
            left_out.append(item["path"])
    stamps = {} if tree.commit or tree.version is None else _unindexed_stamps(tree, files)
    named = list(_credentials_above(tree, start))
    for folder, names in batch_files(left_out):
        named += [folder + name for name in credential_names(folder, names)]
    # A copy has its original's longest line, so one search finds every file that may be either kind.
    originals = (_head(tree, path) for path in sorted(named, key=lambda path: path.count("/")))
    texts = [text.decode(errors="replace") for text in originals if _is_worth_copying(text)]
    longest = [max(text.splitlines(), key=len)[:_MARKER_CHARS] for text in texts[:_MAX_ORIGINALS]]
    markers = (*CONTENT_MARKERS, *(line for line in longest if "\ufffd" not in line))
    query = Query(markers, dialect="fixed", ranges=False, count_only=True, max_count=1)
    marked = [each["path"] for each in match(files, query, tree=tree) if each["type"] == "count"]
    return Survey(tuple(named), tuple(path for path in marked if is_disguised(tree, path)), stamps)


def is_disguised(tree: Tree, path: str) -> bool:
    """Whether a file holds a private key, or starts just as a credential file beside or above it does."""
    head = _head(tree, path)
    if is_credential_content(head):
        return True
    # A new `.env` is a copy of its template, which must not vanish for that.
    may_be_copy = _is_worth_copying(head) and not is_template(path)
    return may_be_copy and any(_head(tree, original) == head for original in _credentials_above(tree, path))


def _head(tree: Tree, path: str) -> bytes:
    with suppress(OSError, Skipped), tree.open(path) as file:
        return file.read(HEAD_BYTES)
    return b""


def _is_worth_copying(head: bytes) -> bool:
    """A file as short as `{}` holds no secret, and in PEM only a private key does."""
    return len(head.strip()) >= len("KEY=abcd") and b"\0" not in head and not head.startswith(b"-----BEGIN")


def _credentials_above(tree: Tree, path: str) -> Iterator[str]:
    while path:
        path = os.path.dirname(path)
        folder = os.path.join(path, "")
        with suppress(OSError):
            yield from (folder + name for name in credential_names(folder, tree.list(folder).files))


@lru_cache(maxsize=256)
def earlier_names(git: Git, prefix: str, paths: Sequence[str], *revisions: str) -> frozenset[str]:
    """The names from which a range of commits renamed some files. All paths start below `prefix`."""
    found: set[str] = set()
    wanted = {prefix + path for path in paths}
    while wanted:
        asked = os.fsencode("\n".join((*revisions, "--", *(path for path in wanted if "\n" not in path), "")))
        commits = git.run("rev-list", "--full-history", "--stdin", stdin=asked)
        wanted = {old for old, new in _renames(git, commits) if new in wanted} - found
        found |= wanted
    return frozenset(path.removeprefix(prefix) for path in found if path.startswith(prefix))


def _renames(git: Git, commits: bytes) -> Iterable[tuple[str, str]]:
    options = "--stdin", "--no-commit-id", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status"
    fields = os.fsdecode(git.run("diff-tree", *options, stdin=commits)).split("\0")
    return zip(fields[1::3], fields[2::3], strict=True)
