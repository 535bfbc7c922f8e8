"""The default profile: definitions before uses, source before tests, generated and vendored code last."""

from collections.abc import Iterator, Sequence

from siftline.language.kinds import file_kinds
from siftline.rank.roles import Role, roles
from siftline.rank.verdict import Verdict
from siftline.records import Record
from siftline.tree import HERE, Tree

# A definition in a test still comes before a use in source, and nothing lifts vendored code above either.
_PLACE_POINTS = {"example": -10, "document": -12, "test": -20, "generated": -200, "vendored": -200}
_ROLE_POINTS = {"use": 5, "import": 3, "comment": 1}
_DEFINITION = 100
_PART_OF_A_NAME = 10
_KIND_POINTS = {
    "macro": 97,
    "type": 97,
    "constant": 90,
    "variable": 90,
    "field": 70,
    "constructor": 70,
    "namespace": 60,
    "declaration": 45,
    "impl": 45,
}
_UNCONFIRMED = 75


def as_code(records: Sequence[Record], *, tree: Tree = HERE) -> Iterator[Verdict]:
    return (verdict for verdict, _ in assess(records, tree))


def assess(records: Sequence[Record], tree: Tree = HERE) -> Iterator[tuple[Verdict, Role]]:
    """The verdict on each record, and the role that it rests on."""
    place = file_kinds(dict.fromkeys(record.get("path", "") for record in records), tree)
    standing = {path: sum(_PLACE_POINTS[name] for name in names) for path, names in place.items()}
    for record, role in zip(records, roles(records, standing, tree), strict=True):
        path = record.get("path", "")
        where = place[path] or ["source"]
        if record["type"] != "span":
            yield Verdict(standing[path], [*where]), role
            continue
        if "document" in where:
            role = Role("mention")
        points, reasons = _for_role(role)
        yield Verdict(round(points + standing[path], 2), [*reasons, *where]), role


def is_declaration(role: Role) -> bool:
    """Whether a definition only announces or extends what is defined elsewhere."""
    symbol = role.symbol
    if symbol is None:
        return False
    return symbol.kind in ("declaration", "impl") or (
        symbol.kind == "variable" and symbol.signature.startswith("extern ")
    )


def _for_role(role: Role) -> tuple[float, list[str]]:
    symbol = role.symbol
    if role.name != "definition":
        return _ROLE_POINTS.get(role.name, 0), [role.name]
    if symbol is None:
        points: float = _UNCONFIRMED
        reasons = ["definition", "not parsed"]
    elif is_declaration(role):
        points, reasons = _KIND_POINTS["declaration"], ["declaration"]
    else:
        # Between namesakes, the outer and the longer one is likelier to be meant than a stub or a local.
        points = _KIND_POINTS.get(symbol.kind, _DEFINITION) - min(symbol.qualified.count("."), 2)
        points += min(symbol.end_line - symbol.first_line, 90) / 100
        reasons = ["definition", symbol.kind]
    if role.whole:
        return points, reasons
    return _PART_OF_A_NAME + points / 20, [*reasons, "part of the name"]
