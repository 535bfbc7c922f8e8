"""Builds and extends the index of a repository's history."""

import marshal
import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NamedTuple

from siftline.cache import exclusively
from siftline.errors import SiftlineError
from siftline.git import Git
from siftline.history.changes import Changes
from siftline.history.commits import Range, in_batches
from siftline.history.database import DAMAGE, SCHEMA, Database, Step, checksum, conditions, database_path
from siftline.history.patches import Lacking, read_changes
from siftline.index import catalog
from siftline.workers import in_parallel

_EVERY_BRANCH = ("--branches", "--tags", "--remotes", "--glob=refs/siftline")
_BYTES_PER_TRANSACTION = 16 << 20


class Refreshed(NamedTuple):
    commits: int
    read: int
    """How many of them were new to the index."""
    lacking: int
    """How many were left out, since the clone lacks their objects."""


def refresh(git: Git, progress: Callable[[int, int], None] | None = None) -> Refreshed:
    """Index the commits of HEAD and of every branch and tag. Only new ones are read."""
    catalog.note_use(git.top)
    path = database_path(git)
    with exclusively(f"{path}.lock"):
        try:
            try:
                refreshed = _refresh(git, progress)
            except DAMAGE:
                _remove(path)
                refreshed = _refresh(git, progress)
        except DAMAGE as error:
            raise SiftlineError("index_not_written", f"cannot write the index at {path}: {error}") from None
    catalog.prune()
    return refreshed


def clear(git: Git) -> bool:
    """Remove a repository's index, and say whether there was one."""
    existed = os.path.exists(path := database_path(git))
    _remove(path)
    return existed


def _remove(path: str) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.remove(path + suffix)


def _refresh(git: Git, progress: Callable[[int, int], None] | None) -> Refreshed:
    head = git.commit_at("HEAD")
    with closing(Database(git)) as database:
        writer = _Writer(database)
        # HEAD goes first, so that its commits lie in the order in which most searches read them.
        total = writer.list_wanted(Range(git, (head,) if head else _EVERY_BRANCH), Range(git, _EVERY_BRANCH))
        read, lacking = writer.store_new(messages=False, progress=progress)
        writer.store_new(messages=True, progress=None)
        writer.finish(head)
    return Refreshed(total, read, lacking)


class _Writer:
    """What it has committed is always usable, so a build that is cut off is carried on by the next."""

    def __init__(self, database: Database) -> None:
        self._database, self._git, self._sql = database, database.git, database.sql
        self._sql.executescript(f"{SCHEMA} PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE;")
        if not database.is_current():
            for table in ("blocks", "commits", "orders", "facts"):
                self._sql.execute(f"DELETE FROM {table}")
        self._folders = set(database.folders())
        self._uncommitted = 0
        self._commit()

    def _set(self, name: str, value: object) -> None:
        self._sql.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value])

    def _commit(self) -> None:
        folders = sorted(self._folders)
        self._set("folders", os.fsencode("\0".join(folders)))
        self._set("conditions", conditions(self._git, folders))
        self._sql.execute("COMMIT")
        self._sql.execute("BEGIN IMMEDIATE")
        self._uncommitted = 0

    def list_wanted(self, *ranges: Range) -> int:
        self._sql.execute("CREATE TEMP TABLE wanted (key UNIQUE, id)")
        for commits in ranges:
            rows = ((self._database.key(commit), commit) for commit in commits.lines())
            self._sql.executemany("INSERT OR IGNORE INTO wanted VALUES (?, ?)", rows)
        return int(self._sql.execute("SELECT count(*) FROM wanted").fetchone()[0])

    def store_new(self, *, messages: bool, progress: Callable[[int, int], None] | None) -> tuple[int, int]:
        """How many commits were read, and how many could not be."""
        sql, git = self._sql, self._git
        sql.execute("DROP TABLE IF EXISTS new")
        known = f"SELECT 1 FROM commits WHERE messages = {messages} AND commits.key = wanted.key"
        sql.execute(
            f"CREATE TEMP TABLE new AS SELECT id FROM wanted WHERE NOT EXISTS ({known}) ORDER BY rowid"
        )
        [total] = sql.execute("SELECT count(*) FROM new").fetchone()
        batches = in_batches(commit for (commit,) in sql.execute("SELECT id FROM new ORDER BY rowid"))
        read = lacking = 0
        continues = False
        for block in in_parallel(lambda batch: read_changes(git, batch, messages=messages), batches):
            if isinstance(block, Lacking):
                lacking += block.commits
                continue
            read += self._store_commits(block, self._store_block(block), messages, continues)
            continues = block.is_unfinished
            if not continues and self._uncommitted > _BYTES_PER_TRANSACTION:
                self._commit()
            if progress:
                progress(read + lacking, total)
        return read, lacking

    def _store_block(self, block: Changes) -> int:
        origins = marshal.dumps(tuple(block.origins))
        row = checksum(block.text), checksum(origins), origins, block.text
        self._uncommitted += len(origins) + len(block.text)
        for _, path, _ in block.origins.sources:
            while (path := path.rpartition("/")[0]) and f"{path}/" not in self._folders:
                self._folders.add(f"{path}/")
        return self._sql.execute("INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0

    def _store_commits(self, block: Changes, number: int, messages: bool, continues: bool) -> int:
        """With `continues`, the block's first commit began in an earlier one. It counts the others."""
        rows = []
        for position, commit in enumerate(block.origins.commits):
            key, renames = self._database.key(commit[0]), block.renames.get(position, [])
            if continues and not position:
                where = "WHERE messages = ? AND key = ?"
                [earlier] = self._sql.execute(
                    f"SELECT renames FROM commits {where}", [messages, key]
                ).fetchone()
                renames = marshal.loads(earlier) + renames if earlier else renames
                update = [number, marshal.dumps(renames) if renames else None, messages, key]
                self._sql.execute(f"UPDATE commits SET last_block = ?, renames = ? {where}", update)
            else:
                rows.append(
                    (messages, key, number, position, number, marshal.dumps(renames) if renames else None)
                )
        self._sql.executemany("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?)", rows)
        return len(rows)

    def finish(self, head: str) -> None:
        sql = self._sql
        sql.execute("DELETE FROM orders")
        if sql.execute("DELETE FROM commits WHERE key NOT IN (SELECT key FROM wanted)").rowcount:
            spans = sql.execute("SELECT DISTINCT block, last_block FROM commits")
            used = {block for first, last in spans for block in range(first, last + 1)}
            unused = [row for row in sql.execute("SELECT id FROM blocks") if row[0] not in used]
            sql.executemany("DELETE FROM blocks WHERE id = ?", unused)
        for messages in (False, True) if head else ():
            plan = self._database.plan(Range(self._git, (head,)), messages)
            steps = [tuple(step) if isinstance(step, Step) else step for step in plan]
            row = messages, head, self._database.shallow_sum, marshal.dumps(steps)
            sql.execute("INSERT INTO orders VALUES (?, ?, ?, ?)", row)
        self._commit()
        sql.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")
