"""Lines of history, under a heading for each commit, with `+` or `-` before an added or removed one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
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
        yield f"{printable(notice)}\n"


def _commits(spans: Iterable[Record], style: Style, grep: Printer) -> Iterator[str]:
    lines_style = style._replace(format="grep", budget=None, heading=False, stats=False)
    for group in map(itemgetter(1), groupby(spans, lambda span: span.get("commit"))):
        first = next(group)
        runs = _runs(chain([first], group))
        if style.format == "markdown":
            from siftline.render.markdown import code, fence, link

            plain = lines_style._replace(terminal=False, color=False)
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
        yield map(_signed, run) if version else _batches(run)  # noqa: B031


def _version_to_merge(span: Record) -> str | None:
    """Context and units are merged within one version of a file. A bare line needs no merging."""
    is_bare = (
        span["type"] == "span" and span.get("line", 0) == span.get("end_line") and _NOT_BARE.isdisjoint(span)
    )
    return None if is_bare else span.get("change", "unknown")


def _batches(spans: Iterable[Record]) -> Iterator[Hits]:
    """A batch is printed several times as fast as its records."""
    for path, group in groupby(spans, lambda span: span.get("path", "")):
        while signed := list(map(_signed, islice(group, 1000))):
            lines, texts = [span["line"] for span in signed], [span["text"] for span in signed]
            yield Hits(path, lines, texts, [span.get("ranges", []) for span in signed])


def _facts(span: Record) -> tuple[str, str, str]:
    name, date = span.get("commit", "")[:_ID_DIGITS], span.get("date", "")[: len("2000-01-01")]
    return printable(name), printable(date), printable(span.get("subject", ""))


def _signed(span: Record) -> Record:
    """A unit of several lines is code around a change, and is left as it is. The heading has the link."""
    signed = span.copy()
    signed.pop("url", None)
    if span["type"] == "span" and "\n" not in span["text"] and (sign := _SIGNS.get(span.get("change", ""))):
        signed["text"] = sign + span["text"]
        if "ranges" in span:
            signed["ranges"] = [(start + 1, end + 1) for start, end in span["ranges"]]
    return signed


def _within_budget(spans: Iterable[Record], style: Style, tally: Tally, grep: Printer) -> str:
    """The first lines that fit. No line costs less than a token, so only so many are held."""
    from siftline.render.budget import brief_notice
    from siftline.render.tokens import most_that_fit

    tokens = style.budget or 0
    style = style._replace(color=False, max_columns=_BUDGETED_COLUMNS)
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

    notice = brief_notice(tally, tokens)

    def answer(count: int) -> str:
        said = [notice]
        if count < lines:
            said.insert(0, f"{lines - count:,} more lines in {commits - commits_before[count]:,} commits")
        last_line = printable("; ".join(filter(None, said)))
        return "".join(_commits(held[:count], style, grep)) + (f"[{last_line}]\n" if last_line else "")

    return answer(most_that_fit(min(len(held), tokens), answer, tokens))
