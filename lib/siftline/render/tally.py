"""Keeps count of what was found, and of what was not searched."""

from collections import Counter
from collections.abc import Iterable, Iterator

from siftline.records import HIT_TYPES, Files, Item, Record, batches

_SKIPS = {
    "binary_file_skipped": ("binary file", "binary files"),
    "symlink_skipped": ("symbolic link", "symbolic links"),
    "file_not_readable": ("unreadable file", "unreadable files"),
    "directory_not_readable": ("unreadable directory", "unreadable directories"),
    "special_file_skipped": ("special file", "special files"),
    "max_file_bytes_exceeded": ("oversized file", "oversized files"),
    "max_line_chars_exceeded": ("oversized line", "oversized lines"),
    "decode_error": ("undecodable file", "undecodable files"),
}


class Tally:
    def __init__(self) -> None:
        self.found = False
        self.error: str | None = None
        """The message of the first error."""
        self.error_code: str | None = None
        self.summaries: dict[str, Counter[str]] = {}
        """The counts of each stage, added up over shards."""
        self._codes: Counter[str] = Counter()
        self._first: dict[str, Record] = {}

    def watch(self, source: Iterable[Item]) -> Iterator[Item]:
        """The same stream, counted on its way."""
        for item in batches(source):
            if isinstance(item, dict):
                self.add(item)
            else:
                self.found |= bool(item.names if isinstance(item, Files) else item.lines)
            yield item

    def add(self, record: Record) -> None:
        kind = record["type"]
        if kind in HIT_TYPES:
            self.found = True
        elif kind == "summary":
            counts = self.summaries.setdefault(record.get("stage", ""), Counter())
            counts.update({key: value for key, value in record.items() if type(value) is int})
        elif kind == "diagnostic":
            code = record.get("code", "diagnostic")
            if record.get("severity") == "error":
                where = f"{record['path']}: " if "path" in record else ""
                self.error = self.error or where + record.get("message", code)
                self.error_code = self.error_code or code
            elif record.get("severity") != "info" or code in _SKIPS:
                self._codes[code] += 1
                self._first.setdefault(code, record)

    def total(self, key: str) -> int:
        return sum(counts[key] for counts in self.summaries.values())

    def notice(self) -> str:
        """One line on all that was left out; empty if nothing was."""
        skipped, others = [], []
        for code, count in self._codes.items():
            first = self._first[code]
            example = f" ({first['path']}{', ...' * (count > 1)})" if "path" in first else ""
            if code in _SKIPS:
                skipped.append(f"{count:,} {_SKIPS[code][count > 1]}{example}")
            else:
                others.append(first.get("message", code) + example + f" [{count:,} times]" * (count > 1))
        if ignored := self.total("ignored"):
            skipped.append(f"{ignored:,} ignored path{'s' * (ignored > 1)} (--no-ignore includes them)")
        if filtered := self.total("filtered"):
            skipped.append(f"{filtered:,} path{'s' * (filtered > 1)} outside the filters")
        if unjudged := self.total("unjudged"):
            others.append(f"{unjudged:,} left unjudged")
        if cut := self.total("cut"):
            others.append(f"{cut:,} more beyond --top")
        failed = [f"incomplete: {self.error}"] if self.error else []
        return "; ".join(failed + (["not searched: " + ", ".join(skipped)] if skipped else []) + others)

    def is_notable(self) -> bool:
        """Whether the notice is worth a line. Beside hits, what the user chose to leave out is not."""
        unasked = self._codes.keys() - {"symlink_skipped"} or self.total("unjudged") or self.total("cut")
        return bool(self.notice() and (not self.found or self.error or unasked))
