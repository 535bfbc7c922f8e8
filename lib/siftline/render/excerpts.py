"""The pieces of an answer that has a budget: hits in full with overlaps merged, and hits on one line."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from siftline.records import Ranges, Record
from siftline.render.clip import clip
from siftline.render.rows import lines_of, role_of
from siftline.render.tokens import estimate
from siftline.text import printable

_FULL_WIDTH = 400
_BRIEF_WIDTH = 120
_BRIEF_TOKENS = 50


class Excerpt(NamedTuple):
    """Consecutive lines of a file, safe to print. A `file` or `dir` record has none."""

    path: str
    first: int
    lines: list[str]
    own: frozenset[int]
    """The numbers of the lines that are not context."""
    anchor: int
    """The line that says most."""
    symbols: tuple[str, ...]
    url: str

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1

    def cut_to(self, count: int) -> "Excerpt":
        """The first lines, unless the anchor would not be well within them."""
        skip = self.anchor - self.first
        skip = 0 if skip <= count // 2 else min(skip - count // 4, len(self.lines) - count)
        return self._replace(first=self.first + skip, lines=self.lines[skip : skip + count])


def in_full(hit: Record) -> Excerpt:
    line = hit.get("line", 1)
    own = lines_of(hit) if "text" in hit else []
    before = [_shown(text, [], _FULL_WIDTH) for text in hit.get("before", ())]
    after = [_shown(text, [], _FULL_WIDTH) for text in hit.get("after", ())]
    return Excerpt(
        printable(hit.get("path", "-")),
        line - len(before),
        before + [_shown(text, ranges, _FULL_WIDTH) + _role(hit) for text, ranges in own] + after,
        frozenset(range(line, line + len(own))),
        line + _telling_row(hit, own),
        (printable(hit["symbol"]),) if "symbol" in hit and "role" not in hit else (),
        hit.get("url", ""),
    )


def on_one_line(hit: Record) -> Excerpt:
    full = in_full(hit)
    if not full.lines:
        return full
    text, ranges = lines_of(hit)[full.anchor - hit.get("line", 1)]
    indent = len(text) - len(text.lstrip())
    ranges = [(max(start - indent, 0), end - indent) for start, end in ranges if end > indent]
    width = _BRIEF_WIDTH
    while estimate(shown := _shown(text.strip(), ranges, width)) > _BRIEF_TOKENS and width > 10:
        width = width * 2 // 3
    return full._replace(first=full.anchor, lines=[shown + _role(hit)])


def merged(excerpts: Iterable[Excerpt]) -> list[Excerpt]:
    """Excerpts that overlap or touch become one, where the earliest of them was."""
    by_path: defaultdict[str, list[tuple[int, Excerpt]]] = defaultdict(list)
    for position, excerpt in enumerate(excerpts):
        by_path[excerpt.path].append((position, excerpt))
    runs: list[list[tuple[int, Excerpt]]] = []
    for numbered_excerpts in by_path.values():
        reach = None
        for position, excerpt in sorted(numbered_excerpts, key=lambda pair: pair[1].first):
            if reach is None or excerpt.first > reach + 1 or not _continues(runs[-1][-1][1], excerpt):
                runs.append([])
                reach = excerpt.last
            runs[-1].append((position, excerpt))
            reach = max(reach, excerpt.last)
    runs.sort(key=lambda run: min(position for position, _ in run))
    return [_joined([excerpt for _, excerpt in run]) for run in runs]


def _continues(earlier: Excerpt, later: Excerpt) -> bool:
    """Hand-written spans, and those of JSONL rows, may claim the same lines for different text."""
    shared = zip(earlier.lines[later.first - earlier.first :], later.lines, strict=False)
    # A line may be clipped, or have its role after it, in only one of the two.
    is_alike = all(a.partition("\t[")[0] == b.partition("\t[")[0] or "…" in a + b for a, b in shared)
    return bool(earlier.lines and later.lines) and is_alike


def _joined(run: list[Excerpt]) -> Excerpt:
    if len(run) == 1:
        return run[0]
    lines: dict[int, str] = {}
    for excerpt in run:
        # A long line is clipped around its match only where it is not context.
        numbered = enumerate(excerpt.lines, excerpt.first)
        lines |= {number: text for number, text in numbered if number in excerpt.own or number not in lines}
    return run[0]._replace(
        lines=list(lines.values()),
        own=frozenset().union(*(excerpt.own for excerpt in run)),
        symbols=tuple(dict.fromkeys(name for excerpt in run for name in excerpt.symbols)),
        url=max(run, key=lambda excerpt: (bool(excerpt.url), len(excerpt.own))).url,
    )


def _telling_row(hit: Record, lines: list[tuple[str, Ranges]]) -> int:
    """The first line with a match, or else with the symbol's name. Code goes before comments."""
    name = hit.get("symbol", "").rpartition(".")[2]

    def worth(row: int) -> tuple[bool, bool]:
        text, ranges = lines[row]
        named = bool(name) and name in text
        return bool(ranges), (named or bool(ranges)) and not text.lstrip().startswith(("/", "*", "#", "@"))

    return max(range(len(lines)), key=worth, default=0)


def _role(hit: Record) -> str:
    return f"\t[{printable(role_of(hit))}]" if "role" in hit else ""


def _shown(text: str, ranges: Ranges, width: int) -> str:
    return printable(clip(text, ranges, width)[0] if len(text) > width else text)
