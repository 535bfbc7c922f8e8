"""The server's side of its worker processes."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from siftline.errors import SiftlineError
from siftline.serve.runtime.pool_worker import HEADER_BYTES, Job
from siftline.workers import worker_count

_Result = TypeVar("_Result")
_IDLE_SECONDS = 300
_SURPLUS_IDLE_SECONDS = 3
"""For the workers beyond those that fill the cores, which a burst of slow calls leaves behind."""
_READ_BYTES = 1 << 16
# A spare worker imports the commonest tool while it waits.
_PROGRAM = """
import sys
import siftline.serve.tools.search_code
from siftline.serve.runtime.pool_worker import main
main(int(sys.argv[1]))
"""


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
        self.last_used = time.monotonic()

    async def run(self, job: Job) -> Any:
        await asyncio.get_running_loop().sock_sendall(self.socket, pickle.dumps(job))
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
        /,
        *arguments: Any,
        **keywords: Any,
    ) -> _Result:
        """Raises `TimeoutError` after `seconds`. A timeout or a cancellation kills the worker."""
        worker = self._take()
        self._busy.add(worker)
        running, cores = len(self._busy), worker_count()
        job = Job(function, arguments, keywords, is_alone=running == 1, cores=1 if running > cores else cores)
        try:
            async with asyncio.timeout(seconds):
                result: _Result = await worker.run(job)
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

    def _take(self) -> _Worker:
        while self._idle:
            if (worker := self._idle.pop()).process.poll() is None:
                return worker
            worker.socket.close()
        return _Worker()

    def tend(self) -> None:
        while len(self._idle) > self._spare or (self._idle and self._has_surplus()):
            patience = _SURPLUS_IDLE_SECONDS if self._has_surplus() else _IDLE_SECONDS
            if time.monotonic() < self._idle[0].last_used + patience:
                break
            self._idle.pop(0).kill()
        with suppress(OSError):
            while len(self._idle) + len(self._busy) < self._spare:
                self._idle.insert(0, _Worker())

    def _has_surplus(self) -> bool:
        return len(self._idle) + len(self._busy) > worker_count() + 2

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.kill()
        self._idle.clear()
