"""Makes globs of miku-grep's patterns for names and paths, in which only `*`, `?` and `**` are special."""

import re
from collections.abc import Callable

from siftline.miku.request import Json
from siftline.pattern.cases import ecma_fold
from siftline.tree import Encoding
from siftline.walk import EncodingsByGlob
from siftline.walk.filters import PathFilter

_LEGACY_FILES = ("*.txt", "*.csv", "*.tsv", "*.log", "*.properties", "*.java")
_ESCAPES = {ord(char): "\\" + char for char in "\\[{}!"}


def _glob(pattern: str) -> str:
    return (re.sub(r"\*{3,}", "*", pattern) if "***" in pattern else pattern).translate(_ESCAPES)


def _name_glob(pattern: str) -> str:
    """A pattern that is empty or has a slash can match no name, so it becomes `.`, which matches none."""
    return _glob(pattern) if pattern and "/" not in pattern else "."


def walk_globs(search: Json) -> list[str]:
    """The request's lists of names to include and exclude, as globs for `walk`."""
    globs = [_name_glob(name) for name in search["includeFileNamePatterns"]] or ["*"]
    globs += [f"!{_name_glob(name)}" for name in search["excludeFileNamePatterns"]]
    # `*/` lets directories back in, since the globs so far were meant for files.
    return [*globs, "*/", *(f"!{_name_glob(name)}/" for name in search["excludeDirNamePatterns"])]


def query_glob(query: Json) -> Callable[[list[str]], list[str]]:
    """A function that keeps the paths which a glob query matches."""

    def fold(text: str) -> str:
        return text.upper() if text.isascii() else "".join(map(ecma_fold, text))

    ignores_case = query["case"] == "insensitive"
    path_filter = PathFilter(["/" + _glob(fold(query["text"]) if ignores_case else query["text"])])

    def select(paths: list[str]) -> list[str]:
        if not ignores_case:
            return path_filter.files([""], paths)
        folded = list(map(fold, paths))
        matched = set(path_filter.files([""], folded))
        return [path for path, form in zip(paths, folded, strict=True) if form in matched]

    return select


class Encodings:
    """A request's choice of encodings, and how a result describes it."""

    def __init__(self, settings: Json) -> None:
        rules = [
            (rule["encoding"], {"type": key, "pattern": rule[key]})
            for key in ("pathPattern", "fileNamePattern")
            for rule in settings["rules"]
            if rule.get(key) and (key == "pathPattern" or "/" not in rule[key])
        ]
        if preset := settings["preset"]:
            rules += [
                ("shift_jis", {"type": "preset", "preset": preset, "pattern": p}) for p in _LEGACY_FILES
            ]
        self._rules = rules
        globs = tuple(
            (("/" if rule["type"] == "pathPattern" else "") + _glob(rule["pattern"]), encoding)
            for encoding, rule in rules
        )
        self.by_glob = EncodingsByGlob(globs, settings["default"])

    def for_reading(self) -> Encoding:
        """None for plain UTF-8, which spares the search a question about each file."""
        if self._rules:
            return self.by_glob
        return None if self.by_glob.default == "utf-8" else self.by_glob.default

    def describe(self, path: str) -> Json:
        """A file's `encoding` and `encodingRule`."""
        at = self.by_glob.rule_for(path)
        encoding, rule = (self.by_glob.default, {"type": "default"}) if at is None else self._rules[at]
        return {"encoding": encoding, "encodingRule": rule}
