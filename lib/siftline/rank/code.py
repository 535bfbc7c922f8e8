"""The default profile: definitions before uses, source before tests, generated and vendored code last."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache

from siftline.language.guesses import UNLIKELY, are_worth_guessing
from siftline.language.kinds import file_kinds, kinds_of, size_or_zero
from siftline.rank.roles import Role, definition_promise, roles
from siftline.rank.verdict import Verdict
from siftline.records import Hits, Item, Record, unbatch
from siftline.text import Skipped
from siftline.tree import HERE, Tree

# A definition in a test still comes before a use in source, and nothing lifts vendored code above either.
_FILE_POINTS = {
    "example": -10,
    "document": -12,
    "test": -20,
    "copy": -150,
    "generated": -200,
    "vendored": -200,
}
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
_ROUGH_POINTS = (0, 50, 100)
"""For a line that is unlikely to, that may and that is likely to define the name which was matched."""


def as_code(records: Sequence[Record], *, tree: Tree = HERE) -> Iterator[Verdict]:
    kinds = kinds_and_copies(dict.fromkeys(record.get("path", "") for record in records), tree)
    file_scores = {path: file_points(of_file) for path, of_file in kinds.items()}
    for record, role in zip(records, roles(records, file_scores, tree), strict=True):
        path = record.get("path", "")
        if record["type"] == "span":
            yield verdict_on(role, kinds[path])
        else:
            yield Verdict(file_scores[path], [*(kinds[path] or ["source"])])


def rough_score(record: Record) -> float:
    """What a hit is likely to get, from its path and its line alone. A record that has a score keeps it."""
    if "score" in record:
        return record["score"]
    path, text, ranges = record.get("path", ""), record.get("text", ""), record.get("ranges", [])
    is_a_use = ranges and "\n" not in text and not any(are_worth_guessing([text], [ranges]))
    return (
        _path_points(path) + _ROUGH_POINTS[UNLIKELY if is_a_use else definition_promise(path, text, ranges)]
    )


def roughly_above(item: Item, floor: float) -> list[Record]:
    """The records whose rough score is over a floor."""
    # No file has more than 0 points, so from that floor up only a definition can pass.
    if isinstance(item, Hits) and item.ranges and not item.multiline and floor >= 0:
        if not any(worth := are_worth_guessing(item.texts, item.ranges)):
            return []
        item = item.only(worth)
    return [record for record in unbatch([item]) if rough_score(record) > floor]


@lru_cache(maxsize=1024)
def _path_points(path: str) -> float:
    return file_points(kinds_of(path))


def verdict_on(role: Role, kinds: list[str]) -> Verdict:
    """For a hit in a file of these kinds."""
    points, reasons = _for_role(Role("mention") if "document" in kinds else role)
    return Verdict(round(points + file_points(kinds), 2), [*reasons, *(kinds or ["source"])])


def file_points(kinds: Iterable[str]) -> float:
    return sum(_FILE_POINTS[kind] for kind in kinds)


def kinds_and_copies(paths: Collection[str], tree: Tree) -> dict[str, list[str]]:
    """The kinds of each file, with `copy` for one in a nested worktree or clone of the same project."""

    @cache
    def nested_top(folder: str) -> str:
        """The innermost folder, from this one upwards, that has a `.git` of its own."""
        if folder in ("", ".") or folder.endswith(".."):
            return ""
        return folder if _exists(f"{folder}/.git", tree) else nested_top(folder.rpartition("/")[0])

    @cache
    def is_worktree(top: str) -> bool:
        try:
            return b"/worktrees/" in tree.read_bytes(f"{top}/.git", 4096)
        except Skipped:
            return False

    kinds = file_kinds(paths, tree)
    for path, of_file in kinds.items():
        top = nested_top(path.rpartition("/")[0])
        outer = nested_top(top.rpartition("/")[0])
        # The top of a tree that was named by its own path lies inside nothing.
        if top and (outer or (not top.startswith(("/", "../")) and _exists(".git", tree))):
            original = posixpath.join(outer, path[len(top) + 1 :])
            # At the same path in two repositories, one size is enough to take a file for a copy.
            if is_worktree(top) or size_or_zero(path, tree) == size_or_zero(original, tree):
                of_file.append("copy")
    return kinds


def _exists(path: str, tree: Tree) -> bool:
    try:
        tree.kind(path)
    except (OSError, ValueError):
        return False
    return True


def _for_role(role: Role) -> tuple[float, list[str]]:
    symbol = role.symbol
    if role.name != "definition":
        return _ROLE_POINTS.get(role.name, 0), [role.name]
    if symbol is None:
        points: float = _UNCONFIRMED
        reasons = ["definition", "not parsed"]
    elif symbol.is_declaration:
        points, reasons = _KIND_POINTS["declaration"], ["declaration"]
    else:
        # Between namesakes, the outer and the longer one is likelier to be meant than a stub or a local.
        points = _KIND_POINTS.get(symbol.kind, _DEFINITION) - min(symbol.qualified.count("."), 2)
        points += min(symbol.end_line - symbol.first_line, 90) / 100
        reasons = ["definition", symbol.kind]
    if role.whole:
        return points, reasons
    return _PART_OF_A_NAME + points / 20, [*reasons, "part of the name"]
