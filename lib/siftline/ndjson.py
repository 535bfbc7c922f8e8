"""Records to and from a pipe: one JSON object a line, UTF-8."""

import codecs
import os
from binascii import a2b_base64, b2a_base64
from collections.abc import Generator, Iterable, Iterator
from io import BufferedIOBase
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import Any

import orjson

from siftline.errors import SiftlineError
from siftline.records import Files, Hits, Item, Ranges, Record, batches, stage
from siftline.text import CONTROL_CODES

MAX_RECORD_BYTES = 256 << 20
_READ_BYTES = 1 << 16
_FILE_START, _FILE_END = '{"type":"file","path":"', '"}\n'
_SPAN_START = b'{"type":"span","path":"'
_HIT_KEYS = ("type", "path", "line", "end_line", "text", "ranges")
_NEEDS = {"file": "path", "dir": "path", "span": "text", "context": "text"}
_KINDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(
        ("path", "text", "symbol", "url", "severity", "code", "message", "stage", "role", "encoding"), (str,)
    ),
    **dict.fromkeys(("line", "end_line", "count", "offset"), (int,)),
    **dict.fromkeys(("ranges", "before", "after", "replacements", "reasons", "focus", "copies"), (list,)),
    "score": (int, float),
}
_ESCAPES = {code: f"\\u{code:04x}" for code in CONTROL_CODES if code >= 127}
_SEARCHED_COUNTS = ("files", "bytes", "lines", "matches")
_KNOWN_TYPES = {*_NEEDS, "count", "binary", "searched", "diagnostic", "summary"}


def dumps(record: Record, option: int = orjson.OPT_APPEND_NEWLINE) -> bytes:
    try:
        return orjson.dumps(record, option=option)
    except orjson.JSONEncodeError as error:
        if "surrogates" not in str(error):
            raise SiftlineError("invalid_record", f"cannot write a record as JSON: {error}") from None
    clean = without_surrogates(record)
    if clean.get("path") != record.get("path"):
        clean["path_bytes"] = b2a_base64(os.fsencode(record["path"]), newline=False).decode()
    return orjson.dumps(clean, option=option)


def indented(value: object) -> bytes:
    """A JSON document as people read it."""
    option = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    try:
        return orjson.dumps(value, option=option)
    except orjson.JSONEncodeError:
        return orjson.dumps(without_surrogates(value), option=option)


