"""Matches code by its syntax. In: `file` and `span` records. Out: a `span` of whole lines for each match.

Code that matches has every word of the pattern. So `match` first finds the files that have one of them, and
of those only the parts that have them all are parsed.
"""

import sys
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cache, partial
from typing import Any, cast

from siftline.errors import SiftlineError
from siftline.language.languages import COMPONENTS, is_notebook, language_of, may_have_symbols
from siftline.language.parser import MAX_CHARACTERS, Extent, Lines, extent, parse
from siftline.language.parts import Part, parts_to_search
from siftline.language.patterns import CODE_LANGUAGES, compile_pattern, language_named, needed_words
from siftline.match.stage import match
from siftline.pattern import Query
from siftline.records import STDIN, Files, Item, Record, batches, diagnostic, stage, summary, unbatch
from siftline.text import Skipped, decode
from siftline.tree import HERE, Tree
from siftline.workers import in_lists, in_parallel

MAX_NESTED = 16
"""Of matches inside one another, this many get a span. In a long sum, each holds all the rest."""
_FILES_PER_TASK = 8
# These describe the span that came in, and would be wrong for a part of it.
_OF_THE_SPAN = ("before", "after", "url")
_BY_CONTENT = "by content"
"""In place of a language, for a file whose name does not tell."""


@stage
def match_syntax(
    source: Iterable[Item],
    pattern: str,
    *,
    language: str | None = None,
    tree: Tree = HERE,
    use_index: bool = True,
) -> Generator[Item, None, None]:
    """Find an ast-grep pattern in the files of `language`, or of every language in which it is valid."""
    search = _Search(pattern, language_named(language) if language else None, tree)
    counts: Counter[str] = Counter()
    with closing(search.candidates(source, counts, use_index)) as candidates:
        for found, searched in in_parallel(search.run, in_lists(candidates, _FILES_PER_TASK)):
            counts.update(searched)
            yield from found
    unfit = {name: counts[name] for name in CODE_LANGUAGES if counts[name]}
    if unfit and not counts["files"]:
        raise search.invalid(sorted(unfit))
    # Beside hits, that a README was not parsed is no news. Without them, it may be the reason.
    notice = partial(diagnostic, "info" if counts["hits"] else "warning")
    if counts["unparsed"]:
        yield notice("no_grammar", f"files not searched for want of a grammar: {counts['unparsed']:,}")
    if unfit:
        languages, files = " or ".join(sorted(unfit)), sum(unfit.values())
        message = f"files not searched, as the pattern is not valid {languages}: {files:,}"
        yield notice("pattern_not_in_language", message)
        counts["unparsed"] += files
    if counts["nested"]:
        message = f"matches over {MAX_NESTED} deep are shown only inside the others: {counts['nested']:,}"
        yield diagnostic("warning", "nested_matches_merged", message)
    yield summary("match", **{key: counts[key] for key in ("files", "parsed", "unparsed", "hits")})


