"""Decides whether a use surely means a given definition, by imports, scopes and the types of receivers."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from siftline.language.kinds import is_index_file, shared_start
from siftline.language.names import Name, declared_package, module_names
from siftline.language.parsed_part import ParsedPart
from siftline.language.symbol_builder import FUNCTIONS, Symbol
from siftline.language.symbols import placed
from siftline.language.uses import Use

_FAMILIES = {"cpp": "c", "typescript": "javascript", "tsx": "javascript", "kotlin": "java", "scala": "java"}
_ONE_NAMESPACE = ("c", "csharp", "ruby", "php", "swift", "bash")
"""In these families, a name at the top level needs no import of its own."""
_PACKAGES = ("go", "java")
"""In these, the files of a package see one another's names."""
_WILDCARD = re.compile(r"(?:[.:]|import )[*_];?\s*$|^\. |^import [A-Z]")
_HASKELL_WILDCARD = re.compile(r"\A(?!.*qualified)[^(]*\Z")
_IMPLICIT_SELF = ("c", "java", "csharp", "ruby", "swift", "elixir", "haskell")


class Module(NamedTuple):
    """What resolution needs to know of a file."""

    path: str
    language: str
    package: str = ""
    wildcards: tuple[str, ...] = ()
    """The statements that import all of a module's names."""

    @property
    def family(self) -> str:
        return _FAMILIES.get(self.language, self.language)


class Candidate(NamedTuple):
    """A definition of the word."""

    module: Module
    symbol: Symbol
    owner: str
    """The type that it is a member of, if any."""
    local_to: tuple[int, int] | None
    """The lines of the function outside of which it cannot be seen, if there is one."""

    @property
    def is_private(self) -> bool:
        """Whether only its own file can see it."""
        if self.module.family == "c":
            is_shared = self.owner or re.search(r"\.(?:h\w*|inl|[it]pp)$", self.module.path)
            return not is_shared and self.symbol.signature.startswith(("static ", "#", "struct "))
        return self.local_to is not None or self.symbol.signature.startswith("local ")

    def is_called(self, name: Name) -> bool:
        return name.is_of(self.symbol, self.module.path, self.module.package)

    def identity(self) -> tuple[object, ...]:
        """Equal for overloads, for a declaration and its definition, and for both arms of an `#if`."""
        module = self.module
        if module.family in _ONE_NAMESPACE and not self.is_private:
            return module.family, self.symbol.qualified
        if module.family in _PACKAGES and not self.local_to:
            return os.path.dirname(module.path), self.symbol.qualified
        return module.path, self.symbol.qualified, self.local_to


def module_of(path: str, language: str, text: str, statements: Iterable[str]) -> Module:
    wildcards = filter((_HASKELL_WILDCARD if language == "haskell" else _WILDCARD).search, statements)
    return Module(path, language, declared_package(text, language), tuple(wildcards))


def candidates_in(source: ParsedPart, module: Module, name: Name) -> Iterator[Candidate]:
    symbols, file_line = source.syntax.symbols, source.part.file_line
    functions = {symbol.qualified for symbol in symbols if symbol.kind in FUNCTIONS}
    for name_end, index in source.syntax.names.items():
        symbol = symbols[index]
        if not name.is_word_of(symbol) or symbol.kind == "impl":
            continue
        owner = "" if symbol.qualified.removesuffix(f".{symbol.name}") in functions else symbol.owner
        if owner == symbol.name:  # A constructor is used through its class.
            continue
        scopes = (map(source.lines.number, scope) for scope in source.scopes.extents_around(name_end))
        around = [(file_line(first), file_line(last)) for first, last in scopes if first < symbol.first_line]
        # What is stored in an object outlives the function, and in some languages so does any definition.
        is_local = around and not owner and not symbol.within and symbol.kind != "method"
        if module.language in ("lua", "bash", "ruby", "php") and not symbol.signature.startswith("local "):
            is_local = False
        yield Candidate(module, placed(symbol, source.part), owner, around[0] if is_local else None)