def without_surrogates(value: Any) -> Any:
    """A copy that JSON can hold, with U+FFFD for the bytes of file names that are not UTF-8."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {without_surrogates(key): without_surrogates(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_surrogates(item) for item in value]
    return value


def encode(source: Iterable[Item]) -> Iterator[bytes]:
    """The lines for a stream, a batch at a time."""
    for item in batches(source):
        if isinstance(item, dict):
            yield dumps(item)
        elif isinstance(item, Files) and _needs_no_escape(item.prefix + "".join(item.names)):
            start = _FILE_START + item.prefix
            yield (start + (_FILE_END + start).join(item.names) + _FILE_END).encode()
        elif isinstance(item, Hits) and item.path and item.ranges and item.is_bare():
            yield _dumps_all(_bare_spans(item.path, item.lines, item.texts, item.ranges))
        elif isinstance(item, Hits) and item.lines:
            yield _dumps_all(item.records())
        else:
            yield b"".join(map(dumps, item.records()))


def for_terminal(json: bytes) -> bytes:
    """The same value, with escapes for the control characters that JSON lets through."""
    return json.decode().translate(_ESCAPES).encode()


def _bare_spans(path: str, lines: list[int], texts: list[str], ranges: list[Ranges]) -> list[Record]:
    """What `Hits.records` gives in the everyday case, in one pass and with no copy of the ranges."""
    return [
        {"type": "span", "path": path, "line": line, "end_line": line, "text": text, "ranges": found}
        for line, text, found in zip(lines, texts, ranges, strict=True)
    ]


def _dumps_all(records: list[Record]) -> bytes:
    try:
        # Within a string these quotes would be escaped, so this only ever splits the list.
        return orjson.dumps(records)[1:-1].replace(b'},{"type":', b'}\n{"type":') + b"\n"
    except orjson.JSONEncodeError:
        return b"".join(map(dumps, records))


def _needs_no_escape(text: str) -> bool:
    return text.isprintable() and '"' not in text and "\\" not in text


@stage
def read(stream: BufferedIOBase, name: str = "stdin") -> Generator[Item, None, None]:
    """The records of a stream, checked, and as soon as they arrive."""
    number = 1
    for block in _whole_lines(stream, name):
        if number == 1:
            block = block.removeprefix(codecs.BOM_UTF8)
        count = block.count(b"\n")
        if paths := _plain_paths(block, count):
            yield Files("", paths)
        elif hits := _plain_hits(block, count):
            yield from hits
        else:
            lines = enumerate(block.split(b"\n"), number)
            records = (_parse(line, name, at) for at, line in lines if line and not line.isspace())
            for is_bare, run in groupby(records, _is_bare_file):
                if is_bare:
                    yield Files("", [record["path"] for record in run])
                else:
                    yield from run
        number += count


def _is_bare_file(record: Record) -> bool:
    return len(record) == 2 and record["type"] == "file"


def _whole_lines(stream: BufferedIOBase, name: str) -> Iterator[bytes]:
    pending = bytearray()
    while data := stream.read1(_READ_BYTES):
        if end := data.rfind(b"\n") + 1:
            yield b"".join((pending, data[:end]))
            pending.clear()
        pending += data[end:]
        if len(pending) > MAX_RECORD_BYTES:
            message = f"{name} has a line of over {MAX_RECORD_BYTES >> 20} MiB, the limit for a record"
            raise SiftlineError("record_too_large", message)
    if pending:
        yield bytes(pending)


def _plain_paths(block: bytes, count: int) -> list[str] | None:
    """The paths of a block that holds only what `walk` writes: a fifth of the cost of parsing each line."""
    if not block.startswith(_FILE_START.encode()) or not block.endswith(_FILE_END.encode()):
        return None
    inner = block.decode(errors="surrogateescape")[len(_FILE_START) : -len(_FILE_END)]
    paths = inner.split(_FILE_END + _FILE_START)
    return paths if len(paths) == count and _needs_no_escape("".join(paths)) else None


def _plain_hits(block: bytes, count: int) -> list[Hits] | None:
    """The batches of a block that holds only what `match` writes, checked a column at a time."""
    if not block.startswith(_SPAN_START) or block.count(b"}\n" + _SPAN_START) != count - 1:
        return None
    try:
        spans = orjson.loads(b"[%b]" % block[:-1].replace(b"\n", b","))
        if len(spans) != count or set(map(len, spans)) != {len(_HIT_KEYS)}:
            return None
        kinds, paths, lines, ends, texts, ranges = (list(map(itemgetter(key), spans)) for key in _HIT_KEYS)
        pairs = list(chain.from_iterable(ranges))
        numbers = set(map(type, chain(lines, ends, *pairs)))
        if numbers != {int} or set(map(len, pairs)) - {2} or set(map(type, ranges)) != {list}:
            return None
        if set(kinds) != {"span"} or lines != ends or min(lines) < 0:
            return None
        if "\n" in "".join(texts) or "\0" in "".join(paths) or "" in paths:
            return None
    except (ValueError, KeyError, TypeError):
        return None
    edges = [0, *(at for at in range(1, count) if paths[at] != paths[at - 1]), count]
    return [Hits(paths[a], lines[a:b], texts[a:b], ranges[a:b]) for a, b in pairwise(edges)]


def _parse(line: bytes, name: str, number: int) -> Record:
    try:
        record: Record = orjson.loads(line)
        _check(record)
    except ValueError as error:
        cause = f"not JSON ({error.msg})" if isinstance(error, orjson.JSONDecodeError) else error
        advice = "stages read records, such as those of `walk`; `walk --from -` reads a list of paths"
        advice = "each must be on one line, as `jq -c` writes them" if line.strip() == b"{" else advice
        raise SiftlineError(
            "invalid_record", f"{name} line {number} is not a record: {cause}; {advice}"
        ) from None
    return record


def _check(record: Any) -> None:
    kind = record.get("type") if type(record) is dict else None
    if type(kind) is not str:
        raise ValueError('it is not an object with a "type"')
    if kind not in _KNOWN_TYPES:
        return
    for key, value in record.items():
        if key in _KINDS and type(value) not in _KINDS[key]:
            raise ValueError(f'its "{key}" is not of type {_KINDS[key][-1].__name__}')
        if _KINDS.get(key) == (int,) and value < 0:
            raise ValueError(f'its "{key}" is negative')
    if kind in _NEEDS and _NEEDS[kind] not in record:
        raise ValueError(f'a {kind} needs "{_NEEDS[kind]}"')
    if kind == "searched" and any(type(record.get(key, 0)) is not int for key in _SEARCHED_COUNTS):
        raise ValueError("its counts are not whole numbers")
    for pair in record.get("ranges", ()):
        if type(pair) is not list or len(pair) != 2 or not type(pair[0]) is type(pair[1]) is int:
            raise ValueError('its "ranges" are not pairs of offsets')
    for key in ("before", "after", "replacements", "reasons", "copies"):
        if key in record and any(type(item) is not str for item in record[key]):
            raise ValueError(f'its "{key}" is not a list of strings')
    if "path_bytes" in record:
        record["path"] = os.fsdecode(a2b_base64(str(record.pop("path_bytes")), strict_mode=True))
    if "\0" in record.get("path", ""):
        raise ValueError('its "path" has a NUL character')
