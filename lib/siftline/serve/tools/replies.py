"""What every tool shares: the call that it is given, and the two styles of answer with their limit."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from siftline.errors import SiftlineError
from siftline.ndjson import without_surrogates
from siftline.records import Item, Record, unbatch
from siftline.serve.answer_settings import Settings
from siftline.serve.tools.call_notices import Notices, some_of
from siftline.serve.tools.snapshot import Snapshot, Where
from siftline.text import printable
from siftline.tree import Tree

Answer = dict[str, Any]
Found = list[tuple[Snapshot, Record]]
Key = tuple[int, int, str, int]
"""An item's position in the order of results: its rank, repository, path and line."""
START: Key = (-(1 << 63), 0, "", 0)
_FRAME_BYTES = 1500
"""Room for an answer's own keys, and for the notices that come once its list or text is full."""


class Reply(NamedTuple):
    text: bytes
    codes: frozenset[str]
    """Those of its notices, for a caller that acts on one."""


def to_json(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return orjson.dumps(without_surrogates(value))


def _bad_cursor() -> SiftlineError:
    message = "Invalid arguments: cursor: must be the next_cursor of an earlier answer"
    return SiftlineError("invalid_arguments", message)


def _write_key(key: Key) -> str:
    """This cursor is the last item's key, so any replica can go on from it, even at a later commit."""
    path = key[2].encode(errors="surrogateescape")
    return urlsafe_b64encode(b"%d,%d,%d,%b" % (key[0], key[1], key[3], path)).decode()


def read_key(cursor: str | None) -> Key:
    if not cursor:
        return START
    try:
        rank, repository, line, path = urlsafe_b64decode(cursor).split(b",", 3)
        return int(rank), int(repository), path.decode(errors="surrogateescape"), int(line)
    except ValueError:
        raise _bad_cursor() from None


def read_offset(cursor: str | None) -> int:
    """A cursor that is a number: that of the results which earlier answers gave, or one of `paging`."""
    if cursor and not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 16):
        raise _bad_cursor()
    return int(cursor or 0)


class Call:
    """What a tool is given: the repositories that it may read, and how it must answer."""

    def __init__(self, settings: Settings, snapshots: Sequence[Snapshot] = ()) -> None:
        self.compact = settings.answers == "compact"
        self.max_bytes = settings.max_answer_bytes
        self.snapshots = list(snapshots)
        self.notices = Notices()
        self._cited: dict[str, dict[str, bool]] = {}

    def starts(self, path: str | None) -> list[tuple[Snapshot, str]]:
        """Where a client's path leads in each repository that has it. It is an error if none has."""
        found, failures = [], []
        for snapshot in self.snapshots:
            try:
                found.append((snapshot, snapshot.resolve(path)))
            except SiftlineError as error:
                failures.append(error)
        if not found:
            raise next((error for error in failures if error.code != "PATH_NOT_FOUND"), failures[0])
        return found

    def walks(self, where: Where) -> Iterator[tuple[Snapshot, str, Iterable[Item]]]:
        """Each repository that has the path, the path as it is there, and the files to search."""
        for snapshot, start in self.starts(where.path):
            yield snapshot, start, snapshot.walk(self.notices, start, where.glob, where.type)
        if (where.glob or where.type) and not self.notices.files:
            self.notices.say("no_files_selected")

    def gather(self, where: Where, stage: Callable[[Iterable[Item], Tree], Iterable[Item]]) -> Found:
        """The results of a stage that reads code, from all the repositories, best first."""
        self.notices.is_about_code = True
        found = [
            (snapshot, record)
            for snapshot, _, files in self.walks(where)
            for record in unbatch(self.notices.watch(stage(files, snapshot.tree)))
        ]
        return sorted(found, key=lambda each: -each[1].get("score", 0))

    def cite(self, snapshot: Snapshot, path: str, line: int = 1, end_line: int | None = None) -> str | None:
        """The link to lines that the answer shows. The answer will say if there is none."""
        url = snapshot.links and snapshot.links.url(path, line, end_line)
        self._cited.setdefault(snapshot.id, {})[path] = bool(url)
        return url

    def room(self) -> int:
        """The bytes that are left for an answer's list or text."""
        notices = to_json(self.notices.sentences(found=False))
        frames = sum(len(snapshot.id) + (200 if self.compact else 70) for snapshot in self.snapshots)
        return max(self.max_bytes - _FRAME_BYTES - len(notices) - frames, self.max_bytes // 4)

    def page(self, name: str, items: Iterable[tuple[Key | int, Answer]], more: bool) -> Answer:
        """As many items as fit. Each comes with its key, or with how many results there are up to it."""
        kept: list[Answer] = []
        room = self.room()
        last: Key | int = 0
        for position, item in items:
            room -= len(to_json(item)) + 1
            # A cursor holds a path, in base64.
            if kept and room < (
                0 if isinstance(position, int) else 2 * len(position[2].encode(errors="replace"))
            ):
                more = True
                self.notices.say("byte_limit", limit=self.max_bytes)
                break
            kept.append(item)
            last = position
        cursor = str(last) if isinstance(last, int) else _write_key(last)
        return {name: kept, "truncated": more, **({"next_cursor": cursor} if more else {})}

    def json(self, answer: Answer, *, found: bool = True) -> Reply:
        """An answer in the JSON style, with the commit that it is from."""
        if len(self.snapshots) == 1:
            answer["commit"] = self.snapshots[0].tree.commit
        elif self.snapshots:
            answer["commits"] = {snapshot.id: snapshot.tree.commit for snapshot in self.snapshots}
        self._note_missing_links()
        if notices := self.notices.sentences(found=found):
            answer["notices"] = notices
        return Reply(to_json(answer), frozenset(self.notices.said))

    def text(self, lines: Iterable[str], *notes: str, found: bool = True, is_first: bool = True) -> Reply:
        """A compact answer. Notes, notices and, on a first page, the form of links follow it."""
        self._note_missing_links()
        links = [
            f"link: {snapshot.links.form()}"
            for snapshot in self.snapshots
            if is_first and snapshot.links and any(self._cited.get(snapshot.id, {}).values())
        ]
        notices = self.notices.sentences(found=found, joined=True)
        last = (f"[{printable(note)}]" for note in (*notes, *notices, *links) if note)
        return Reply("\n".join((*lines, *last)).encode(errors="replace"), frozenset(self.notices.said))

    def _note_missing_links(self) -> None:
        unlinked = []
        for snapshot in self.snapshots:
            cited, error = self._cited.get(snapshot.id, {}), snapshot.why_no_links
            if snapshot.links:
                unlinked += [path for path, is_linked in cited.items() if not is_linked]
            # A compact answer promises no link, so it speaks up only if Git failed to give one.
            elif cited and error and not (self.compact and error.code == "no_links"):
                self.notices.say("no_links", reason=error.message)
        if unlinked:
            self.notices.say("unlinked", paths=some_of(unlinked))