class Resolver:
    def __init__(
        self,
        name: Name,
        targets: list[Candidate],
        candidates: list[Candidate],
        types: Iterable[tuple[Module, str, list[str]]],
    ) -> None:
        """`targets` are the `candidates` that the user means. `types` has each type with its bases."""
        self.candidates = candidates
        self.bases: dict[str, list[str]] = {}
        self.homes: dict[str, list[Module]] = {}
        for module, type_name, bases in types:
            self.bases.setdefault(type_name, []).extend(bases)
            self.homes.setdefault(type_name, []).append(module)
        self.target_paths = {each.module.path for each in targets}
        self.targets = {each.identity() for each in targets}
        self.families = {each.module.family for each in targets}
        self.owners = {each.owner or each.symbol.within for each in targets} - {""}
        if not targets and name.owners and not any(each.is_called(name) for each in candidates):
            # A field or an inherited member may have no definition of its own.
            self.owners = {name.owners[-1]}
        self.defining_types = {each.owner for each in candidates} | self.owners
        self._locals: dict[str, list[tuple[tuple[int, int], Candidate]]] = {}
        for each in sorted(candidates, key=lambda each: each.local_to or (0, 0), reverse=True):
            if each.local_to:
                self._locals.setdefault(each.module.path, []).append((each.local_to, each))
        self._meant: dict[tuple[str, str | None, str], bool] = {}

    def is_sure(self, use: Use, module: Module, line: int) -> bool:
        if use.role == "declaration" or (self.families and module.family not in self.families):
            return False
        if use.is_local:
            return False
        if use.receiver is None:
            # Of the functions around the use, the innermost starts last.
            for (first, last), each in self._locals.get(module.path, ()):
                if first <= line <= last:
                    return each.identity() in self.targets
        if use.owner and (use.receiver is not None or module.family in _IMPLICIT_SELF):
            types = [use.owner] if use.receiver is not None else [use.owner, *use.symbol.split(".")[::-1]]
            if found := next(filter(None, map(self._defining_type, types)), None):
                statement = use.owner_statement if found == use.owner else ""
                return found in self.owners and self._is_our_type(found, statement, module)
        if use.receiver == "":
            return False
        key = (module.path, use.receiver, use.statement)
        if key not in self._meant:
            meant = {each.identity() for each in self._visible(use, module)}
            self._meant[key] = bool(meant) and meant <= self.targets
        return self._meant[key]

    def _defining_type(self, name: str) -> str | None:
        """The nearest of a type and its bases that has the member."""
        lineage = [name]
        for each in lineage:
            if each and each in self.defining_types:
                return each
            lineage += [base for base in self.bases.get(each, ()) if base not in lineage]
        return None

    def _is_our_type(self, name: str, statement: str, module: Module) -> bool:
        """Of several types with one name, a file means its own, the one that it imports, or the nearest."""
        if self.target_paths and module.family in ("python", "javascript") and name in self.homes:
            # In these languages a type's members are in its own file.
            homes = self.homes[name]
            if module in homes:
                return module.path in self.target_paths
            if statement:
                homes = _imported(homes, statement, module)
            home = max(homes, key=lambda each: _shared_path(each.path, module.path), default=None)
            return home is not None and home.path in self.target_paths
        namesakes = (each for each in self.candidates if each.owner == name)
        nearness = {each: _shared_path(each.module.path, module.path) for each in namesakes}
        nearest = max(nearness.values(), default=0)
        return all(each.identity() in self.targets for each, own in nearness.items() if own == nearest)

    def _visible(self, use: Use, module: Module) -> list[Candidate]:
        """The definitions that a name with no receiver, or with a module for one, may mean."""
        kin = [each for each in self.candidates if each.module.family == module.family and not each.local_to]
        if module.family == "lua" and use.receiver:  # A module is a table, so its functions have an owner.
            if use.statement:
                return _imported_from(kin, use.statement, module)
            return [each for each in kin if each.owner == use.receiver]
        top_level = [each for each in kin if not each.owner]
        if use.receiver is None and use.role != "import":
            own = [each for each in top_level if each.module.path == module.path]
            if own:
                return own
        shared = [each for each in top_level if not each.is_private]
        if use.statement:
            # A static member or a nested type is imported through its owner.
            members = [each for each in kin if each.owner in re.findall(r"\w+", use.statement)]
            if use.receiver is None and members and module.family not in ("python", "javascript"):
                return members
            return _imported_from(shared, f"{use.statement} {use.receiver or ''}", module)
        if use.receiver is not None:
            if module.family == "rust" and use.receiver in ("crate", "super", "self"):
                return shared
            named = [each for each in shared if use.receiver == each.symbol.within]
            if module.family in ("rust", "haskell", "php"):
                named += [each for each in shared if use.receiver in module_names(each.module.path)]
            return named
        if module.family in _ONE_NAMESPACE or module.family == "lua":
            return shared
        if same_package := [each for each in shared if _share_a_package(each.module, module)]:
            return same_package
        return [each for line in module.wildcards for each in _imported_from(shared, line, module)]


def _shared_path(path: str, other: str) -> int:
    return shared_start(path.split("/"), other.split("/"))


def _share_a_package(one: Module, other: Module) -> bool:
    same_folder = os.path.dirname(one.path) == os.path.dirname(other.path)
    return one.family in _PACKAGES and one.package == other.package and (same_folder or one.family != "go")


def _imported_from(candidates: list[Candidate], statement: str, module: Module) -> list[Candidate]:
    homes = _imported([each.module for each in candidates], statement, module)
    return [each for each in candidates if each.module in homes]


def _imported(homes: list[Module], statement: str, module: Module) -> list[Module]:
    """The files that a statement names best. It may name a package that only passes the name on."""
    if source := re.match(r"from\s+(\S+)\s+import\b(?:.*\s(\w+)$)?", statement, re.DOTALL):
        statement = f"{source[1]} {source[2] or ''}"
    elif quoted := re.search(r"[\"']([^\"']+)[\"']", statement):
        statement = quoted[1]
    words = set(re.findall(r"\w+", statement.replace("-", "_")))
    is_inside = re.match(r"\.|[@~#]/|\$lib|.*\b(?:crate|super|self)::", statement) is not None

    def fit(home: Module) -> tuple[int, int]:
        *folders, stem = home.path.replace("-", "_").split("/")
        stem = stem.partition(".")[0]
        steps = folders if is_index_file(home.path) or module.family == "go" else [*folders, stem]
        if module.family == "go" and home.package:
            steps = [*steps[-1:], home.package] if home.package in words else []
        named = sum(1 + at for at, step in enumerate(steps[-4:], 4 - len(steps[-4:])) if step in words)
        shared = _shared_path(home.path, module.path)
        # Python's relative imports never leave their package.
        is_in_reach = is_inside and (shared > 0 or module.family != "python" or "/" not in module.path)
        return named + (1 if is_in_reach else 0), shared

    fits = [fit(each) for each in homes]
    best = max(fits, default=None)
    return [each for each, own in zip(homes, fits, strict=True) if own[0] and own == best]
