"""The uses of a name in one file, each with its role and with what the file says of its origin."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from siftline.language.names import Name
from siftline.language.parsed_part import ParsedPart
from siftline.language.receivers import Receivers, Step, chain_before
from siftline.language.symbol_builder import VALUES, Symbol

_CALL = re.compile(r"[?!]?(?:\?\.|\.)?(?:(?:::)?<[\w\s,.:<>\[\]|&*?]*>)?[ \t]*\(|![\[{]")
_ASSIGNMENT = re.compile(r"\s*(?:(?:[-+*/%|&^:]|<<|>>|\|\||\?\?)?=(?![=>~])|\+\+|--)|(?:, \w+)+ :?=(?!=)")
_BEFORE_A_TYPE = re.compile(r"(?:\b(?:extends|implements|instanceof|is)\s+|\bclass \w+\([\w\s,.]*)\Z")
_BEFORE_A_VARIABLE = re.compile(r"(?:<[\w\s,<>?\[\]]*>)?[ \t]+(?!(?:is|as|in|switch|with)\b)\w")
_COMMAND = re.compile(r"(?:^|[\n;|&({`!]|\b(?:if|then|else|do|while))\s*\Z")
_ALIAS = re.compile(r"(?:\s+as\s+|:\s+)(?!default\b)(\w+)")
_SCALA_TYPE_ARGUMENTS = re.compile(r"\A\[(?:[^\[\]]|\[[^\[\]]*\])*\]")
_CALLS_WITHOUT_BRACKETS = ("ruby", "elixir", "haskell")


class Use(NamedTuple):
    start: int
    end: int
    role: str
    """`call`, `import`, `type`, `assignment`, `declaration`, or `use` for any other."""
    symbol: str
    """The qualified name of the symbol around it."""
    receiver: str | None
    """The last name before the dot. It is empty for an expression, and None if there is no dot."""
    owner: str
    """The type of the receiver; with no receiver, the type that the use is in. Empty if it is not known."""
    statement: str
    """The import that brought the name or its receiver, if one did."""
    owner_statement: str = ""
    """The import that brought `owner`, if one did."""
    is_local: bool = False
    """It is a variable, a parameter or a key that only has the same spelling."""


def uses(source: ParsedPart, name: Name) -> Iterator[Use]:
    """With the uses of each alias that an import gives the name."""
    receivers = Receivers(source)
    for form in name.forms:
        yield from _uses_of(form, source, receivers)
    for start, end in source.syntax.imports:
        for _, name_end in name.extents(statement := source.text[start:end]):
            alias = _ALIAS.match(statement, name_end)
            if alias and alias[1] != name.word and not statement.startswith("export"):
                found = _uses_of(alias[1], source, receivers)
                yield from (use for use in found if use.receiver is None and not use.is_local)


def _uses_of(word: str, source: ParsedPart, receivers: Receivers) -> Iterator[Use]:
    offsets = source.occurrences(word)
    own_import = source.import_of(word)[0]
    for at in offsets:
        end = at + len(word)
        defined = _defined(source, end)
        role = _role(source, at, end, defined)
        if role is None:
            continue
        around = [each for each in source.symbols_around(at) if each != defined and each.kind != "namespace"]
        symbol = next((each for each in around if each.kind not in VALUES), next(iter(around), None))
        use = Use(at, end, role, symbol.qualified if symbol else "", None, source.type_around(at), own_import)
        if source.is_exported(at):
            yield use._replace(role="import", symbol="", receiver="", owner="")
        elif role == "import":
            yield use._replace(owner="", statement=source.text[slice(*source.imports.extents_around(at)[0])])
        elif defined:
            owner = defined.owner or defined.within
            yield use._replace(receiver=owner or None, owner=owner)
        elif (chain := chain_before(source, at)) is not None:
            yield _through(use, chain, source, receivers)
        else:
            is_shadowed = role != "type" and receivers.is_local(word, at)
            yield use._replace(is_local=is_shadowed or _is_key(source, at, end))


def _through(use: Use, chain: list[Step], source: ParsedPart, receivers: Receivers) -> Use:
    owner = receivers.type_of(chain, use.start)
    use = use._replace(owner_statement=source.import_of(owner)[0] if owner else "")
    if not chain or any(step.is_called for step in chain):
        return use._replace(receiver="", owner=owner, statement="")
    first = chain[0].name
    if receivers.is_local(first, use.start):
        return use._replace(receiver="", owner=owner, statement="")
    statement = source.import_of(first)[0]
    is_a_path = statement or len(chain) == 1 or source.before(use.start, 2) == "::"
    return use._replace(receiver=chain[-1].name if is_a_path else "", owner=owner, statement=statement)


def _defined(source: ParsedPart, end: int) -> Symbol | None:
    """The symbol whose name ends at an offset, or one mark later."""
    names = source.syntax.names
    index = names.get(end, names.get(end + 1) if source.after(end, 1) in tuple("?!='\")") else None)
    return None if index is None else source.syntax.symbols[index]


def _is_key(source: ParsedPart, start: int, end: int) -> bool:
    """As in `f(name=1)` and `{name: 1}`, or a field where it is declared."""
    before, after = source.before(start).rstrip()[-1:], source.after(end, 4)
    if source.language == "python":
        return before in ("(", ",") and re.match(r"\s*=(?!=)", after) is not None
    if source.language == "go" and re.search(r"\n\s*(?:\w+, )*\Z", source.before(start)):
        # A statement never starts with two names in a row, but a struct's field does.
        return re.match(r":(?!=)|(?:, \w+)* +[\w*\[]", source.after(end)) is not None
    is_labelled = before in ("(", ",", "{", ";", "") and re.match(r"\??:(?![:=])", after) is not None
    return is_labelled or (source.language == "php" and before == "$")


def _role(source: ParsedPart, start: int, end: int, defined: Symbol | None) -> str | None:
    """None for the definition of a function or a type, which is no use of it."""
    before, after = source.before(start, 60), source.after(end)
    if defined and defined.kind != "impl":
        if defined.is_declaration:
            return "declaration"
        is_assigned = defined.kind in VALUES and "=" in defined.signature.partition(defined.name)[2]
        return "assignment" if is_assigned else None
    if source.imports.around(start):
        return "import"
    language = source.language
    if language == "elixir" and before.endswith("@spec "):
        return "declaration"
    if language == "scala":
        after = _SCALA_TYPE_ARGUMENTS.sub("", after)
    if re.search(r"\bnew\s+(?:\w+\.)*\Z", before) or (_CALL.match(after) and not source.types.around(start)):
        return "call"
    if source.types.around(start) or _BEFORE_A_TYPE.search(before):
        return "type"
    if language == "csharp" and _BEFORE_A_VARIABLE.match(after):
        return "type"
    if _ASSIGNMENT.match(after) and not (language == "python" and _is_key(source, start, end)):
        return "assignment"
    if language == "bash":
        return "call" if _COMMAND.search(before) else "use"
    if language in _CALLS_WITHOUT_BRACKETS and source.text[start].islower():
        takes_arguments = re.match(r"[?!]? +(?!(?:if|unless|do|and|or|then|else|of|in)\b)[\w\"':@(\[]", after)
        return "call" if takes_arguments or before.endswith((".", "|> ")) else "use"
    if language in ("kotlin", "swift", "scala") and after.startswith(" {") and source.text[start].islower():
        return "call"  # Its last argument is a block.
    return "call" if before.endswith("@") and language != "ruby" else "use"
