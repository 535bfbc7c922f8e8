"""Lines of history, under a heading for each commit, with `+` or `-` before an added or removed one."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter

from siftline.records import HIT_TYPES, Hits, Item, Record, unbatch
from siftline.render.style import Style
from siftline.render.tally import Tally
from siftline.text import printable

Printer = Callable[[Iterable[Item], Style], Iterable[str]]

_SIGNS = {"added": "+", "removed": "-", "message": ""}
_NOT_BARE = frozenset(("before", "after", "score", "replacements"))
_ID_DIGITS = 12
_BUDGETED_COLUMNS = 200


def starts_with_history(items: Iterator[Item]) -> tuple[bool, Iterator[Item]]:
    """Whether the first hit is a line of history, and the same items."""
    seen = []
    for item in items:
        seen.append(item)
        if not isinstance(item, dict) or item["type"] in (*HIT_TYPES, "context") or len(seen) > 100:
            break
    last = seen[-1] if seen else None
    return isinstance(last, dict) and "change" in last, chain(seen, items)


def by_commit(items: Iterable[Item], style: Style, tally: Tally, grep: Printer) -> Iterator[str]:
    """For the formats `grep` and `markdown`. `grep` prints the lines."""
    spans = (record for record in unbatch(items) if record["type"] in ("span", "context"))
    if style.budget is not None:
        yield _within_budget(spans, style, tally, grep)
        return
    yield from _commits(spans, style, grep)
    if style.format == "markdown" and (notice := tally.notice()):
        from siftline.render.layouts import LAYOUTS

        yield LAYOUTS["markdown"].last(notice) + "\n"


def _commits(spans: Iterable[Record], style: Style, grep: Printer) -> Iterator[str]:
    lines_style = style._replace(format="grep", budget=None, heading=False, stats=False)
    for group in map(itemgetter(1), groupby(spans, lambda span: span.get("commit"))):
        first = next(group)
        runs = _runs(_signed(span, style.only_matching) for span in chain([first], group))
        if style.format == "markdown":
            from siftline.render.markdown import code, fence, link

            # Markdown needs what a terminal does: control characters as escapes, and long lines cut.
            plain = lines_style._replace(terminal=True, color=False)
            lines = "".join(text for run in runs for text in grep(run, plain))
            name, date, subject = _facts(first)
            yield f"### {link(code(name), first.get('url'))} {date} {code(subject)}\n\n"
            yield fence(lines.removesuffix("\n")).rstrip("\n") + "\n\n"
        else:
            heading = " ".join(("commit", *_facts(first)))
            heading = f"\x1b[33m{heading}\x1b[0m" if style.color else heading
            yield f"{heading}\t{printable(first['url'])}\n" if "url" in first else f"{heading}\n"
            for run in runs:
                yield from grep(run, lines_style)


def _runs(spans: Iterable[Record]) -> Iterator[Iterable[Item]]:
    """One commit's lines, in runs that are each given to a printer of their own."""
    for version, run in groupby(spans, _version_to_merge):
        yield run if version else _batches(run)  # noqa: B031


def _version_to_merge(span: Record) -> str | None:
    """Context and units are merged within one version of a file. A bare line needs no merging."""
    is_bare = (
        span["type"] == "span" and span.get("line", 0) == span.get("end_line") and _NOT_BARE.isdisjoint(span)
    )
    return None if is_bare else span.get("change", "unknown")


def _batches(spans: Iterable[Record]) -> Iterator[Hits]:
    """A batch is printed several times as fast as its records."""
    for path, group in groupby(spans, lambda span: span.get("path", "")):
        while signed := list(islice(group, 1000)):
            lines, texts = [span["line"] for span in signed], [span["text"] for span in signed]
            yield Hits(path, lines, texts, [span.get("ranges", []) for span in signed])


def _facts(span: Record) -> tuple[str, str, str]:
    name, date = span.get("commit", "")[:_ID_DIGITS], span.get("date", "")[: len("2000-01-01")]
    return printable(name), printable(date), printable(span.get("subject", ""))


def _signed(span: Record, only_matching: bool) -> Record:
    """In a unit of several lines, only those with a match are known to have changed."""
    signed, text = span.copy(), span["text"]
    signed.pop("url", None)  # The heading has the link.
    if span["type"] != "span" or not (sign := _SIGNS.get(span.get("change", ""))):
        return signed
    ranges = span.get("ranges", [])
    starts = sorted({text.rfind("\n", 0, start) + 1 for start, _ in ranges}) if "\n" in text else [0]
    if only_matching and ranges:  # Each match is shown by itself, and so takes a sign into its range.
        starts = [start for start, _ in ranges]
        ranges = [(start - 1, end) for start, end in ranges]
    signed["text"] = sign.join([text[start:end] for start, end in pairwise([0, *starts, len(text)])])
    if ranges:
        shifts = [bisect_right(starts, start) for start, _ in span["ranges"]]
        signed["ranges"] = [(start + by, end + by) for (start, end), by in zip(ranges, shifts, strict=True)]
    return signed


def _within_budget(spans: Iterable[Record], style: Style, tally: Tally, grep: Printer) -> str:
    """The first lines that fit. No line costs less than a token, so only so many are held."""
    from siftline.render.budget import brief_notice
    from siftline.render.layouts import LAYOUTS, many
    from siftline.render.tokens import most_that_fit

    tokens = style.budget or 0
    style = style._replace(color=False, max_columns=min(_BUDGETED_COLUMNS, max(tokens // 2, 1)))
    held: list[Record] = []
    lines = commits = 0
    last_commit = None
    commits_before = []
    for span in spans:
        commits += 1 if span.get("commit") != last_commit else 0
        last_commit, lines = span.get("commit"), lines + 1
        if len(held) <= tokens:
            held.append(span)
            commits_before.append(commits - 1)

    notice, layout = brief_notice(tally, tokens), LAYOUTS.get(style.format, LAYOUTS["grep"])

    def answer(count: int) -> str:
        said = [notice]
        if count < lines:
            rest = many(lines - count, "more line"), many(commits - commits_before[count], "commit")
            said.insert(0, " in ".join(rest))
        text, last = "".join(_commits(held[:count], style, grep)), "; ".join(filter(None, said))
        return f"{text}{layout.last(last)}\n" if last else text

    return answer(most_that_fit(min(len(held), tokens), answer, tokens))
