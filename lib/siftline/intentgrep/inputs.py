"""Finds, reads and cuts all the input, so that any fault in it is met before anything is judged."""

import hashlib
import os
import re
import stat
import sys
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from siftline.chunk import chunk_file
from siftline.credentials import held_back, is_credential_path
from siftline.errors import SiftlineError
from siftline.intentgrep.request import GENERATED_DIRS, Discovery, Request, Sizes
from siftline.judge import Backend, check_count
from siftline.records import STDIN, Record
from siftline.text import Skipped, decode, open_regular, split_lines

_REASONS = {
    "binary_file_skipped": "binary",
    "symlink_skipped": "symlink",
    "symlink_held_back": "symlink",
    "special_file_skipped": "special-file",
    "credential_held_back": "credential",
}


class Source(NamedTuple):
    """A file as it was judged. Output comes from this copy, whatever happens to the file meanwhile."""

    data: bytes

    def lines(self) -> list[str]:
        return split_lines(decode(self.data))

    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class Inputs(NamedTuple):
    sources: dict[str, Source]
    spans: list[Record]
    skipped: list[tuple[str, str]]
    """Paths, with the reason for each."""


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


def gather(request: Request, backend: Backend) -> Inputs:
    sizes = request.sizes
    inputs = Inputs({}, [], [])
    total = 0
    for path in _find(request.discovery, inputs.skipped):
        if path in inputs.sources:
            continue
        name = request.output.name_of(path)
        try:
            data = _read(path, sizes)
        except Skipped as skipped:
            inputs.skipped.append((name, _REASONS[skipped.code]))
            continue
        inputs.sources[path] = Source(data)
        total += len(data)
        _check_size(len(data), sizes.max_file_bytes, f"{name} has", "bytes", "--max-file-bytes")
        _check_size(total, sizes.max_bytes, "the input has", "bytes", "--max-bytes")
        _check_size(len(inputs.sources), sizes.max_files, "the input has", "files", "--max-files")
        for record in chunk_file(path, BytesIO(data), request.chunking):
            if record["type"] != "span":
                raise SiftlineError(record["code"], f"{name}: {record['message']}")
            inputs.spans.append(record)
            check_count(len(inputs.spans), backend)
    return inputs


def _check_size(size: int, limit: int, subject: str, unit: str, flag: str) -> None:
    if size > limit:
        message = f"{subject} more than {limit:,} {unit}; narrow the input, or raise {flag}"
        raise SiftlineError("input_too_large", message)


def _read(path: str, sizes: Sizes) -> bytes:
    """Up to a byte past the limit. Raises `Skipped` for a binary file, however large."""
    data = bytearray()
    with sys.stdin.buffer if path == STDIN else open_regular(path, os.O_NOFOLLOW) as file:
        while len(data) <= sizes.max_file_bytes:
            data += (block := file.read(1 << 20))
            # A second read would make a terminal ask for a second end of input.
            if len(block) < 1 << 20:
                break
    whole = bytes(data)
    decode(whole)
    return whole


def _find(discovery: Discovery, skipped: list[tuple[str, str]]) -> Iterator[str]:
    """Files in the order of the operands. What is left out goes into `skipped`."""
    for operand in discovery.paths:
        if operand == STDIN:
            yield operand
            continue
        if not os.path.isdir(operand):
            yield _not_stdin(re.sub(r"^(?:\./+)+", "", operand))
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


def _not_stdin(path: str) -> str:
    return "./-" if path == STDIN else path


def _why_left_out(record: Record, discovery: Discovery) -> str:
    name = os.path.basename(record["path"])
    if name.startswith(".") and not discovery.hidden:
        return "hidden"
    return "generated" if record.get("kind") == "dir" and name in GENERATED_DIRS else "excluded"
