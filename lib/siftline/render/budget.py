"""An answer that fits a number of tokens, with a last line that says what was left out.

It shows the hits with the best scores, or else the first. `siftline.priority` puts the best first.
"""

import math
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple, cast

from siftline.errors import SiftlineError
from siftline.records import HIT_TYPES, Item, Record, Severity, diagnostic, summary, unbatch
from siftline.render.digest import Digest
from siftline.render.layouts import LAYOUTS, last_line, many
from siftline.render.outline import Outline, outlines
from siftline.render.tally import Tally
from siftline.render.tokens import estimate, most_that_fit
from siftline.tree import HERE, Tree

MIN_TOKENS = 40
RANKED_FORMATS = ("grep", "markdown", "json", "ndjson", "outline")
"""Those that keep the best hits. The others keep their first lines."""
_LEAST_TOKENS_PER_HIT = 4
_MAX_OUTLINED_HITS = 20_000
"""Many hits can share one line of an outline."""
_MAP_EVENNESS = 6
"""The file at this position in a map gets about half as many symbols as the first."""


class _Held(NamedTuple):
    hits: list[Record]
    """All that could be shown, the best first."""
    counts: Counter[str]
    """How many hits each path has, those that are not held included."""
    notice: str
    tally: Tally


def most_hits(tokens: int, format: str) -> int:
    """No answer shows more hits than this."""
    most = tokens // _LEAST_TOKENS_PER_HIT
    return max(most, _MAX_OUTLINED_HITS) if format == "outline" else most


def brief_notice(tally: Tally, tokens: int) -> str:
    if estimate(notice := tally.notice()) <= tokens / 3:
        return notice
    return "incomplete: failed" if tally.error else "not all was searched"


def _hold(source: Iterable[Item], tokens: int, format: str) -> _Held:
    tally, most = Tally(), most_hits(tokens, format)
    hits: list[Record] = []
    counts: Counter[str] = Counter()
    cut: Counter[str] = Counter()
    is_scored = True
    for record in unbatch(tally.watch(source)):
        if record["type"] == "cut":
            cut.update(cast(Any, record)["counts"])
        elif record["type"] in HIT_TYPES:
            counts[record.get("path", "-")] += 1
            is_scored = is_scored and "score" in record
            if is_scored or len(hits) < most:
                hits.append(record)
            if is_scored and len(hits) > 2 * most:
                hits = sorted(hits, key=lambda hit: -hit["score"])[:most]
    if is_scored:
        hits.sort(key=lambda hit: -hit["score"])
    # The files of the best hits come first.
    in_order = Counter(dict.fromkeys((hit.get("path", "-") for hit in hits), 0))
    dict.update(in_order, cut)
    in_order.update(counts)
    return _Held(hits, in_order, brief_notice(tally, tokens), tally)


def shows_all(source: Iterable[Item], tokens: int, format: str, tree: Tree = HERE) -> bool:
    """Whether an answer would hold every hit in full or, for an outline, every outermost symbol."""
    held = _hold(source, tokens, format)
    if len(held.hits) < held.counts.total():
        return False
    if layout := LAYOUTS.get(format):
        return Digest(held.hits, held.counts, tokens, layout, held.notice).whole() is not None
    if format == "outline":
        return _first_outlines(held.hits, tokens, tree)[1] + estimate(held.notice) <= tokens
    return most_that_fit(len(held.hits), partial(_json, held, format), tokens) == len(held.hits)


def within_budget(source: Iterable[Item], tokens: int, format: str = "markdown", *, tree: Tree = HERE) -> str:
    """The whole answer, in one of `RANKED_FORMATS`."""
    _check(tokens)
    held = _hold(source, tokens, format)
    if layout := LAYOUTS.get(format):
        digest = Digest(held.hits, held.counts, tokens, layout, held.notice)
        answer = digest.shortened() if (whole := digest.whole()) is None else whole
    elif format == "outline":
        answer = _outline(held, tokens, tree)
    else:
        answer = _longest(len(held.hits), partial(_json, held, format), tokens)
    _check(tokens, answer)
    return answer


