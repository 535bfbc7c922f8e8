"""Finds the uses of a name. In: files. Out: a `span` for each line that uses it, the sure ones first.

`match` finds the files that have the name. The parser then rules out comments and strings, `language.uses`
gives each use its role, and `language.resolution` tells which of them surely mean what was asked for.
"""

from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator
from typing import NamedTuple

from siftline.context import attach
from siftline.language.guesses import COMMENT_LINE, IMPORT_LINE
from siftline.language.kinds import is_code
from siftline.language.languages import may_have_symbols
from siftline.language.names import Name, module_names
from siftline.language.parsed_part import ParsedPart
from siftline.language.parts import Part
from siftline.language.resolution import Candidate, Module, Resolver, candidates_in, module_of
from siftline.language.units import source_lines
from siftline.language.uses import Use, uses
from siftline.lookup import Lookup, Mentions
from siftline.rank.code import file_points, kinds_and_copies
from siftline.records import Item, Record, diagnostic, stage, summary
from siftline.text import split_lines
from siftline.tree import HERE, Tree

_MAX_CHOICES = 5
_FOREIGN = -100
"""Copies, and generated and vendored files, stand below this."""
_SURE_POINTS = 1000
"""More than any kind of file can lose."""


class _File(NamedTuple):
    """What one file says of the name."""

    module: Module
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
    named: Collection[str] = (),
    context: tuple[int, int] = (0, 0),
) -> Generator[Item, None, None]:
    """Spans with `role`, `sure` and the enclosing `symbol`. Diagnostics and summaries come after them.

    A name may follow its owner, as in `Kettle.boil`. A use that is not `sure` is known by its name only.
    `context` is how many lines to attach before and after. Paths in `named` are searched despite a NUL.
    """
    lookup = Lookup(source, name, tree, use_index, deadline)
    code = [each for each in lookup.mentions(named) if may_have_symbols(each.path) or is_code(each.path)]
    files = lookup.read_each(code, lambda file: _read(file, lookup, *context))
    kinds = kinds_and_copies([file.module.path for file in files], tree)
    file_scores = {path: file_points(of_file) for path, of_file in kinds.items()}
    candidates = [each for file in files for each in file.candidates]
    targets, choices = _targets(lookup.name, candidates, file_scores)
    types = ((file.module, *each) for file in files for each in file.bases)
    resolver = Resolver(lookup.name, targets, candidates, types)
    spans = []
    for module, lines, *_ in files:
        # What an operator means depends on the types on both its sides.
        may_be_sure = "copy" not in kinds[module.path] and not lookup.name.is_operator
        for span, on_line in lines:
            sure = [use for use in on_line if may_be_sure and resolver.is_sure(use, module, span["line"])]
            span["sure"] = bool(sure)
            if on_line:
                span["role"] = (sure or on_line)[0].role
            span["score"] = file_scores[module.path] + (_SURE_POINTS if sure else 0)
            span["reasons"] = ["sure" if sure else "by name only", *(kinds[module.path] or ["source"])]
            spans.append(span)
    yield from sorted(spans, key=lambda span: -span["score"])
    yield from lookup.notices
    # An owner that is in no definition and no use may be mistyped.
    uses_of_name = (use for file in files for _, on_line in file.lines for use in on_line)
    receivers = {use.receiver for use in uses_of_name}
    is_known = targets or choices or any(span["sure"] for span in spans)
    is_unknown = not (is_known or receivers.issuperset(lookup.name.owners[-1:]))
    if is_unknown or not (spans or candidates):
        from siftline.spellings import not_found

        yield not_found(lookup)
    if choices:
        names = ", ".join(dict.fromkeys(choices[:_MAX_CHOICES]))
        message = f"no use is marked sure, as {len(choices):,} things have this name; ask for one: {names}"
        yield diagnostic("warning", "ambiguous_name", message, details={"names": choices[:_MAX_CHOICES]})
    yield summary("references", uses=len(spans), sure_uses=sum(1 for span in spans if span["sure"]))


def _targets(
    name: Name, candidates: list[Candidate], file_scores: dict[str, float]
) -> tuple[list[Candidate], list[str]]:
    """The definitions that a name means; or, if it could mean several things, a fuller name for each."""
    named = [each for each in candidates if each.is_called(name)]

    def precedence(each: Candidate) -> tuple[object, ...]:
        qualifiers = {*each.module.path.rpartition(".")[0].split("/"), *each.symbol.qualified.split(".")}
        return (
            len(name.owners) > 1 and name.spells_out(each.symbol, each.module.path, each.module.package),
            len(qualifiers.intersection(name.owners)),
            not set(name.owners[-1:]).isdisjoint([each.symbol.owner, *module_names(each.module.path)]),
            each.symbol.name == name.written,
            not each.symbol.is_declaration,
            file_scores[each.module.path] > _FOREIGN,
            # A method can be asked for by its owner, so a bare name means a function if there is one.
            not each.local_to and not each.owner,
            file_scores[each.module.path],
            not each.is_private,
            # An alias often has the name of what it stands for.
            each.symbol.kind not in ("type", "variable"),
        )

    best = max(map(precedence, named), default=())
    meant = {each.identity(): each for each in named if precedence(each) == best}
    if len(meant) > 1:
        full_names = ([*module_names(each.module.path), each.symbol.qualified] for each in meant.values())
        return [], list(map(".".join, full_names))
    return [each for each in named if each.identity() in meant], []


def _read(mentioned: Mentions, lookup: Lookup, before: int, after: int) -> _File:
    path, text, name = mentioned.path, mentioned.read(), lookup.name
    of_file = lookup.parts(path, text)
    sources = [ParsedPart(part) for part in of_file or ()]
    if (of_file is None and is_code(path)) or not all(source.syntax.is_parsed for source in sources):
        file, sources = _File(Module(path, ""), list(_without_a_parser(mentioned, name)), [], []), []
    else:
        statements = [source.text[start:end] for source in sources for start, end in source.syntax.imports]
        file = _File(module_of(path, sources[0].language if sources else "", text, statements), [], [], [])
    for source in sources:
        file.bases.extend(source.bases())
        file.candidates.extend(candidates_in(source, file.module, name))
        file.lines.extend(_lines_in(source, path, text, name))
    lines = [line or "" for line in source_lines(path, text)] if before or after else []
    for span, _ in file.lines:
        span.update(mentioned.origin)
        if lines:
            attach(span, lines, before, after)
    return file


def _lines_in(source: ParsedPart, path: str, text: str, name: Name) -> Iterator[tuple[Record, list[Use]]]:
    by_line = defaultdict(list)
    for use in sorted(uses(source, name), key=lambda use: use.start):
        by_line[source.lines.number(use.start)].append(use)
    shown = split_lines(source.part.shown(text))
    for line, on_line in by_line.items():
        shift = source.lines.start(line)
        ranges = [(use.start - shift, use.end - shift) for use in on_line]
        span = source.part.span(path, line, line, shown[line - 1], ranges)
        if on_line[0].symbol:
            span["symbol"] = on_line[0].symbol
        yield span, on_line


def _without_a_parser(mentioned: Mentions, name: Name) -> Iterator[tuple[Record, list[Use]]]:
    for line, text in zip(mentioned.lines, mentioned.texts, strict=True):
        ranges = name.extents(text)
        if ranges and not COMMENT_LINE.match(text):
            span = Part("", text, text, line).span(mentioned.path, 1, 1, text, ranges)
            span["role"] = "call" if text.startswith("(", ranges[0][1]) else "use"
            if IMPORT_LINE.match(text):
                span["role"] = "import"
            yield span, []
