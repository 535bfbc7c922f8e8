"""Keeps count of what was found, and of what was not searched."""

from collections import Counter
from collections.abc import Iterable, Iterator

from siftline.records import HIT_TYPES, Files, Item, Record, batches

_SKIPS = {
    "binary_file_skipped": "binary file",
    "symlink_skipped": "symbolic link",
    "file_not_readable": "unreadable file",
    "directory_not_readable": "unreadable directory",
    "special_file_skipped": "special file",
    "max_file_bytes_exceeded": "oversized file",
    "max_line_chars_exceeded": "oversized line",
    "decode_error": "undecodable file",
}
_ADDED_WHEN_CHAINED = ("files", "cut", "unjudged")
_OUTPUT_COUNTS = {"walk": "files", "match": "hits"}


class Tally:
    def __init__(self) -> None:
        self.found = False
        self.error: str | None = None
        """The message of the first error."""
        self.error_code: str | None = None
        self.summaries: dict[str, Counter[str]] = {}
        """The counts of each stage, added up over shards."""
        self.searched: Counter[str] = Counter()
        """The sums of the `searched` records, and how many were of `files_with_hits`."""
        self._chain: dict[str, dict[str, int]] = {}
        """The last counts of each stage that came after the last walk."""
        self._closing: Record | None = None
        """The last summary, if no hit has come since."""
        self._has_spans = self._was_cut = False
        self._hides_text = False
        """Whether a file that was skipped as binary looks like text."""
        self._codes: Counter[str] = Counter()
        self._first: dict[str, Record] = {}
        """An example of each code of diagnostic."""

    def watch(self, source: Iterable[Item]) -> Iterator[Item]:
        """The same stream, counted on its way."""
        for item in batches(source):
            if isinstance(item, dict):
                self.add(item)
            elif isinstance(item, Files):
                self.found, self._closing = self.found or bool(item.names), None
            else:
                self.found, self._closing, self._has_spans = self.found or item.selected() > 0, None, True
            yield item

    def add(self, record: Record) -> None:
        kind = record["type"]
        if kind in HIT_TYPES or kind == "stdin":
            self.found, self._closing = self.found or record.get("count") != 0, None
            self._has_spans |= kind == "span"
        elif kind == "summary":
            self._add_summary(record)
            self._was_cut |= bool(record.get("input_cut"))
        elif kind == "searched":
            self.searched.update(_counts(record), files_with_hits=1 if record.get("lines") else 0)
        elif kind == "diagnostic":
            code = record.get("code", "diagnostic")
            if record.get("severity") == "error":
                where = f"{record['path']}: " if "path" in record else ""
                self.error = self.error or where + record.get("message", code)
                self.error_code = self.error_code or code
            elif record.get("severity") != "info" or code in _SKIPS:
                self._codes[code] += 1
                self._first.setdefault(code, record)
                if not self._hides_text and _looks_like_text(record):
                    self._hides_text, self._first[code] = True, record

    def _add_summary(self, record: Record) -> None:
        """Shards add up. In a chain such as `match | match`, the later counts replace the earlier."""
        stage, counts = record.get("stage", ""), _counts(record)
        sums = self.summaries.setdefault(stage, Counter())
        sums.update(counts)
        if stage == "walk":
            self._chain = {stage: counts}
        elif self._chain or (stage == "match" and self._closing):
            earlier = self._chain.get(stage)
            if earlier is None and self._closing and self._closing.get("stage") == stage:
                earlier = _counts(self._closing)
            if earlier is not None and counts.get("files", 0) in (0, earlier.get("hits")):
                sums.subtract({key: n for key, n in earlier.items() if key not in _ADDED_WHEN_CHAINED})
                sums.subtract({"files": counts["files"]} if "files" in counts else {})
            if self._chain:
                self._chain[stage] = counts
        self._closing = record

    def is_complete(self) -> bool:
        """Whether no stage failed, and the stream ended with the summary of the stage that made its hits."""
        if self.error or self._was_cut or not self._closing:
            return False
        stage = self._closing.get("stage", "")
        promised = _counts(self._closing).get(_OUTPUT_COUNTS.get(stage, ""), 0)
        return not (stage == "walk" and self._has_spans) and (self.found or not promised)

    def total(self, key: str) -> int:
        return sum(counts[key] for counts in self.summaries.values())

    def notice(self) -> str:
        """One line on all that was left out; empty if nothing was."""
        skipped, others = [], []
        for code, count in self._codes.items():
            first = self._first[code]
            example = f" ({first['path']}{', ...' if count > 1 else ''})" if "path" in first else ""
            if code in _SKIPS:
                skipped.append(_counted(count, _SKIPS[code]) + example)
            else:
                times = f" [{count:,} times]" if count > 1 else ""
                others.append(first.get("message", code) + example + times)
        if ignored := self.total("ignored"):
            skipped.append(_counted(ignored, "ignored path") + " (--no-ignore includes them)")
        if filtered := self.total("filtered"):
            skipped.append(_counted(filtered, "path") + " outside the filters")
        if unjudged := self.total("unjudged"):
            what = "less likely parts not read by the model" if "ask" in self.summaries else "left unjudged"
            others.append(f"{unjudged:,} {what}")
        if cut := self.total("cut"):
            others.append(f"{cut:,} more beyond --top")
        failed = [f"incomplete: {self.error}"] if self.error else []
        return "; ".join(failed + (["not searched: " + ", ".join(skipped)] if skipped else []) + others)

    def is_notable(self) -> bool:
        """Whether to print the notice. With hits, skipped links, images and ignored paths do not count."""
        surprising = self._codes.keys() - {"symlink_skipped", "binary_file_skipped"}
        is_cut = self.total("unjudged") or self.total("cut")
        return bool(
            self.notice() and (not self.found or self.error or surprising or is_cut or self._hides_text)
        )


def _counted(count: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def _counts(record: Record) -> dict[str, int]:
    return {key: value for key, value in record.items() if type(value) is int}


def _looks_like_text(diagnostic: Record) -> bool:
    details = diagnostic.get("details")
    return isinstance(details, dict) and bool(details.get("looks_like_text"))
