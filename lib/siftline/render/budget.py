"""An answer that fits a number of tokens, with a last line that says what was left out."""

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial

from siftline.errors import SiftlineError
from siftline.rank import rank
from siftline.records import HIT_TYPES, Item, Record, Severity, diagnostic, unbatch
from siftline.render import Style, Tally, render
from siftline.render.digest import Digest
from siftline.render.layouts import LAYOUTS, last_line, many
from siftline.render.tokens import estimate, most_that_fit
from siftline.tree import HERE, Tree

MIN_TOKENS = 40


def within_budget(source: Iterable[Item], tokens: int, format: str = "markdown", *, tree: Tree = HERE) -> str:
    """The whole answer. Hits that have no scores and do not all fit are ranked as code first."""
    if tokens < MIN_TOKENS:
        raise _too_small(MIN_TOKENS)
    tally = Tally()
    hits = [record for record in unbatch(tally.watch(source)) if record["type"] in HIT_TYPES]
    notice = tally.notice()
    if estimate(notice) > tokens / 3:
        notice = "incomplete: failed" if tally.error else "not all was searched"
    scored = all("score" in hit for hit in hits)
    if scored:
        hits.sort(key=lambda hit: -hit["score"])

    def best_first() -> list[Record]:
        if scored:
            return hits
        from siftline.rank.code import as_code

        return [hit for hit in rank(hits, profile=partial(as_code, tree=tree)) if hit["type"] != "summary"]

    if layout := LAYOUTS.get(format):
        answer = Digest(hits, tokens, layout, notice).whole()
        if answer is None:
            answer = Digest(best_first(), tokens, layout, notice).shortened()
    elif format == "outline":
        answer = _outline(hits, tokens, notice, tree)
    elif format in ("json", "ndjson"):
        as_json = partial(_json, format=format, notice=notice, tally=tally)
        fit = most_that_fit(len(hits), lambda count: as_json(hits[:count], 0), tokens)
        if fit < len(hits):
            hits = best_first()
            fit = most_that_fit(len(hits), lambda count: as_json(hits[:count], len(hits) - count), tokens)
        answer = as_json(hits[:fit], len(hits) - fit)
    else:
        answer = _first_lines(hits, tokens, notice, format)
    if estimate(answer) > tokens:
        raise _too_small(int(estimate(answer)) + 1)
    return answer


def _too_small(least: int) -> SiftlineError:
    return SiftlineError("invalid_budget", f"the budget is too small: give at least {least} tokens")


def _json(hits: list[Record], left: int, *, format: str, notice: str, tally: Tally) -> str:
    """Whole records, and a diagnostic in place of the last line."""
    records = list(hits)
    if message := last_line([f"left out {many(left, 'hit')}"] if left else [], notice):
        severity: Severity = "error" if tally.error else "warning"
        records.append(diagnostic(severity, tally.error_code or "left_out", message))
    return b"".join(render(records, Style(format))).decode()


def _first_lines(hits: list[Record], tokens: int, notice: str, format: str) -> str:
    lines = b"".join(render(hits, Style(format, terminal=True))).decode(errors="replace").split("\n")[:-1]

    def text(count: int) -> str:
        said = [f"left out {len(lines) - count} of {many(len(lines), 'line')}"] if count < len(lines) else []
        return LAYOUTS["grep"].answer(lines[:count], said, notice)

    return _longest(len(lines), text, tokens)


def _longest(limit: int, text: Callable[[int], str], tokens: int) -> str:
    # The whole may fit where a part does not, since it needs no last line.
    if limit <= tokens and estimate(whole := text(limit)) <= tokens:
        return whole
    return text(most_that_fit(limit, text, tokens))


def _outline(hits: list[Record], tokens: int, notice: str, tree: Tree) -> str:
    """Inner symbols go first, the deepest before the others, and then the last files."""
    from siftline.render.outline import outlines

    paths = dict.fromkeys(hit.get("path") for hit in hits if hit["type"] != "dir")
    places = {path: place for place, path in enumerate(paths)}
    hits.sort(key=lambda hit: places.get(hit.get("path"), 0))
    total = len(paths)
    found = []
    spent = 0.0
    with closing(outlines(hits, tree)) as each_file:
        for outline in each_file:
            found.append(outline)
            spent += sum(estimate(line) for depth, line in outline if depth <= 0)
            if spent > tokens:
                break
    rows = [row for outline in found for row in outline]
    order = sorted(range(len(rows)), key=lambda row: max(rows[row][0], 0))

    def text(count: int) -> str:
        kept = [rows[row] for row in sorted(order[:count])]
        files = sum(depth < 0 for depth, _ in kept)
        hidden = sum(map(len, found[:files])) - len(kept)
        said = [f"left out {total - files} of {many(total, 'file')}"] if files < total else []
        said += [f"left out {many(hidden, 'symbol')} of the files shown"] if hidden else []
        return LAYOUTS["grep"].answer([line for _, line in kept], said, notice)

    return _longest(len(rows), text, tokens)
