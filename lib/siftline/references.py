"""Finds the uses of a name. In: files. Out: a `span` for each line that uses it, the sure ones first.

`match` finds the files that have the name. The parser then rules out comments and strings, `language.uses`
gives each use its role, and `language.resolution` tells which of them surely mean what was asked for.
"""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple

from siftline.language.guesses import COMMENT_LINE, IMPORT_LINE
from siftline.language.kinds import is_code, is_document
from siftline.language.names import Name, parse_name
from siftline.language.parsed_part import ParsedPart
from siftline.language.resolution import Candidate, Resolver, Unit, candidates_in, unit_of
from siftline.language.symbols import may_have_symbols
from siftline.language.uses import Use, uses
from siftline.mentions import Mentions, check_time, mentions, parts_with
from siftline.rank.code import file_points, is_declaration, kinds_and_copies
from siftline.records import Item, Record, diagnostic, stage, summary
from siftline.text import Skipped, split_lines
from siftline.tree import HERE, Tree
from siftline.workers import in_parallel

_FILES_PER_TASK = 4
_MAX_CHOICES = 5
_FOREIGN = -100
"""Copies, and generated and vendored files, stand below this."""
_SURE_POINTS = 1000
"""More than any kind of file can lose."""


class _File(NamedTuple):
    """What one file says of the name."""

    unit: Unit
    lines: list[tuple[Record, list[Use]]]
    """A span for each line, which still lacks what only the other files can tell."""
    candidates: list[Candidate]
    bases: list[tuple[str, list[str]]]


@stage
def find_references(
    source: Iterable[Item],
    name: str,
    *,
    tree: Tree = HERE,
    use_index: bool = True,
    deadline: float | None = None,
) -> Generator[Item, None, None]:
    """Spans with `role`, `sure` and the enclosing `symbol`. Diagnostics and summaries come after them.

    A name may follow its owner, as in `Kettle.boil`. A use that is not `sure` is known by its name only.
    """
    wanted = parse_name(name)
    mentioned, others = mentions(source, wanted, tree, use_index, deadline)
    wanted = wanted.as_spelled_in(text for each in mentioned.values() for text in each.texts)
    paths = [
        path for path in mentioned if (may_have_symbols(path) or is_code(path)) and not is_document(path)
    ]

    def read(task: list[str]) -> Iterator[list[_File | Record]]:
        yield [_read(path, mentioned[path], wanted) for path in task]

    files: list[_File] = []
    tasks = (paths[at : at + _FILES_PER_TASK] for at in range(0, len(paths), _FILES_PER_TASK))
    for results in in_parallel(read, tasks):
        check_time(deadline)
        files += [each for each in results if isinstance(each, _File)]
        others += [each for each in results if not isinstance(each, _File)]
    kinds = kinds_and_copies([file.unit.path for file in files], tree)
    standing = {path: file_points(of_file) for path, of_file in kinds.items()}
    candidates = [each for file in files for each in file.candidates]
    targets, choices = _targets(wanted, candidates, standing)
    types = ((file.unit, *each) for file in files for each in file.bases)
    resolver = Resolver(wanted, targets, candidates, types)
    spans = []
    for file in files:
        for span, on_line in file.lines:
            sure = [use for use in on_line if resolver.is_sure(use, file.unit, span["line"])]
            span["sure"] = bool(sure) and "copy" not in kinds[file.unit.path]
            if on_line:
                span["role"] = (sure or on_line)[0].role
            span["score"] = standing[file.unit.path] + (_SURE_POINTS if span["sure"] else 0)
            span["reasons"] = [
                "sure" if span["sure"] else "by name only",
                *(kinds[file.unit.path] or ["source"]),
            ]
            spans.append(mentioned[file.unit.path].origin | span)
    yield from sorted(spans, key=lambda span: -span["score"])
    yield from others
    if choices:
        listed = ", ".join(dict.fromkeys(choices[:_MAX_CHOICES]))
        message = f"no use is marked sure, as {len(choices):,} things have this name; ask for one: {listed}"
        yield diagnostic("warning", "ambiguous_name", message, details={"names": choices[:_MAX_CHOICES]})
    yield summary("references", uses=len(spans), sure_uses=sum(1 for span in spans if span["sure"]))


