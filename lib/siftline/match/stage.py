"""The generator: deals records out to the workers, and counts what comes back."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from time import monotonic
from typing import cast

from siftline.errors import SiftlineError
from siftline.index.reader import Indexes
from siftline.index.sieve import Sieve
from siftline.match.contents import ContentSearch, timed_out
from siftline.match.reading import Reading
from siftline.match.spans import RecordSearch
from siftline.pattern import Query, compile_query
from siftline.records import (
    HIT_TYPES,
    Files,
    Hits,
    Item,
    Record,
    batches,
    stage,
    summary,
    unbatch,
)
from siftline.text import codec_name
from siftline.tree import DiskTree, Tree
from siftline.workers import in_parallel

_FIRST_TASK = 32
_LARGEST_TASK = 1024
_MESSAGE_HITS = 4000
_MESSAGE_CHARS = 1 << 20
_Task = list[Record | Hits | str]
"""A string holds paths with a NUL between them, which is the cheapest way to send them."""
_ABOUT_THE_FILE = ("ranges", "score", "reasons", "url")


@stage
def match(
    source: Iterable[Item],
    query: Query,
    reading: Reading = Reading(),
    *,
    root: str = "",
    tree: Tree | None = None,
    use_index: bool = True,
    deadline: float | None = None,
) -> Generator[Item, None, None]:
    """Search the files of `tree`, or else those on disk with paths that start at `root`.

    Once `time.monotonic()` passes `deadline`, it raises `SiftlineError` with the code `timeout`.
    """
    search = _Search(query, reading, (tree or DiskTree(root)).with_encoding(reading.encoding), use_index)
    counts = Counter(files=0, hits=0)
    per_path: Counter[str | None] = Counter()
    for is_stdin, items in groupby(
        batches(source), lambda item: isinstance(item, dict) and item["type"] == "stdin"
    ):
        # Standard input is read here, so that its hits appear as they come.
        messages = search.stdin() if is_stdin else in_parallel(search.run, _tasks(items, counts))
        with closing(messages):
            for message in messages:
                if deadline is not None and monotonic() > deadline:
                    raise SiftlineError("timeout", "the search ran out of time; narrow it")
                for item in message:
                    if isinstance(item, Hits):
                        counts["hits"] += len(item.lines)
                    elif isinstance(item, dict) and item["type"] in HIT_TYPES:
                        if query.max_count is not None and item["type"] == "span":
                            per_path[item.get("path")] += 1
                            if per_path[item.get("path")] > query.max_count:
                                continue
                        counts["hits"] += item.get("count", 1)
                    yield item
                    if isinstance(item, dict) and item.get("code") == "regex_timeout":
                        return
    yield summary("match", **counts)


def _tasks(items: Iterable[Item], counts: Counter[str]) -> Iterator[_Task]:
    """Small at first, so that a small search ends early and a large one gets its workers soon."""
    task: _Task = []
    runs: list[str] = []
    room = limit = _FIRST_TASK
    for item in items:
        if isinstance(item, Files):
            prefix, names = item
            counts["files"] += len(names)
            while len(names) >= room:
                yield [*task, "\0".join((*runs, prefix + f"\0{prefix}".join(names[:room])))]
                names, limit = names[room:], min(2 * limit, _LARGEST_TASK)
                task, runs, room = [], [], limit
            if names:
                runs.append(prefix + f"\0{prefix}".join(names))
                room -= len(names)
            continue
        task += ["\0".join(runs), item] if runs else [item]
        runs = []
        if isinstance(item, dict):
            counts["files"] += item["type"] == "file"
            room -= 1 + len(item["text"]) // 2000 if item["type"] == "span" else 1
        else:
            room -= len(item.lines)
        if room <= 0:
            yield task
            limit = min(2 * limit, _LARGEST_TASK)
            task, room = [], limit
    if task or runs:
        yield [*task, "\0".join(runs)] if runs else task


class _Search:
    """Sends each record to the search that suits its type and the query's targets."""

    def __init__(self, query: Query, reading: Reading, tree: Tree, use_index: bool) -> None:
        if isinstance(reading.encoding, str):
            codec_name(reading.encoding)
        pattern = compile_query(query)
        self._content = "content" in query.targets
        self._paths = {"file", "dir", "span"} if "path" in query.targets else set(query.targets)
        self._records = RecordSearch(pattern, query, tree)
        sieve = None
        if use_index and self._content and not query.invert:
            indexes = Indexes(tree.root)
            whole_files = bool(query.before or query.after)
            sieve = Sieve(indexes, tree.root, pattern, reading.strict, whole_files) if indexes else None
        self._contents = ContentSearch(pattern, query, reading, tree, sieve)

    def stdin(self) -> Generator[list[Item], None, None]:
        return ([item] for item in self._contents.stdin())

    def run(self, task: _Task) -> Iterator[list[Item]]:
        """The results of a task, in messages of bounded size."""
        message: list[Item] = []
        hits = chars = 0
        for item in task:
            for result in self._results(Files("", item.split("\0")) if isinstance(item, str) else item):
                message.append(result)
                if isinstance(result, Hits):
                    hits += len(result.lines)
                    chars += sum(map(len, result.texts))
                elif isinstance(result, dict):
                    hits += 4 + len(result.get("before", ())) + len(result.get("after", ()))
                    chars += len(result["text"]) if result["type"] == "span" else 0
                    if result.get("code") == "regex_timeout":
                        yield message
                        return
                if hits > _MESSAGE_HITS or chars > _MESSAGE_CHARS:
                    yield message
                    message, hits, chars = [], 0, 0
        yield message

    def _results(self, item: Item) -> Iterator[Item]:
        if isinstance(item, Files) and "file" not in self._paths:
            return self._contents.files(item.paths()) if self._content else iter(())
        return self._one_by_one(unbatch([item]))

    def _one_by_one(self, records: Iterable[Record]) -> Iterator[Item]:
        unread: list[str] = []
        for record in records:
            kind = record["type"]
            if kind not in ("file", "dir", "span"):
                yield record
                continue
            try:
                found = self._records.text(record) if kind == "span" and self._content else None
                found = found or (self._records.path(record) if kind in self._paths else None)
            except TimeoutError:
                found = timed_out(record.get("path"))
            if found:
                yield from self._read(unread)
                yield found
            if kind == "file" and self._content:
                unread.append(record["path"])
                if extra := {k: v for k, v in record.items() if k not in ("type", "path", *_ABOUT_THE_FILE)}:
                    for result in unbatch(self._read(unread)):
                        yield cast(Record, {**extra, **result}) if result["type"] == "span" else result
        yield from self._read(unread)

    def _read(self, paths: list[str]) -> Iterator[Item]:
        if paths:
            yield from self._contents.files(paths)
        paths.clear()
