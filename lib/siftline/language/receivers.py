"""Works out the type of what stands before `.boil`, from what the same file declares.

It follows annotations, constructors, fields and the return types of functions. An empty string is its answer
wherever the file does not say.
"""

import re
from bisect import bisect_left
from typing import NamedTuple

from siftline.language.parsed_part import ParsedPart
from siftline.language.symbol_builder import FUNCTIONS, TYPES

MEMBER_MARK = re.compile(r"(?:(?<!\.)[?!&]?\.|\??->|::)\s*\Z")
SELF = ("self", "this", "cls", "Self", "static")
SUPER = ("super", "parent", "base")
TYPE_FIRST = ("c", "cpp", "java", "csharp", "php")
"""The languages that write `Kettle kettle`."""

_MAX_STEPS = 6
_MAX_OCCURRENCES = 200
_WRAPPERS = "Optional|Final|ClassVar|type|Type|Readonly|Box|Arc|Rc|(?:std::)?(?:unique|shared)_ptr"
_TYPE = (
    rf"(?:[\s&*?\"']|'\w+ |mut |dyn |impl |const |None \||(?:\w+\.)?(?:{_WRAPPERS})[\[<])*+"
    r"(?:\w++(?:\.|::|\\))*+(\w++)(?!\[\]|[\"']?\s*\|(?!\s*(?:None|null|undefined)\b))"
)
_ANNOTATED = re.compile(rf"[?!]?\s*:(?![:=]){_TYPE}")
_TYPE_AFTER = re.compile(r"(?:, \w++)*+ +\*?(?:\w++\.)?(\w++)(?=[\s,)\[])")
_TYPE_BEFORE = re.compile(r"(?:(?:_ptr<(?:\w+::)*(\w+)>)|\b(\w+)(?:<[^;(){}]*>)?)(?:\s+const)?[\s*&?]+\$?\Z")
_RETURNS = re.compile(rf"\)\s*(?:->|:){_TYPE}[^()]*$")
_RETURNS_IN_GO = re.compile(r"\) \(?(?:\w+ )?\*?(?:\w+\.)?(\w+)(?:, [^()]*\))?$")
_NOT_A_TYPE = re.compile(r"return|new|else|case|throw|await|yield|in|is|as|out|ref|goto|delete|echo|var|auto")
_ASSIGNED = re.compile(r"(?:\s*,\s*(?:err|_|ok))?\s*:?=(?![=>])\s*")
# What stands before the name of a new variable, of an annotated one, and of an object's own field.
_DECLARES = re.compile(r"\b(?:let|const|va[rl]|local|auto|mut|for|catch)\b[ (]*(?:[\[{(]\s*)?(?:\w+,\s*)*\Z")
_MAY_BE_ANNOTATED = re.compile(r"(?:\b(?:let|const|va[rl]|mut|self\.)|[\n;{]|^)[\w #]*\Z|\n\s*\Z")
_OWN_FIELD = re.compile(r"(?:\b(?:self|this)(?:\.#?|->)|@|\b(?:private|public|protected|readonly) )\Z")
_STEP = re.compile(r"[$@#]?(\w++)(?:(?:::)?<[\w\s,.:<>\[\]*&]*+(?<=>)(?=[({]))?")


class Step(NamedTuple):
    """One link of `shop.kettle().lid`."""

    name: str
    is_called: bool = False
    is_new: bool = False


def chain_before(source: ParsedPart, at: int) -> list[Step] | None:
    """The receiver of the name at an offset. None if there is none, and empty if it is too intricate."""
    # The `#` of JavaScript's private members says nothing about a type.
    text = source.before(at, 400).replace(".#", ".")
    steps: list[Step] = []
    while mark := MEMBER_MARK.search(text[-60:]):
        text = text[: len(text) - len(mark[0])].rstrip()
        is_called = text.endswith(")") or (source.language == "go" and text.endswith("}"))
        if is_called:
            text = re.sub(r"(?:::)?<[\w\s,.]*>\Z", "", text[: -(_bracketed(text[::-1]) or len(text))])
        name = re.search(r"(new\s+)?([$@]?)(\w+)\Z", text[-80:])
        if name is None or len(steps) >= _MAX_STEPS:
            return []
        steps.append(Step(name[3], is_called, bool(name[1])))
        if name[2] == "@" and source.language == "ruby":
            steps.append(Step("self"))
        text = text[: len(text) - len(name[0])]
    return steps[::-1] or None


def _bracketed(text: str) -> int | None:
    """The length of the brackets at the start of a text, with what is in them. None if they never pair up."""
    depth = 0
    for bracket in re.finditer(r"[(){}]", text):
        depth += 1 if bracket[0] in "({" else -1
        if not depth:
            return bracket.end()
    return None


