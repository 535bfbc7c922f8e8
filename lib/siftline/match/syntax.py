"""Matches code by its syntax. In: `file` and `span` records. Out: a `span` of whole lines for each match."""

import sys
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from siftline.errors import SiftlineError
from siftline.language.languages import dialect_of, language_of
from siftline.language.parser import MAX_CHARACTERS, parse
from siftline.language.patterns import CODE_LANGUAGES, compile_pattern, language_named, needed_words
from siftline.records import STDIN, Item, Record, Severity, batches, diagnostic, stage, summary, unbatch
from siftline.text import Skipped, decode
from siftline.tree import HERE, Tree
from siftline.workers import in_parallel

_FILES_A_TASK = 32
# These describe the span that came in, and would be wrong for a part of it.
_OF_THE_SPAN = ("before", "after", "url")


@stage
def match_syntax(
    source: Iterable[Item], pattern: str, *, language: str | None = None, tree: Tree = HERE
) -> Generator[Item, None, None]:
    """Find an ast-grep pattern in the files of `language`, or of every language in which it is valid."""
    search = _Search(pattern, language_named(language) if language else None, tree)
    counts: Counter[str] = Counter()
    unfit: Counter[str] = Counter()

    def tasks() -> Iterator[list[Record]]:
        for item in batches(source):
            records = list(unbatch([item]))
            for at in range(0, len(records), _FILES_A_TASK):
                yield records[at : at + _FILES_A_TASK]

    for found, searched, passed_over in in_parallel(search.run, tasks()):
        counts += searched
        unfit += passed_over
        yield from found
    if unfit and not counts["files"]:
        raise search.invalid(sorted(unfit))
    # Beside hits, that a README was not parsed is no news. Without them, it may be the reason.
    severity: Severity = "info" if counts["hits"] else "warning"
    if counts["unparsed"]:
        message = f"files not searched for want of a grammar: {counts['unparsed']:,}"
        yield diagnostic(severity, "no_grammar", message)
    if unfit:
        message = (
            f"files not searched, as the pattern is not valid {' or '.join(sorted(unfit))}: {unfit.total():,}"
        )
        yield diagnostic(severity, "pattern_not_in_language", message)
    counts["unparsed"] += unfit.total()
    yield summary("match", **{key: counts[key] for key in ("files", "parsed", "unparsed", "hits")})


class _Search:
    def __init__(self, pattern: str, language: str | None, tree: Tree) -> None:
        self.pattern, self.language, self.tree = pattern, language, tree
        self.words = needed_words(pattern)
        self.rules: dict[str, Any] = {}
        if not any(map(self.rule, [language] if language else CODE_LANGUAGES)):
            raise self.invalid([language or "any language"])

    def rule(self, language: str) -> Any:
        if language not in self.rules:
            self.rules[language] = compile_pattern(self.pattern, language)
        return self.rules[language]

    def invalid(self, languages: list[str]) -> SiftlineError:
        return SiftlineError(
            "invalid_pattern",
            f"the pattern {self.pattern!r} is not one piece of code in {' or '.join(languages)}; "
            "write one expression, statement or definition, with $NAME for any node and $$$ for several",
        )

    def run(self, records: list[Record]) -> Iterator[tuple[list[Record], Counter[str], Counter[str]]]:
        """The output for some records, its counts, and the files in which the pattern is not valid."""
        found: list[Record] = []
        counts: Counter[str] = Counter()
        unfit: Counter[str] = Counter()
        for record in records:
            if record["type"] in ("file", "span", "stdin"):
                try:
                    found += self._search(record, counts, unfit)
                except Skipped as skipped:
                    found.append(skipped.diagnostic(record.get("path", STDIN)))
            elif record["type"] != "dir":
                found.append(record)
        yield found, counts, unfit

    def _search(self, record: Record, counts: Counter[str], unfit: Counter[str]) -> list[Record]:
        path = record.get("path", STDIN)
        language = self.language if path == STDIN else language_of(path)
        if language is None and path == STDIN:
            raise SiftlineError("unknown_language", "text without a file name needs its language named")
        if language not in CODE_LANGUAGES:
            counts["unparsed"] += 1
            return []
        if self.language not in (None, language, _also(path, language)):
            return []
        text = self._text(record)
        if path.endswith(".h"):
            language = self.language or dialect_of(path, text) or language
        if not (rule := self.rule(language)):
            unfit[language] += 1
            return []
        counts["files"] += 1
        if not all(word in text for word in self.words):
            return []
        text = text.replace("\r\n", "\n")
        tree = parse(text, language)
        if tree is None:
            message = f"too deeply nested to parse, or over {MAX_CHARACTERS:,} characters"
            raise Skipped("too_large_to_parse", message)
        counts["parsed"] += 1
        places = [node.range() for node in tree.find_all(rule)]
        record = {**record, "path": STDIN} if record["type"] == "stdin" else record
        spans = _spans(record, text, [(at.start.line, at.start.index, at.end.index) for at in places])
        counts["hits"] += len(spans)
        return spans

    def _text(self, record: Record) -> str:
        if record["type"] == "span":
            return record["text"]
        if record["type"] == "stdin":
            return decode(sys.stdin.buffer.read(4 * MAX_CHARACTERS + 4))
        return self.tree.of(record).read_text(record["path"])


def _also(path: str, language: str) -> str:
    """The other language that a user may take a file to be in."""
    return "cpp" if path.endswith(".h") else "typescript" if language == "tsx" else language


def _spans(record: Record, text: str, places: list[tuple[int, int, int]]) -> list[Record]:
    """Matches that cover the same lines share a span."""
    base: Any = {key: value for key, value in record.items() if key not in _OF_THE_SPAN}
    spans: dict[tuple[int, int], Record] = {}
    for row, start, end in places:
        end = start + len(text[start:end].rstrip("\n"))
        first = text.rfind("\n", 0, start) + 1
        line = record.get("line", 1) + row
        end_line = line + text.count("\n", start, end)
        if (line, end_line) not in spans:
            last = text.find("\n", end)
            whole = text[first:last] if last >= 0 else text[first:]
            span = base | {"type": "span", "line": line, "end_line": end_line, "text": whole, "ranges": []}
            spans[line, end_line] = span
        ranges = spans[line, end_line]["ranges"]
        if not ranges or ranges[-1][1] <= start - first:
            ranges.append((start - first, end - first))
    return list(spans.values())
