"""Notices where a live input, such as that of `tail -f`, pauses. What came before is then judged at once."""

import time
from collections.abc import Iterable, Iterator
from queue import Empty, SimpleQueue
from threading import Thread
from typing import cast

from siftline.records import Record

PATIENCE_SECONDS = 0.5
"""How long a span waits in all for others to share its batch."""
_READ_AHEAD = 20_000


class _BeforePause(dict[str, object]):
    """A span after which the input paused. Its keys are unchanged, so no output shows the mark."""


def precedes_pause(span: object) -> bool:
    return type(span) is _BeforePause


def until_pause(spans: Iterable[Record]) -> Iterator[Record]:
    for span in spans:
        yield span
        if precedes_pause(span):
            return


def marking_pauses(records: Iterable[Record]) -> Iterator[Record]:
    """The same records, which a thread reads. Each is held until the next one comes or patience ends."""
    arrivals: SimpleQueue[Record | Exception | None] = SimpleQueue()
    Thread(target=_read, args=(records, arrivals), daemon=True).start()
    held, patience = arrivals.get(), PATIENCE_SECONDS
    while held is not None:
        if isinstance(held, Exception):
            raise held
        # Only a real wait counts, so a pipe that is faster than the judge never pauses.
        started = time.monotonic() if arrivals.empty() else None
        try:
            following = arrivals.get(timeout=max(patience, 0))
        except Empty:
            yield cast(Record, _BeforePause(held))
            held, patience = arrivals.get(), PATIENCE_SECONDS
        else:
            if started is not None:
                patience -= time.monotonic() - started
            yield held
            held = following


def _read(records: Iterable[Record], arrivals: SimpleQueue[Record | Exception | None]) -> None:
    try:
        for record in records:
            arrivals.put(record)
            # `queue.Queue` could do the bounding, but it takes a lock in Python for each record.
            while arrivals.qsize() > _READ_AHEAD:
                time.sleep(0.01)
        arrivals.put(None)
    except Exception as error:
        arrivals.put(error)
