"""The generator: deals records out to the workers, and counts what comes back."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from time import monotonic
from typing import cast

from siftline.errors import SiftlineError
from siftline.index.extents import Candidates
from siftline.match.contents import LARGE_FILE_DONE, ContentSearch
from siftline.match.reading import Reading
from siftline.match.spans import RecordSearch, timed_out
from siftline.match.tasks import Task, tasks
from siftline.pattern import Query
from siftline.records import (
    HIT_TYPES,
    Files,
    Hits,
    Item,
    Record,
    batches,
    diagnostic,
    stage,
    summary,
    unbatch,
    version_of,
)
from siftline.tree import DiskTree, Encoding, Tree
from siftline.workers import in_parallel, send_recipe

_MESSAGE_HITS = 4000
_MESSAGE_CHARS = 1 << 20
_MAX_OTHER_TREES = 4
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
    reading.check()
    tree = (tree or DiskTree(root)).with_encoding(reading.encoding)
    # A worker that is kept from an earlier search would start programs with that search's environment.
    starts_programs = reading.preprocessor or reading.unzip
    recipe = None if starts_programs else send_recipe(partial(_work, query, reading, tree, use_index))
    search = _Search(query, reading, tree, use_index)
    counts = Counter(files=0, hits=0)
    per_file: Counter[object] = Counter()
    for is_stdin, items in groupby(batches(source), _is_stdin):
        if is_stdin:  # It is read by this process, so that its hits appear as they come.
            messages = search.stdin()
        else:
            messages = in_parallel(search.run, tasks(items, counts, search.narrow), recipe)
        with closing(messages):
            for message in messages:
                if deadline is not None and monotonic() > deadline:
                    raise SiftlineError("timeout", "the search ran out of time; narrow it")
                for item in message:
                    if isinstance(item, Hits):
                        counts["hits"] += item.selected()
                    elif isinstance(item, dict) and item["type"] in HIT_TYPES:
                        if query.max_count is not None and item["type"] == "span":
                            per_file[version_of(item)] += 1
                            if per_file[version_of(item)] > query.max_count:
                                continue
                        counts["hits"] += item.get("count", 1)
                    yield item
    if not counts["hits"] and not (query.verbatim or reading.strict) and search.pattern.names_cr:
        cause = "the CR of a CR LF is not searched; to find such line endings, use siftline-rg"
        yield diagnostic("warning", "line_ends_not_searched", cause)
    yield summary("match", **counts)


def _is_stdin(item: Item) -> bool:
    return isinstance(item, dict) and item["type"] == "stdin"


def _work(
    query: Query, reading: Reading, tree: Tree, use_index: bool
) -> Callable[[Task], Iterator[list[Item]]]:
    return _Search(query, reading, tree, use_index).run


class _Search:
    """Sends each record to the search that suits its type and the query's targets."""

    def __init__(self, query: Query, reading: Reading, tree: Tree, use_index: bool) -> None:
        query.check()
        self._content = "content" in query.targets
        self._paths = {"file", "dir", "span"} if "path" in query.targets else set(query.targets)
        self._tree = tree
        self._contents = ContentSearch(query, reading, tree, use_index and self._content)
        self.pattern = self._contents.search.pattern
        self._records = RecordSearch(self.pattern, query, tree)

        self._start_contents = partial(ContentSearch, query, reading, use_index=use_index)
        self._other_contents: dict[tuple[str | None, Encoding], ContentSearch] = {}
        self.narrow = None
        """Narrows a batch in the parent, for a tree that needs no stamps to tell what has changed."""
        if tree.knows_changes and self._contents.filter and "file" not in self._paths:
            self.narrow = partial(self._contents.filter.narrow, may_stat=False)

    def stdin(self) -> Generator[list[Item], None, None]:
        return ([item] for item in self._contents.search.stdin())

    def run(self, task: Task) -> Iterator[list[Item]]:
        """The results of a task, in messages of bounded size."""
        message: list[Item] = []
        hits = chars = 0
        for item in task:
            for result in self._results(Files("", item.split("\0")) if isinstance(item, str) else item):
                if result is LARGE_FILE_DONE:
                    yield message
                    message, hits, chars = [], 0, 0
                    continue
                message.append(result)
                if isinstance(result, Hits):
                    hits += len(result.lines)
                    chars += sum(map(len, result.texts))
                elif isinstance(result, dict):
                    hits += 4 + len(result.get("before", ())) + len(result.get("after", ()))
                    chars += len(result["text"]) if result["type"] == "span" else 0
                if hits > _MESSAGE_HITS or chars > _MESSAGE_CHARS:
                    yield message
                    message, hits, chars = [], 0, 0
        yield message

    def _results(self, item: Item | Candidates) -> Iterator[Item]:
        if isinstance(item, Candidates):
            return self._contents.candidates(item)
        if isinstance(item, Files) and "file" not in self._paths:
            return self._contents.files(item.paths()) if self._content else iter(())
        if isinstance(item, Files) and not self._content:
            return self._one_by_one(self._records.paths(item))
        return self._one_by_one(unbatch([item]))

    def _one_by_one(self, records: Iterable[Record]) -> Iterator[Item]:
        unread: list[Record] = []
        for record in records:
            kind = record["type"]
            if kind not in ("file", "dir", "span"):
                yield record
                continue
            try:
                found = self._records.text(record) if kind == "span" and self._content else None
                found = found or (self._records.path(record) if kind in self._paths else None)
            except TimeoutError:
                found = timed_out(record)
            if found:
                yield from self._read(unread)
                yield found
            if kind == "file" and self._content:
                unread.append(record)
        yield from self._read(unread)

    def _read(self, files: list[Record]) -> Iterator[Item]:
        """Files with the same further keys, such as one `commit`, are searched together."""
        for extra, group in groupby(files, _handed_on):
            alike = list(group)
            paths = [record["path"] for record in alike]
            if not extra:
                yield from self._contents.files(paths)
                continue
            for result in unbatch(self._contents_of(self._tree.of(alike[0])).files(paths)):
                yield cast(Record, {**extra, **result}) if result["type"] != "diagnostic" else result
        files.clear()

    def _contents_of(self, tree: Tree) -> ContentSearch:
        if (key := (tree.commit, tree.encodings)) not in self._other_contents:
            if len(self._other_contents) == _MAX_OTHER_TREES:
                self._other_contents.clear()
            self._other_contents[key] = self._start_contents(tree)
        return self._other_contents[key]


def _handed_on(file: Record) -> dict[str, object]:
    """The keys of a file that its spans get too."""
    return {key: value for key, value in file.items() if key not in ("type", "path", *_ABOUT_THE_FILE)}
