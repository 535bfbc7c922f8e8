"""Finds where a name is defined. In: files. Out: a `span` for each whole definition, best first.

`match` finds the files that have the name, the parser says which of them define it, and `rank` orders those.
"""

from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from typing import NamedTuple

from siftline.language.guesses import LIKELY, POSSIBLE, UNLIKELY, guess
from siftline.language.kinds import is_code, kinds_of
from siftline.language.languages import is_notebook, may_have_symbols
from siftline.language.names import Name, declared_package, module_names, package_names
from siftline.language.parts import Part
from siftline.language.symbol_builder import Symbol
from siftline.language.symbols import syntax_of
from siftline.language.units import indented_end
from siftline.lookup import Lookup, Mentions
from siftline.rank import rank
from siftline.rank.code import file_points, kinds_and_copies, verdict_on
from siftline.rank.roles import Role, Unparsed, worth_parsing
from siftline.records import Item, Record, diagnostic, stage
from siftline.text import split_lines
from siftline.tree import HERE, Tree

_MAX_GUESSES_PER_LINE = 8
_OVERLOADING = ("python", "typescript", "tsx")


class Found(NamedTuple):
    span: Record
    symbol: Symbol | None
    """None where there is no parser, and the line looks like a definition."""
    is_member: bool = False
    package: str = ""


@stage
def find_definition(
    source: Iterable[Item],
    name: str,
    *,
    tree: Tree = HERE,
    top: int | None = 5,
    use_index: bool = True,
    deadline: float | None = None,
    named: Collection[str] = (),
) -> Generator[Item, None, None]:
    """Spans for the definitions of `name` in the files of `source`, best first.

    A name may follow its owner, as in `Kettle.boil` or `Kettle::boil`. A declaration is returned only if
    what it declares has no definition. Diagnostics and summaries come after the spans.
    The paths that the user typed, in `named`, are searched despite a NUL.
    """
    lookup = Lookup(source, name, tree, use_index, deadline)
    found = _best_kind(_definitions_among(lookup.mentions(named), lookup), lookup.name)
    if not found:
        from siftline.spellings import not_found

        lookup.notices.append(not_found(lookup))
    kinds = kinds_and_copies({each.span["path"] for each in found}, tree)
    originals = {each.span["text"] for each in found if "copy" not in kinds[each.span["path"]]}
    spans, verdicts = [], []
    for span, symbol, *_ in found:
        if "copy" not in kinds[span["path"]] or span["text"] not in originals:
            spans.append(span)
            verdicts.append(verdict_on(Role("definition", True, symbol), kinds[span["path"]]))
    yield from rank([*spans, *lookup.notices], top=top, profile=lambda _: verdicts)


def _definitions_among(mentioned: list[Mentions], lookup: Lookup) -> list[Found]:
    """The definitions in file order. Until one is found, no file is passed over."""
    guesses = {each.path: _best_guess(each, lookup.name) for each in mentioned}
    unparsed = {each.path: each for each in mentioned if may_have_symbols(each.path)}
    found: list[Found] = []

    def parse(files: list[Mentions]) -> None:
        for of_file in lookup.read_each(files, lambda file: list(_defined_in(file, lookup))):
            found.extend(of_file)
        for file in files:
            unparsed.pop(file.path, None)

    def at_least(likelihood: int) -> list[Mentions]:
        return [file for path, file in unparsed.items() if guesses[path] >= likelihood]

    parse([each for each in mentioned if each.path not in unparsed and guesses[each.path] == LIKELY])
    # An owner rules most files out before they are parsed, so then there is no need for a limit.
    if not lookup.name.owners:
        scores = {file.path: file_points(kinds_of(file.path)) for file in at_least(POSSIBLE)}
        files = [
            Unparsed(path, unparsed[path].tree, True, guesses[path], scores.get(path, 0)) for path in unparsed
        ]
        parse([unparsed[files[index].path] for index in worth_parsing(files)])
    if lookup.name.owners or not found:
        parse(at_least(POSSIBLE))
    if not found:
        parse(at_least(UNLIKELY))
    if left := at_least(POSSIBLE):
        message = f"{len(left):,} more files may define {lookup.name.word}; name its owner, or a folder"
        lookup.notices.append(diagnostic("warning", "parse_budget_spent", message))
    order = {path: at for at, path in enumerate(guesses)}
    return sorted(found, key=lambda each: order[each.span["path"]])


