"""A page of hits in the compact style: grouped by file, best first, and the rest counted.

Source comes before tests, examples, documents, and generated or vendored code.
Within each kind the files take turns, a few hits at a time, so that one file cannot fill the page.

The `rank` stage needs the text of every hit. This order needs only each file's count, so a search with
tens of thousands of hits reads just one page of them.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import NamedTuple

from siftline.language.guesses import LIKELY
from siftline.language.kinds import size_or_zero
from siftline.rank.roles import definition_promise
from siftline.records import Ranges
from siftline.render.tokens import estimate
from siftline.serve.tools.compact import KINDS, MAX_HIT_LINE, Page, by_kind, hit_text, kind_rank, spread
from siftline.serve.tools.hits import Enclosing, FileCount, FileHits, HitFinder
from siftline.serve.tools.paging import Paging, count_given
from siftline.serve.tools.replies import Call, Reply
from siftline.text import printable

_HITS_PER_TURN = 8
_TOKENS_PER_HIT, _TOKENS_PER_FILE = 14, 16
"""Low guesses, which say how many hits to read for a page."""
_MAX_HITS_WEIGHED, _MAX_FILES_WEIGHED = 1000, 100
"""With more source than this, reading it all to weigh each hit would double the time of a call."""
_INSIDE_WORD = re.compile(r"(?<=\w)(?=\w)")
_MAX_LINES_PER_HIT = 40
_MAX_PARSED_BYTES = 48 << 10
"""How much is parsed to name symbols that the client did not ask for."""
_LABEL_TOKENS = 12
"""About what the line that names a symbol takes."""
_hits_of = attrgetter("hits")


class Limits(NamedTuple):
    cursor: str | None
    results: int
    tokens: int


_Hit = tuple[FileCount, int]
"""A file, and a hit's position among its others."""


def files(call: Call, counts: list[FileCount], limits: Limits, *, with_counts: bool) -> Reply:
    ranked = sorted(counts, key=lambda file: (-file.hits, kind_rank(file.path)))
    page, paging = Page(call, limits.tokens), Paging(call, limits.cursor, ranked, itemgetter(0, 1))
    coming = list(islice(paging.rest, limits.results))
    count = page.fill(
        (call.snapshots[at], printable(f"{path}:{hits}" if with_counts else path))
        for at, path, hits in coming
    )
    paging.give(coming[:count])
    end = len(paging.given)
    rest = by_kind(file.path for file in ranked[end:])
    note = rest and f"{len(ranked) - end} more of {len(ranked)} files ({rest}): cursor={paging.cursor}"
    return call.text(page.lines or ["No matches"], note, found=bool(counts))


def lines(finder: HitFinder, counts: list[FileCount], limits: Limits, with_symbols: bool | None) -> Reply:
    """With `with_symbols` None, symbols are named where that is quick and the grouping pays for them."""
    call, known = finder.call, dict[FileCount, FileHits]()
    kinds: list[list[FileCount]] = [[] for _ in KINDS]
    for file in counts:
        kinds[kind_rank(file.path)].append(file)
    totals = [sum(map(_hits_of, files)) for files in kinds]
    total, order = sum(totals), _in_order(finder, kinds, known)
    page, paging = Page(call, limits.tokens), _resumed(finder, order, limits.cursor, known)
    groups: dict[FileCount, _Group] = {}
    for file, position in _read_ahead(finder, islice(paging.rest, limits.results), limits.tokens, known):
        if position < len(known[file].lines):
            group = groups.get(file) or _Group(finder, file)
            if not group.add(page, known[file], position, bool(with_symbols)):
                break
            groups[file] = group
        paging.give([(file, position)])
    parsed = _MAX_PARSED_BYTES if with_symbols is None and not page.is_full else 0
    for file in sorted(groups, key=attrgetter("repository")):
        parsed -= groups[file].name_symbols(page, parsed)
        page.append(call.snapshots[file.repository], groups[file].lines())
        call.cite(call.snapshots[file.repository], file.path)
    end, note = len(paging.given), ""
    if end < total:
        passed = Counter(file for file, _ in paging.given)
        for file, count in passed.items():
            totals[kind_rank(file.path)] -= count
        left = len(counts) - sum(1 for file, count in passed.items() if count == file.hits)
        rest = f"{total - end} more of {total} lines, in {left} files ({spread(totals)})"
        note = f"{rest}: cursor={paging.cursor}"
    return call.text(page.lines or ["No matches"], note, found=bool(counts), is_first=paging.is_first)


def _resumed(
    finder: HitFinder, order: Iterator[_Hit], cursor: str | None, known: dict[FileCount, FileHits]
) -> Paging[_Hit]:
    """The hits of the earlier pages are read again, to see whether they are still the same."""

    def identity(hit: _Hit) -> object:
        file, at = hit
        return file.repository, file.path, known[file].lines[at : at + 1], known[file].texts[at : at + 1]

    earlier = list(_read_ahead(finder, islice(order, count_given(cursor)), sys.maxsize, known))
    return Paging(finder.call, cursor, chain(earlier, order), identity)


def _in_order(
    finder: HitFinder, kinds: list[list[FileCount]], known: dict[FileCount, FileHits]
) -> Iterator[_Hit]:
    """Within a kind, a file that is named after the pattern comes first, and then those with most hits."""
    words = tuple(re.findall(r"(?<![\\a-z])[a-z]{3,}", finder.query.patterns[0].lower()))
    for files in kinds:
        files.sort(key=_hits_of, reverse=True)
        if named := {file for file in files if file.path.rpartition("/")[2].lower().startswith(words)}:
            files.sort(key=named.__contains__, reverse=True)
        is_few = len(files) <= _MAX_FILES_WEIGHED and sum(map(_hits_of, files)) <= _MAX_HITS_WEIGHED
        yield from _weighed(finder, files, known) if is_few and files is kinds[0] else _in_turns(files)


