"""The server's side of its worker processes."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from siftline.errors import SiftlineError
from siftline.serve.listing import Listing
from siftline.serve.scan import Share
from siftline.serve.snapshot import Snapshot
from siftline.serve.worker import HEADER_BYTES, Job
from siftline.workers import worker_count

_Result = TypeVar("_Result")
_IDLE_SECONDS = 300
_FILES_A_SHARE = 50
_READ_BYTES = 1 << 16
_PROGRAM = "import sys; from siftline.serve import browse, search, worker; worker.main(int(sys.argv[1]))"


class _Worker:
    def __init__(self) -> None:
        self.socket, theirs = socket.socketpair()
        self.socket.setblocking(False)
        with theirs:
            # -P keeps the working directory, which may be the served tree, out of the import path.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.listings: WeakValueDictionary[str, Listing] = WeakValueDictionary()
        self.last_used = time.monotonic()

    async def run(self, job: Job) -> Any:
        lean = [
            s._replace(listing=Listing()) if self.listings.get(s.id) is s.listing else s
            for s in job.snapshots
        ]
        self.listings.update((snapshot.id, snapshot.listing) for snapshot in job.snapshots)
        await asyncio.get_running_loop().sock_sendall(self.socket, pickle.dumps(job._replace(snapshots=lean)))
        data = bytearray()
        while len(data) < HEADER_BYTES + int.from_bytes(data[:HEADER_BYTES]):
            if not (more := await asyncio.get_running_loop().sock_recv(self.socket, _READ_BYTES)):
                raise ConnectionError
            data += more
        self.last_used = time.monotonic()
        return pickle.loads(data[HEADER_BYTES:])

    def kill(self) -> None:
        """Kill it with whatever it has forked."""
        with suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.socket.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(0.05)


class Pool:
    """Workers are started as calls need them, so a slow call holds up no other."""

    def __init__(self, spare: int = 0) -> None:
        """`spare` workers stay for good. Others end when they have long been idle."""
        self._spare = spare
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    async def run(
        self,
        function: Callable[..., _Result],
        seconds: float,
        snapshots: Sequence[Snapshot] = (),
        /,
        **arguments: Any,
    ) -> _Result:
        """Raises `TimeoutError` after `seconds`. A timeout or a cancellation kills the worker."""
        worker = self._take()
        self._busy.add(worker)
        try:
            async with asyncio.timeout(seconds):
                result: _Result = await worker.run(Job(function, arguments, list(snapshots)))
        except ConnectionError:
            worker.kill()
            raise SiftlineError(
                "worker_died", "the worker process was killed, so there is no answer"
            ) from None
        except BaseException:
            worker.kill()
            raise
        finally:
            self._busy.discard(worker)
        self._idle.append(worker)
        if isinstance(result, SiftlineError):
            raise result
        return result

    async def share(
        self,
        function: Callable[..., _Result],
        seconds: float,
        snapshots: Sequence[Snapshot],
        /,
        **arguments: Any,
    ) -> list[_Result]:
        """Run a share of a job on each free core that has a worker at hand, if there are two or more."""
        worth = sum(len(snapshot.listing.files) for snapshot in snapshots) // _FILES_A_SHARE
        if (count := min(len(self._idle), worker_count() - len(self._busy), worth)) < 2:
            return []
        jobs = (
            self.run(function, seconds, snapshots, share=Share(n, count), **arguments) for n in range(count)
        )
        results = await asyncio.gather(*jobs, return_exceptions=True)
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return cast(list[_Result], results)

    def _take(self) -> _Worker:
        while self._idle:
            if (worker := self._idle.pop()).process.poll() is None:
                return worker
            worker.socket.close()
        return _Worker()

    def tend(self) -> None:
        while len(self._idle) > self._spare and self._idle[0].last_used < time.monotonic() - _IDLE_SECONDS:
            self._idle.pop(0).kill()
        with suppress(OSError):
            while len(self._idle) + len(self._busy) < self._spare:
                self._idle.insert(0, _Worker())

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.kill()
        self._idle.clear()
