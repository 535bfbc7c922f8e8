"""Judges the spans of one log. Each template is scored once, and then weighed against the log's best.

The models take many a failure for the one that was asked about. Where a log has a line that plainly meets the
condition, such relatives are its look-alikes, so the better the best line is, the more the others must score.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from siftline.judge.local.claims import Part, claim_of, parts_of, sentence
from siftline.judge.local.judging import UNREADABLE, LocalJudge, Reading, blend, score_of, with_metadata
from siftline.judge.local.models import ENGLISH, LARGE_ENTAILMENT
from siftline.judge.local.routing import models_for
from siftline.judge.logs.headers import entry_of, without_colours
from siftline.judge.logs.templates import Template, Templates
from siftline.judge.logs.values import REQUEST
from siftline.judge.question import Cost
from siftline.records import Record

SHARE_OF_BEST = 0.5
"""For a condition about a fault, a line must pass by this share of the margin of the log's best line."""
MILD_SHARE_OF_BEST = 0.2
"""The same for other conditions. There a weaker line is often the same event in other words."""

_LOG_NAME = re.compile(r"(?i)[._]log(?:[.-][\d.-]+)?$|(?:^|/)(?:syslog|dmesg)(?:[.-][\d.-]+)?$")
_SHARE_WITH_HEADERS = 0.25
"""The other lines may be stack traces and the like."""
_TOOL_OUTPUT = re.compile(
    r"(?:^|\s)(?:PASS(?:ED)?|FAIL(?:ED)?|SKIP(?:PED)?|ERROR|ERR!|WARN(?:ING)?|OK)(?::|\s|$)| \.\.\. \w+$"
    r'|^\s+(?:at \S+ ?\(|File ".+", line \d)|^(?:not )?ok \d|^\s*[✓✔✗✘] |^\[ *\d+(?:%|/\d+)\] '
    rf"|{REQUEST}\d"
)
"""What test runners, builds, web servers and stack traces print in place of a header."""
_MOST_REMEMBERED = 100_000
_BY_LEVEL = 6.0
"""The margin of a line whose level is all that the condition asks about."""
_LEVEL_WORDS = {
    "error": r"errors?|failures?|fail(?:ed)?|problems?|wrong|fatal",
    "warning": r"warnings?|problems?",
}
_FILLER = (
    r"this|there|is|are|was|were|about|an?|any|all|(?:some|any)thing|and|or|went|go|occur\w*|logged|messages?"
)


def is_log(first_spans: Sequence[Record], profile: str) -> bool:
    """Whether a file is a log or a tool's output, by the profile, its name, or its first lines."""
    if profile == "log" or _LOG_NAME.search(first_spans[0].get("path", "")):
        return True
    lines = [line for span in first_spans for line in span["text"].split("\n", 20)[:20] if line.strip()]
    telling = [line for line in lines if entry_of(line) or _TOOL_OUTPUT.search(without_colours(line[:500]))]
    return len(telling) > _SHARE_WITH_HEADERS * len(lines)


class LogCondition:
    """One condition on one log. Give it every span by `margins` before asking for any `score`."""

    def __init__(self, condition: str, judge: LocalJudge) -> None:
        self._parts = [_LogPart(part, judge) for part in parts_of(condition)]

    def margins(self, spans: Sequence[Record]) -> list[tuple[float, ...]]:
        """For each span, its margin on each part of the condition."""
        return list(zip(*(part.margins(spans) for part in self._parts), strict=True))

    def score(self, margins: Sequence[float]) -> float:
        return score_of(min(part.weighed(margin) for part, margin in zip(self._parts, margins, strict=True)))

    def costs(self, spans: Sequence[Record]) -> list[Cost]:
        """Of each part."""
        return [part.cost(spans) for part in self._parts]


class _LogPart:
    def __init__(self, part: Part, judge: LocalJudge) -> None:
        self._condition, self._denied = part
        self._judge = judge
        self._templates = Templates(part.condition)
        self._levels = _levels_asked(part.condition)
        self._known: dict[Template, float] = {}
        self._best = 0.0

    def margins(self, spans: Sequence[Record]) -> list[float]:
        """A span of several lines scores as its best line."""
        own = list(map(self._own, spans))
        around = [self._around(span) for span in spans if "before" in span or "after" in span]
        known = self._learn(chain(*own, around))
        margins = [known[some[0]] if len(some) == 1 else max(map(known.__getitem__, some)) for some in own]
        if around:
            margins = [
                blend(margin, known.get(self._around(span), margin))
                for margin, span in zip(margins, spans, strict=True)
            ]
        self._best = max(self._best, *margins)
        return margins

    def weighed(self, margin: float) -> float:
        if margin == UNREADABLE:
            return margin
        if self._best > 0:
            margin -= self._share * self._best
        return -margin if self._denied else margin

    @cached_property
    def _share(self) -> float:
        return SHARE_OF_BEST if is_about_a_fault(self._condition, self._judge) else MILD_SHARE_OF_BEST

    def cost(self, spans: Sequence[Record]) -> Cost:
        readings = [[reading_of(each) for each in self._own(span) if each.has_values] for span in spans]
        return self._judge.cost(self._condition, "filter", readings)

    def _own(self, span: Record) -> list[Template]:
        return list(map(self._templates.of, with_metadata(span).split("\n")))

    def _around(self, span: Record) -> Template:
        lines = [*span.get("before", ()), *span["text"].split("\n"), *span.get("after", ())]
        return Template(". ".join(self._templates.of(line).message for line in lines), "", "", True)

    def _learn(self, templates: Iterable[Template]) -> dict[Template, float]:
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        fresh = [template for template in dict.fromkeys(templates) if template not in self._known]
        self._known.update(zip(fresh, self._judged(fresh), strict=True))
        return self._known

    def _judged(self, templates: list[Template]) -> Iterator[float]:
        readings = [reading_of(template) for template in templates if template.has_values]
        margins = self._judge.margins(self._condition, "filter", readings)
        for template in templates:
            if not template.has_values:
                yield UNREADABLE / 2
            elif template.level in self._levels:
                yield max(margins[reading_of(template)], _BY_LEVEL)
            else:
                yield margins[reading_of(template)]


def reading_of(template: Template) -> Reading:
    return Reading(f"{template.source}: {template.message}" if template.source else template.message, "log")


def is_about_a_fault(condition: str, judge: LocalJudge) -> bool:
    """The large model decides, unless other models read the log: it is not downloaded for this alone."""
    if judge.model or models_for(condition) is not ENGLISH:
        return False
    statement = Reading(sentence(claim_of(condition).statement), "prose")
    large = LocalJudge(LARGE_ENTAILMENT, cache=judge.cache.enabled)
    return large.margins("Something failed.", "filter", [statement])[statement] > 0


def _levels_asked(condition: str) -> set[str]:
    """The levels that answer a condition such as "errors and warnings", which asks about nothing else."""
    words = re.findall(r"\w+", claim_of(condition).topic.lower())
    general = "|".join([_FILLER, *_LEVEL_WORDS.values()])
    if not all(re.fullmatch(general, word) for word in words):
        return set()
    return {
        level for level, names in _LEVEL_WORDS.items() if any(re.fullmatch(names, word) for word in words)
    }
