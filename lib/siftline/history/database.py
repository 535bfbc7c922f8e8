"""The index of a repository's history: `index/KEY.history` in the cache, an SQLite database.

    blocks    the text and origins of `Changes`, each with a checksum
    commits   for each commit, once for its patch and once for its message: the blocks that hold it
    orders    for a tip, the `Step`s that read its whole history in order, so that Git need not list it
    facts     what the patches depend on besides the commits

A commit's id fixes its changes, so no entry goes stale when branches move or are rewritten.
"""

import marshal
import os
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from siftline.git import Git
from siftline.history.changes import Origins
from siftline.history.commits import Range
from siftline.index import store

FORMAT = f"2 {sys.byteorder} {sys.implementation.cache_tag}"
SCHEMA = """
    PRAGMA page_size = 65536;
    PRAGMA auto_vacuum = INCREMENTAL;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS blocks (id INTEGER PRIMARY KEY, text_sum, origins_sum, origins, text);
    CREATE TABLE IF NOT EXISTS commits (
        messages, key, block, position, last_block, renames, PRIMARY KEY (messages, key)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS orders (messages, tip, shallow, steps, PRIMARY KEY (messages, tip));
    CREATE TABLE IF NOT EXISTS facts (name PRIMARY KEY, value);
"""
DAMAGE = (sqlite3.DatabaseError,)
_MAX_AHEAD_OF_ORDER = 10_000


class Step(NamedTuple):
    """Some consecutive commits of one block."""

    block: int
    first: int
    last: int


def database_path(git: Git) -> str:
    # The working tree is the key, and not the objects' folder, since its attributes decide what is binary.
    return store.index_path(git.top) + ".history"


def checksum(data: bytes) -> int:
    """It fits SQLite's signed integers."""
    return store.checksum(data) >> 1


def conditions(git: Git, folders: Iterable[str]) -> int:
    """A checksum of what else decides a commit's patch: grafts, replacements, and which files are binary."""
    settings = git.settings(r"^core\.(attributesfile|bigfilethreshold|usereplacerefs)$|^diff\..*\.binary$")
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    account = os.path.expanduser(settings.get("core.attributesfile", f"{config}/git/attributes"))
    files = [account, git.common_path("info/attributes"), *(f"{folder}.gitattributes" for folder in folders)]
    found: list[object] = [FORMAT, settings, git.run("for-each-ref", "refs/replace/")]
    found.append(_lines(git.common_path("info/grafts")))
    for name in files:
        lines = _lines(os.path.join(git.top, name))
        if rules := [line for line in lines if b"diff" in line or b"binary" in line or b"[attr]" in line]:
            # A line that only uses a macro may come to matter through it.
            found.append((name, lines if any(b"[attr]" in rule for rule in rules) else rules))
    return checksum(repr(found).encode(errors="replace"))


def _lines(path: str) -> list[bytes]:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.readlines()
    return []


class Database:
    """Whoever reads one sees it as it was when they opened it. It must not be used across a fork."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self.sql = sqlite3.connect(database_path(git), isolation_level=None, check_same_thread=False)
        self._shallow = frozenset(git.shallow_commits())
        self.shallow_sum = checksum(" ".join(sorted(self._shallow)).encode())

    @classmethod
    def open(cls, git: Git) -> Self | None:
        """None unless the repository has an index that can be trusted."""
        with suppress(OSError, *DAMAGE):
            os.utime(database_path(git))  # It tells a later build that this index is in use.
            database = cls(git)
            try:
                database.sql.execute("BEGIN")
                if database.is_current():
                    return database
            except DAMAGE:
                pass
            database.close()
        return None

    def close(self) -> None:
        self.sql.close()

    def fact(self, name: str) -> object:
        row = self.sql.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def folders(self) -> list[str]:
        """The top, and each folder that has a changed file at or below it."""
        stored = self.fact("folders")
        return os.fsdecode(stored).split("\0") if isinstance(stored, bytes) else [""]

    def is_current(self) -> bool:
        return self.fact("conditions") == conditions(self.git, self.folders())

    def key(self, commit: str) -> str:
        """A commit at the edge of a shallow clone has another patch, since it seems to add every file."""
        return f"{commit} shallow" if commit in self._shallow else commit

    def text(self, block: int) -> bytes:
        return self._checked("SELECT text, text_sum FROM blocks WHERE id = ?", block)

    def origins(self, block: int) -> Origins:
        return Origins(
            *marshal.loads(self._checked("SELECT origins, origins_sum FROM blocks WHERE id = ?", block))
        )

    def _checked(self, query: str, block: int) -> bytes:
        data, expected = self.sql.execute(query, [block]).fetchone() or (None, None)
        if not isinstance(data, bytes) or checksum(data) != expected:
            raise sqlite3.DatabaseError("a block does not have its checksum")
        return data

    def plan(self, commits: Range, messages: bool) -> Iterator[Step | str]:
        """How to read a range in order: steps through stored blocks, and commits to ask Git for."""
        pending: Step | None = None
        for step in self._steps(commits, messages):
            if (
                pending
                and isinstance(step, Step)
                and (step.block, step.first) == (pending.block, pending.last + 1)
            ):
                pending = pending._replace(last=step.last)
                continue
            if pending:
                yield pending
            pending = step if isinstance(step, Step) else None
            if not pending:
                yield step
        if pending:
            yield pending

    def _steps(self, commits: Range, messages: bool) -> Iterator[Step | str]:
        if not (tip := commits.tip):
            for commit in commits.lines():
                yield from self._steps_of(commit, commits, messages)
            return
        query = "SELECT tip, steps FROM orders WHERE messages = ? AND shallow = ?"
        orders = dict(self.sql.execute(query, [messages, self.shallow_sum]))
        # Git lists commits from a queue of the parents that it has met. Once that holds nothing but a tip
        # whose order is stored, the rest is that order, unless an ancestor of the tip was listed early. But
        # then a root commit was listed too, or the queue would still hold a second commit.
        queue, listed = {tip}, set[str]()
        lines = commits.lines("--parents")
        while not (len(queue) == 1 and next(iter(queue)) in orders):
            if not (line := next(lines, None)):
                return
            commit, *parents = line.split()
            if not parents or len(listed) > _MAX_AHEAD_OF_ORDER:
                orders = {}
            if orders:
                listed.add(commit)
                queue.remove(commit)
                queue.update(parent for parent in parents if parent not in listed)
            yield from self._steps_of(commit, commits, messages)
        for step in marshal.loads(orders[queue.pop()]):
            yield step if isinstance(step, str) else Step(*step)

    def _steps_of(self, commit: str, commits: Range, messages: bool) -> Sequence[Step | str]:
        query = "SELECT block, position, last_block, renames FROM commits WHERE messages = ? AND key = ?"
        if not (row := self.sql.execute(query, [messages, self.key(commit)]).fetchone()):
            return [commit]
        block, position, last_block, renames = row
        # Git looks for renames only among the paths that it is given, so that a file which moves across
        # their edge is wholly added or removed.
        moves = marshal.loads(renames) if commits.paths and renames else ()
        if any(not old or commits.covers(old) != commits.covers(new) for old, new in moves):
            return [commit]
        return [
            Step(block, position, position),
            *(Step(more, 0, 0) for more in range(block + 1, last_block + 1)),
        ]