def _best_guess(file: Mentions, name: Name) -> int:
    if is_notebook(file.path):
        return POSSIBLE
    best = UNLIKELY
    for text in file.texts:
        for start, end in name.extents(text)[:_MAX_GUESSES_PER_LINE]:
            best = max(best, guess(file.path, text, start, end))
        if best == LIKELY:
            break
    return best


def _best_kind(found: list[Found], name: Name) -> list[Found]:
    """Without the fields and declarations of a name that is defined, and without `empty` for `empty?`."""
    found = [each for each in found if not each.is_member] or found
    if name.owners:  # A folder far above a file is the last thing that an owner can mean.
        found = [each for each in found if _is_directly_in(each, name.owners[-1])] or found
    if len(name.owners) > 1:
        found = [each for each in found if _is_spelled_out(each, name)] or found
    if name.written != name.word:
        found = [each for each in found if each.symbol and each.symbol.name == name.written] or found
    defined = {each.span.get("symbol") for each in found if not (each.symbol and each.symbol.is_declaration)}

    def is_shown(symbol: Symbol | None) -> bool:
        if symbol is None or not symbol.is_declaration or not defined:
            return True
        # The method of an interface is defined nowhere else.
        return bool(symbol.owner) and symbol.qualified not in defined

    return [each for each in found if is_shown(each.symbol)]


def _is_directly_in(found: Found, owner: str) -> bool:
    symbol, modules = found.symbol, [*module_names(found.span["path"]), found.package.rpartition(".")[2]]
    return symbol is None or owner in (symbol.owner, symbol.within, *modules)


def _is_spelled_out(found: Found, name: Name) -> bool:
    symbol = found.symbol
    return symbol is not None and name.spells_out(symbol, found.span["path"], found.package)


def _defined_in(file: Mentions, lookup: Lookup) -> Iterator[Found]:
    path, text, name = file.path, file.read(), lookup.name
    owner = name.owners[-1] if name.owners else ""
    if owner.isascii() and owner not in text and owner not in package_names(path):
        return
    of_file = lookup.parts(path, text)
    for part in [Part("", text, text)] if of_file is None else of_file:
        if not name.extents(part.code):
            continue
        syntax = syntax_of(part)
        lines = split_lines(part.shown(text))
        if not syntax.is_parsed:
            for guessed in _guessed(path, lines, name):
                yield Found(_span(file, part, lines, guessed, name), None)
            continue
        package = declared_package(text, part.language) if owner else ""
        for member in syntax.members:
            if name.is_of(member, path, package):
                yield Found(_span(file, part, lines, member, name), member, is_member=True, package=package)
        reach = 0
        for at, symbol in enumerate(syntax.symbols):
            # A constructor is shown with its class.
            if name.is_of(symbol, path, package) and symbol.line > reach:
                whole = _with_overloads(syntax.symbols, at) if part.language in _OVERLOADING else symbol
                yield Found(_span(file, part, lines, whole, name), symbol, package=package)
                if symbol.kind not in ("namespace", "module") and not symbol.is_declaration:
                    reach = symbol.end_line


def _with_overloads(symbols: Sequence[Symbol], at: int) -> Symbol:
    """A function that starts with the signatures directly above it."""
    symbol = symbols[at]
    while symbol.kind != "declaration" and at:
        above = symbols[at - 1]
        if (above.kind, above.qualified) != ("declaration", symbol.qualified):
            break
        at -= 1
    return symbol._replace(first_line=symbols[at].first_line)


def _guessed(path: str, lines: list[str], name: Name) -> Iterator[Symbol]:
    """Where there is no parser: the extents of what looks like a definition, as symbols with no kind."""
    for number, line in enumerate(lines, 1):
        extents = name.extents(line)
        if not extents or guess(path, line, *extents[0]) != LIKELY:
            continue
        # In a file that may not be code at all, the middle of a sentence must not pass for a definition.
        if is_code(path) or len(line[: extents[0][0]].split()) <= 1:
            yield Symbol(name.word, "", number, indented_end(lines, number), "", 0, number, "")


def _span(file: Mentions, part: Part, lines: list[str], symbol: Symbol, name: Name) -> Record:
    """A symbol's lines, with its name marked."""
    first, last = symbol.first_line, symbol.end_line
    shift = sum(len(text) + 1 for text in lines[first - 1 : symbol.line - 1])
    ranges = [(shift + start, shift + end) for start, end in name.extents(lines[symbol.line - 1])]
    span = file.origin | part.span(file.path, first, last, "\n".join(lines[first - 1 : last]), ranges)
    return span | {"symbol": symbol.qualified} if symbol.qualified else span
