"""What a command line asks for."""

import os
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from siftline.chunk import Chunking
from siftline.errors import usage_error
from siftline.judge.backends import BackendName, Settings
from siftline.judge.question import Question, Selection
from siftline.records import STDIN

Mode = Literal["lines", "count", "files", "other_files", "quiet", "json", "jsonl"]
Order = Literal["source", "score"]

_GENERATED_DIRS = """
.git .hg .svn node_modules vendor .venv venv dist build target coverage .next .cache .tox __pycache__
.mypy_cache .pytest_cache .ruff_cache
"""
GENERATED_DIRS = tuple(_GENERATED_DIRS.split())
"""Dependencies and build products. They are searched only when named."""


class Sizes(NamedTuple):
    """How much input is too much."""

    chunk_chars: int
    max_candidates: int
    max_files: int
    max_file_bytes: int
    max_bytes: int


# Jev's limits keep a run cheap. The local judge's only keep it from filling the disk or taking all day.
SIZES = {
    "jev": Sizes(2000, 500, 1000, 1 << 20, 10 << 20),
    "local": Sizes(100_000, 20_000_000, 50_000, 2 << 30, 2 << 30),
}


def sizes_for(backend: BackendName, *given: int | None) -> Sizes:
    """`given` is in the order of `Sizes`, with None for the back end's default."""
    return Sizes(*(value or default for value, default in zip(given, SIZES[backend], strict=True)))


class Discovery(NamedTuple):
    paths: Sequence[str]
    recursive: bool = False
    hidden: bool = True
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    exclude_dir: Sequence[str] = ()

    def globs(self) -> list[str]:
        """The same rules in the syntax of `walk --glob`, where the last one to match wins."""
        globs = [_escaped(glob) for glob in self.include]
        if self.exclude:
            # --exclude is for files, so `*/` takes the directories back.
            globs = [*(globs or ["*"]), *(f"!{_escaped(glob)}" for glob in self.exclude), "*/"]
        globs += [f"!{_escaped(glob.rstrip('/'))}/" for glob in self.exclude_dir]
        return [*globs, f"!{{{','.join(GENERATED_DIRS)}}}/"]


def _escaped(glob: str) -> str:
    """Only `*`, `**` and `?` are special."""
    if not glob:
        raise usage_error("a glob for --include, --exclude or --exclude-dir is empty")
    return re.sub(r"[\\\[\]{}!,]", r"\\\g<0>", glob)


class Output(NamedTuple):
    mode: Mode = "lines"
    names: bool = False
    numbers: bool = False
    scores: bool = False
    null: bool = False
    label: str = "(standard input)"
    context: tuple[int, int] | None = None
    """The lines to show before and after each hit."""
    ranked: bool = False
    top: int | None = None

    def name_of(self, path: str) -> str:
        return self.label if path == STDIN else path


class Request(NamedTuple):
    discovery: Discovery
    sizes: Sizes
    chunking: Chunking
    question: Question
    selection: Selection
    backend: BackendName
    settings: Settings
    output: Output

    def on(self, backend: BackendName, *given: int | None) -> "Request":
        """The same request for a back end, with its own sizes but for those that were given."""
        sizes = sizes_for(backend, *given)
        return self._replace(
            backend=backend, sizes=sizes, chunking=self.chunking._replace(max_chars=sizes.chunk_chars)
        )

    def check(self) -> None:
        self.chunking.check()
        self.question.check()
        self.selection.check()
        output = self.output
        if output.ranked and (self.selection.stops_early or output.mode == "count" or output.context):
            raise usage_error("--sort score and --top cannot go with -q, -l, -L, -c, -m, -A, -B or -C")
        if output.context and self.chunking.input == "jsonl":
            raise usage_error("-A, -B and -C do not apply to --input jsonl, where rows stand alone")


def keyed_backend() -> BackendName:
    """The back end of a run that names none."""
    return "jev" if os.environ.get("TYPESAFE_API_KEY", "").strip() else "local"


def choose_mode(quiet: bool, listing: bool | None, count: bool, json: bool, jsonl: bool) -> Mode:
    if [json, jsonl, quiet or count or listing is not None].count(True) > 1:
        raise usage_error("--json and --jsonl cannot go with each other, or with -c, -l, -L or -q")
    ranking: list[tuple[bool, Mode]] = [
        (quiet, "quiet"),
        (listing is not None, "files" if listing else "other_files"),
        (count, "count"),
        (json, "json"),
        (jsonl, "jsonl"),
    ]
    return next((mode for given, mode in ranking if given), "lines")


def choose_selection(threshold: float, invert: bool, max_count: int | None, mode: Mode) -> Selection:
    """One hit settles a file for -l and -L, and everything for -q."""
    if mode in ("files", "other_files") and max_count != 0:
        max_count = 1
    keep_all = mode in ("json", "jsonl")
    return Selection(threshold, invert, keep_all, max_count, 1 if mode == "quiet" else None)


def is_ranked(order: Order | None, top: int | None) -> bool:
    if order == "source" and top is not None:
        raise usage_error("--top sorts by score, so it cannot go with --sort source")
    return order == "score" or top is not None


def output_context(before: int | None, after: int | None, both: int | None) -> tuple[int, int] | None:
    if before is after is both is None:
        return None
    both = both or 0
    return both if before is None else before, both if after is None else after