def _weighed(finder: HitFinder, sources: list[FileCount], known: dict[FileCount, FileHits]) -> list[_Hit]:
    """Their hits: likely definitions, then whole words, then the rest. What is read is left in `known`."""
    hits = list(_in_turns(sources))
    if len(hits) < 2:
        return hits
    known |= finder.read(sources, _MAX_HITS_WEIGHED)
    texts = [known[file].texts[at] if at < len(known[file].texts) else "" for file, at in hits]
    weights = {}
    for hit, text, ranges in zip(hits, texts, finder.ranges(texts), strict=True):
        is_whole = _has_whole_word(text, ranges)
        weights[hit] = is_whole and definition_promise(hit[0].path, text, ranges) == LIKELY, is_whole
    return sorted(hits, key=weights.__getitem__, reverse=True)


def _has_whole_word(text: str, ranges: Ranges) -> bool:
    return any(
        not (_INSIDE_WORD.match(text, start) or _INSIDE_WORD.match(text, end)) for start, end in ranges
    )


def _in_turns(waiting: list[FileCount]) -> Iterator[_Hit]:
    start = 0
    while waiting:
        stop = start + _HITS_PER_TURN
        yield from ((file, at) for file in waiting for at in range(start, min(stop, file.hits)))
        waiting, start = [file for file in waiting if file.hits > stop], stop


def _read_ahead(
    finder: HitFinder, hits: Iterator[_Hit], tokens: int, known: dict[FileCount, FileHits]
) -> Iterator[_Hit]:
    """The same hits, each given once its file is in `known`. About a page is read at a time."""
    while True:
        batch, room = [], tokens
        for file, position in hits:
            batch.append((file, position))
            if (room := room - _TOKENS_PER_HIT - (0 if position else _TOKENS_PER_FILE)) < 0:
                break
        if not batch:
            return
        unread = {file for file, position in batch if file not in known or position >= len(known[file].lines)}
        known |= finder.read(unread, max(position for _, position in batch) + 1)
        yield from batch


class _Group:
    """The lines that a page shows of one file."""

    def __init__(self, finder: HitFinder, file: FileCount) -> None:
        self._finder, self._file = finder, file
        self._snapshot = finder.call.snapshots[file.repository]
        self._hit_lines: list[int] = []
        self._rows: dict[int, str] = {}
        self._labels: dict[int, str] = {}
        """The name of a symbol, by the row that it heads."""
        self._symbols: dict[int, Enclosing | None] = {}

    def add(self, page: Page, hits: FileHits, position: int, with_symbol: bool) -> bool:
        """Show a hit with its context, if the page has room."""
        line = hits.lines[position]
        rows = {at: row for at, row in self._rows_of(hits, position) if at not in self._rows}
        if with_symbol and line not in self._symbols:
            self._symbols = dict.fromkeys(hits.lines) | self._finder.symbols(self._file, hits.lines)
        label = _label(symbol) if (symbol := self._symbols.get(line)) else None
        labels = [label] if label and label not in self._labels.values() else []
        heading = [] if self._rows else [*page.section(self._snapshot), printable(self._file.path)]
        if not page.spend(*heading, *labels, *rows.values()):
            return False
        self._rows |= rows
        if labels:
            self._labels[min(rows)] = labels[0]
        self._hit_lines.append(line)
        return True

    def _rows_of(self, hits: FileHits, position: int) -> Iterator[tuple[int, str]]:
        query, first, text = self._finder.query, hits.lines[position], hits.texts[position]
        texts = text.split("\n")
        last = first + len(texts) - 1
        if len(texts) > _MAX_LINES_PER_HIT:
            texts[_MAX_LINES_PER_HIT - 1 :] = [f"… the match goes on to line {last}"]
        # Indentation says something only beside that of other lines.
        keeps_indent = bool(query.before or query.after or last > first)
        ranges = self._finder.ranges([text])[0] if len(texts[0]) > MAX_HIT_LINE else []
        for number, row in enumerate(texts, first):
            yield number, f"{number}:{hit_text(row, ranges if number == first else [], keeps_indent)}"
        for number in range(first - query.before, last + query.after + 1):
            if number in hits.context:
                yield number, f"{number}-{hit_text(hits.context[number], [], True)}"

    def name_symbols(self, page: Page, allowance: int) -> int:
        """Add the symbols if they cost less than a path on each line would. Gives the bytes parsed."""
        if len(self._rows) < 2 or not allowance:
            return 0
        # The estimate is rough, so a margin keeps the answer shorter than grep's for any tokenizer.
        saved = (len(self._rows) - 1) * estimate(self._file.path) * 2 / 3
        if saved < _LABEL_TOKENS or (size := size_or_zero(self._file.path, self._snapshot.tree)) >= allowance:
            return 0
        firsts: dict[str, int] = {}
        for line, symbol in self._finder.symbols(self._file, sorted(self._hit_lines)).items():
            firsts.setdefault(_label(symbol), line)
        if firsts and estimate("\n".join(firsts) + "\n") <= saved and page.spend(*firsts):
            self._labels = {line: label for label, line in firsts.items()}
        return size

    def lines(self) -> Iterator[str]:
        yield printable(self._file.path)
        for number, row in sorted(self._rows.items()):
            if number in self._labels:
                yield self._labels[number]
            yield row


def _label(symbol: Enclosing) -> str:
    return printable(f"@{symbol.name} {symbol.start_line}-{symbol.end_line}")
