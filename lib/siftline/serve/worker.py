"""A worker process: runs one job after another for the server, and ends when the server's end closes.

It has no threads, so a large scan can fork. It keeps each repository's listing, and with it the open index.
"""

import gc
import pickle
import signal
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from siftline.errors import SiftlineError
from siftline.serve.listing import Listing
from siftline.serve.snapshot import Snapshot

HEADER_BYTES = 8


class Job(NamedTuple):
    function: Callable[..., Any]
    arguments: dict[str, Any]
    snapshots: list[Snapshot]
    """The function's first argument, if there are any. A listing that the worker has is left empty."""
    seconds: float


def _run(job: Job, listings: dict[str, Listing]) -> object:
    for snapshot in job.snapshots:
        if snapshot.listing.root:
            listings[snapshot.id] = snapshot.listing
    snapshots = [snapshot._replace(listing=listings[snapshot.id]) for snapshot in job.snapshots]
    try:
        return job.function(snapshots, **job.arguments) if snapshots else job.function(**job.arguments)
    except SiftlineError as error:
        return SiftlineError(error.code, error.message, error.details)
    except Exception as error:
        return SiftlineError("crash", traceback.format_exc(), {"reason": type(error).__name__})


def main(descriptor: int) -> None:
    listings: dict[str, Listing] = {}
    gc.set_threshold(100_000)
    with open(descriptor, "rb") as jobs, open(descriptor, "wb", closefd=False) as results:
        while jobs.peek(1):
            job = pickle.load(jobs)
            # The server kills a late worker. The alarm is for when the server itself was killed.
            signal.alarm(int(job.seconds) + 2)
            result = pickle.dumps(_run(job, listings))
            signal.alarm(0)
            results.write(len(result).to_bytes(HEADER_BYTES) + result)
            results.flush()
