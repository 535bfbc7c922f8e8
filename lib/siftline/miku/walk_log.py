"""The walk as miku-grep limits and counts it.

Matching runs ahead of the hit that stops a search, so the walk is logged and counted afterwards, up to there.
A subtree that an index answers for is logged as whole lists, and costs nothing for each file in it.
"""

from collections import Counter
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

from siftline.miku.diagnostics import limit_reached, skipped
from siftline.miku.name_patterns import walk_globs
from siftline.miku.request import Json
from siftline.miku.utf16 import order
from siftline.records import Files, Item, batches, stage
from siftline.tree import Tree
from siftline.walk import Scope, walk


class Walked(NamedTuple):
    counts: Counter[str]
    notices: list[Json]
    loaded_sources: list[Json]


def _position(path: str) -> bytes:
    """A key that orders paths as the walk meets them. `a/` stands for the moment when it enters `a`."""
    return order(path.replace("/", "\0"))


class WalkLog:
    def __init__(self, tree: Tree, request: Json, with_dirs: bool) -> None:
        self._tree = tree
        self._settings = settings = request["search"]
        self._scope = Scope(
            globs=walk_globs(settings),
            max_depth=settings["maxDepth"] + 1,
            dirs=with_dirs,
            ignore_files=request["ignore"]["sources"],
            parents=False,
            dot_git=True,
            sort="utf-16",
            trace=True,
            trace_subtrees=True,
        )
        self._room = {limit: settings[limit] for limit in ("maxFilesVisited", "maxDirectoriesVisited")}
        self._counted: list[tuple[str, list[str]]] = []
        """Paths, with the counter that each adds one to."""
        self._notes: list[Json] = []
        self._subtree: str | None = None
        """The folder of the last subtree, whose files are already counted as visited."""
        self._limit: tuple[bytes, str] | None = None
        """The first position that a limit forbids, and that limit."""

    @stage
    def records(self) -> Generator[Item, None, None]:
        """The files, and maybe the directories, to search."""
        item: Any
        for item in batches(walk((), self._scope, tree=self._tree)):
            if isinstance(item, Files):
                yield from self._admit(item)
                last = item.prefix + item.names[-1]
            elif last := item.get("path"):
                if item["type"] == "dir" and not self._is_past_limit(last):
                    yield item
                self._log(item)
            if last and last != "." and self._is_past_limit(last):
                return

    def _is_past_limit(self, path: str) -> bool:
        return self._limit is not None and _position(path) >= self._limit[0]

    def _admit(self, files: Files) -> Iterator[Files]:
        paths = files.paths()
        if self._subtree is None or not paths[0].startswith(self._subtree):
            self._visit_files(paths)
        self._counted.append(("admitted", paths))
        if self._limit:
            files = Files("", [path for path in paths if not self._is_past_limit(path)])
        if files.names:
            yield files

    def _log(self, event: Json) -> None:
        kind, path = event["type"], event["path"]
        if kind == "subtree":
            self._subtree = path + "/"
            self._visit_files(event["files"], event["ignored_files"])
            self._enter(event["folders"])
            self._counted.append(("directoriesIgnored", event["ignored_dirs"]))
            self._notes += event["notes"]
        elif kind == "entered":
            self._enter(["" if path == "." else path + "/"])
        elif kind == "too_deep":
            self._counted.append(("directoriesVisited", [path]))
        elif kind == "left_out" and event["kind"] == "file":
            if event["reason"] == "ignored":
                self._visit_files([], ignored=[path])
            else:
                self._visit_files([path])
        elif kind == "left_out" and event["reason"] == "ignored":
            self._counted.append(("directoriesIgnored", [path]))
        elif kind in ("diagnostic", "ignore_file"):
            self._notes.append(event)

    def _visit_files(self, files: list[str], ignored: list[str] | None = None) -> None:
        self._counted.append(("filesVisited", files))
        if ignored:
            self._counted += [("filesVisited", ignored), ("filesIgnored", ignored)]
        self._spend("maxFilesVisited", files, ignored or [])

    def _enter(self, folders: list[str]) -> None:
        self._counted.append(("directoriesVisited", folders))
        self._spend("maxDirectoriesVisited", folders, [])

    def _spend(self, limit: str, paths: list[str], more: list[str]) -> None:
        """Count both lists against a limit, and note the first path that goes past it."""
        room = self._room[limit]
        self._room[limit] -= len(paths) + len(more)
        if self._room[limit] < 0 <= room:
            reached = (sorted(map(_position, paths + more))[room], limit)
            self._limit = min(self._limit or reached, reached)

    def until(self, last: str | None) -> Walked:
        """What the walk met up to and including a path, or in all."""
        walked = Walked(Counter(), [], [])
        end = _position(last + "/") if last else self._limit[0] if self._limit else None
        for counter, paths in self._counted:
            if end is None:
                walked.counts[counter] += len(paths)
            else:  # A directory is met before it is entered.
                walked.counts[counter] += sum(_position(path.removesuffix("/")) < end for path in paths)
        for note in self._notes:
            if end is None or _position(_where_met(note)) < end:
                _report(note, walked)
        if self._limit and not last:
            walked.notices.append(limit_reached(self._limit[1], self._settings))
        return walked


def _where_met(note: Json) -> str:
    """Where in the walk a note arose: at its entry for a link, and otherwise on entering a directory."""
    path: str = note["path"]
    if note.get("code") == "directory_not_readable":
        return path + "/"
    if note["type"] == "ignore_file" or note["code"] == "ignore_file_not_readable":
        return "" if path == ".git/info/exclude" else path[: path.rfind("/") + 1]
    return path


def _report(note: Json, walked: Walked) -> None:
    path = note["path"]
    if note["type"] == "ignore_file":
        counts = {"patterns": note["rules"], "unsupportedPatterns": len(note["malformed"])}
        walked.loaded_sources.append({"path": path, "baseDirectory": _where_met(note)[:-1] or ".", **counts})
        for line, pattern in note["malformed"]:
            where, message = {"path": path, "line": line}, "the pattern is malformed, so it matches nothing"
            details = {"pattern": pattern}
            walked.notices.append(
                skipped("warning", "unsupported_ignore_pattern", message, where, details=details)
            )
    elif note["code"] != "special_file_skipped":
        walked.notices.append(skipped(note["severity"], note["code"], note["message"], {"path": path}))
