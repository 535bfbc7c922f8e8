"""Finds where a name is defined, and returns each definition whole: `match | rank | chunk` in one call."""

import os
import re
from collections.abc import Generator, Iterable

from siftline.errors import SiftlineError
from siftline.language.units import WINDOW
from siftline.match import Query, match
from siftline.rank.code import assess, is_declaration
from siftline.rank.roles import Role
from siftline.rank.verdict import Verdict
from siftline.records import Item, Record, batch_files, stage, summary
from siftline.text import Skipped
from siftline.tree import HERE, Tree


@stage
def find_definition(
    source: Iterable[Item],
    name: str,
    *,
    tree: Tree = HERE,
    top: int | None = 5,
    deadline: float | None = None,
) -> Generator[Item, None, None]:
    """Spans for the definitions of `name` in the files of `source`, best first.

    A name may follow its owner, as in `Kettle.boil` or `Kettle::boil`. Declarations are returned only if
    there is no definition. Diagnostics and summaries come after the spans.
    """
    *owners, word = re.split(r"\.|::|(?<=\w)#|\\|->", name.strip().removesuffix("()"))
    owner = owners[-1] if owners else ""
    bare = word.strip("#?!")
    if not re.fullmatch(r"[\w$]+", bare):
        message = f"{name!r} is not a name; give one such as `boil` or `Kettle.boil`"
        raise SiftlineError("invalid_pattern", message)

    def search(files: Iterable[Item], text: str, most: int | None = None) -> Iterable[Record]:
        query = Query([text], dialect="fixed", word=True, max_count=most)
        return match(files, query, tree=tree, deadline=deadline)

    hits: list[Record] = []
    others: list[Record] = []
    for record in search(source, bare):
        (hits if record["type"] == "span" else others).append(record)
    if owner:
        # A common method name is defined in more files than are parsed, so only the owner's should count.
        paths = dict.fromkeys(hit["path"] for hit in hits)
        mentions = list(search(batch_files(paths), owner, 1))
        others += [record for record in mentions if record.get("severity") == "error"]
        owned = {record["path"] for record in mentions if record["type"] == "span"}
        hits = [hit for hit in hits if hit["path"] in owned or _is_module(owner, hit["path"])]
    found = [
        (hit, verdict, role)
        for hit, (verdict, role) in zip(hits, assess(hits, tree), strict=True)
        if role.name == "definition" and role.whole and _belongs_to(owner, hit, role)
    ]
    found = _outermost([each for each in found if not is_declaration(each[2])] or found)
    for hit, verdict, role in found[:top]:
        try:
            yield _whole(hit, verdict, role, tree)
        except Skipped as skipped:
            yield skipped.diagnostic(hit["path"])
    yield from others
    yield summary("rank", ranked=len(found), cut=len(found) - len(found[:top]))


def _is_module(owner: str, path: str) -> bool:
    return owner in os.path.splitext(path)[0].split("/")[-2:]


def _belongs_to(owner: str, hit: Record, role: Role) -> bool:
    if not owner or role.symbol is None:
        return True
    owners = role.symbol.qualified.split(".")[:-1]
    return owners[-1] == owner if owners else _is_module(owner, hit["path"])


def _outermost(found: list[tuple[Record, Verdict, Role]]) -> list[tuple[Record, Verdict, Role]]:
    """Best first, without those that lie within another, as a constructor does in its class."""
    kept = []
    path, reach = None, 0
    for hit, verdict, role in found:
        if hit["path"] != path or hit["line"] > reach:
            kept.append((hit, verdict, role))
            holds_others = role.symbol and role.symbol.kind not in ("namespace", "module")
            path, reach = hit["path"], role.symbol.end_line if role.symbol and holds_others else 0
    return sorted(kept, key=lambda each: -each[1].score)


def _whole(hit: Record, verdict: Verdict, role: Role, tree: Tree) -> Record:
    """The symbol's lines, or a window where no parser said where it ends."""
    symbol, line = role.symbol, hit["line"]
    first, last = (symbol.first_line, symbol.end_line) if symbol else (line, line + WINDOW - 1)
    lines = tree.of(hit).read_lines(hit["path"])[first - 1 : last]
    if lines[line - first : line - first + 1] != [hit["text"]]:
        raise Skipped("file_changed", "the file changed during the search; search again")
    shift = sum(len(text) + 1 for text in lines[: line - first])
    span: Record = {
        "type": "span",
        "path": hit["path"],
        "line": first,
        "end_line": first + len(lines) - 1,
        "text": "\n".join(lines),
        "ranges": [(start + shift, end + shift) for start, end in hit["ranges"]],
        "score": verdict.score,
        "reasons": verdict.reasons,
    }
    return span | {"symbol": symbol.qualified} if symbol else span
