"""A page of hits in the compact style: grouped by file, best first, and the rest counted.

Source comes before tests, examples, documents, and generated or vendored code.
Within each kind the files take turns, a few hits at a time, so that one file cannot fill the page.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from siftline.language.guesses import LIKELY
from siftline.rank.roles import definition_promise
from siftline.records import Record
from siftline.render.tokens import estimate
from siftline.serve.tools.compact import KINDS, Page, by_kind, hit_text, kind_rank, spread
from siftline.serve.tools.hits import FileCount, FileHits, HitFinder, enclosing_symbols, size_of
from siftline.serve.tools.replies import Call, Reply
from siftline.text import printable

_HITS_PER_TURN = 8
_TOKENS_PER_HIT = 20
"""A low guess, which says how many hits to read for a page."""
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
    offset: int
    results: int
    tokens: int


_Hit = tuple[FileCount, int]
"""A file, and a hit's position among its others."""


def files(call: Call, counts: list[FileCount], limits: Limits, *, with_counts: bool) -> Reply:
    ranked = sorted(counts, key=lambda file: (-file.hits, kind_rank(file.path)))
    page, end = Page(call, limits.tokens), limits.offset
    for file in ranked[end : end + limits.results]:
        snapshot = call.snapshots[file.repository]
        if not page.add(snapshot, printable(f"{file.path}:{file.hits}" if with_counts else file.path)):
            break
        end += 1
    rest = by_kind(file.path for file in ranked[end:])
    note = rest and f"{len(ranked) - end} more of {len(ranked)} files ({rest}): cursor={end}"
    return call.text(page.lines or ["No matches"], note, found=bool(counts))


def lines(finder: HitFinder, counts: list[FileCount], limits: Limits, with_symbols: bool | None) -> Reply:
    """With `with_symbols` None, symbols are named where that is quick and the grouping pays for them."""
    call, known = finder.call, dict[FileCount, FileHits]()
    kinds: list[list[FileCount]] = [[] for _ in KINDS]
    for file in counts:
        kinds[kind_rank(file.path)].append(file)
    totals = [sum(map(_hits_of, files)) for files in kinds]
    total, order = sum(totals), _in_order(finder, kinds, known)
    page, passed = Page(call, limits.tokens), Counter(file for file, _ in islice(order, limits.offset))
    groups: dict[FileCount, _Group] = {}
    for file, position in _read_ahead(finder, islice(order, limits.results), limits.tokens, known):
        hits = known[file]
        # A file that was saved since it was counted may have fewer hits.
        if position < len(hits.spans):
            group = groups.get(file) or _Group(finder, hits)
            if not group.add(page, hits, hits.spans[position], bool(with_symbols)):
                break
            groups[file] = group
        passed[file] += 1
    parsed = _MAX_PARSED_BYTES if with_symbols is None else 0
    for file, group in sorted(groups.items(), key=lambda each: each[0].repository):
        parsed = group.name_symbols(page, parsed)
        page.append(call.snapshots[file.repository], group.lines())
        call.cite(call.snapshots[file.repository], file.path)
    end, note = passed.total(), ""
    if end < total:
        for file, count in passed.items():
            totals[kind_rank(file.path)] -= count
        left = len(counts) - sum(1 for file, count in passed.items() if count == file.hits)
        note = f"{total - end} more of {total} lines, in {left} files ({spread(totals)}): cursor={end}"
    return call.text(page.lines or ["No matches"], note, found=bool(counts), is_first=not limits.offset)


def _in_order(
    finder: HitFinder, kinds: list[list[FileCount]], known: dict[FileCount, FileHits]
) -> Iterator[_Hit]:
    """Within a kind, a file that is named after the pattern comes first, and then those with most hits."""
    words = re.findall(r"(?<![\\a-z])[a-z]{3,}", finder.query.patterns[0].lower())
    names = (*words, "".join(words)) if words else ()
    for files in kinds:
        files.sort(key=_hits_of, reverse=True)
        files.sort(
            key=lambda file: file.path.lower().startswith(names, file.path.rfind("/") + 1), reverse=True
        )
        is_few = len(files) <= _MAX_FILES_WEIGHED and sum(map(_hits_of, files)) <= _MAX_HITS_WEIGHED
        yield from _weighed(finder, files, known) if is_few and files is kinds[0] else _in_turns(files)


