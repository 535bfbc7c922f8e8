"""Runs a stage's work on every core, and keeps its results in order.

Workers are forks, so the work may be any closure; tasks and results are pickled. The parent is one of
them whenever it would otherwise wait. Nothing is forked until the work has run long enough to pay for it,
nor in a process that has threads.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` only adds enums, at 0.5 ms.
import _thread
import os
import select
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

from siftline.errors import SiftlineError

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_WORKERS = 8
_SOLO_SECONDS = 0.001
_TASKS_WORTH_A_FORK = 3
_TASKS_EACH = 3
_MAX_OWN_AHEAD = 16
_MAX_TASKS_AHEAD = 256
_MAX_BYTES_AHEAD = 8 << 20
_PIPE_BYTES = 1 << 20
_READ_BYTES = 96 << 10  # Any more, and each read would map and unmap its buffer.
_HEADER = 8
_END_OF_TASK = bytes(_HEADER)
_dying: list[int] = []


def worker_count() -> int:
    """`$SIFTLINE_WORKERS`, else the cores that this process may use."""
    if setting := os.environ.get("SIFTLINE_WORKERS"):
        if not setting.isdecimal() or not 1 <= int(setting) <= 256:
            raise SiftlineError("invalid_setting", "SIFTLINE_WORKERS must be a number from 1 to 256")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_WORKERS)


class _Recipe(NamedTuple):
    """Tells a worker that is standing by how to make the work of its next tasks."""

    directory: str
    make: Callable[[], Callable[[Any], Iterable[Any]]]


class _Standby:
    """The workers that a long-lived process keeps between searches. A fork costs it about 6 ms."""

    def __init__(self) -> None:
        self.is_allowed = False
        self.workers: list[_Worker] = []
        self.recipe: object = None

    def take(self, recipe: object, count: int) -> "list[_Worker]":
        if recipe is None or recipe is not self.recipe or len(self.workers) != count:
            return []
        workers, self.workers = self.workers, []
        return workers


_standby = _Standby()


def keep_workers() -> None:
    """From now on, keep the workers of a stage that can be set up by a recipe, for its next run."""
    _standby.is_allowed = True


def send_recipe(make: Callable[[], Callable[[Task], Iterable[Result]]]) -> object:
    """Let the workers that stand by make their work while the caller does. `in_parallel` takes the result."""
    if not _standby.is_allowed:
        return None
    try:
        message = _frame(_Recipe(os.getcwd(), make))
    except Exception:  # Work that cannot be pickled goes to forks.
        return None
    for worker in _standby.workers[:]:
        if _is_collected(worker.pid):
            _standby.workers.remove(worker)
            worker.close()
        else:
            worker.unsent += message
            worker.send()
    _standby.recipe = make
    return make


def in_parallel(
    work: Callable[[Task], Iterable[Result]], tasks: Iterable[Task], recipe: object = None
) -> Generator[Result, None, None]:
    """The results of `work(task)` for each task in turn, in bounded memory.

    Each result is one message, so it should be worth sending: a list, not a single record.
    """
    tasks = iter(tasks)
    count = worker_count()
    spent = 0.0
    for task in tasks:
        if spent > _SOLO_SECONDS / 4 and (ready := _standby.take(recipe, count - 1)):
            with _Pool(work, ready, keeps_workers=True) as pool:
                yield from pool.run(chain([task], tasks))
            return
        if spent > _SOLO_SECONDS and count > 1 and not _thread._count():
            ahead = [task, *islice(tasks, _TASKS_WORTH_A_FORK - 1)]
            if len(ahead) < _TASKS_WORTH_A_FORK and spent < 10 * _SOLO_SECONDS:
                yield from chain.from_iterable(map(work, ahead))
            else:
                workers: list[_Worker] = []
                for _ in range(count - 1):
                    workers.append(_Worker(work, workers))
                with _Pool(work, workers, keeps_workers=recipe is not None) as pool:
                    yield from pool.run(chain(ahead, tasks))
            return
        start = time.perf_counter()
        yield from work(task)
        spent += time.perf_counter() - start


def _frame(value: object) -> bytes:
    import pickle

    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(_HEADER) + data


def _pipe() -> tuple[int, int]:
    import fcntl

    ends = os.pipe()
    with suppress(AttributeError, OSError):  # Linux only, and only within the account's quota.
        fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return ends


def _follow(recipe: _Recipe) -> Callable[[Any], Iterable[Any]]:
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
            while size := int.from_bytes(tasks.read(_HEADER)):
                if isinstance(task := pickle.loads(tasks.read(size)), _Recipe):
                    work = _follow(task)
                    continue
                try:
                    for result in work(task):
                        results.write(_frame(result))
                except Exception as error:
                    results.write(_frame(error))
                results.write(_END_OF_TASK)
                results.flush()
    finally:
        os._exit(0)


class _Worker:
    """The parent's side of one worker. Neither reading nor writing ever blocks."""

    def __init__(self, work: Callable[[Task], Iterable[Result]], others: list["_Worker"]) -> None:
        tasks, self.tasks_fd = _pipe()
        self.results_fd, results = _pipe()
        self.pid = os.fork()
        if not self.pid:
            for worker in (self, *others, *_standby.workers):
                worker.close()
            _standby.is_allowed, _standby.workers = False, []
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
        while len(partial) >= _HEADER and len(partial) >= (
            end := _HEADER + int.from_bytes(partial[:_HEADER])
        ):
            self.messages.append(partial[_HEADER:end])
            self.unfinished -= end == _HEADER
            del partial[:end]

    def stop(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        self.close()

    def close(self) -> None:
        os.close(self.tasks_fd)
        os.close(self.results_fd)


class _Own(Generic[Result]):
    """A task that the parent runs itself, rather than wait for a worker."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.pending: Iterator[Result] | None = iter(results)
        self.ready: deque[Result | Exception] = deque()

    def step(self) -> None:
        try:
            self.ready.append(next(self.pending or iter(())))
        except Exception as error:
            self.pending = None
            if not isinstance(error, StopIteration):
                self.ready.append(error)


class _Pool(Generic[Task, Result]):
    def __init__(
        self, work: Callable[[Task], Iterable[Result]], workers: list[_Worker], keeps_workers: bool
    ) -> None:
        import pickle

        self.loads = pickle.loads
        self.work = work
        self.workers = workers
        self.keeps_workers = keeps_workers
        self.turns: deque[_Worker | _Own[Result]] = deque()
        self.own: _Own[Result] = _Own(())
        self.own_ahead = 0
        """How many of the parent's results wait for their turn."""

    def __enter__(self) -> "_Pool[Task, Result]":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self.keeps_workers and not failure:
            self.workers, _standby.workers = _standby.workers, self.workers
            _standby.recipe = None
        for worker in self.workers:
            worker.stop()
        # A process takes milliseconds to die, so these are left for the next pool to collect.
        _dying[:] = [*(pid for pid in _dying if not _is_collected(pid)), *(each.pid for each in self.workers)]

    def run(self, tasks: Iterator[Task]) -> Iterator[Result]:
        while self._deal(tasks):
            if not self._exchange(wait=False) and not self._help(tasks):
                self._exchange(wait=True)
            for result in self._in_turn():
                if isinstance(result, Exception):
                    raise result
                yield result

    def _in_turn(self) -> Iterator[Any]:
        while self.turns:
            head = self.turns[0]
            if isinstance(head, _Own):
                if head.ready:
                    self.own_ahead -= 1
                    yield head.ready.popleft()
                elif head.pending:
                    return
                else:
                    self.turns.popleft()
            elif not head.messages:
                return
            else:
                message = head.messages.popleft()
                head.held -= _HEADER + len(message)
                if message:
                    yield self.loads(message)
                else:
                    self.turns.popleft()

    def _help(self, tasks: Iterator[Task]) -> bool:
        """Work out one more result here. False if there is no task, or no room for a result."""
        if self.own_ahead >= _MAX_OWN_AHEAD and self.turns[0] is not self.own:
            return False
        if not self.own.pending:
            if len(self.turns) >= _MAX_TASKS_AHEAD or not (taken := list(islice(tasks, 1))):
                return False
            self.own = _Own(chain.from_iterable(map(self.work, taken)))
            self.turns.append(self.own)
        before = len(self.own.ready)
        self.own.step()
        self.own_ahead += len(self.own.ready) - before
        return True

    def _deal(self, tasks: Iterator[Task]) -> bool:
        """Keep every worker supplied. False when no task is left to wait for."""
        while len(self.turns) < _MAX_TASKS_AHEAD:
            worker = min(self.workers, key=lambda worker: worker.unfinished)
            if worker.unfinished >= _TASKS_EACH:
                break
            try:
                worker.unsent += _frame(next(tasks))
            except StopIteration:
                break
            worker.unfinished += 1
            worker.send()
            self.turns.append(worker)
        return bool(self.turns)

    def _exchange(self, wait: bool) -> bool:
        """Serve the pipes that are ready, if any. A worker that is far ahead of its turn is left to block."""
        poll = select.poll()
        actions = {}
        for worker in self.workers:
            if worker.unsent:
                poll.register(worker.tasks_fd, select.POLLOUT)
                actions[worker.tasks_fd] = worker.send
            if worker is self.turns[0] or worker.held < _MAX_BYTES_AHEAD:
                poll.register(worker.results_fd, select.POLLIN)
                actions[worker.results_fd] = worker.receive
        ready = poll.poll(None if wait else 0)
        for fd, _ in ready:
            actions[fd]()
        return bool(ready)


def _is_collected(pid: int) -> bool:
    try:
        return os.waitpid(pid, os.WNOHANG)[0] == pid
    except ChildProcessError:
        return True
