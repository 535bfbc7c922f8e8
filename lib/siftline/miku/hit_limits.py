"""Takes hits in walk order until a limit stops the search."""

import os
from collections.abc import Iterable
from itertools import groupby, takewhile

from siftline.miku.diagnostics import limit_reached, skipped
from siftline.miku.name_patterns import Encodings
from siftline.miku.request import Json
from siftline.records import Record
from siftline.tree import Tree


class HitLimits:
    def __init__(self, request: Json, encodings: Encodings, tree: Tree) -> None:
        self._output = request["output"]
        self._encodings = encodings
        self._tree = tree
        self._room = self._output["maxMatches"]
        self.hits: list[Record] = []
        """One for each kept match, so a span has one range."""
        self.notices: list[Json] = []
        self.unread = 0
        """Files whose content was skipped."""
        self.long_lines: dict[str, set[int]] = {}
        self.stopped_at: str | None = None

    def take(self, records: Iterable[Record]) -> None:
        for path, group in groupby((record for record in records if "path" in record), lambda r: r["path"]):
            if self.stopped_at is None:
                self._take_path(path, group)
            if self.stopped_at is not None:
                return

    def _take_path(self, path: str, records: Iterable[Record]) -> None:
        output = self._output
        kept = snippets = 0
        long_lines: list[Record] = []  # Not yet reported: a search may stop before it reaches them.
        for record in records:
            if record["type"] in ("file", "dir"):
                if self._admit(record):
                    kept += 1
            elif record["type"] == "span":
                self._report(long_lines, record["line"])
                for found in record["ranges"]:
                    if kept >= output["maxMatchesPerFile"]:
                        self.notices.append(limit_reached("maxMatchesPerFile", output, path))
                        return
                    if not self._admit({**record, "ranges": [found]}):
                        return
                    kept, snippets = kept + 1, snippets + 1
                    if snippets == output["maxSnippetsPerFile"] + 1 and output["mode"] != "detail":
                        self.notices.append(limit_reached("maxSnippetsPerFile", output, path))
                    self._report(long_lines, record["line"] + output["contextLinesAfter"])
            elif record["code"] == "max_line_chars_exceeded":
                long_lines.append(record)
                self.long_lines.setdefault(path, set()).add(record["line"])
            else:
                self._skip(path, record)
        self._report(long_lines, None)

    def _admit(self, hit: Record) -> bool:
        if self._room:
            self._room -= 1
            self.hits.append(hit)
            return True
        if self.stopped_at is None:
            self.notices.append(limit_reached("maxMatches", self._output))
            self.stopped_at = hit["path"]
        return False

    def _report(self, long_lines: list[Record], last: int | None) -> None:
        reached = list(takewhile(lambda record: last is None or record["line"] <= last, long_lines))
        del long_lines[: len(reached)]
        for record in reached:
            where = {"file": record["path"], "line": record["line"]}
            details = {"lineChars": record["details"]["length"], "maxLineChars": record["details"]["limit"]}
            self.notices.append(skipped("warning", record["code"], record["message"], where, details=details))

    def _skip(self, path: str, record: Record) -> None:
        code, key = record["code"], "file"
        rest: Json = {}
        if code == "regex_timeout":
            self.stopped_at = path
            key = "path" if os.path.isdir(self._tree.location(path)) else key
        else:
            self.unread += 1
        if code == "max_file_bytes_exceeded":
            rest["details"] = {"size": record["details"]["size"], "maxFileBytes": record["details"]["limit"]}
        elif code == "decode_error":
            rest = self._encodings.describe(path)
        elif code == "special_file_skipped":
            code = "file_not_readable"
        self.notices.append(skipped("warning", code, record["message"], {key: path}, **rest))
