"""Runs a stage's work on every core, and keeps its results in order.

Workers are forks, so the work may be any closure; tasks and results are pickled. The parent is one of
them whenever it would otherwise wait. Nothing is forked until the work has run long enough to pay for it,
nor in a process that has threads.
"""

import _thread
import os
import select
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from siftline.errors import SiftlineError
from siftline.forks import HEADER, Recipe, Worker, frame, is_collected

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_WORKERS = 8
_SOLO_SECONDS = 0.001
_TASKS_WORTH_A_FORK = 3
_TASKS_EACH = 3
_MAX_OWN_AHEAD = 16
_MAX_TASKS_AHEAD = 256
_MAX_BYTES_AHEAD = 8 << 20
_dying: list[int] = []


def worker_count() -> int:
    """`$SIFTLINE_WORKERS`, else the cores that this process may use."""
    if setting := os.environ.get("SIFTLINE_WORKERS"):
        if not setting.isdecimal() or not 1 <= int(setting) <= 256:
            raise SiftlineError("invalid_setting", "SIFTLINE_WORKERS must be a number from 1 to 256")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_WORKERS)


class _Standby:
    """The workers that a long-lived process keeps between searches. A fork costs it about 6 ms."""

    def __init__(self) -> None:
        self.is_allowed = False
        self.workers: list[Worker] = []
        self.wanted = 0
        self.recipe: object = None

    def take(self, recipe: object, count: int) -> "list[Worker]":
        if recipe is None or recipe is not self.recipe or len(self.workers) != count:
            return []
        workers, self.workers = self.workers, []
        return workers


_standby = _Standby()


def _forget_standby() -> None:
    """A fork must not keep its parent's workers alive, nor use them."""
    for worker in _standby.workers:
        worker.close()
    _standby.is_allowed, _standby.workers, _standby.wanted = False, [], 0


os.register_at_fork(after_in_child=_forget_standby)


def keep_workers(keeps: bool = True) -> None:
    """From now on, keep the workers of a stage that can be set up by a recipe for its next run, or do not."""
    _standby.is_allowed = keeps
    while _standby.workers and not keeps:
        worker = _standby.workers.pop()
        worker.stop()
        _dying.append(worker.pid)


def restore_workers() -> None:
    """Between searches, replace the kept workers that a search ended by stopping early."""
    while len(_standby.workers) < _standby.wanted:
        _standby.workers.append(Worker(lambda task: (), []))


def send_recipe(make: Callable[[], Callable[[Task], Iterable[Result]]]) -> object:
    """Let the workers that stand by make their work while the caller does. `in_parallel` takes the result."""
    if not _standby.is_allowed:
        return None
    try:
        message = frame(Recipe(os.getcwd(), make))
    except Exception:  # Work that cannot be pickled goes to forks.
        return None
    for worker in _standby.workers[:]:
        if is_collected(worker.pid):
            _standby.workers.remove(worker)
            worker.close()
        else:
            worker.unsent += message
            worker.send()
    _standby.recipe = make
    return make


def in_lists(items: Iterable[Task], size: int) -> Iterator[list[Task]]:
    """Items in lists of at most a size, as tasks or results that are worth sending."""
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def in_parallel(
    work: Callable[[Task], Iterable[Result]], tasks: Iterable[Task], recipe: object = None
) -> Generator[Result, None, None]:
    """The results of `work(task)` for each task in turn, in bounded memory.

    Each result is one message, so it should be worth sending: a list, not a single record. An empty list
    may be dropped: a long task gives one now and then, so that the parent can keep the others supplied.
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
                workers: list[Worker] = []
                for _ in range(count - 1):
                    workers.append(Worker(work, workers))
                with _Pool(work, workers, keeps_workers=recipe is not None) as pool:
                    yield from pool.run(chain(ahead, tasks))
            return
        start = time.perf_counter()
        yield from work(task)
        spent += time.perf_counter() - start


class _Own(Generic[Result]):
    """A task that the parent runs itself, rather than wait for a worker."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.pending: Iterator[Result] | None = iter(results)
        self.ready: deque[Result | Exception] = deque()

    def step(self) -> None:
        try:
            if (result := next(self.pending or iter(()))) != []:
                self.ready.append(result)
        except Exception as error:
            self.pending = None
            if not isinstance(error, StopIteration):
                self.ready.append(error)


class _Pool(Generic[Task, Result]):
    def __init__(
        self, work: Callable[[Task], Iterable[Result]], workers: list[Worker], keeps_workers: bool
    ) -> None:
        import pickle

        self.loads = pickle.loads
        self.work = work
        self.workers = workers
        self.keeps_workers = keeps_workers
        self.turns: deque[Worker | _Own[Result]] = deque()
        self.own: _Own[Result] = _Own(())
        self.own_ahead = 0
        """How many of the parent's results wait for their turn."""

    def __enter__(self) -> "_Pool[Task, Result]":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self.keeps_workers:
            _standby.wanted = len(self.workers)
        if self.keeps_workers and not failure:
            self.workers, _standby.workers = _standby.workers, self.workers
            _standby.recipe = None
        for worker in self.workers:
            worker.stop()
        # A process takes milliseconds to die, so these are left for the next pool to collect.
        _dying[:] = [*(pid for pid in _dying if not is_collected(pid)), *(each.pid for each in self.workers)]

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
                head.held -= HEADER + len(message)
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
                worker.unsent += frame(next(tasks))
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
