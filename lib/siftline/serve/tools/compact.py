"""The text of a compact answer, which is filled until its budget is spent."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

from siftline.language.kinds import kinds_of
from siftline.records import Ranges
from siftline.render.clip import clip
from siftline.render.tokens import estimate
from siftline.serve.tools.replies import Call
from siftline.serve.tools.snapshot import Snapshot
from siftline.text import printable

MAX_HIT_LINE = 200
KINDS = ("source", "test", "example", "document", "generated", "vendored")
_LAST_LINES_TOKENS = 100


def hit_text(text: str, ranges: Ranges, keeps_indent: bool = False) -> str:
    """A line as a list of hits shows it, cut around the match if it is long."""
    if len(text.strip()) > MAX_HIT_LINE:
        text = clip(text, ranges, MAX_HIT_LINE)[0]
    return printable(text.rstrip()[: 2 * MAX_HIT_LINE] if keeps_indent else text.strip())


@lru_cache(maxsize=1 << 17)
def kind_rank(path: str) -> int:
    """The position in `KINDS` of the least useful kind that a path has."""
    return max(map(KINDS.index, kinds_of(path)), default=0)


def spread(totals: Sequence[int]) -> str:
    """A count for each of `KINDS`, in words: `12 source, 40 test`."""
    return ", ".join(f"{total} {kind}" for kind, total in zip(KINDS, totals, strict=True) if total)


def by_kind(paths: Iterable[str]) -> str:
    ranks = list(map(kind_rank, paths))
    return spread([ranks.count(rank) for rank in range(len(KINDS))])


class Page:
    def __init__(self, call: Call, tokens: int | None = None) -> None:
        self.lines: list[str] = []
        self._several = len(call.snapshots) > 1
        self._repository: str | None = None
        self._bytes = call.room()
        self._tokens = float(max(tokens - _LAST_LINES_TOKENS, tokens // 2)) if tokens else None
        self._unpriced: list[str] = []
        self._unpriced_bytes = 0
        self._is_empty = True
        self.is_full = False

    def spend(self, *lines: str) -> bool:
        """Take room for some lines, if there is any. The first lines need fit only the limit on bytes."""
        text = "\n".join(lines) + "\n"
        size = len(text.encode(errors="replace"))
        if size > self._bytes or not self._spend_tokens(text, size):
            self.is_full = True
            return False
        self._bytes -= size
        self._is_empty = False
        return True

    def _spend_tokens(self, text: str, size: int) -> bool:
        if self._tokens is None:
            return True
        # No text has more tokens than bytes, so a short answer is never priced.
        if self._unpriced_bytes + size <= self._tokens:
            self._unpriced.append(text)
            self._unpriced_bytes += size
            return True
        self._tokens -= sum(map(estimate, self._unpriced))
        self._unpriced, self._unpriced_bytes = [], 0
        if (cost := estimate(text)) > self._tokens and not self._is_empty:
            return False
        self._tokens -= cost
        return True

    def section(self, snapshot: Snapshot) -> list[str]:
        """The line that names a repository, if there are several and the last lines were of another."""
        is_new = self._several and snapshot.id != self._repository
        return [f"[repository {printable(snapshot.id)}]"] if is_new else []

    def add(self, snapshot: Snapshot, *lines: str) -> bool:
        """Append some lines from a repository, if they fit."""
        if not self.spend(*self.section(snapshot), *lines):
            return False
        self.append(snapshot, lines)
        return True

    def fill(self, rows: Iterable[tuple[Snapshot, str]]) -> int:
        """Append lines until one does not fit. Gives how many did."""
        return sum(1 for _ in takewhile(lambda row: self.add(*row), rows))

    def append(self, snapshot: Snapshot, lines: Iterable[str]) -> None:
        """Append lines for which room has been taken."""
        self.lines += (*self.section(snapshot), *lines)
        self._repository = snapshot.id
