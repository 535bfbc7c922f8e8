"""Keeps several requests to Jev going, and gives their answers back in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import cache
from threading import Event, Semaphore

from siftline.errors import SiftlineError
from siftline.judge.background import in_background
from siftline.judge.jev import prompts, wire
from siftline.judge.jev.limits import Budget, Limits, check_settings
from siftline.judge.jev.packing import Packer, Request
from siftline.judge.question import Cost, Layout, Question, Scored
from siftline.judge.score_cache import NUMBER, ScoreCache
from siftline.records import Record

_POLL_SECONDS = 0.05
_MOVING_NAMES = ("-latest", "-preview")


class JevBackend:
    """One query's worth of budget. `connect` is called when a request is first needed.

    Scores are cached under `service`, if that is given and the model's name is pinned.
    """

    name = "jev"
    remote = True

    def __init__(
        self,
        connect: Callable[[], wire.Evaluator],
        model: str,
        layout: Layout,
        limits: Limits,
        *,
        service: str | None = None,
        cancel: Event | None = None,
    ) -> None:
        check_settings(limits, layout)
        self.limits = limits._asdict()
        self._connect = cache(connect)
        self._model, self._layout, self._limits = model, layout, limits
        self._service = service or ""
        self._cache = ScoreCache(enabled=bool(service) and not model.endswith(_MOVING_NAMES))
        self._cancel = cancel or Event()
        self._budget = Budget(limits)
        self._permits = Semaphore(limits.concurrency)

    def accept(self, question: Question) -> None:
        wire.as_json([self._model, question.context])

    def cost(self, question: Question, spans: Iterable[Record]) -> Cost:
        packer, spans = self._packer(question), list(spans)
        requests = [request for request in packer.requests(iter(spans)) if request.questions]
        asked = {id(slot.scores) for request in requests for slot in request.slots.values()}
        size = sum(map(packer.size, requests))
        fits = self._budget.allows(len(requests), size)
        return Cost([self._model], len(spans) - len(asked), len(requests), size, fits)

    def prompt(self, question: Question) -> dict[str, str]:
        return {"version": prompts.VERSION, "layout": self._layout, "task": prompts.task_for(question.task)}

    def score(
        self, question: Question, spans: Iterator[Record], stops_early: bool
    ) -> Generator[Scored, None, None]:
        packer = self._packer(question)
        requests = packer.requests(spans)
        in_flight: deque[tuple[Request, Future[None]]] = deque()
        stop = Event()
        # The first answer may settle an early stop, so nothing is paid for beside it.
        width = 1 if stops_early else self._limits.concurrency
        try:
            while True:
                while (
                    len(in_flight) < width
                    and not _any_failed(in_flight)
                    and (request := next(requests, None))
                ):
                    self._check_cancel()
                    in_flight.append((request, self._start(request, packer.size(request), stop)))
                if not in_flight:
                    return
                request, done = in_flight.popleft()
                while not wait([done], _POLL_SECONDS).done:
                    self._check_cancel()
                self._check_cancel()
                done.result()
                yield request.completes
                width = self._limits.concurrency
        finally:
            stop.set()

    def usage(self) -> dict[str, int]:
        return dict(self._budget.spent)

    def _packer(self, question: Question) -> Packer:
        return Packer(question, self._model, self._layout, self._limits, self._cache, self._service)

    def _check_cancel(self) -> None:
        if self._cancel.is_set():
            raise wire.cancelled()

    def _start(self, request: Request, size: int, stop: Event) -> Future[None]:
        """A failure is kept in the future, since it does not count if the query stops before it."""
        done: Future[None] = Future()
        if not request.questions:
            done.set_result(None)
            return done
        evaluator = self._connect()

        def run() -> None:
            try:
                self._ask(evaluator, request, size, stop)
            finally:
                self._permits.release()

        # Requests that an early stop left behind still count against the concurrency.
        while not self._permits.acquire(timeout=_POLL_SECONDS):
            self._check_cancel()
        try:
            self._budget.charge(size)
        except SiftlineError as error:
            self._permits.release()
            done.set_exception(error)
            return done
        return in_background(run)

    def _ask(self, evaluator: wire.Evaluator, request: Request, size: int, stop: Event) -> None:
        paid = True

        def before_attempt() -> None:
            nonlocal paid
            if stop.is_set():
                raise wire.cancelled()
            if not paid:
                self._budget.charge(size)
            paid = False

        response = evaluator.evaluate(
            request.state, request.questions, before_attempt=before_attempt, cancel=stop
        )
        wire.check_response(response, request.questions)
        self._budget.add_tokens(wire.token_counts(response))
        for name, slot in request.slots.items():
            slot.scores[slot.ask] = float(response["answers"][name]["noul"])
        self._cache.put({slot.key: NUMBER.pack(slot.scores[slot.ask]) for slot in request.slots.values()})


def _any_failed(in_flight: deque[tuple[Request, Future[None]]]) -> bool:
    return any(done.done() and done.exception() for _, done in in_flight)
