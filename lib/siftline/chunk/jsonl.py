"""Reads JSONL rows of the form `{id?, text, metadata?}` as spans."""

from collections.abc import Iterator

import orjson

from siftline.errors import SiftlineError
from siftline.records import STDIN, Record


def rows(path: str, lines: Iterator[str], text_field: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        try:
            # Files that were joined with `cat` keep their BOMs.
            row = orjson.loads(line.removeprefix("\ufeff"))
        except orjson.JSONDecodeError as error:
            if not line.strip():
                continue
            cause = f"is not JSON ({error.msg}); JSONL has one whole object on each line"
            raise _bad_row(path, number, cause) from None
        if type(row) is not dict:
            raise _bad_row(path, number, "is not a JSON object; JSONL has one object on each line")
        text = row.get(text_field)
        if type(text) is not str:
            fault = "has a non-string" if text_field in row else "has no"
            raise _bad_row(path, number, f'{fault} "{text_field}" field; name the text with --text-field')
        span: Record = {"type": "span", "path": path, "line": number, "end_line": number, "text": text}
        if "id" in row:
            span["id"] = row["id"]
        if "metadata" in row:
            span["metadata"] = row["metadata"]
        yield span


def _bad_row(path: str, number: int, cause: str) -> SiftlineError:
    return SiftlineError("invalid_jsonl", f"{'stdin' if path == STDIN else path} line {number} {cause}")
