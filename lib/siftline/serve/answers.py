"""What every tool's answer shares: a size limit, pages, and notices of what was left out."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, cast

from siftline.errors import SiftlineError
from siftline.ndjson import dumps
from siftline.records import Record
from siftline.serve.snapshot import Snapshot

MAX_ANSWER_BYTES = 256 << 10
"""The most JSON in an answer's list or text."""
Answer = dict[str, Any]
Key = tuple[int, int, str, int]
"""An item's place in the order of results: its rank, repository, path and line."""
START: Key = (-(1 << 63), 0, "", 0)
NO_FILE_SELECTED = (
    "The filters select no file: a glob with a slash starts at the repository root, not at path; "
    "`dir/**` selects a directory's files; glob and type must both match"
)
_SKIPS = {"binary_file_skipped": "binary", "file_not_readable": "unreadable"}


def to_json(value: object) -> bytes:
    return dumps(cast(Record, {"type": value}), 0)[len('{"type":') : -1]


def write_cursor(key: Key) -> str:
    """A cursor is the last item's key, so any replica can go on from it, even at a later commit."""
    path = key[2].encode(errors="surrogateescape")
    return urlsafe_b64encode(b"%d,%d,%d,%b" % (key[0], key[1], key[3], path)).decode()


def read_cursor(cursor: str | None) -> Key:
    if not cursor:
        return START
    try:
        rank, repository, line, path = urlsafe_b64decode(cursor).split(b",", 3)
        return int(rank), int(repository), path.decode(errors="surrogateescape"), int(line)
    except ValueError:
        raise ValueError("must be the next_cursor of an earlier answer") from None


def page(name: str, items: Iterable[tuple[Key, Answer]], more: bool, notices: list[str]) -> Answer:
    """As many items as fit in an answer. `more` says that further ones follow these."""
    kept: list[Answer] = []
    room, last = MAX_ANSWER_BYTES, START
    for key, item in items:
        room -= len(to_json(item)) + 1
        if room < 0 and kept:
            more = True
            notices.append(
                f"The list stops at the limit of {MAX_ANSWER_BYTES} bytes; pass next_cursor for more"
            )
            break
        kept.append(item)
        last = key
    cursor = {"next_cursor": write_cursor(last)} if more else {}
    return {name: kept, "truncated": more, **cursor, "notices": notices}


def finish(answer: Answer, snapshots: Sequence[Snapshot], notices: Sequence[str]) -> bytes:
    """An answer's JSON, with the commit that it is from."""
    if len(snapshots) == 1:
        answer["commit"] = snapshots[0].commit
    else:
        answer["commits"] = {snapshot.id: snapshot.commit for snapshot in snapshots}
    if notices := [*answer.pop("notices", ()), *notices]:
        answer["notices"] = list(dict.fromkeys(notices))
    return to_json(answer)


def checked(diagnostic: Record) -> Record:
    """A stage's warning. Its error fails the call, since a partial answer would look whole."""
    if diagnostic["severity"] == "error":
        raise SiftlineError(diagnostic["code"], diagnostic["message"])
    return diagnostic


def left_out(snapshots: Sequence[Snapshot], diagnostics: Iterable[Record], found: bool) -> list[str]:
    """Notices that keep "no hit" apart from "not searched"."""
    counts = Counter(f"{_SKIPS.get(record['code'], record['code'])} files" for record in diagnostics)
    for snapshot in snapshots:
        counts["unreadable directories"] += snapshot.listing.unreadable
        counts["ignored files and directories"] += 0 if found else snapshot.listing.ignored.total()
    return [f"Not searched: {kind} ({count})" for kind, count in counts.items() if count]
