"""What passes between stages.

Between commands, a record is a line of JSON. Within a process it is a dict, and the two kinds that come
by the million also travel in batches, so that no stage has to touch each one. A `Stream` hides that:
iterating it gives plain records, and `batches` gives a stage the faster form.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import wraps
from itertools import chain, compress
from typing import Any, Literal, NamedTuple, ParamSpec, Required, TypedDict, cast

Severity = Literal["info", "warning", "error"]
Ranges = list[tuple[int, int]]
HIT_TYPES = ("span", "file", "dir", "count", "binary")
STDIN = "-"
"""The path that stands for standard input."""
_FEW_ROWS = 16


class Record(TypedDict, total=False):
    """The keys that stages know. `man/siftline-records.5.md` describes each."""

    type: Required[str]
    path: str
    line: int
    end_line: int
    text: str
    ranges: Ranges
    before: list[str]
    after: list[str]
    offset: int
    unended: bool
    passthru: bool
    replacements: list[str]
    symbol: str
    role: str
    sure: bool
    cell: int
    score: float
    reasons: list[str]
    focus: list[int]
    copies: list[str]
    url: str
    id: Any
    metadata: Any
    count: int
    sha256: str
    commit: str
    parent: str
    change: Literal["added", "removed", "message"]
    date: str
    author: str
    subject: str
    encoding: str
    checks: dict[str, float]
    severity: Severity
    code: str
    message: str
    details: dict[str, Any]
    stage: str
    input_cut: bool
    stopped: bool
    files: int
    bytes: int
    lines: int
    matches: int


class Files(NamedTuple):
    """`file` records whose paths share a prefix, which is empty or ends in a slash."""

    prefix: str
    names: list[str]

    def paths(self) -> list[str]:
        prefix = self.prefix
        return [prefix + name for name in self.names] if prefix else self.names

    def records(self) -> list[Record]:
        return [{"type": "file", "path": path} for path in self.paths()]


class Hits(NamedTuple):
    """Rows of one file, in line order: `span` records, and any `context` records between them.

    Each list has an item for each row. Standard input has an empty path.
    """

    path: str
    lines: list[int]
    texts: list[str]
    ranges: list[Ranges] | None = None
    offsets: list[int] | None = None
    context: list[bool] | None = None
    """Which rows are context. It is None unless context was asked for."""
    replacements: list[list[str]] | None = None
    keys: dict[str, Any] | None = None
    """What else each record has, such as its `encoding`."""
    unended: bool = False
    """The last row is the end of a file that has no final LF."""
    multiline: bool = False
    """The file was matched as a whole, so a row may have several lines."""
    passthru: bool = False
    """No line of the file is left out."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Many texts go from a worker to its parent as one string, in a third of the time."""
        if len(self.texts) > _FEW_ROWS and (joined := "\n".join(self.texts)).count("\n") < len(self.texts):
            first, last = self.lines[0], self.lines[-1]
            lines = range(first, last + 1) if last - first + 1 == len(self.lines) else self.lines
            return _unpack_hits, (self.path, lines, joined, *self[3:])
        return tuple.__new__, (Hits, tuple(self))

    def is_bare(self) -> bool:
        """Whether its records have nothing beyond their lines, text and ranges."""
        return not (self.offsets or self.context or self.replacements or self.keys or self.multiline)

    def selected(self) -> int:
        """How many rows are spans."""
        return self.context.count(False) if self.context else len(self.lines)

    def records(self) -> list[Record]:
        path = self.path
        spans: list[Record] = [
            {"type": "span", "path": path, "line": line, "end_line": line, "text": text}
            for line, text in zip(self.lines, self.texts, strict=True)
        ]
        if not path:
            for span in spans:
                del span["path"]
        if self.multiline:
            for span in spans:
                span["end_line"] += span["text"].count("\n")
        for span, ranges in zip(spans, self.ranges or (), strict=False):
            span["ranges"] = ranges.copy()
        for span, offset in zip(spans, self.offsets or (), strict=False):
            span["offset"] = offset
        for span, replacements in zip(spans, self.replacements or (), strict=False):
            span["replacements"] = replacements
        for span, is_context in zip(spans, self.context or (), strict=False):
            if is_context:
                span["type"] = "context"
        if self.passthru:
            for span in spans:
                span["passthru"] = True
        if self.unended and self.offsets:
            spans[-1]["unended"] = True
        if self.keys:
            for span in spans:
                span.update(cast(Record, self.keys))
        return spans

    def without_context(self) -> "Hits":
        return self.only([not is_context for is_context in self.context]) if self.context else self

    def only(self, keep: list[bool]) -> "Hits":
        """The rows for which the list is true. Those past its end are dropped."""

        def kept(column: Any) -> Any:
            return column and list(compress(column, keep))

        lines = kept(self.lines)
        unended = self.unended and lines[-1:] == self.lines[-1:]
        columns = map(kept, (self.texts, self.ranges, self.offsets, self.context, self.replacements))
        return Hits._make((self.path, lines, *columns, self.keys, unended, self.multiline, self.passthru))


