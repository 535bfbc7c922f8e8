"""The walk as miku-grep limits and counts it.

Matching runs ahead of the hit that stops a search, so the walk is logged and counted afterwards, up to there.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Generator, Iterator
from functools import cache
from typing import Any, NamedTuple

from siftline.miku.names import name_globs
from siftline.miku.notices import limit_reached, skipped
from siftline.miku.request import Json
from siftline.miku.units import order
from siftline.records import Files, Item, batches, stage
from siftline.walk import Scope, walk

_FIRST_BATCH = 32
_LARGEST_BATCH = 1024


class Walked(NamedTuple):
    counts: Counter[str]
    notices: list[Json]
    loaded_sources: list[Json]


class Survey:
    def __init__(self, root: str, request: Json) -> None:
        self._root = root
        self._settings = settings = request["search"]
        self._included = name_globs(settings["includeFileNamePatterns"])
        self._excluded = name_globs(settings["excludeFileNamePatterns"])
        excluded_dirs = name_globs(settings["excludeDirNamePatterns"])
        self._scope = Scope(
            max_depth=settings["maxDepth"] + 1,
            dirs=True,
            ignore_files=request["ignore"]["sources"],
            parents=False,
            keep_dir=cache(lambda name: not excluded_dirs.select("", [name])),
            dot_git=True,
            name_order=order,
            trace=True,
        )
        self._log: list[Any] = []
        """Lists of the files that no ignore file drops, and events."""
        self._admitted: list[str] = []
        """Those of the files that the name lists admit."""

    @stage
    def records(self, with_dirs: bool) -> Generator[Item, None, None]:
        """The files, and maybe the directories, to search, with paths from the root."""
        settings, log, cut = self._settings, self._log, len(self._root) + 1
        files_left, dirs_left = settings["maxFilesVisited"], settings["maxDirectoriesVisited"]
        pending: list[str] = []
        enough = _FIRST_BATCH
        event: Any
        for event in batches(walk([self._root], self._scope)):
            if isinstance(event, Files):
                prefix, names = event.prefix[cut:], event.names[:files_left]
                log.append(paths := Files(prefix, names).paths() if prefix else names)
                pending += paths
                files_left -= len(event.names)
                if len(pending) >= enough:
                    yield from self._admit(pending)
                    enough = min(2 * enough, _LARGEST_BATCH)
            elif event["type"] == "entered":
                dirs_left -= 1
            elif "path" in event:
                event["path"] = event["path"][cut:] or "."
                files_left -= event.get("kind") == "file"
                if files_left >= 0:
                    log.append(event)
                if with_dirs and event["type"] == "dir":
                    yield from self._admit(pending)
                    yield event
            if files_left < 0 or dirs_left < 0:
                log.append(
                    limit_reached("maxFilesVisited" if files_left < 0 else "maxDirectoriesVisited", settings)
                )
                break
        yield from self._admit(pending)

    def _admit(self, pending: list[str]) -> Iterator[Files]:
        """It empties the list."""
        names = [path.rpartition("/")[2] for path in pending]
        unwanted = self._excluded.select("", names)
        if self._settings["includeFileNamePatterns"]:
            unwanted |= set(names) - self._included.select("", names)
        paths = (
            [path for path, name in zip(pending, names, strict=True) if name not in unwanted]
            if unwanted
            else pending[:]
        )
        pending.clear()
        self._admitted += paths
        if paths:
            yield Files("", paths)

    def until(self, last: str | None) -> Walked:
        """What the walk met up to and including a path, or in all."""
        walked = Walked(Counter(), [], [])
        files, dirs = 0, 1
        for event in self._log:
            if isinstance(event, list):
                if last and last in event:
                    files += event.index(last) + 1
                    break
                files += len(event)
            elif event.get("type") == "dir":
                dirs += 1
                if event["path"] == last:
                    break
            else:
                _note(event, walked)
        admitted = bisect_right(self._admitted, _place(last), key=_place) if last else len(self._admitted)
        walked.counts.update(filesVisited=files, directoriesVisited=dirs, admitted=admitted)
        return walked


def _place(path: str) -> bytes:
    return order(path.replace("/", "\0"))


def _note(event: Json, walked: Walked) -> None:
    if "type" not in event:
        walked.notices.append(event)
    elif event["type"] == "left_out" and event["reason"] == "ignored":
        walked.counts.update(
            ["filesVisited", "filesIgnored"] if event["kind"] == "file" else ["directoriesIgnored"]
        )
    elif event["type"] == "diagnostic" and event["code"] != "special_file_skipped":
        walked.notices.append(
            skipped(event["severity"], event["code"], event["message"], {"path": event["path"]})
        )
    elif event["type"] == "ignore_file":
        path = event["path"]
        base = path.removesuffix(event["source"])[:-1] or "."
        counts = {"patterns": event["rules"], "unsupportedPatterns": len(event["malformed"])}
        walked.loaded_sources.append({"path": path, "baseDirectory": base, **counts})
        for line, pattern in event["malformed"]:
            where, message = {"path": path, "line": line}, "the pattern is malformed, so it matches nothing"
            notice = skipped(
                "warning", "unsupported_ignore_pattern", message, where, details={"pattern": pattern}
            )
            walked.notices.append(notice)
