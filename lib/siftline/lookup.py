"""What `definitions` and `references` share: finding the lines with a name, and reading their files."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from time import monotonic
from typing import NamedTuple, TypeVar, cast

from siftline.errors import SiftlineError
from siftline.language.kinds import is_document
from siftline.language.names import parse_name
from siftline.language.parts import Part, parts_to_search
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

    path: str
    tree: Tree
    origin: Record
    """The keys that tell a later stage which tree that is."""
    lines: list[int]
    texts: list[str]

    def read(self) -> str:
        """The whole file. `match` has taken it for text already, even if it has a NUL. Raises `Skipped`."""
        data = self.tree.read_bytes(self.path)
        return data.decode(codec_for(data, self.tree.encoding(self.path)), "replace")


class Lookup:
    """One name, and the files in which it is looked for."""

    def __init__(
        self, source: Iterable[Item], asked: str, tree: Tree, use_index: bool, deadline: float | None
    ) -> None:
        self.name, self.asked = parse_name(asked), asked.strip()
        self.tree, self._deadline = tree, deadline
        self.match = partial(match, list(batches(source)), tree=tree, use_index=use_index, deadline=deadline)
        """Searches the files for a query. It may be called several times."""
        self.notices: list[Record] = []
        """The diagnostics and summaries so far."""

    def mentions(self, named: Collection[str]) -> list[Mentions]:
        """Those of each file but documents. The paths in `named` are searched despite a NUL."""
        word = self.name.word
        # In a notebook's JSON, a name may follow an escaped newline or tab.
        start = r"(?:\b|\\[nt])" if re.match(r"\w", word) else ""
        end = "" if self.name.is_operator or word.endswith(("$", "'")) else r"\b"
        found: dict[str, Mentions] = {}
        count = 0
        query = Query([start + re.escape(word) + end], ranges=False)
        for item in batches(self.match(query, Reading(named=named))):
            if isinstance(item, Hits):
                first, lines, texts = item.only([True]).records()[0], item.lines, item.texts
            elif isinstance(item, dict) and item["type"] == "span":
                first, lines, texts = item, [item.get("line", 1)], [item["text"]]
            else:
                self.notices.append(cast(Record, item))
                continue
            if (path := first.get("path")) is None:
                raise SiftlineError("invalid_input", "a name is looked up in files, and not in piped text")
            origin = cast(Record, {key: first.get(key) for key in ("commit", "encoding") if key in first})
            of_file = found.setdefault(path, Mentions(path, self.tree.of(first), origin, [], []))
            of_file.lines.extend(lines)
            of_file.texts.extend(texts)
            if (count := count + len(lines)) > MAX_LINES:
                message = f"{word} is on over {MAX_LINES:,} lines; name a folder or a type of file"
                raise SiftlineError("too_many_mentions", message)
        return [each for each in found.values() if not is_document(each.path)]

    def read_each(self, files: Sequence[Mentions], read: Callable[[Mentions], _Result]) -> list[_Result]:
        """What `read` gives for each file, on every core. A file that is skipped gives a notice instead."""

        def work(task: list[int]) -> list[tuple[list[_Result], list[Record]]]:
            results, skips = [], []
            for index in task:
                try:
                    results.append(read(files[index]))
                except Skipped as skipped:
                    skips.append(skipped.diagnostic(files[index].path))
            return [(results, skips)]

        found = []
        for results, skips in in_parallel(work, in_lists(range(len(files)), _FILES_PER_TASK)):
            self.check_time()
            found += results
            self.notices += skips
        return found

    def parts(self, path: str, text: str) -> list[Part] | None:
        """The parts of a file that have the name, or None if it has no grammar. Raises `Skipped`."""
        forms = self.name.forms
        found = parts_to_search(path, text, forms[0] if len(forms) == 1 else "")
        code = (part for part in found or () if part.language != "markdown")
        return found and [part for part in code if any(form in part.text for form in forms)]

    def check_time(self) -> None:
        if self._deadline is not None and monotonic() > self._deadline:
            raise SiftlineError("timeout", "the search ran out of time; narrow it")
