"""Hits for a reader with a budget: the best in full, the next as one line each, then counts by file.

Each part takes as much as fits, found by laying out the whole answer and measuring it.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from siftline.records import Record
from siftline.render.excerpts import Excerpt, in_full, merged, on_one_line
from siftline.render.layouts import Layout, many
from siftline.render.tokens import estimate, most_that_fit

_FULL_SHARE = 0.75
"""How much of the budget the hits in full may take, if the others need the rest."""
_BRIEF_SHARE = 0.92


class _Plan(NamedTuple):
    full: int
    """How many hits are in full."""
    part: int = 0
    """How many lines of the next hit are shown."""
    brief: int = 0
    """How many hits after that are on one line."""
    counted: int = 0
    """How many files have a count of their other hits."""


class Digest:
    def __init__(
        self, hits: Sequence[Record], by_file: Counter[str], tokens: int, layout: Layout, notice: str
    ) -> None:
        """`by_file` counts the hits of each path, and may count more than are given."""
        self.hits, self.tokens, self.layout, self.notice = hits, tokens, layout, notice
        self.by_file, self.total = by_file, by_file.total()
        self.full: Callable[[int], Excerpt] = cache(lambda at: in_full(hits[at]))
        self.brief: Callable[[int], Excerpt] = cache(lambda at: on_one_line(hits[at]))
        self.last_line_cost = estimate(self._text(_Plan(0)))

    def _most(self, limit: int, plan: Callable[[int], _Plan], share: float) -> int:
        room = self.tokens - (1 - share) * max(self.tokens - self.last_line_cost, 0)
        return most_that_fit(limit, lambda count: self._text(plan(count)), room)

    def whole(self) -> str | None:
        """Every hit in full, if that fits."""
        total = len(self.hits)
        if total < self.total:
            return None
        # All may fit where one fewer does not, since they need no last line.
        if most_that_fit(total, lambda count: self._text(_Plan(count)), 2 * self.tokens) < total:
            return None
        text = self._text(_Plan(total))
        return text if estimate(text) <= self.tokens else None

    def shortened(self) -> str:
        total = len(self.hits)
        full = self._most(total, _Plan, _FULL_SHARE)
        if total == self.total:  # With few hits, all the others may fit on a line each in less room.
            full = max(full, self._most(total, lambda n: _Plan(n, brief=total - n), 1))
        # The best hit is worth the whole budget.
        plan = _Plan(full or self._most(1, _Plan, 1))
        if plan.full < total and estimate(self._text(plan)) < self.tokens / 2:
            longest = len(self.full(plan.full).lines) - 1
            others = total - plan.full - 1
            part = self._most(longest, lambda n: _Plan(plan.full, n), _FULL_SHARE)
            if total == self.total:
                part = max(part, self._most(longest, lambda n: _Plan(plan.full, n, others), 1))
            plan = plan._replace(part=part)
        left = total - plan.full - (1 if plan.part else 0)
        brief = self._most(left, lambda n: plan._replace(brief=n), _BRIEF_SHARE)
        counted = self._most(len(self.by_file), lambda n: plan._replace(brief=brief, counted=n), 1)
        # What the counts leave goes to further hits.
        brief = max(brief, self._most(left, lambda n: plan._replace(brief=n, counted=counted), 1))
        return self._text(plan._replace(brief=brief, counted=counted))

    def _text(self, plan: _Plan) -> str:
        excerpts = [self.full(at) for at in range(plan.full)]
        if plan.part:
            excerpts.append(self.full(plan.full).cut_to(plan.part))
        shown = len(excerpts) + plan.brief
        lines = [line for excerpt in merged(excerpts) for line in self.layout.full(excerpt)]
        lines += [line for at in range(len(excerpts), shown) for line in self.layout.brief(self.brief(at))]
        seen = Counter(hit.get("path", "-") for hit in self.hits[:shown])
        unseen = ((path, count - seen[path]) for path, count in self.by_file.items() if count > seen[path])
        lines += (f"{self.layout.path(path)}: {count} more" for path, count in islice(unseen, plan.counted))
        said = []
        if left := self.total - shown:
            files = len(self.by_file) - sum(self.by_file[path] == count for path, count in seen.items())
            said.append(f"left out {left} of {many(self.total, 'hit')}, in {many(files, 'file')}")
        if plan.part:
            said.append(f"left out {many(len(self.full(plan.full).lines) - plan.part, 'line')} of a hit")
        if cut := sum(1 for at in range(len(excerpts), shown) if len(self.full(at).lines) > 1):
            said.append(f"cut {many(cut, 'hit')} to one line")
        return self.layout.answer(lines, said, self.notice)
