"""What `definitions` and `references` share: finding the lines with a name, and reading their files."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from time import monotonic
from typing import NamedTuple, TypeVar, cast

from siftline.errors import SiftlineError
from siftline.language.languages import NOTEBOOK
from siftline.language.names import Name
from siftline.language.parts import Part, parts
from siftline.match import Query, Reading, match
from siftline.records import Hits, Item, Record, batches
from siftline.text import Skipped, codec_for
from siftline.tree import Tree
from siftline.workers import in_lists, in_parallel

MAX_LINES = 1_000_000
"""A name that is on more lines is refused."""
_FILES_PER_TASK = 4
_Result = TypeVar("_Result")


class Mentions(NamedTuple):
    """The lines of one file that have the name."""

    tree: Tree
    origin: Record
    """The keys that tell a later stage which tree that is."""
    lines: list[int]
    texts: list[str]

    def read(self, path: str) -> str:
        """The whole file. `match` has taken it for text already, even if it has a NUL. Raises `Skipped`."""
        data = self.tree.read_bytes(path)
        return data.decode(codec_for(data, self.tree.encoding(path)), "replace")


def mentions(
    source: Iterable[Item],
    name: Name,
    tree: Tree,
    use_index: bool,
    deadline: float | None,
    named: Collection[str],
) -> tuple[dict[str, Mentions], list[Record]]:
    """The mentions in each file, and the diagnostics and summaries."""
    # In a notebook's JSON, a name may follow an escaped newline or tab.
    start = r"(?:\b|\\[nt])" if re.match(r"\w", name.word) else ""
    end = "" if name.is_operator or name.word.endswith(("$", "'")) else r"\b"
    query = Query([start + re.escape(name.word) + end], ranges=False)
    found: dict[str, Mentions] = {}
    others: list[Record] = []
    count = 0
    for item in batches(
        match(source, query, Reading(named=named), tree=tree, use_index=use_index, deadline=deadline)
    ):
        if isinstance(item, Hits):
            first, lines, texts = item.only([True]).records()[0], item.lines, item.texts
        elif isinstance(item, dict) and item["type"] == "span":
            first, lines, texts = item, [item.get("line", 1)], [item["text"]]
        else:
            others += [item] if isinstance(item, dict) else []
            continue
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


def read_each(
    paths: Sequence[str], read: Callable[[str], _Result], notices: list[Record], deadline: float | None
) -> list[_Result]:
    """What `read` gives for each file, on every core. A file that is skipped adds to `notices` instead."""

    def work(task: Sequence[str]) -> list[tuple[list[_Result], list[Record]]]:
        results, skips = [], []
        for path in task:
            try:
                results.append(read(path))
            except Skipped as skipped:
                skips.append(skipped.diagnostic(path))
        return [(results, skips)]

    found = []
    for results, skips in in_parallel(work, in_lists(paths, _FILES_PER_TASK)):
        check_time(deadline)
        found += results
        notices += skips
    return found


def parts_with(name: Name, path: str, text: str) -> list[Part] | None:
    """The parts of a file that have the name, or None if it has no grammar. Raises `Skipped`."""
    forms = name.forms
    found = parts(path, text, name.word if len(forms) == 1 else "")
    if found is None:
        if path.lower().endswith(NOTEBOOK):
            raise Skipped(
                "notebook_not_read", "it is not a notebook of format 4, or is over 64 Mi characters"
            )
        return None
    return [
        part for part in found if part.language != "markdown" and any(form in part.text for form in forms)
    ]


def check_time(deadline: float | None) -> None:
    if deadline is not None and monotonic() > deadline:
        raise SiftlineError("timeout", "the search ran out of time; narrow it")
