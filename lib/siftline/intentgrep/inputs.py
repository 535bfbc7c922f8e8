"""Finds, reads and cuts all the input, so that any fault in it is met before anything is judged."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import groupby
from typing import BinaryIO, NamedTuple

from siftline.chunk import chunk_file
from siftline.context import surround
from siftline.credentials import is_credential_path
from siftline.errors import SiftlineError
from siftline.intentgrep.copies import Copies
from siftline.intentgrep.invocation import GENERATED_DIRS, Discovery, Request
from siftline.judge import Backend, check_count
from siftline.judge.guard import held_back
from siftline.records import STDIN, Record
from siftline.text import Skipped
from siftline.tree import HERE

_SPANS_KEPT = 50_000
_REASONS = {
    "binary_file_skipped": "binary",
    "symlink_skipped": "symlink",
    "symlink_held_back": "symlink",
    "special_file_skipped": "special-file",
    "credential_held_back": "credential",
}


class Inputs(NamedTuple):
    copies: Copies
    skipped: list[tuple[str, str]]
    """Paths, with the reason for each."""

    def with_context(self, spans: Iterable[Record], before: int, after: int) -> Iterator[Record]:
        """The spans, which are in source order, with their neighbouring lines."""
        for path, own in groupby(spans, lambda span: span["path"]):
            yield from surround(own, enumerate(self.copies[path].lines(), 1), before, after)


class Candidates:
    """The spans of the input. Making this cuts it all once, to count the spans and to meet any fault.

    A large input is cut again each time that it is read, so that its spans are never all in memory.
    """

    def __init__(self, copies: Copies, request: Request, backend: Backend) -> None:
        self._copies, self._chunking = copies, request.chunking._replace(named=frozenset(copies))
        self.counts: Counter[str] = Counter()
        self.rows_without_text: Counter[str] = Counter()
        self._kept: list[Record] = []
        self._total = 0
        for record in self._cut():
            path = record["path"]
            if record["type"] == "span":
                self.counts[path] += 1
                self._total += 1
                if self._total <= _SPANS_KEPT:
                    self._kept.append(record)
                check_count(self._total, backend)
            elif record["code"] == "rows_without_text":
                self.rows_without_text[path] = record["count"]
            else:
                raise SiftlineError(record["code"], f"{request.output.name_of(path)}: {record['message']}")

    def __len__(self) -> int:
        return self._total

    def __iter__(self) -> Iterator[Record]:
        if self._total <= _SPANS_KEPT:
            return iter(self._kept)
        return (record for record in self._cut() if record["type"] == "span")

    def _cut(self) -> Iterator[Record]:
        for path, copy in self._copies.items():
            yield from chunk_file(path, copy.open(), self._chunking)


def check_operands(discovery: Discovery) -> None:
    for path in discovery.paths:
        if path == STDIN:
            continue
        try:
            mode = os.lstat(path.rstrip("/") or path).st_mode
        except OSError as error:
            raise SiftlineError("path_not_found", f"{path}: {error.strerror}; check the path") from None
        if stat.S_ISDIR(mode):
            if not discovery.recursive:
                raise SiftlineError("is_a_directory", f"{path} is a directory; add -r to search it")
            if is_credential_path(os.path.realpath(path) + "/"):
                raise SiftlineError("credential_held_back", f"{path}: holds credentials, so it is not judged")
        elif refusal := held_back(path.rstrip("/")):
            raise SiftlineError(refusal["code"], f"{path}: {refusal['message']}")
        elif not stat.S_ISREG(mode):
            raise SiftlineError("special_file", f"{path} is not a regular file; pipe it to stdin instead")


def read_inputs(request: Request, stdin: BinaryIO) -> Inputs:
    inputs = Inputs(Copies(), [])
    named = set(map(_shown, request.discovery.paths))
    for path in _find(request.discovery, inputs.skipped):
        if path in inputs.copies:
            continue
        try:
            with nullcontext(stdin) if path == STDIN else _open(path) as file:
                inputs.copies.add(path, file, request.sizes.max_file_bytes, is_named=path in named)
        except Skipped as skipped:
            inputs.skipped.append((request.output.name_of(path), _REASONS[skipped.code]))
        else:
            check_sizes(inputs.copies, [path], request)
    return inputs


def _open(path: str) -> BinaryIO:
    file = HERE.open(path)
    if os.path.islink(path):
        file.close()
        raise Skipped("symlink_skipped", "it became a symbolic link after it was found")
    return file


def check_sizes(copies: Copies, paths: Iterable[str], request: Request) -> None:
    """Checks the size of each of these files, and that of the whole input."""
    sizes = request.sizes
    for path in paths:
        subject = f"{request.output.name_of(path)} has"
        _check_size(copies[path].size, sizes.max_file_bytes, subject, "bytes", "--max-file-bytes")
    _check_size(copies.size, sizes.max_bytes, "the input has", "bytes", "--max-bytes")
    _check_size(len(copies), sizes.max_files, "the input has", "files", "--max-files")


def _check_size(size: int, limit: int, subject: str, unit: str, flag: str) -> None:
    if size > limit:
        message = f"{subject} more than {limit:,} {unit}; narrow the input, or raise {flag}"
        raise SiftlineError("input_too_large", message)


def _find(discovery: Discovery, skipped: list[tuple[str, str]]) -> Iterator[str]:
    """Files in the order of the operands. What is left out goes into `skipped`."""
    for operand in discovery.paths:
        if operand == STDIN or not os.path.isdir(operand):
            yield _shown(operand)
            continue
        from siftline.walk import Scope, walk

        scope = Scope(globs=discovery.globs(), hidden=discovery.hidden, ignore_files=(), trace=True)
        for record in walk([operand], scope):
            path = record.get("path", "")
            if record["type"] == "file":
                record = held_back(path) or record
            if record["type"] == "file":
                yield _not_stdin(path)
            elif record["type"] == "left_out":
                skipped.append((path, _why_left_out(record, discovery)))
            elif record["type"] == "diagnostic":
                if record["code"] not in _REASONS:
                    raise SiftlineError(record["code"], f"{path}: {record['message']}")
                skipped.append((path, _REASONS[record["code"]]))


def _shown(operand: str) -> str:
    return operand if operand == STDIN else _not_stdin(re.sub(r"^(?:\./+)+", "", operand))


def _not_stdin(path: str) -> str:
    return "./-" if path == STDIN else path


def _why_left_out(record: Record, discovery: Discovery) -> str:
    name = os.path.basename(record["path"])
    if name.startswith(".") and not discovery.hidden:
        return "hidden"
    return "generated" if record.get("kind") == "dir" and name in GENERATED_DIRS else "excluded"
