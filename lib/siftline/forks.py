"""One forked worker: its life, and the parent's side of its pipes.

A message is its length and a pickle. An empty one ends the results of a task.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` only adds enums, at 0.5 ms.
import os
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn, TypeVar

from siftline.errors import SiftlineError

Task = TypeVar("Task")
Result = TypeVar("Result")

_PIPE_BYTES = 1 << 20
_READ_BYTES = 96 << 10  # Any more, and each read would map and unmap its buffer.
HEADER = 8
_END_OF_TASK = bytes(HEADER)


class Recipe(NamedTuple):
    """Tells a worker that is standing by how to make the work of its next tasks."""

    directory: str
    make: Callable[[], Callable[[Any], Iterable[Any]]]


def frame(value: object) -> bytes:
    import pickle

    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(HEADER) + data


def _pipe() -> tuple[int, int]:
    import fcntl

    ends = os.pipe()
    with suppress(AttributeError, OSError):  # Linux only, and only within the account's quota.
        fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return ends


def _follow(recipe: Recipe) -> Callable[[Any], Iterable[Any]]:
    try:
        os.chdir(recipe.directory)
        return recipe.make()
    except Exception:  # The parent fails in the same way, and so sends no task.
        return lambda task: recipe.make()(task)


def _serve(work: Callable[[Task], Iterable[Result]], tasks_fd: int, results_fd: int) -> NoReturn:
    """A worker's life. It ends when its pipes close, so it cannot outlive the parent."""
    import pickle

    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # A reader of the parent's output must not have to wait for this process to die.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for fd in {1, 2} - {tasks_fd, results_fd}:
            os.dup2(nowhere, fd)
        with open(tasks_fd, "rb") as tasks, open(results_fd, "wb") as results:
            while size := int.from_bytes(tasks.read(HEADER)):
                if isinstance(task := pickle.loads(tasks.read(size)), Recipe):
                    work = _follow(task)
                    continue
                try:
                    for result in work(task):
                        results.write(frame(result))
                except Exception as error:
                    results.write(frame(error))
                results.write(_END_OF_TASK)
                results.flush()
    finally:
        os._exit(0)


class Worker:
    """The parent's side of one worker. Neither reading nor writing ever blocks."""

    def __init__(self, work: Callable[[Task], Iterable[Result]], others: list["Worker"]) -> None:
        tasks, self.tasks_fd = _pipe()
        self.results_fd, results = _pipe()
        self.pid = os.fork()
        if not self.pid:
            for worker in (self, *others):
                worker.close()
            _serve(work, tasks, results)
        os.close(tasks)
        os.close(results)
        os.set_blocking(self.tasks_fd, False)
        self.unsent = bytearray()
        self.partial = bytearray()
        self.messages: deque[bytearray] = deque()
        self.held = 0
        self.unfinished = 0

    def send(self) -> None:
        with suppress(BlockingIOError, BrokenPipeError):  # `receive` reports a worker's death.
            del self.unsent[: os.write(self.tasks_fd, self.unsent)]

    def receive(self) -> None:
        data = os.read(self.results_fd, _READ_BYTES)
        if not data:
            raise SiftlineError("worker_died", "a worker process was killed, so the answer is incomplete")
        partial = self.partial
        partial += data
        self.held += len(data)
        while len(partial) >= HEADER and len(partial) >= (end := HEADER + int.from_bytes(partial[:HEADER])):
            self.messages.append(partial[HEADER:end])
            if end == HEADER:
                self.unfinished -= 1
            del partial[:end]

    def stop(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        self.close()

    def close(self) -> None:
        os.close(self.tasks_fd)
        os.close(self.results_fd)


def is_collected(pid: int) -> bool:
    try:
        return os.waitpid(pid, os.WNOHANG)[0] == pid
    except ChildProcessError:
        return True
