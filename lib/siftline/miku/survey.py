"""The walk as miku-grep limits and counts it.

Matching runs ahead of the hit that stops a search, so the walk is logged and counted afterwards, up to there.
"""

import os
from collections import Counter
from collections.abc import Generator
from typing import Any, NamedTuple

from siftline.miku.names import name_globs
from siftline.miku.notices import limit_reached, skipped
from siftline.miku.request import Json
from siftline.miku.units import order
from siftline.records import Files, Item, batches, stage
from siftline.walk import Scope, walk


class _Met(NamedTuple):
    """Files that no ignore file drops, and those of them that the name lists admit."""

    prefix: str
    names: list[str]
    admitted: list[str]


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
            keep_dir=lambda path: not excluded_dirs.select("", [os.path.basename(path)]),
            dot_git=True,
            name_order=order,
            trace=True,
        )
        self._log: list[Any] = []

    @stage
    def records(self, with_dirs: bool) -> Generator[Item, None, None]:
        """The files, and maybe the directories, to search, with paths from the root."""
        settings, log, cut = self._settings, self._log, len(self._root) + 1
        files_left, dirs_left = settings["maxFilesVisited"], settings["maxDirectoriesVisited"]
        for item in batches(walk([self._root], self._scope)):
            if isinstance(item, Files):
                names = item.names[:files_left]
                log.append(met := _Met(item.prefix[cut:], names, self._admit(names)))
                if met.admitted:
                    yield Files(met.prefix, met.admitted)
                files_left -= len(item.names)
            elif isinstance(item, dict) and "path" in item:
                event: Any = item
                event["path"] = event["path"][cut:] or "."
                if event["type"] == "entered":
                    dirs_left -= 1
                else:
                    files_left -= event.get("kind") == "file"
                    if files_left >= 0:
                        log.append(event)
                    if with_dirs and event["type"] == "dir":
                        yield item
            if files_left < 0 or dirs_left < 0:
                log.append(
                    limit_reached("maxFilesVisited" if files_left < 0 else "maxDirectoriesVisited", settings)
                )
                return

    def _admit(self, names: list[str]) -> list[str]:
        if self._settings["includeFileNamePatterns"]:
            names = list(filter(self._included.select("", names).__contains__, names))
        excluded = self._excluded.select("", names)
        return [name for name in names if name not in excluded] if excluded else names

    def until(self, last: str | None) -> Walked:
        """What the walk met up to and including a path, or in all."""
        walked = Walked(Counter(directoriesVisited=1), [], [])
        counts = walked.counts
        folder, slash, name = (last or "").rpartition("/")
        for event in self._log:
            if isinstance(event, _Met):
                if event.prefix == folder + slash and name in event.admitted:
                    counts["filesVisited"] += event.names.index(name) + 1
                    counts["admitted"] += event.admitted.index(name) + 1
                    break
                counts["filesVisited"] += len(event.names)
                counts["admitted"] += len(event.admitted)
            elif event.get("type") == "dir":
                counts["directoriesVisited"] += 1
                if event["path"] == last:
                    break
            else:
                _note(event, walked)
        return walked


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