def first_lines(printed: Iterable[bytes], tally: Tally, tokens: int) -> str:
    """The start of an answer in any other format. The tally watches what is printed."""
    _check(tokens)
    start, total = b"", 0
    for piece in printed:
        if total < tokens:
            start += piece
        total += piece.count(b"\n")
    lines = start.decode(errors="replace").split("\n")[:-1]

    def text(count: int) -> str:
        said = [f"left out {total - count} of {many(total, 'line')}"] if count < total else []
        return LAYOUTS["grep"].answer(lines[:count], said, brief_notice(tally, tokens))

    answer = _longest(len(lines), text, tokens)
    _check(tokens, answer)
    return answer


def _check(tokens: int, answer: str = "") -> None:
    if tokens < (least := max(MIN_TOKENS, math.ceil(estimate(answer)))):
        raise SiftlineError("invalid_budget", f"the budget is too small: give at least {least} tokens")


def _json(held: _Held, format: str, count: int) -> str:
    """Whole records, and a diagnostic in place of the last line."""
    from siftline import ndjson
    from siftline.render.document import json_document

    records, left = held.hits[:count], held.counts.total() - count
    if held.tally.is_complete():
        records.append(summary("render"))
    if message := last_line([f"left out {many(left, 'hit')}"] if left else [], held.notice):
        severity: Severity = "error" if held.tally.error else "warning"
        records.append(diagnostic(severity, held.tally.error_code or "left_out", message))
    tally = Tally()
    pieces = json_document(tally.watch(records), tally) if format == "json" else ndjson.encode(records)
    return b"".join(pieces).decode()


def _longest(limit: int, text: Callable[[int], str], tokens: int) -> str:
    # The whole may fit where a part does not, since it needs no last line.
    if limit <= tokens and estimate(whole := text(limit)) <= tokens:
        return whole
    return text(most_that_fit(limit, text, tokens))


def _outlines(hits: list[Record], tree: Tree) -> Generator[Outline, None, None]:
    paths = dict.fromkeys(hit.get("path") for hit in hits)
    positions = {path: position for position, path in enumerate(paths)}
    return outlines(sorted(hits, key=lambda hit: positions[hit.get("path")]), tree)


def _first_outlines(hits: list[Record], tokens: int, tree: Tree) -> tuple[list[Outline], float]:
    """Outlines until their outermost symbols are over the budget, and what those cost."""
    found, spent = [], 0.0
    with closing(_outlines(hits, tree)) as each_file:
        for outline in each_file:
            found.append(outline)
            spent += sum(estimate(row.text + "\n") for row in outline if row.depth <= 0)
            if spent > tokens:
                break
    return found, spent


def _outline(held: _Held, tokens: int, tree: Tree) -> str:
    """Inner symbols go first, the deepest before the others, and then the last files.

    In a map, whose files have scores, each file keeps its weightiest symbols, and the best files keep most.
    """
    hits = [hit for hit in held.hits if hit["type"] != "dir"]
    total = len(held.counts) - (len(held.hits) - len(hits))
    priorities: list[float] = []
    is_map = all("used" in hit for hit in hits)
    if is_map:
        found = list(_outlines(hits, tree))
        for position, outline in enumerate(found):
            by_weight = sorted(range(len(outline)), key=lambda at: -outline[at].weight)
            ranks = {at: rank for rank, at in enumerate(by_weight)}
            priorities += [(max(ranks[at], 1) + 1) * (position + _MAP_EVENNESS) for at in range(len(outline))]
    else:
        found = _first_outlines(hits, tokens, tree)[0]
        priorities = [max(row.depth, 0) for outline in found for row in outline]
    rows = [row for outline in found for row in outline]
    order = sorted(range(len(rows)), key=priorities.__getitem__)

    def text(count: int) -> str:
        kept = [rows[row] for row in sorted(order[:count])]
        files = sum(row.depth < 0 for row in kept)
        if is_map and files > 1 and kept[-1].depth < 0 and len(found[files - 1]) > 1:
            kept, files = kept[:-1], files - 1  # A path would stand without its first symbol.
        hidden = sum(map(len, found[:files])) - len(kept)
        said = [f"left out {total - files} of {many(total, 'file')}"] if files < total else []
        said += [f"left out {many(hidden, 'symbol')} of the files shown"] if hidden else []
        return LAYOUTS["grep"].answer([row.text for row in kept], said, held.notice)

    return _longest(len(rows), text, tokens)
