"""Packs spans into requests, leaving out the questions whose scores are cached."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from siftline.errors import SiftlineError
from siftline.judge.jev import prompts, wire
from siftline.judge.jev.limits import Limits
from siftline.judge.question import Layout, Question, Scored
from siftline.judge.score_cache import NUMBER, ScoreCache, keys_for
from siftline.records import Record

_MOST_CACHED = 256
"""A run of cached spans is given out once it is this long, so that an early stop can end it."""


class Slot(NamedTuple):
    """Where an answer belongs: in a span's scores, and in the cache."""

    scores: list[float]
    ask: int
    key: bytes


class Request:
    def __init__(self, question: Question, layout: Layout) -> None:
        self.state = prompts.state_for(question)
        self.questions: dict[str, Any] = {}
        self.slots: dict[str, Slot] = {}
        self.completes: Scored = []
        """The spans that have all their scores once this and the earlier requests are answered."""
        if layout == "shared":
            self.state["candidates"] = {}


class Packer(NamedTuple):
    question: Question
    model: str
    layout: Layout
    limits: Limits
    cache: ScoreCache
    service: str
    """The base URL, since two services may give one name to different models."""

    def size(self, request: Request) -> int:
        return len(wire.request_body(self.model, request.state, request.questions))

    def requests(self, spans: Iterator[Record]) -> Iterator[Request]:
        """A request with no questions stands for spans that are wholly cached."""
        while True:
            request = Request(self.question, self.layout)
            size = empty = self.size(request)
            asked = 0
            for span in spans:
                scores, slots = self._look_up(span)
                for slot in slots:
                    added = self._add(request, span, f"c{asked}", slot, self.limits.max_request_bytes - size)
                    if not added and request.questions:
                        yield request
                        request, size, asked = Request(self.question, self.layout), empty, 0
                        added = self._add(request, span, "c0", slot, self.limits.max_request_bytes - size)
                    if not added:
                        raise self._too_large(span)
                    size += added
                request.completes.append((span, scores))
                if slots:
                    asked += 1
                if asked == self.limits.batch_size or len(request.completes) - asked == _MOST_CACHED:
                    break
            if not request.completes:
                return
            yield request

    def _look_up(self, span: Record) -> tuple[list[float], list[Slot]]:
        asks = range(len(self.question.asks()))
        texts = [wire.as_json(prompts.question_for(span, self.question, ask, None)).decode() for ask in asks]
        keys = keys_for((self.service, self.model, self.layout, prompts.state_for(self.question)), texts)
        found = self.cache.get(keys)
        scores = [NUMBER.unpack(found[key])[0] if key in found else 0.0 for key in keys]
        return scores, [Slot(scores, ask, key) for ask, key in enumerate(keys) if key not in found]

    def _add(self, request: Request, span: Record, label: str, slot: Slot, room: int) -> int:
        """Add a question if it fits. Returns the bytes that it takes, or 0."""
        shared = self.layout == "shared"
        name = f"{label}_{slot.ask}"
        pointer = f"candidates.{label}" if shared else None
        entry = {name: prompts.question_for(span, self.question, slot.ask, pointer)}
        fresh = shared and label not in request.state["candidates"]
        candidate = {label: prompts.candidate_for(span)} if fresh else {}
        # An entry loses its two braces and gains a comma.
        size = sum(len(wire.as_json(part)) - 1 for part in (entry, candidate) if part)
        if size > room:
            return 0
        request.questions |= entry
        request.slots[name] = slot
        if candidate:
            request.state["candidates"] |= candidate
        return size

    def _too_large(self, span: Record) -> SiftlineError:
        where = f"{span['path']} line {span.get('line', 1)}" if "path" in span else "a record"
        return SiftlineError(
            "request_too_large",
            f"{where} and its question do not fit in a request of {self.limits.max_request_bytes:,} bytes;"
            " shorten the context or instructions, or raise --max-request-bytes",
        )