def _unpack_hits(path: str, lines: Iterable[int], joined: str, *rest: Any) -> Hits:
    return Hits(path, list(lines), joined.split("\n"), *rest)


Item = Record | Files | Hits


class Stream:
    """The output of a stage: an iterator of records. Closing it stops its workers, and the earlier stages."""

    def __init__(self, items: Generator[Item, None, None], sources: Iterable["Stream"] = ()) -> None:
        self.items = items
        self._sources = list(sources)
        self._begun: list[Iterator[Record]] = []
        """What is left of the batch from which the last record was taken."""
        self._records = _one_by_one(items, self._begun)

    def __iter__(self) -> Iterator[Record]:
        return self._records

    def __next__(self) -> Record:
        return next(self._records)

    def rest(self) -> Iterable[Item]:
        """All that has not been taken, with its batches whole."""
        return chain(*self._begun, self.items) if self._begun else self.items

    def close(self) -> None:
        self._records.close()
        self.items.close()
        for source in self._sources:
            source.close()


def _one_by_one(items: Iterable[Item], begun: list[Iterator[Record]]) -> Generator[Record, None, None]:
    for item in items:
        if isinstance(item, dict):
            yield item
        else:
            begun[:] = [iter(item.records())]
            yield from begun[0]


_P = ParamSpec("_P")


def stage(generator: Callable[_P, Generator[Item, None, None]]) -> Callable[_P, Stream]:
    """Make a stage of a generator that yields records, batches or both."""

    @wraps(generator)
    def start(*args: _P.args, **kwargs: _P.kwargs) -> Stream:
        sources = [each for each in (*args, *kwargs.values()) if isinstance(each, Stream)]
        return Stream(generator(*args, **kwargs), sources)

    return start


def batches(source: Iterable[Item]) -> Iterable[Item]:
    """A stage's input with its batches left whole."""
    return source.rest() if isinstance(source, Stream) else source


def unbatch(source: Iterable[Item]) -> Iterator[Record]:
    """A stage's input as plain records."""
    for item in source:
        if isinstance(item, dict):
            yield item
        else:
            yield from item.records()


def batch_files(paths: Iterable[str]) -> Iterator[Files]:
    """Batches for a list of paths, in the same order, each within one directory."""
    batch = None
    for path in paths:
        cut = path.rfind("/") + 1
        if batch and path[:cut] == batch.prefix and len(batch.names) < 1000:
            batch.names.append(path[cut:])
        else:
            if batch:
                yield batch
            batch = Files(path[:cut], [path[cut:]])
    if batch:
        yield batch


def version_of(record: Record) -> tuple[str | None, ...]:
    """What tells one file's records from another's. In history, a path comes in many versions."""
    return record.get("path"), record.get("commit"), record.get("parent")


def diagnostic(severity: Severity, code: str, message: str, path: str | None = None, **keys: Any) -> Record:
    """Says that something was skipped, cut, limited or failed."""
    where = {} if path is None else {"path": path}
    record = {"type": "diagnostic", "severity": severity, "code": code, **where, "message": message, **keys}
    return cast(Record, record)


def searched(path: str | None = None, **counts: int) -> Record:
    """The counts of `Query.stats`: for one file, or with no path for several that had nothing to show."""
    where = {} if path is None else {"path": path}
    return cast(Record, {"type": "searched", **where, **counts})


def summary(stage: str, **counts: int) -> Record:
    """A stage's closing counts. Those of several shards add up."""
    return cast(Record, {"type": "summary", "stage": stage, **counts})
