"""Finds the credentials that a walk cannot tell by their paths.

These are private keys under any name, copies of a withheld file, and the names that one had in the past.
They are found apart from any client's pattern, so that no count tells whether it matches in one.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import filterfalse
from typing import NamedTuple
from weakref import WeakValueDictionary

from siftline.credentials import (
    CONTENT_MARKERS,
    HEAD_BYTES,
    credential_names,
    is_credential_content,
    is_credential_path,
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
_MAX_READ_ONE_BY_ONE = 1000


class _Survey(NamedTuple):
    """The disguised files below one folder."""

    disguised: set[str]
    indexed: set[str]
    """The files that were looked at, and of which a watcher will report any change."""
    covered: WeakValueDictionary[int, KeptNames]
    """The batches that a walk replays and that have only such files, by their `id`."""
    stamps: dict[str, bytes]
    """Those of the other files that were looked at."""
    version: object


_surveys: dict[object, _Survey] = {}


def operands(start: str) -> tuple[str, ...]:
    """With `./` before it, a file called `-` is not standard input."""
    return ("./" + start,) if start else ()


def walk_undisguised(tree: Tree, scope: Scope, start: str, others: list[str]) -> tuple[Iterable[Item], int]:
    """The walk of a folder without its disguised files and some others, and how many those are."""

    def without(disguised: set[str]) -> tuple[Iterable[Item], int]:
        hidden = sorted(disguised.union(others))
        globs = ("!/" + re.sub(r"([][*?{}\\ ,])", r"\\\1", path) for path in hidden)
        return walk(operands(start), scope._replace(globs=(*scope.globs, *globs)), tree=tree), len(hidden)

    # The ignore rules of the day can change while a commit does not.
    whole = scope._replace(globs=(), types=(), ignore_in_commits=False)
    if not tree.knows_changes:
        return without(_survey(tree, whole, start).disguised)
    if (key := (tree.root, tree.commit or tree.index, whole, start)) not in _surveys:
        if len(_surveys) >= _MAX_SURVEYS:
            _surveys.clear()
        _surveys[key] = _survey(tree, whole, start)
    known = _surveys[key]
    items, count = without(known.disguised)
    if tree.commit:
        return items, count
    items = list(batches(items))
    changed = dict(_doubtful_stamps(tree, items, start, known).items() - known.stamps.items())
    if len(changed) > _MAX_READ_ONE_BY_ONE:
        _surveys[key] = _survey(tree, whole, start)
        return without(_surveys[key].disguised)
    if not changed and tree.version == known.version:
        return items, count
    disguised = disguised_among(tree, [*known.disguised, *changed])
    known.stamps.update(changed)
    _surveys[key] = known._replace(disguised=disguised, version=tree.version)
    return (items, count) if disguised == known.disguised else without(disguised)


def _doubtful_stamps(tree: Tree, items: Iterable[Item], start: str, known: _Survey) -> dict[str, bytes]:
    """For the files that have changed, and those that the walk found anew, as in a new folder."""
    paths: list[str] = []
    for batch in items:
        if isinstance(batch, Files) and id(batch.names) not in known.covered:
            paths += (unknown := list(filterfalse(known.indexed.__contains__, batch.paths())))
            if isinstance(batch.names, KeptNames) and not unknown:
                known.covered[id(batch.names)] = batch.names
    changes = tree.changes_since(tree.index or "") or ()
    paths += [path for path in changes if path.startswith(start and start + "/") and path[-1:] not in "/"]
    return {path: stamp(tree.location(path)) for path in paths}


def _survey(tree: Tree, scope: Scope, start: str) -> _Survey:
    files, named = named_credentials(tree, scope, start)
    known = _Survey(set(), set(), WeakValueDictionary(), {}, tree.version)
    if tree.knows_changes and not tree.commit:
        known.indexed.update(*(batch.paths() for batch in files if isinstance(batch.names, KeptNames)))
        known.stamps.update(_doubtful_stamps(tree, files, start, known))
    # A copy has its original's longest line, so one search finds every file that may be either kind.
    originals = (_head(tree, path) for path in sorted(named, key=lambda path: path.count("/")))
    texts = [text.decode("utf-8-sig", "replace") for text in originals if _is_worth_copying(text)]
    longest = [max(text.splitlines(), key=len)[:_MARKER_CHARS] for text in texts[:_MAX_ORIGINALS]]
    markers = (*CONTENT_MARKERS, *(line for line in longest if "\ufffd" not in line))
    query = Query(markers, dialect="fixed", ranges=False, count_only=True, max_count=1)
    marked = [each["path"] for each in match(files, query, tree=tree) if each["type"] == "count"]
    return known._replace(disguised=disguised_among(tree, marked))


def named_credentials(tree: Tree, scope: Scope, start: str = "") -> tuple[list[Files], list[str]]:
    """A folder's walk, and the files in or above it that are credentials by name, ignored ones included."""
    files, left_out = [], []
    for item in batches(walk(operands(start), scope._replace(trace=True), tree=tree)):
        if isinstance(item, Files):
            files.append(item)
        elif isinstance(item, dict) and item.get("kind") == "file":
            left_out.append(item["path"])
    named = list(_credentials_above(tree, start))
    for folder, names in batch_files(left_out):
        named += [folder + name for name in credential_names(folder, names)]
    return files, named


def disguised_among(tree: Tree, paths: Iterable[str]) -> set[str]:
    """Those that hold a private key, or that start just as a credential file beside or above them does."""

    @cache
    def originals(folder: str) -> set[bytes]:
        """The heads of the credential files in a folder and above it."""
        heads = {_head(tree, path) for path in _credentials_in(tree, folder)}
        return heads | originals(os.path.dirname(folder)) if folder else heads

    def is_disguised(path: str) -> bool:
        head = _head(tree, path)
        # A new `.env` is a copy of its template, which must not vanish for that.
        may_be_copy = _is_worth_copying(head) and not (is_template(path) or is_credential_path(path))
        return is_credential_content(head) or (may_be_copy and head in originals(os.path.dirname(path)))

    return set(filter(is_disguised, paths))


def _head(tree: Tree, path: str) -> bytes:
    with suppress(OSError, Skipped), tree.open(path) as file:
        return file.read(HEAD_BYTES)
    return b""


def _is_worth_copying(head: bytes) -> bool:
    """A file as short as `{}` holds no secret, and in PEM only a private key does."""
    return len(head.strip()) >= len("KEY=abcd") and b"\0" not in head and not head.startswith(b"-----BEGIN")


def _credentials_above(tree: Tree, path: str) -> Iterator[str]:
    while path:
        yield from _credentials_in(tree, path := os.path.dirname(path))


def _credentials_in(tree: Tree, folder: str) -> list[str]:
    prefix = os.path.join(folder, "")
    with suppress(OSError):
        return [prefix + name for name in credential_names(prefix, tree.list(prefix).files)]
    return []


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
    # To find a file that was also edited, Git needs contents that a partial clone may lack.
    renames = "--find-renames=100%" if git.is_partial() else "--find-renames"
    options = "--stdin", "--no-commit-id", "-r", "-z", renames, "--diff-filter=R", "--name-status"
    fields = os.fsdecode(git.run("diff-tree", *options, stdin=commits)).split("\0")
    return zip(fields[1::3], fields[2::3], strict=True)
