"""Finds where a name is defined. In: files. Out: a `span` for each whole definition, best first.

`match` finds the files that have the name, the parser says which of them define it, and `rank` orders those.
"""

from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import NamedTuple

from siftline.language.guesses import LIKELY, POSSIBLE, UNLIKELY, guess
from siftline.language.kinds import is_code, is_document, kinds_of
from siftline.language.languages import NOTEBOOK
from siftline.language.names import Name, module_names, parse_name
from siftline.language.parts import Part
from siftline.language.symbols import Symbol, may_have_symbols, syntax_of
from siftline.language.units import indented_end
from siftline.mentions import Mentions, check_time, mentions, parts_with, replayable
from siftline.rank import rank
from siftline.rank.code import file_points, is_declaration, kinds_and_copies, verdict_on
from siftline.rank.roles import Budget, Prospect, Role
from siftline.records import Item, Record, diagnostic, stage
from siftline.text import Skipped, split_lines
from siftline.tree import HERE, Tree
from siftline.workers import in_parallel

_FILES_PER_TASK = 4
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
) -> Generator[Item, None, None]:
    """Spans for the definitions of `name` in the files of `source`, best first.

    A name may follow its owner, as in `Kettle.boil` or `Kettle::boil`. A declaration is returned only if
    what it declares has no definition. Diagnostics and summaries come after the spans.
    """
    wanted = parse_name(name)
    files = replayable(source)
    mentioned, others = mentions(files(), wanted, tree, use_index, deadline)
    wanted = wanted.as_spelled_in(text for each in mentioned.values() for text in each.texts)
    found, notices = _definitions_among(mentioned, wanted, deadline)
    if not found:
        from siftline.spellings import near_spellings

        near = near_spellings(files(), wanted, tree, use_index, deadline)
        advice = f"; near spellings: {', '.join(near)}" if near else ""
        message = f"no definition of {name.strip()} was found{advice}"
        notices.append(
            diagnostic("warning" if near else "info", "no_definition", message, details={"near": near})
        )
    kinds = kinds_and_copies({each.span["path"] for each in found}, tree)
    originals = {each.span["text"] for each in found if "copy" not in kinds[each.span["path"]]}
    found = [
        each for each in found if "copy" not in kinds[each.span["path"]] or each.span["text"] not in originals
    ]
    verdicts = [
        verdict_on(Role("definition", True, symbol), kinds[span["path"]]) for span, symbol, _ in found
    ]
    yield from rank([*(each.span for each in found), *others, *notices], top=top, profile=lambda _: verdicts)


def _definitions_among(
    mentioned: Mapping[str, Mentions], name: Name, deadline: float | None
) -> tuple[list[Found], list[Record]]:
    """The definitions in file order, and diagnostics. Until one is found, no file is passed over."""
    found: list[Found] = []
    notices: list[Record] = []

    def read(paths: list[str]) -> Iterator[Found | Record]:
        for path in paths:
            try:
                yield from _defined_in(path, mentioned[path], name)
            except Skipped as skipped:
                yield skipped.diagnostic(path)

    def parse(paths: list[str]) -> None:
        tasks = (paths[at : at + _FILES_PER_TASK] for at in range(0, len(paths), _FILES_PER_TASK))
        for results in in_parallel(lambda task: [list(read(task))], tasks):
            check_time(deadline)
            found.extend(each for each in results if isinstance(each, Found))
            notices.extend(each for each in results if not isinstance(each, Found))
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
        prospects = {path: _prospect(path, best) for path, best in guesses.items()}
        parse(Budget().worth_parsing(prospects, lambda path: mentioned[path].tree.size(path)))
    for least in (POSSIBLE, UNLIKELY):
        if not found:
            parse([path for path, best in guesses.items() if best >= least and may_have_symbols(path)])
    if unparsed := sum(1 for path, best in guesses.items() if best == LIKELY and may_have_symbols(path)):
        message = f"{unparsed:,} more files may define {name.word}; name its owner, or a folder"
        notices.append(diagnostic("warning", "parse_budget_spent", message))
    order = {path: at for at, path in enumerate(mentioned)}
    return _best_kind(sorted(found, key=lambda each: order[each.span["path"]]), name), notices


