"""Follows a stdin that stays open, as that of `tail -f` does, and answers as its lines arrive."""

import io
import math
import os
import select
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, cast

from siftline.chunk import chunk_file
from siftline.errors import SiftlineError
from siftline.intentgrep.invocation import SIZES, Request
from siftline.judge import Backend, judge
from siftline.judge.pauses import PATIENCE_SECONDS, marking_pauses
from siftline.records import STDIN, Record


def can_follow(request: Request) -> bool:
    """A paid run, a limit that was set, and any output that sums the input up need the whole input first."""
    return (
        request.backend == "local"
        and request.sizes == SIZES["local"]
        and list(request.discovery.paths) == [STDIN]
        and request.chunking.unit == "line"
        and request.output.mode in ("lines", "quiet")
        and not request.output.ranked
    )


class Stdin(io.RawIOBase):
    """Standard input, which seems to end once it has kept its reader waiting too long, until `resume`."""

    def __init__(self) -> None:
        self.is_paused = False
        self._patience: float | None = None
        self._again: BinaryIO | None = None

    def resume(self, already_read: BinaryIO) -> BinaryIO:
        """The whole input from its start, with no end but the real one."""
        self._again = already_read
        return cast(BinaryIO, self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._again:
            data = self._again.read(len(buffer)) or os.read(0, len(buffer))
        else:
            data = b"" if self._pauses() else os.read(0, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _pauses(self) -> bool:
        # The wait for the first bytes does not count.
        if self._patience is None:
            self._patience = PATIENCE_SECONDS
        elif not self.is_paused:
            started = time.monotonic()
            self.is_paused = not select.select([0], [], [], max(self._patience, 0))[0]
            self._patience -= time.monotonic() - started
        return self.is_paused


def follow(
    file: BinaryIO, request: Request, backend: Backend, say: Callable[[str], None]
) -> Iterator[Record]:
    """The hits, and the lines around them as `context` records. It ends as soon as -m or -q allows."""
    selection = request.selection
    spans = marking_pauses(_spans(chunk_file(STDIN, file, request.chunking), request, say))
    every_line = selection._replace(keep_all=True, max_count=None, limit=None)
    before, after = request.output.context or (0, 0)
    limits = [limit for limit in (selection.limit, selection.max_count) if limit is not None]
    hits_left = min(limits, default=math.inf)
    earlier: deque[Record] = deque(maxlen=before)
    context_left = 0
    for span in judge(spans, request.question, backend, every_line) if hits_left else ():
        if span["type"] != "span":
            continue
        context = Record(
            type="context", path=STDIN, line=span["line"], end_line=span["line"], text=span["text"]
        )
        if span.get("selected") and hits_left:
            yield from earlier
            yield {**context, "type": "span", "score": span["score"]}
            earlier.clear()
            hits_left, context_left = hits_left - 1, after
        elif context_left:
            yield context
            context_left -= 1
        else:
            earlier.append(context)
        if not hits_left and not context_left:
            return


def _spans(records: Iterable[Record], request: Request, say: Callable[[str], None]) -> Iterator[Record]:
    for record in records:
        if record["type"] == "span":
            yield record
        elif record["code"] == "rows_without_text":
            say(record["message"])
        else:
            raise SiftlineError(record["code"], f"{request.output.label}: {record['message']}")
