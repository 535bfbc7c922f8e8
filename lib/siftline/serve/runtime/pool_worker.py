"""A worker process: runs one job after another for the server, and ends when the server's end closes.

It has no threads, so a stage can fork. It keeps what the stages cache, such as an open index.
"""

import fcntl
import gc
import os
import pickle
import signal
import socket
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from siftline.errors import SiftlineError
from siftline.workers import keep_workers

HEADER_BYTES = 8


class Job(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    is_alone: bool
    """Whether no other job is running. Only then is a second core worth keeping a process for."""
    cores: int
    """How many it may use. A fork only wastes time once other jobs fill them all."""


def _run(job: Job) -> object:
    keep_workers(job.is_alone)
    os.environ["SIFTLINE_WORKERS"] = str(job.cores)
    try:
        return job.function(*job.arguments, **job.keywords)
    except SiftlineError as error:
        return SiftlineError(error.code, error.message, error.details)
    except Exception as error:
        return SiftlineError("crash", traceback.format_exc(), {"reason": type(error).__name__})


def main(descriptor: int) -> None:
    channel = socket.socket(fileno=descriptor)

    def die_if_abandoned(*_: object) -> None:
        with suppress(BlockingIOError):
            if not channel.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT):
                os.killpg(os.getpid(), signal.SIGKILL)

    gc.set_threshold(100_000)
    signal.signal(signal.SIGIO, die_if_abandoned)
    fcntl.fcntl(channel, fcntl.F_SETOWN, os.getpid())
    with suppress(ConnectionError, EOFError, pickle.UnpicklingError), channel.makefile("rb") as jobs:
        while True:
            job = pickle.load(jobs)
            # During a job, SIGIO tells of a server that was killed and so could not kill us.
            fcntl.fcntl(channel, fcntl.F_SETFL, os.O_ASYNC)
            die_if_abandoned()
            result = pickle.dumps(_run(job))
            fcntl.fcntl(channel, fcntl.F_SETFL, 0)
            channel.sendall(len(result).to_bytes(HEADER_BYTES) + result)
