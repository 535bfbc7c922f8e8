"""Kept hits, or listed files, as the items of a result."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from siftline.miku.name_patterns import Encodings
from siftline.miku.request import Json
from siftline.miku.utf16 import length, order, snippet
from siftline.records import Record

_READ_RANGES = 3
_READ_MARGIN = 5


class Items:
    def __init__(self, output: Json, encodings: Encodings, long_lines: dict[str, set[int]]) -> None:
        self._output = output
        self._width: int = output["maxLineLength"]
        self._encodings = encodings
        self._long_lines = long_lines

    def of(self, hits: Iterable[Record]) -> list[Json]:
        """For hits in their final order."""
        if self._output["mode"] == "detail":
            return list(map(self._detail, hits))
        return [self._entry(path, list(group)) for path, group in groupby(hits, lambda hit: hit["path"])]

    def _detail(self, hit: Record) -> Json:
        path = hit["path"]
        if hit["type"] != "span":
            matched = next((path[start:end] for start, end in hit["ranges"] if start < end), "")
            kind, key = ("filepath", "file") if hit["type"] == "file" else ("directory", "path")
            return {"type": kind, key: path, "matchedText": matched}
        line, text, (start, end) = hit["line"], hit["text"], hit["ranges"][0]
        item = {"type": "content", "file": path, "line": line, "column": length(text[:start]) + 1}
        item |= {"matchedText": text[start:end], **snippet(text, self._width, (start, end))}
        if "before" in hit:
            item["contextBefore"] = list(self._context(path, hit["before"], line - len(hit["before"])))
            item["contextAfter"] = list(self._context(path, hit["after"], line + 1))
        return item | self._encodings.describe(path)

    def _context(self, path: str, texts: list[str], first: int) -> Iterator[Json]:
        for line, text in enumerate(texts, first):
            if line not in self._long_lines.get(path, ()):
                yield {"line": line, **snippet(text, self._width)}

    def _entry(self, path: str, hits: list[Record]) -> Json:
        first, for_agent = hits[0], self._output["mode"] == "agent"
        relevance = (
            {"relevance": {"score": first["score"], "reasons": first["reasons"]}} if "score" in first else {}
        )
        item: Json
        if first["type"] == "dir":
            types = ["directory"]
            item = {"type": "directory", "path": path, "matchTypes": types, "directoryMatched": True}
            if for_agent:
                item = {"type": "agentDirectory", "path": path, "targetKind": "directory"}
                item["matchTypes"] = types
            return item | {"matchCount": 1} | relevance

        spans = [hit for hit in hits if hit["type"] == "span"]
        by_path = first["type"] == "file"
        types = [name for name, found in (("filepath", by_path), ("content", spans)) if found]
        lines = list(dict.fromkeys(span["line"] for span in spans))
        snippets = [
            {"type": "content", "line": span["line"], **snippet(span["text"], self._width, span["ranges"][0])}
            for span in spans[: self._output["maxSnippetsPerFile"]]
        ]
        encoding = self._encodings.describe(path) if spans else {}
        if for_agent:
            ranges = [
                {"startLine": max(1, line - _READ_MARGIN), "endLine": line + _READ_MARGIN, "reason": "match"}
                for line in lines[:_READ_RANGES]
            ]
            item = {"type": "agentFile", "file": path, "targetKind": "file", "matchTypes": types}
            item |= {"matchCount": len(hits), "lines": lines, "representativeSnippets": snippets}
            return item | {"readRanges": ranges} | relevance | encoding
        item = {"type": "file", "file": path, "matchTypes": types, "filepathMatched": by_path}
        item |= {"contentMatched": bool(spans), "lines": lines, "matchCount": len(hits), "snippets": snippets}
        return item | encoding | relevance


def readfile_hints(root: str, files: Iterable[str]) -> list[Json]:
    return [
        {"file": file, "request": {"version": 1, "root": root, "files": [{"path": file}]}}
        for file in sorted(files, key=order)
    ]


def file_list(paths: list[str]) -> Json:
    """`files` and `fileSummary`."""
    paths = sorted(paths, key=None if all(map(str.isascii, paths)) else order)
    parts = [path.rpartition("/") for path in paths]
    directories = [directory or "." for directory, _, _ in parts]
    extensions = [name[dot:].lower() if (dot := name.rfind(".")) > 0 else "" for _, _, name in parts]
    files = [
        {"path": path, "extension": extension, "directory": directory}
        for path, extension, directory in zip(paths, extensions, directories, strict=True)
    ]
    lists = {"extensions": _counted(extensions, "extension"), "directories": _counted(directories, "path")}
    return {"files": files, "fileSummary": {"files": len(files), **lists}}


def _counted(names: list[str], key: str) -> list[Json]:
    """Each name with its count, the commonest first."""
    counts = sorted(Counter(names).items(), key=lambda each: (-each[1], order(each[0])))
    return [{key: name, "count": count} for name, count in counts]