def _chain_at(text: str) -> list[Step]:
    """The expression at the start of a text, if it is a chain and nothing more."""
    lead = re.match(r"(?:await |try |&(?:mut )?|(new)\b[ (]*)*", text)
    at = lead.end() if lead else 0
    steps: list[Step] = []
    while step := _STEP.match(text, at):
        at = step.end()
        is_called = text.startswith(("(", "{"), at)
        is_new = bool(lead and lead[1] and not steps) or text.startswith("{", at)
        steps.append(Step(step[1], is_called, is_new))
        if (arguments := _bracketed(text[at:]) if is_called else 0) is None:
            return steps
        at += arguments
        mark = re.match(r"\s*(?:[?!]?\.|->|::)", text[at : at + 60])
        if mark is None:
            return steps if re.match(r"[?!]?[ \t]*(?:[\r\n;,)#}]|//|$)", text[at : at + 60]) else []
        at += mark.end()
    return []


class Receivers:
    """The types of the expressions in one part."""

    def __init__(self, source: ParsedPart) -> None:
        self.source = source
        self._declared: dict[int, str | None] = {}
        self._binding_scopes: dict[str, set[int]] = {}
        self._members: dict[tuple[str, Step], str] = {}

    def type_of(self, chain: list[Step], at: int) -> str:
        """The name of a type. That of a class stands for its instances too."""
        found = ""
        for index, step in enumerate(chain):
            found = self._after(found, step) if index else self._first(step, at)
        return self.source.import_of(found)[1] if found else ""

    def is_local(self, name: str, at: int) -> bool:
        """Whether a function around an offset has a variable or a parameter of this name."""
        source, around = self.source, self.source.scopes.around
        if name not in self._binding_scopes:
            offsets = [each for each in source.occurrences(name) if not source.imports.around(each)]
            if source.language == "python" and any(source.before(each, 7) == "global " for each in offsets):
                offsets = []
            bindings = (each for each in offsets if is_bound(source, each, name))
            self._binding_scopes[name] = {scope for each in bindings for scope in around(each)[:1]}
        return not self._binding_scopes[name].isdisjoint(around(at))

    def _first(self, step: Step, at: int) -> str:
        source = self.source
        if step.is_new:
            return step.name
        if step.name in SELF:
            return source.type_around(at)
        if step.name in SUPER:
            return next(iter(dict(source.bases()).get(source.type_around(at), ())), "")
        declared = None if step.is_called else self._variable(step.name, at)
        if declared is not None:
            return declared
        return self._member(source.type_around(at), step) or self._member("", step) or self._by_spelling(step)

    def _after(self, owner: str, step: Step) -> str:
        if owner and step.is_called and step.name in ("new", "default"):
            return owner
        return (self._member(owner, step) if owner else "") or self._by_spelling(step)

    def _by_spelling(self, step: Step) -> str:
        """A capital marks a type, but in Go and C# a function too. Go makes a `Pot` with `NewPot`."""
        if step.is_called and not step.is_new and self.source.language in ("go", "csharp"):
            return step.name[3:] if step.name.startswith("New") else ""
        return step.name if step.name.lstrip("_$")[:1].isupper() else ""

    def _variable(self, name: str, at: int) -> str | None:
        """The type by the nearest binding in a scope around the offset. None if there is no such binding."""
        source = self.source
        offsets = source.occurrences(name)
        scopes = set(source.scopes.around(at))
        last = bisect_left(offsets, at)
        found = None
        for offset in reversed(offsets[max(last - _MAX_OCCURRENCES, 0) : last]):
            own_scope = source.scopes.around(offset)[:1]
            if not scopes.issuperset(own_scope) or MEMBER_MARK.search(source.before(offset, 8)):
                continue
            if not own_scope and source.type_around(offset):
                continue
            declared = self._declared_at(offset, name)
            if declared or (declared is not None and self._starts_anew(offset)):
                return declared
            found = declared if found is None else found
        return found

    def _starts_anew(self, offset: int) -> bool:
        """Whether a binding of unknown type hides earlier ones. A typed variable keeps its type."""
        if self.source.language in ("python", "ruby", "javascript", "lua", "php", "elixir"):
            return True
        is_declared = _DECLARES.search(self.source.before(offset, 40))
        is_short = re.match(r"[\w, ]*:=|\w+\s*=>", self.source.after(offset))
        return bool(is_declared or is_short or self.source.parameters.around(offset))

    def _member(self, owner: str, step: Step) -> str:
        """The type of a field, or what a function returns. With no owner, it is one at the top level."""
        if (owner, step) not in self._members:
            self._members[owner, step] = ""
            self._members[owner, step] = self._returned(owner, step.name) or self._field(owner, step)
        return self._members[owner, step]

    def _field(self, owner: str, step: Step) -> str:
        source = self.source
        if not owner or step.is_called:
            return ""
        for offset in source.occurrences(step.name)[:_MAX_OCCURRENCES]:
            if source.type_around(offset) != owner:
                continue
            is_a_field = _OWN_FIELD.search(source.before(offset, 40)) or not source.scopes.around(offset)
            if is_a_field and (declared := self._declared_at(offset, step.name)):
                return declared
        return ""

    def _returned(self, owner: str, name: str) -> str:
        for symbol in self.source.syntax.symbols:
            if symbol.name != name or symbol.owner != owner:
                continue
            if symbol.kind in TYPES:
                return name
            if symbol.kind not in FUNCTIONS and symbol.kind != "declaration":
                continue
            if self.source.language in TYPE_FIRST and self.source.language != "php":
                found = _TYPE_BEFORE.search(symbol.signature.partition(f"{name}(")[0])
            else:
                returns = _RETURNS_IN_GO if self.source.language == "go" else _RETURNS
                found = returns.search(symbol.signature)
            returned = found[found.lastindex or 0] if found else ""
            return owner if returned in SELF else returned
        return ""

    def _declared_at(self, offset: int, name: str) -> str | None:
        """The type that a name gets at an offset: empty if it is bound to the unknown, None if not bound."""
        if offset not in self._declared:
            self._declared[offset] = ""
            self._declared[offset] = self._read_declaration(offset, name)
        return self._declared[offset]

    def _read_declaration(self, offset: int, name: str) -> str | None:
        source = self.source
        before, after = source.before(offset), source.after(offset + len(name), 600)
        is_parameter = bool(source.parameters.around(offset))
        if source.language in TYPE_FIRST:
            found = _TYPE_BEFORE.search(before) if re.match(r"\s*[=;,):({]|\s+in\b", after) else None
            if found and not _NOT_A_TYPE.fullmatch(written := found[found.lastindex or 0]):
                return written
        elif source.language == "go":
            starts = is_parameter or re.search(r"(?:\bvar |\n\s*)\Z", before)
            if starts and (found := _TYPE_AFTER.match(after)):
                return found[1]
        elif is_parameter or _MAY_BE_ANNOTATED.search(before):
            found = _ANNOTATED.match(after)
            if found and source.types.around(offset + len(name) + found.start(1)):
                return source.type_around(offset) if found[1] in SELF else found[1]
        if opened := re.search(r"\bwith ([\w.]+)\([^\n]*\) as \Z", before):
            return self._by_spelling(Step(opened[1].rpartition(".")[2]))
        assigned = _ASSIGNED.match(after)
        if assigned and not is_parameter:
            if before.rstrip().endswith((",", "(")) and source.language == "python":
                return None
            return self.type_of(_chain_at(after[assigned.end() :]), offset)
        return "" if is_bound(source, offset, name) else None