def _targets(
    name: Name, candidates: list[Candidate], standing: dict[str, float]
) -> tuple[list[Candidate], list[str]]:
    """The definitions that a name means; or, if it could mean several things, a fuller name for each."""
    named = [each for each in candidates if name.is_of(each.symbol, each.unit.path)]

    def precedence(each: Candidate) -> tuple[object, ...]:
        qualifiers = {*each.unit.path.rpartition(".")[0].split("/"), *each.symbol.qualified.split(".")}
        return (
            len(qualifiers.intersection(name.owners)),
            each.symbol.name == name.written,
            not is_declaration(each.symbol),
            standing[each.unit.path] > _FOREIGN,
            # A method can be asked for by its owner, so a bare name means a function if there is one.
            not each.local_to and not each.owner,
            standing[each.unit.path],
            not each.is_private,
        )

    best = max(map(precedence, named), default=())
    meant = {each.identity(): each for each in named if precedence(each) == best}
    if len(meant) > 1:
        return [], [_full_name(each) for each in meant.values()]
    return [each for each in named if each.identity() in meant], []


def _full_name(candidate: Candidate) -> str:
    module = candidate.unit.path.rpartition(".")[0].split("/")[-2:]
    return ".".join([*module, candidate.symbol.qualified])


def _read(path: str, mentioned: Mentions, name: Name) -> _File | Record:
    try:
        text = mentioned.tree.read_text(path)
        of_file = parts_with(name, path, text)
    except Skipped as skipped:
        return skipped.diagnostic(path)
    sources = [ParsedPart(part) for part in of_file or ()]
    if (of_file is None and is_code(path)) or not all(source.syntax.is_parsed for source in sources):
        return _File(Unit(path, ""), list(_without_a_parser(path, mentioned, name)), [], [])
    language = sources[0].language if sources else ""
    statements = [source.text[start:end] for source in sources for start, end in source.syntax.imports]
    file = _File(unit_of(path, language, text, statements), [], [], [])
    for source in sources:
        part = source.part
        file.bases.extend(source.bases())
        file.candidates.extend(candidates_in(source, file.unit, name))
        by_line = defaultdict(list)
        for use in sorted(uses(source, name), key=lambda use: use.start):
            by_line[source.lines.number(use.start)].append(use)
        # A component's part has its template blanked, so the file's own lines are shown.
        shown = source.lines.texts if part.text is part.code or part.cell else split_lines(text)
        for line, on_line in by_line.items():
            shift = source.lines.start(line)
            span = _span(path, part.file_line(line), shown[line - 1].removesuffix("\r"))
            span["ranges"] = [(use.start - shift, use.end - shift) for use in on_line]
            if on_line[0].symbol:
                span["symbol"] = on_line[0].symbol
            if part.cell:
                span["cell"] = part.cell
            file.lines.append((span, on_line))
    return file


def _without_a_parser(path: str, mentioned: Mentions, name: Name) -> Iterator[tuple[Record, list[Use]]]:
    for line, text in zip(mentioned.lines, mentioned.texts, strict=True):
        ranges = [(at, at + len(name.word)) for at in name.places(text)]
        if ranges and not COMMENT_LINE.match(text):
            span = _span(path, line, text)
            span["ranges"] = ranges
            span["role"] = "call" if text.startswith("(", ranges[0][1]) else "use"
            if IMPORT_LINE.match(text):
                span["role"] = "import"
            yield span, []


def _span(path: str, line: int, text: str) -> Record:
    return {"type": "span", "path": path, "line": line, "end_line": line, "text": text}
