"""The local models as a back end."""

from collections.abc import Generator, Iterator, Sequence
from itertools import islice

from siftline import __version__
from siftline.errors import SiftlineError
from siftline.judge.local.judging import LocalJudge, Passage
from siftline.judge.question import Cost, Question, Scored
from siftline.records import Record

_FIRST_BATCH = 32
_BATCH = 512


class LocalBackend:
    name = "local"
    remote = False

    def __init__(
        self, model: str | None = None, *, cache: bool = True, max_candidates: int | None = None
    ) -> None:
        self.limits = {} if max_candidates is None else {"max_candidates": max_candidates}
        self._judge = LocalJudge(model, cache=cache)

    def accept(self, question: Question) -> None:
        if question.instructions is not None or question.context is not None:
            message = "the local judge cannot follow instructions; put them in the condition, or use Jev"
            raise SiftlineError("unsupported_option", message)

    def cost(self, question: Question, spans: Sequence[Record]) -> Cost:
        passages = list(map(_passage, spans))
        calls = [(text, task, passages, question.profile) for text, task in question.asks()]
        models = sorted({model for call in calls for model in self._judge.models(*call)})
        return Cost(models, min((self._judge.cached(*call) for call in calls), default=0))

    def prompt(self) -> dict[str, str]:
        return {"version": f"local-{__version__}", "layout": "isolated"}

    def score(
        self, question: Question, spans: Iterator[Record], stops_early: bool
    ) -> Generator[Scored, None, None]:
        size = _FIRST_BATCH if stops_early else _BATCH
        while batch := list(islice(spans, size)):
            passages = list(map(_passage, batch))
            columns = [self._judge.score(*ask, passages, question.profile) for ask in question.asks()]
            yield list(zip(batch, map(list, zip(*columns, strict=True)), strict=True))

    def usage(self) -> dict[str, int]:
        return {}


def _passage(span: Record) -> Passage:
    before, after = tuple(span.get("before", ())), tuple(span.get("after", ()))
    return Passage(span["text"], span.get("path"), before, after, span.get("metadata"))