def is_bound(source: ParsedPart, offset: int, name: str) -> bool:
    """Whether a variable or a parameter of this name begins at an offset."""
    before, after = source.before(offset, 80), source.after(offset + len(name), 80)
    if source.types.around(offset) or MEMBER_MARK.search(before[-8:]):
        return False
    if source.parameters.around(offset):
        return not re.search(r"[=:@]\s*[\w.(\[]*\Z", before) and re.match(r"\s*[.(]", after) is None
    if _DECLARES.search(before):
        return re.match(r"\s*[.(]", after) is None
    if re.match(r"(?:, \w+)* :=", after) or (source.language != "rust" and re.match(r"\s*=>", after)):
        return True
    if source.language in TYPE_FIRST:
        found = _TYPE_BEFORE.search(before) if re.match(r"\s*(?:=(?!=)|[;,:\[])", after) else None
        starts = found and re.search(r"(?:[\n;{(]|^)[\w\s]*\Z", before[: found.start()])
        return bool(found and starts and not _NOT_A_TYPE.fullmatch(found[found.lastindex or 0]))
    if source.language in ("python", "ruby", "elixir"):
        starts = re.search(r"(?:\n|^)[ \t]*(?:\w+, )*\Z", before)
        is_assigned = starts and re.match(r"(?:, \w+)*(?:: [^=\n]+)? =(?!=)", after)
        return bool(is_assigned or re.search(r"\bas \Z", before))
    return False