def _prospect(path: str, best_guess: int) -> Prospect:
    return Prospect(True, best_guess, file_points(kinds_of(path)) if best_guess >= POSSIBLE else 0)


def _best_guess(path: str, mentioned: Mentions, name: Name) -> int:
    if path.lower().endswith(NOTEBOOK):
        return POSSIBLE
    best = UNLIKELY
    for text in mentioned.texts:
        for at, _ in zip(name.places(text), range(8), strict=False):
            best = max(best, guess(path, text, at, at + len(name.word)))
        if best == LIKELY:
            break
    return best


def _best_kind(found: list[Found], name: Name) -> list[Found]:
    """Without the fields and declarations of a name that is defined, and without `empty` for `empty?`."""
    found = [each for each in found if not each.is_member] or found
    if name.written != name.word:
        found = [each for each in found if each.symbol and each.symbol.name == name.written] or found
    defined = {each.span.get("symbol") for each in found if not (each.symbol and is_declaration(each.symbol))}

    def is_shown(symbol: Symbol | None) -> bool:
        if symbol is None or not is_declaration(symbol) or not defined:
            return True
        # The method of an interface is defined nowhere else.
        return "." in symbol.qualified and symbol.qualified not in defined

    return [each for each in found if is_shown(each.symbol)]


def _defined_in(path: str, mentioned: Mentions, name: Name) -> Iterator[Found]:
    text = mentioned.tree.read_text(path)
    if name.owners and name.owners[-1] not in text and name.owners[-1] not in module_names(path):
        return
    of_file = parts_with(name, path, text)
    for part in [Part("", text, text)] if of_file is None else of_file:
        if next(name.places(part.code), None) is None:
            continue
        syntax = syntax_of(part) if of_file else None
        lines = split_lines(part.text) if part.text is part.code or part.cell else split_lines(text)
        if syntax is None or not syntax.is_parsed:
            yield from (Found(mentioned.origin | span, None) for span in _guessed(path, part, lines, name))
            continue
        for member in syntax.members:
            if name.is_of(member, path):
                span = _span(path, part, lines, member.first_line, member.line, member.end_line, name)
                span["symbol"] = member.qualified
                yield Found(mentioned.origin | span, member, is_member=True)
        reach = 0
        for at, symbol in enumerate(syntax.symbols):
            # A constructor is shown with its class.
            if name.is_of(symbol, path) and symbol.line > reach:
                first = (
                    _with_overloads(syntax.symbols, at)
                    if part.language in _OVERLOADING
                    else symbol.first_line
                )
                span = _span(path, part, lines, first, symbol.line, symbol.end_line, name)
                span["symbol"] = symbol.qualified
                yield Found(mentioned.origin | span, symbol)
                if symbol.kind not in ("namespace", "module") and not is_declaration(symbol):
                    reach = symbol.end_line


def _with_overloads(symbols: list[Symbol], at: int) -> int:
    """The first line of a function, or of the signatures that stand directly above it."""
    symbol = symbols[at]
    while symbol.kind != "declaration" and at:
        above = symbols[at - 1]
        if (above.kind, above.qualified) != ("declaration", symbol.qualified):
            break
        at -= 1
    return symbols[at].first_line


def _guessed(path: str, part: Part, lines: list[str], name: Name) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        at = next(name.places(line), None)
        if at is None or guess(path, line, at, at + len(name.word)) != LIKELY:
            continue
        # In a file that may not be code at all, the middle of a sentence must not pass for a definition.
        if is_code(path) or len(line[:at].split()) <= 1:
            yield _span(path, part, lines, number, number, indented_end(lines, number), name)


def _span(path: str, part: Part, lines: list[str], first: int, line: int, last: int, name: Name) -> Record:
    """Lines of a part, with the name marked on one of them."""
    shift = sum(len(text) + 1 for text in lines[first - 1 : line - 1])
    span: Record = {
        "type": "span",
        "path": path,
        "line": part.file_line(first),
        "end_line": part.file_line(last),
        "text": "\n".join(lines[first - 1 : last]),
        "ranges": [(shift + at, shift + at + len(name.word)) for at in name.places(lines[line - 1])],
    }
    if part.cell:
        span["cell"] = part.cell
    return span
