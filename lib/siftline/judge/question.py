"""What a judge is asked, and what a back end must do to answer."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol, get_args

from siftline.errors import usage_error
from siftline.records import Record

Task = Literal["auto", "search", "filter"]
Profile = Literal["auto", "generic", "code", "docs", "memory", "log"]
Layout = Literal["isolated", "shared"]

THRESHOLD = 0.6


class Question(NamedTuple):
    conditions: Sequence[str]
    """A span's score is the highest that any of these gives it."""
    task: Task = "auto"
    """`search` asks whether a span is evidence on the subject; `filter`, whether it meets the condition.

    With `auto` the local judge goes by the wording, and Jev searches.
    """
    profile: Profile = "auto"
    checks: Sequence[tuple[str, str]] = ()
    """Named conditions, each judged as a filter on its own. They select nothing."""
    instructions: str | None = None
    context: Any = None
    """Background that all the spans share."""

    def asks(self) -> list[tuple[str, Task]]:
        """Each condition and then each check, with its task."""
        return [(text, self.task) for text in self.conditions] + [(text, "filter") for _, text in self.checks]

    def check(self) -> None:
        if self.task not in get_args(Task):
            raise usage_error("the task must be auto, search or filter")
        if self.profile not in get_args(Profile):
            raise usage_error(f"the profile must be one of {', '.join(get_args(Profile))}")
        texts = [text for text, _ in self.asks()] + ([] if self.instructions is None else [self.instructions])
        for text in texts:
            if not isinstance(text, str) or not text.strip():
                raise usage_error("a condition, check or instruction is blank; write it in words")
            try:
                text.encode()
            except UnicodeEncodeError:
                raise usage_error("a condition, check or instruction is not UTF-8") from None


class Selection(NamedTuple):
    """What becomes of the scores."""

    threshold: float = THRESHOLD
    invert: bool = False
    keep_all: bool = False
    """Keep every judged span, and mark each with `selected`."""
    max_count: int | None = None
    """Stop judging a file after this many are selected."""
    limit: int | None = None
    """Stop judging altogether after this many are selected."""

    @property
    def stops_early(self) -> bool:
        return self.max_count is not None or self.limit is not None

    def check(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise usage_error("the threshold must be from 0 to 1")
        if min(self.max_count or 0, self.limit or 0) < 0:
            raise usage_error("a limit on selected spans cannot be negative")


class Cost(NamedTuple):
    """What judging all of some spans would take, with no retries."""

    models: list[str]
    cached: int
    """The spans that need no model."""
    requests: int = 0
    input_bytes: int = 0
    can_complete_within_budget: bool = True


Scored = list[tuple[Record, list[float]]]
"""Spans, each with a score from 0 to 1 for each of `Question.asks`."""


class Backend(Protocol):
    name: str
    remote: bool
    """Whether text leaves the machine."""
    limits: dict[str, int]
    """The stage enforces `max_candidates`, if it is here."""

    def accept(self, question: Question) -> None:
        """Raise `SiftlineError` if part of the question cannot be honoured."""

    def cost(self, question: Question, spans: Iterable[Record]) -> Cost:
        """Works offline, and loads no model."""

    def prompt(self, question: Question) -> dict[str, str]:
        """The `version`, `layout` and `task` of its wording, for a plan."""

    def score(
        self, question: Question, spans: Iterator[Record], stops_early: bool
    ) -> Generator[Scored, None, None]:
        """Batches in order. Spans are drawn only as needed, since the caller may stop at any batch."""

    def usage(self) -> dict[str, int]:
        """What has been spent so far."""
