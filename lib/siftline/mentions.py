"""What `definitions` and `references` both start with: the `match` that finds the lines with a name."""

from collections.abc import Callable, Iterable
from time import monotonic
from typing import NamedTuple, cast

from siftline.errors import SiftlineError
from siftline.language.languages import NOTEBOOK
from siftline.language.names import Name
from siftline.language.parts import Part, parts
from siftline.match import Query, match
from siftline.records import Hits, Item, Record, batches
from siftline.text import Skipped
from siftline.tree import Tree

MAX_LINES = 1_000_000
"""A name that is on more lines is refused."""


class Mentions(NamedTuple):
    """The lines of one file that have the name."""

    tree: Tree
    origin: Record
    """The keys that tell a later stage which tree that is."""
    lines: list[int]
    texts: list[str]


def mentions(
    source: Iterable[Item], name: Name, tree: Tree, use_index: bool, deadline: float | None
) -> tuple[dict[str, Mentions], list[Record]]:
    """The mentions in each file, and the diagnostics and summaries."""
    # In a notebook's JSON, a name may follow an escaped newline or tab.
    start = r"(?:\b|\\[nt])" if name.word[0] != "$" else ""
    end = r"\b" if name.word[-1] not in "$'" else ""
    query = Query([start + name.word.replace("$", r"\$") + end], ranges=False)
    found: dict[str, Mentions] = {}
    others: list[Record] = []
    count = 0
    for item in batches(match(source, query, tree=tree, use_index=use_index, deadline=deadline)):
        if isinstance(item, Hits):
            hits = (
                item._replace(lines=item.lines[:1], texts=item.texts[:1]).records()[0],
                item.lines,
                item.texts,
            )
        elif isinstance(item, dict) and item["type"] == "span":
            hits = item, [item.get("line", 1)], [item["text"]]
        else:
            others += [item] if isinstance(item, dict) else []
            continue
        first, lines, texts = hits
        if "path" not in first:
            raise SiftlineError("invalid_input", "a name is looked up in files, and not in piped text")
        of_file = found.setdefault(first["path"], Mentions(tree.of(first), _origin(first), [], []))
        of_file.lines.extend(lines)
        of_file.texts.extend(texts)
        if (count := count + len(lines)) > MAX_LINES:
            message = f"{name.word} is on over {MAX_LINES:,} lines; name a folder or a type of file"
            raise SiftlineError("too_many_mentions", message)
    return found, others


def _origin(hit: Record) -> Record:
    return cast(Record, {key: value for key, value in hit.items() if key in ("commit", "encoding")})


def parts_with(name: Name, path: str, text: str) -> list[Part] | None:
    """The parts of a file that have the name, or None if it has no grammar. Raises `Skipped`."""
    found = parts(path, text, name.word)
    if found is None and path.lower().endswith(NOTEBOOK):
        raise Skipped("notebook_not_read", "it is not a notebook of format 4, or is over 64 Mi characters")
    return found and [part for part in found if name.word in part.text and part.language != "markdown"]


def replayable(source: Iterable[Item]) -> Callable[[], Iterable[Item]]:
    """A function that gives the same files each time."""
    items = list(batches(source))
    return lambda: items


def check_time(deadline: float | None) -> None:
    if deadline is not None and monotonic() > deadline:
        raise SiftlineError("timeout", "the search ran out of time; narrow it")