def _weighed(finder: HitFinder, sources: list[FileCount], known: dict[FileCount, FileHits]) -> list[_Hit]:
    """Their hits: likely definitions, then whole words, then the rest. What is read is left in `known`."""
    _read(finder, sources, _MAX_HITS_WEIGHED, known)

    def weight(hit: _Hit) -> tuple[bool, bool]:
        file, position = hit
        if position >= len(known[file].spans):
            return False, False
        text, ranges = known[file].spans[position]["text"], known[file].spans[position]["ranges"]
        is_whole = any(not _INSIDE_WORD.match(text, a) and not _INSIDE_WORD.match(text, b) for a, b in ranges)
        return is_whole and definition_promise(file.path, text, ranges) == LIKELY, is_whole

    return sorted(_in_turns(sources), key=weight, reverse=True)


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
    while batch := list(islice(hits, tokens // _TOKENS_PER_HIT)):
        unread = {file for file, position in batch if file not in known or position >= len(known[file].spans)}
        _read(finder, unread, max(position for _, position in batch) + 1, known)
        yield from batch


def _read(
    finder: HitFinder, files: Collection[FileCount], most: int, known: dict[FileCount, FileHits]
) -> None:
    found = {hits[:2]: hits for hits in finder.read(sorted(files), most)}
    known |= {file: found.get(file[:2]) or FileHits(file.repository, file.path, [], {}) for file in files}


class _Group:
    """The lines that a page shows of one file."""

    def __init__(self, finder: HitFinder, hits: FileHits) -> None:
        self._finder, self._snapshot = finder, finder.call.snapshots[hits.repository]
        self._shown = hits._replace(spans=[], context={})
        self._rows: dict[int, str] = {}
        self._labels: dict[int, str] = {}
        self._symbols: tuple[FileHits | None, dict[int, tuple[int, int, str]]] = None, {}

    def add(self, page: Page, hits: FileHits, span: Record, with_symbol: bool) -> bool:
        """Show a hit with its context, if the page has room."""
        rows = {number: row for number, row in self._rows_of(hits, span) if number not in self._rows}
        label = self._label(hits, span["line"]) if with_symbol else None
        labels = [label] if label and label not in self._labels.values() else []
        heading = [] if self._rows else [*page.section(self._snapshot), printable(hits.path)]
        if not page.spend(*heading, *labels, *rows.values()):
            return False
        self._rows |= rows
        self._labels |= {min(rows): label for label in labels}
        self._shown.spans.append(span)
        return True

    def _rows_of(self, hits: FileHits, span: Record) -> Iterator[tuple[int, str]]:
        query, first, last = self._finder.query, span["line"], span["end_line"]
        texts = span["text"].split("\n")
        if len(texts) > _MAX_LINES_PER_HIT:
            texts[_MAX_LINES_PER_HIT - 1 :] = [f"… the match goes on to line {last}"]
        # Indentation says something only beside that of other lines.
        keeps_indent = query.before or query.after or last > first
        for number, text in enumerate(texts, first):
            ranges = span["ranges"] if number == first else []
            yield number, f"{number}:{hit_text(text, ranges, bool(keeps_indent))}"
        for number in hits.context.keys() & range(first - query.before, last + query.after + 1):
            yield number, f"{number}-{hit_text(hits.context[number], [], True)}"

    def _label(self, hits: FileHits, line: int) -> str | None:
        if self._symbols[0] is not hits:
            self._symbols = hits, enclosing_symbols(self._snapshot, hits)
        symbol = self._symbols[1].get(line)
        return symbol and printable(f"@{symbol[2]} {symbol[0]}-{symbol[1]}")

    def name_symbols(self, page: Page, allowance: int) -> int:
        """Add the symbols if they cost less than a path on each line would. Gives the bytes left to parse."""
        hits = self._shown
        if page.is_full or len(self._rows) < 2:
            return allowance
        # The estimate is rough, so a margin keeps the answer shorter than grep's for any tokenizer.
        saved = (len(self._rows) - 1) * estimate(hits.path) * 2 / 3
        if saved < _LABEL_TOKENS or (size := size_of(self._snapshot.tree, hits.path)) >= allowance:
            return allowance
        firsts: dict[str, int] = {}
        for span in hits.spans:
            if label := self._label(hits, span["line"]):
                firsts.setdefault(label, span["line"])
        if firsts and estimate("\n".join(firsts) + "\n") <= saved and page.spend(*firsts):
            self._labels = {line: label for label, line in firsts.items()}
        return allowance - size

    def lines(self) -> Iterator[str]:
        yield printable(self._shown.path)
        for number, row in sorted(self._rows.items()):
            if number in self._labels:
                yield self._labels[number]
            yield row
