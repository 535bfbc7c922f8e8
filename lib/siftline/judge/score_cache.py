"""The cache of scores and sentence vectors: one SQLite file, keyed by hashes, with no text in it.

No fault in it is an error. A file that is locked, read-only or on a full disk counts as empty, a damaged
one is replaced, and each value carries a checksum. The oldest entries go when it passes its size.
"""

import os
import sqlite3
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from zlib import crc32

from siftline.cache import cache_dir

NUMBER = struct.Struct("d")
"""How a score is stored."""
MAX_BYTES = 512 << 20
_KEYS_PER_QUERY = 900
_BUSY_SECONDS = 2
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def keys_for(scope: object, texts: Iterable[str]) -> list[bytes]:
    """A key for each text. `scope` is everything else that the value depends on."""
    prefix = blake2b(ascii(scope).encode(), digest_size=16).digest()
    return [blake2b(prefix + text.encode(errors="surrogatepass"), digest_size=16).digest() for text in texts]


class ScoreCache:
    """Each call has a connection of its own, so threads and forks can share the cache."""

    def __init__(self, *, enabled: bool = True) -> None:
        self.enabled = enabled

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = {}
        if self.enabled and keys:
            with suppress(sqlite3.Error, OSError), _connection() as db:
                for start in range(0, len(keys), _KEYS_PER_QUERY):
                    some = keys[start : start + _KEYS_PER_QUERY]
                    query = f"SELECT key, value, crc FROM entries WHERE key IN ({','.join('?' * len(some))})"
                    for key, value, crc in db.execute(query, some):
                        if type(key) is type(value) is bytes and crc32(key + value) == crc:
                            found[key] = value
        return found

    def put(self, values: Mapping[bytes, bytes]) -> None:
        if self.enabled and values:
            rows = [(key, value, crc32(key + value)) for key, value in values.items()]
            with suppress(sqlite3.Error, OSError), _connection() as db, db:
                db.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
                pages, free, size = (
                    db.execute(f"PRAGMA {name}").fetchone()[0]
                    for name in ("page_count", "freelist_count", "page_size")
                )
                if (pages - free) * size > MAX_BYTES:
                    middle = "SELECT (min(rowid) + max(rowid)) / 2 FROM entries"
                    db.execute(f"DELETE FROM entries WHERE rowid <= ({middle})")


@contextmanager
def _connection() -> Iterator[sqlite3.Connection]:
    path = os.path.join(cache_dir("judge"), "scores.sqlite")
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB, crc INTEGER)")
            yield db
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            os.remove(path)
        raise
    except UnicodeDecodeError:  # SQLite's message quotes the damaged schema.
        os.remove(path)
        raise sqlite3.DatabaseError from None