class _Search:
    """It counts for the summary, and by language the files in which the pattern is not valid."""

    def __init__(self, pattern: str, language: str | None, tree: Tree) -> None:
        self.pattern, self.language, self.tree = pattern, language, tree
        self.words = needed_words(pattern)
        self.rule = cache(partial(compile_pattern, pattern))
        self._of_suffix = cache(self._outcome)
        if not any(map(self.rule, [language] if language else CODE_LANGUAGES)):
            raise self.invalid([language or "any language"])

    def invalid(self, languages: list[str]) -> SiftlineError:
        fault = f"the pattern {self.pattern!r} is not one piece of code in {' or '.join(languages)}"
        advice = "write one expression, statement or definition, with $NAME for any node and $$$ for several"
        return SiftlineError("invalid_pattern", f"{fault}; {advice}")

    def outcome(self, path: str) -> str:
        """The count that a file adds to by its name: `files` if it is searched, none if not asked for."""
        return self._of_suffix(*_suffixes([path.rpartition("/")[2]]))

    def _outcome(self, name: str) -> str:
        language = language_of(name)
        if is_notebook(name) or name.lower().endswith(COMPONENTS):
            languages = ["python"] if is_notebook(name) else ["javascript", "typescript"]
        elif language in CODE_LANGUAGES:
            languages = [language, _also(name, language)]
        else:
            return _BY_CONTENT if language is None and may_have_symbols(name) else "unparsed"
        asked = [each for each in languages if self.language in (None, each)]
        if not asked:
            return ""
        return "files" if any(map(self.rule, asked)) else asked[0]

    def candidates(
        self, source: Iterable[Item], counts: Counter[str], use_index: bool
    ) -> Generator[Record, None, None]:
        """The records to search, in order, and those to pass on."""

        def counted() -> Iterator[Item]:
            for item in batches(source):
                if isinstance(item, Files) and self.words:
                    outcomes = Counter(map(self._of_suffix, _suffixes(item.names)))
                    counts.update(outcomes)
                    # A batch that is left whole lets a watched tree skip to its candidates.
                    if outcomes["files"] or outcomes[_BY_CONTENT]:
                        yield item
                    continue
                for record in unbatch([item]):
                    if record["type"] in ("file", "span") and "path" in record:
                        counts[self.outcome(record["path"])] += 1
                    # `match` passes on what it does not know, in its place.
                    yield cast(Record, {"type": "held", "record": record})

        query = Query(self.words[:1] or [""], dialect="fixed", max_count=1, ranges=False)
        with closing(match(counted(), query, tree=self.tree, use_index=use_index)) as records:
            for record in records:
                if record["type"] == "held":
                    yield cast(Any, record)["record"]
                elif record["type"] == "span":
                    yield {"type": "file", "path": record["path"]}
                elif record["type"] == "diagnostic" and self.outcome(record.get("path", "")) == "files":
                    counts["files"] -= 1
                    yield record

    def run(self, records: list[Record]) -> Iterator[tuple[list[Record], Counter[str]]]:
        found: list[Record] = []
        counts: Counter[str] = Counter()
        for record in records:
            if record["type"] in ("file", "span", "stdin"):
                try:
                    found += self._search(record, counts)
                except Skipped as skipped:
                    found.append(skipped.diagnostic(record.get("path", STDIN)))
            elif record["type"] != "dir":
                found.append(record)
        yield found, counts

    def _search(self, record: Record, counts: Counter[str]) -> list[Record]:
        path = record.get("path", STDIN)
        if path == STDIN and self.language is None:
            raise SiftlineError("unknown_language", "text without a file name needs its language named")
        if path != STDIN and self.outcome(path) not in ("files", _BY_CONTENT):
            return []
        text = self._text(record).replace("\r\n", "\n")
        of_file = self._parts(path, text, record)
        if path == STDIN or self.outcome(path) == _BY_CONTENT:
            counts["files"] += 1 if of_file else 0
        spans: list[Record] = []
        of_file = [part for part in of_file if all(word in part.code for word in self.words)]
        for part in of_file:
            root = parse(part.code, part.language)
            if root is None:
                message = f"too deeply nested to parse, or over {MAX_CHARACTERS:,} characters"
                raise Skipped("too_large_to_parse", message)
            extents = list(map(extent, root.find_all(self.rule(part.language))))
            spans += _spans(record, part, part.shown(text), extents, counts) if extents else ()
        if "path" not in record:
            for span in spans:
                del span["path"]
        counts.update(parsed=1 if of_file else 0, hits=len(spans))
        return spans

    def _parts(self, path: str, text: str, record: Record) -> list[Part]:
        """Those in which the pattern is valid."""
        language = self.language or language_of(path)
        if language and (record["type"] != "file" or (self.language and path.endswith(".h"))):
            found = [Part(language, text, text)]
        else:
            found = parts_to_search(path, text, self.words[0] if self.words else "") or []
        if found and found[0].language == "c" and self.pattern.lstrip().startswith("#"):
            # A conditional may reach across the parts.
            found = [Part("c", text, text)]
        asked = (part for part in found if self.language in (None, part.language, _also(path, part.language)))
        return [part for part in asked if part.language in CODE_LANGUAGES and self.rule(part.language)]

    def _text(self, record: Record) -> str:
        if record["type"] == "span":
            return record["text"]
        if record["type"] == "stdin":
            return decode(sys.stdin.buffer.read(4 * MAX_CHARACTERS + 4), self.tree.encoding(STDIN))
        return self.tree.of(record).read_text(record["path"])


def _suffixes(names: list[str]) -> list[str]:
    """Each with its dot. A name that has none stands for itself."""
    return [name[name.rfind(".") :] if "." in name else name for name in names]


def _also(path: str, language: str) -> str:
    """The other language that a user may take a file to be in."""
    if path.endswith(".h"):
        return "cpp"
    return "typescript" if language == "tsx" else language


def _spans(
    record: Record, part: Part, text: str, extents: list[Extent], counts: Counter[str]
) -> list[Record]:
    """Matches that cover the same lines share a span."""
    base: Any = {key: value for key, value in record.items() if key not in _OF_THE_SPAN}
    if record["type"] == "span":
        part = part._replace(first_line=record.get("line", 1))
    lines = Lines(text)
    spans: dict[tuple[int, int], Record] = {}
    open_ends: list[int] = []
    for start, end in extents:
        end = min(end, len(text))
        while end > start and text[end - 1] == "\n":
            end -= 1
        first, last = lines.number(start), lines.number(end)
        if (first, last) not in spans:
            while open_ends and open_ends[-1] <= start:
                open_ends.pop()
            if len(open_ends) >= MAX_NESTED:
                counts["nested"] += 1
                continue
            open_ends.append(end)
            shown = "\n".join(lines.texts[first - 1 : last])
            spans[first, last] = base | part.span(record.get("path", STDIN), first, last, shown, [])
        ranges, offset = spans[first, last]["ranges"], lines.start(first)
        if not ranges or ranges[-1][1] <= start - offset:
            ranges.append((start - offset, end - offset))
    return list(spans.values())
