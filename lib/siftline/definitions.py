"""Finds where a name is defined. In: files. Out: a `span` for each whole definition, best first.

`match` finds the files that have the name, the parser says which of them define it, and `rank` orders those.
"""

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from siftline.language.guesses import LIKELY, POSSIBLE, UNLIKELY, guess
from siftline.language.kinds import is_code, is_document, kinds_of
from siftline.language.languages import NOTEBOOK, may_have_symbols
from siftline.language.names import Name, module_names, package_names, parse_name
from siftline.language.parts import Part
from siftline.language.symbol_builder import Symbol
from siftline.language.symbols import syntax_of
from siftline.language.units import indented_end
from siftline.mentions import Mentions, mentions, parts_with, read_each
from siftline.rank import rank
from siftline.rank.code import file_points, kinds_and_copies, verdict_on
from siftline.rank.roles import Role, Unparsed, worth_parsing
from siftline.records import Item, Record, batches, diagnostic, stage
from siftline.text import split_lines
from siftline.tree import HERE, Tree

_MAX_GUESSES_PER_LINE = 8
_OVERLOADING = ("python", "typescript", "tsx")


class Found(NamedTuple):
    span: Record
    symbol: Symbol | None
    """None where there is no parser, and the line looks like a definition."""
    is_member: bool = False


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
    wanted = parse_name(name)
    files = list(batches(source))
    mentioned, others = mentions(files, wanted, tree, use_index, deadline, named)
    found = _definitions_among(mentioned, wanted, others, deadline)
    if not found:
        from siftline.spellings import not_found

        others.append(not_found(files, name, tree, use_index, deadline))
    kinds = kinds_and_copies({each.span["path"] for each in found}, tree)
    originals = {each.span["text"] for each in found if "copy" not in kinds[each.span["path"]]}
    found = [
        each for each in found if "copy" not in kinds[each.span["path"]] or each.span["text"] not in originals
    ]
    verdicts = [
        verdict_on(Role("definition", True, symbol), kinds[span["path"]]) for span, symbol, _ in found
    ]
    yield from rank([*(each.span for each in found), *others], top=top, profile=lambda _: verdicts)


def _definitions_among(
    mentioned: Mapping[str, Mentions], name: Name, notices: list[Record], deadline: float | None
) -> list[Found]:
    """The definitions in file order. Until one is found, no file is passed over."""
    found: list[Found] = []

    def read(path: str) -> list[Found]:
        return list(_defined_in(path, mentioned[path], name))

    def parse(paths: list[str]) -> None:
        found.extend(chain.from_iterable(read_each(paths, read, notices, deadline)))
        for path in paths:
            del guesses[path]

    guesses = {
        path: _best_guess(path, each, name) for path, each in mentioned.items() if not is_document(path)
    }
    parse([path for path, best in guesses.items() if best == LIKELY and not may_have_symbols(path)])
    # An owner rules most files out before they are parsed, so then there is no need for a budget.
    if name.owners:
        parse([path for path, best in guesses.items() if best >= POSSIBLE and may_have_symbols(path)])
    else:
        files = [_unparsed(path, mentioned[path].tree, best) for path, best in guesses.items()]
        parse([files[index].path for index in worth_parsing(files)])
    for least in (POSSIBLE, UNLIKELY):
        if not found:
            parse([path for path, best in guesses.items() if best >= least and may_have_symbols(path)])
    if unparsed := sum(1 for path, best in guesses.items() if best == LIKELY and may_have_symbols(path)):
        message = f"{unparsed:,} more files may define {name.word}; name its owner, or a folder"
        notices.append(diagnostic("warning", "parse_budget_spent", message))
    order = {path: at for at, path in enumerate(mentioned)}
    return _best_kind(sorted(found, key=lambda each: order[each.span["path"]]), name)


def _unparsed(path: str, tree: Tree, best_guess: int) -> Unparsed:
    return Unparsed(
        path, tree, True, best_guess, file_points(kinds_of(path)) if best_guess >= POSSIBLE else 0
    )


def _best_guess(path: str, mentioned: Mentions, name: Name) -> int:
    if path.lower().endswith(NOTEBOOK):
        return POSSIBLE
    best = UNLIKELY
    for text in mentioned.texts:
        for start, end in name.extents(text)[:_MAX_GUESSES_PER_LINE]:
            best = max(best, guess(path, text, start, end))
        if best == LIKELY:
            break
    return best


def _best_kind(found: list[Found], name: Name) -> list[Found]:
    """Without the fields and declarations of a name that is defined, and without `empty` for `empty?`."""
    found = [each for each in found if not each.is_member] or found
    if name.owners:  # A folder far above a file is the last thing that an owner can mean.
        found = [each for each in found if _is_directly_in(each, name.owners[-1])] or found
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
    symbol = found.symbol
    return symbol is None or owner in (symbol.owner, symbol.within, *module_names(found.span["path"]))


def _defined_in(path: str, mentioned: Mentions, name: Name) -> Iterator[Found]:
    text = mentioned.read(path)
    owner = name.owners[-1] if name.owners else ""
    if owner.isascii() and owner not in text and owner not in package_names(path):
        return
    of_file = parts_with(name, path, text)
    for part in [Part("", text, text)] if of_file is None else of_file:
        if not name.extents(part.code):
            continue
        syntax = syntax_of(part) if of_file else None
        lines = split_lines(part.shown(text))
        if syntax is None or not syntax.is_parsed:
            yield from (Found(mentioned.origin | span, None) for span in _guessed(path, part, lines, name))
            continue
        for member in syntax.members:
            if name.is_of(member, path):
                yield Found(mentioned.origin | _span(path, part, lines, member, name), member, is_member=True)
        reach = 0
        for at, symbol in enumerate(syntax.symbols):
            # A constructor is shown with its class.
            if name.is_of(symbol, path) and symbol.line > reach:
                whole = _with_overloads(syntax.symbols, at) if part.language in _OVERLOADING else symbol
                yield Found(mentioned.origin | _span(path, part, lines, whole, name), symbol)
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


def _guessed(path: str, part: Part, lines: list[str], name: Name) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        extents = name.extents(line)
        if not extents or guess(path, line, *extents[0]) != LIKELY:
            continue
        # In a file that may not be code at all, the middle of a sentence must not pass for a definition.
        if is_code(path) or len(line[: extents[0][0]].split()) <= 1:
            unnamed = Symbol(name.word, "", number, indented_end(lines, number), "", 0, number, "")
            yield _span(path, part, lines, unnamed, name)


def _span(path: str, part: Part, lines: list[str], symbol: Symbol, name: Name) -> Record:
    """A symbol's lines, with its name marked."""
    first, last = symbol.first_line, symbol.end_line
    shift = sum(len(text) + 1 for text in lines[first - 1 : symbol.line - 1])
    span: Record = {
        "type": "span",
        "path": path,
        "line": part.file_line(first),
        "end_line": part.file_line(last),
        "text": "\n".join(lines[first - 1 : last]),
        "ranges": [(shift + start, shift + end) for start, end in name.extents(lines[symbol.line - 1])],
    }
    if part.cell:
        span["cell"] = part.cell
    if symbol.qualified:
        span["symbol"] = symbol.qualified
    return span
