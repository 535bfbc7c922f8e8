"""A matching line as `search_code` shows it: clipped, linked, and with its context and symbol."""

import os
from bisect import bisect_left, bisect_right

from siftline.match import Query, match
from siftline.render.clip import clip
from siftline.serve.answers import Answer
from siftline.serve.snapshot import Snapshot
from siftline.text import Skipped, read_text, split_lines

MAX_LINE = 500


class Excerpts:
    def __init__(self, query: Query, before: int, after: int, with_symbol: bool) -> None:
        self.query = query._replace(ranges=True)
        self.before, self.after, self.with_symbol = before, after, with_symbol
        self.notices: list[str] = []

    def of_file(
        self, snapshot: Snapshot, path: str, texts: dict[int, str], matching: list[int]
    ) -> list[Answer]:
        items: list[Answer] = [
            {
                "repository": snapshot.id,
                "file_path": path,
                "line_number": number,
                "line_content": text,
                "context_before": [],
                "context_after": [],
            }
            for number, text in texts.items()
        ]
        if self.before or self.after or self.with_symbol:
            try:
                whole = read_text(os.path.join(snapshot.root, path), snapshot.listing.encodings.get(path))
                self._add_context(items, split_lines(whole), matching)
                self._add_symbols(items, path, whole)
            except Skipped as error:
                self.notices.append(f"No context for {path}: {error.message}")
        for item in items:
            if len(item["line_content"]) > MAX_LINE:
                self._clip(item, "line_content", self._ranges(item["line_content"]))
            first, last = (item["context_before"] or [item])[0], (item["context_after"] or [item])[-1]
            item["git_url"] = snapshot.url(path, first["line_number"], last["line_number"])
        return items

    def _add_context(self, items: list[Answer], lines: list[str], matching: list[int]) -> None:
        """A line goes to the nearest match that asks for it, and to the earlier of two as near."""
        owners: dict[int, Answer] = {}
        for item in items:
            at = item["line_number"]
            first, last = max(at - self.before, 1), min(at + self.after, len(lines))
            for number in set(range(first, last + 1)).difference(
                matching[bisect_left(matching, first) : bisect_right(matching, last)]
            ):
                if number not in owners or abs(number - at) < abs(number - owners[number]["line_number"]):
                    owners[number] = item
        for number, item in sorted(owners.items()):
            line = {"line_number": number, "content": lines[number - 1]}
            if len(lines[number - 1]) > MAX_LINE:
                self._clip(line, "content", [])
            item["context_before" if number < item["line_number"] else "context_after"].append(line)

    def _add_symbols(self, items: list[Answer], path: str, text: str) -> None:
        if self.with_symbol:
            from siftline.language.units import enclosing

            units = enclosing(path, text, [item["line_number"] for item in items])
            for item, (first, last, name) in zip(items, units, strict=True):
                item["symbol"] = {"name": name, "start_line": first, "end_line": last} if name else None

    def _ranges(self, text: str) -> list[tuple[int, int]]:
        return next(match([{"type": "span", "text": text}], self.query)).get("ranges", [])[:1]

    def _clip(self, line: Answer, key: str, ranges: list[tuple[int, int]]) -> None:
        line[key], line["clipped"] = clip(line[key], ranges, MAX_LINE)[0], True
        self.notices.append(f"Lines marked clipped are cut to {MAX_LINE} characters")
