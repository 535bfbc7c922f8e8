"""What passes between stages.

Between commands, a record is a line of JSON. Within a process it is a dict, and the two kinds that come
by the million also travel in batches, so that no stage has to touch each one. A `Stream` hides that:
iterating it gives plain records, and `batches` gives a stage the faster form.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import wraps
from typing import Any, Literal, NamedTuple, ParamSpec, Required, TypedDict, cast

Severity = Literal["info", "warning", "error"]
Ranges = list[tuple[int, int]]
HIT_TYPES = ("span", "file", "dir", "count")
STDIN = "-"
"""The path that stands for standard input."""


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
    """`span` records for single lines of one file, in line order. Standard input has an empty path."""

    path: str
    lines: list[int]
    texts: list[str]
    ranges: list[Ranges] | None = None

    def records(self) -> list[Record]:
        path = self.path
        spans: list[Record] = [
            {"type": "span", "path": path, "line": line, "end_line": line, "text": text}
            for line, text in zip(self.lines, self.texts, strict=True)
        ]
        for span in () if path else spans:
            del span["path"]
        for span, ranges in zip(spans, self.ranges or (), strict=False):
            span["ranges"] = ranges
        return spans


Item = Record | Files | Hits


class Stream:
    """The output of a stage: an iterator of records. Closing it stops the stage's worker processes."""

    def __init__(self, items: Generator[Item, None, None]) -> None:
        self.items = items
        self._records = unbatch(items)

    def __iter__(self) -> Iterator[Record]:
        return self._records

    def __next__(self) -> Record:
        return next(self._records)

    def close(self) -> None:
        self.items.close()


_P = ParamSpec("_P")


def stage(generator: Callable[_P, Generator[Item, None, None]]) -> Callable[_P, Stream]:
    """Make a stage of a generator that yields records, batches or both."""

    @wraps(generator)
    def start(*args: _P.args, **kwargs: _P.kwargs) -> Stream:
        return Stream(generator(*args, **kwargs))

    return start


def batches(source: Iterable[Item]) -> Iterable[Item]:
    """A stage's input with its batches left whole."""
    return source.items if isinstance(source, Stream) else source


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


def diagnostic(severity: Severity, code: str, message: str, path: str | None = None, **keys: Any) -> Record:
    """Says that something was skipped, cut, limited or failed."""
    where = {} if path is None else {"path": path}
    record = {"type": "diagnostic", "severity": severity, "code": code, **where, "message": message, **keys}
    return cast(Record, record)


def summary(stage: str, **counts: int) -> Record:
    """A stage's closing counts. Those of several shards add up."""
    return cast(Record, {"type": "summary", "stage": stage, **counts})
