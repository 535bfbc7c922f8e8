"""`read_file`: ranges of lines, given by their numbers or by the name of a symbol."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from siftline.errors import SiftlineError
from siftline.serve.tools.call_notices import some_of
from siftline.serve.tools.find_definition import definitions_of
from siftline.serve.tools.replies import Answer, Call, Reply, to_json
from siftline.serve.tools.snapshot import Snapshot, Where
from siftline.text import printable

RANGE = r"^(?:(.+):)?([1-9][0-9]{0,9})(?:-([0-9]{1,10}))?$"
MAX_READ_LINE = 32_000
_MAX_SYMBOLS = 5
_FRAME_BYTES = 300


class _Range(NamedTuple):
    snapshot: Snapshot
    path: str
    first: int
    last: int


def read_file(
    call: Call,
    *,
    file_path: str | None,
    start_line: int,
    num_lines: int,
    ranges: list[str] | None,
    symbol: str | None,
) -> Reply:
    if file_path and not ranges and ":" in file_path and re.match(RANGE, file_path):
        # Answers head their lines in this way, so models pass it back. A file of that very name comes first.
        is_file = any(each.is_file(each.relative(file_path)) for each in call.snapshots)
        path, first, last = re.findall(RANGE, file_path)[0]
        if not is_file:
            file_path, ranges, start_line = (None, [file_path], 1) if last else (path, None, int(first))
    wanted = [_parse(call, file_path, text) for text in ranges or ()]
    if symbol:
        wanted += _of_symbol(call, file_path, symbol)
    wanted = wanted or [_Range(*_locate(call, file_path), start_line, start_line + num_lines - 1)]
    parts = list(_read_all(call, wanted))
    call.notices.count("ranges_left", len(wanted) - len(parts))
    if call.compact:
        return call.text(_as_text(part, len(call.snapshots) > 1) for part in parts)
    more = {"more_ranges": parts[1:]} if len(wanted) > 1 else {}
    is_cut = len(parts) < len(wanted) or "truncated" in parts[-1]
    return call.json({**parts[0], **more, **({"truncated": True} if is_cut else {})})


def _locate(call: Call, asked: str | None) -> tuple[Snapshot, str]:
    """The file in the first repository that has it."""
    files = [(snapshot, path) for snapshot, path in call.starts(asked) if snapshot.is_file(path)]
    if not files:
        message = "This is a directory; list_tree or outline shows what is in it"
        raise SiftlineError("PATH_NOT_FOUND", message, {"path": asked or ""})
    if files[1:]:
        call.notices.say("other_repositories", names=some_of(snapshot.id for snapshot, _ in files[1:]))
    return files[0]


def _parse(call: Call, file_path: str | None, text: str) -> _Range:
    path, first, last = re.findall(RANGE, text)[0]
    if int(last or first) < int(first):
        raise SiftlineError("invalid_arguments", f"Invalid arguments: ranges: {text} ends before it starts")
    return _Range(*_locate(call, path or file_path), int(first), int(last or first))


def _of_symbol(call: Call, path: str | None, name: str) -> list[_Range]:
    if not (found := definitions_of(call, name, _MAX_SYMBOLS, Where(path))):
        message = "; ".join(call.notices.sentences(found=False))
        raise SiftlineError("SYMBOL_NOT_FOUND", message, {"symbol": name})
    return [_Range(snapshot, span["path"], span["line"], span["end_line"]) for snapshot, span in found]


def _read_all(call: Call, wanted: list[_Range]) -> Iterator[Answer]:
    """As much of the ranges as fits, in the shape of the JSON style."""
    room, file, lines = call.room(), None, list[str]()
    for position, (snapshot, path, first, last) in enumerate(wanted):
        if file != (snapshot.id, path):
            file, lines = (snapshot.id, path), snapshot.read_lines(path)
        first = min(first, len(lines) + 1)
        last = max(min(last, len(lines)), first - 1)
        room -= _FRAME_BYTES + len(to_json([path, snapshot.links and snapshot.links.url(path)]))
        texts, clipped = list[str](), list[int]()
        for number in range(first, last + 1):
            # The first line must be shown, so it is cut to the room that there is.
            text = _clipped(lines[number - 1], room if not (position or texts) else None)
            room -= _size(text) + len(str(last)) + 2
            if room < 0 and (position or texts):
                break
            texts.append(text)
            if text != lines[number - 1]:
                clipped.append(number)
                call.notices.say("read_clipped", limit=len(text) - 1)
        end = first + len(texts) - 1
        if room < 0 and not texts and position:
            return
        width = 1 if call.compact else len(str(end))
        yield {
            "repository": snapshot.id,
            "file_path": path,
            "start_line": first,
            "end_line": end,
            "total_lines": len(lines),
            "content": "".join(f"{number:{width}}\t{text}\n" for number, text in enumerate(texts, first)),
            "git_url": call.cite(snapshot, path, first, end),
            **({"clipped_lines": clipped} if clipped else {}),
            **({"truncated": True} if end < last else {}),
        }
        if end < last:
            call.notices.say("text_limit", limit=call.max_bytes, line=end + 1, path=path)
            return


def _size(text: str) -> int:
    """At most the bytes that a line takes in either style."""
    return max(len(to_json(text)), len(printable(text).encode()))


def _clipped(line: str, room: int | None) -> str:
    length = min(len(line), MAX_READ_LINE)
    while room is not None and length > 100 and (size := _size(line[:length])) > room:
        length = max(length * room // size - 10, 100)
    return line if length == len(line) else line[:length] + "…"


def _as_text(part: Answer, names_repository: bool) -> str:
    path, first, last, total = (part[key] for key in ("file_path", "start_line", "end_line", "total_lines"))
    heading = f"{path}:{first}-{last} of {total}" if first <= last else f"{path} has {total} lines"
    section = [f"[repository {part['repository']}]"] if names_repository else []
    return "\n".join(map(printable, (*section, heading, *part["content"].split("\n")[:-1])))
