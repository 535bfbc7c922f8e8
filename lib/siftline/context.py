"""The one model of context: which lines are shown around a hit."""

from collections.abc import Iterable, Iterator, Sequence

from siftline.records import Record


def context_runs(hits: Iterable[tuple[int, int]], before: int, after: int) -> list[tuple[int, int]]:
    """The first and last line of each run to show, from those of each hit in order. Runs that touch merge.

    The last run may go past the end of the file.
    """
    runs: list[tuple[int, int]] = []
    for first, last in hits:
        if runs and first - before <= runs[-1][1] + 1:
            runs[-1] = (runs[-1][0], max(last + after, runs[-1][1]))
        else:
            runs.append((max(first - before, 1), last + after))
    return runs


def attach(span: Record, lines: Sequence[str], before: int, after: int, first: int = 1) -> Record:
    """Give a span its `before` and `after`, from lines of which the first has the number `first`."""
    start, end = span["line"] - first, span.get("end_line", span["line"]) - first + 1
    span["before"] = list(lines[max(start - before, 0) : max(start, 0)])
    span["after"] = list(lines[end : end + after])
    return span


def surround(
    spans: Iterable[Record], lines: Iterable[tuple[int, str]], before: int, after: int, lookback: int = 0
) -> Iterator[Record]:
    """`attach` for a file that streams by, as numbered lines. Those that no span needs may be missing.

    The spans are in line order, except that one may start up to `lookback` lines above the one before it.
    """
    lines = iter(lines)
    held: list[str] = []
    first = 1
    for span in spans:
        oldest = span["line"] - before - lookback
        if (spent := min(oldest - first, len(held))) > len(held) // 2:
            del held[:spent]
            first += spent
        while first + len(held) <= span.get("end_line", span["line"]) + after and (row := next(lines, None)):
            if row[0] <= oldest or row[0] != first + len(held):
                held, first = [], row[0]
            held.append(row[1])
        yield attach(span, held, before, after, first)
