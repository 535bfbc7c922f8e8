"""Reads JSONL rows of the form `{id?, text, metadata?}` as spans."""

from collections.abc import Iterator
from typing import Any

import orjson

from siftline.errors import SiftlineError
from siftline.records import STDIN, Record, diagnostic


def rows(path: str, lines: Iterator[str], text_field: str) -> Iterator[Record]:
    """The rows with no text are counted in one closing diagnostic. It is an error if no row has any."""
    with_text = without_text = first_without = 0
    for number, line in enumerate(lines, 1):
        if (row := _parsed(path, number, line)) is None:
            continue
        text = _field(row, text_field)
        if type(text) is not str:
            without_text += 1
            first_without = first_without or number
            continue
        with_text += 1
        span: Record = {"type": "span", "path": path, "line": number, "end_line": number, "text": text}
        if "id" in row:
            span["id"] = row["id"]
        if "metadata" in row:
            span["metadata"] = row["metadata"]
        yield span
    if without_text and not with_text:
        cause = f'has no "{text_field}" string, nor has any other row; name the text with --text-field'
        raise _bad_row(path, first_without, cause)
    if without_text:
        message = f'rows skipped, with no "{text_field}" string: {without_text:,}, from line {first_without}'
        yield diagnostic(
            "warning", "rows_without_text", message, path, line=first_without, count=without_text
        )


def _parsed(path: str, number: int, line: str) -> dict[str, Any] | None:
    """None for a blank line."""
    # Files that were joined with `cat` keep their BOMs.
    line = line.removeprefix("\ufeff")
    if not line.strip():
        return None
    try:
        row = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        cause = f"is not JSON ({error.msg}); JSONL has one whole object on each line"
        raise _bad_row(path, number, cause) from None
    if type(row) is not dict:
        raise _bad_row(path, number, "is not a JSON object; JSONL has one object on each line")
    return row


def _field(value: Any, name: str) -> Any:
    """`a.b.0` leads through objects and arrays. A key may itself have dots, and the longest one wins."""
    if type(value) is list:
        value = {str(at): item for at, item in enumerate(value)}
    if type(value) is not dict:
        return None
    if name in value:
        return value[name]
    key = name
    while key := key.rpartition(".")[0]:
        if key in value:
            return _field(value[key], name[len(key) + 1 :])
    return None


def _bad_row(path: str, number: int, cause: str) -> SiftlineError:
    return SiftlineError("invalid_jsonl", f"{'stdin' if path == STDIN else path} line {number} {cause}")
