"""miku-grep's globs: for names, for queries, and for choosing an encoding."""

from collections.abc import Callable, Iterable

from siftline.miku.request import Json
from siftline.pattern.cases import ecma_fold
from siftline.walk.globs import GlobList, plain, plain_glob

_LEGACY_FILES = ("*.txt", "*.csv", "*.tsv", "*.log", "*.properties", "*.java")


def name_globs(patterns: Iterable[str]) -> GlobList:
    """A pattern with a slash can cover no name."""
    return GlobList(plain(pattern, anchored=False) for pattern in patterns if "/" not in pattern)


def query_glob(query: Json) -> Callable[[str], object]:
    if query["case"] == "sensitive":
        return plain_glob(query["text"])

    def fold(text: str) -> str:
        return text.upper() if text.isascii() else "".join(map(ecma_fold, text))

    test = plain_glob(fold(query["text"]))
    return lambda path: test(fold(path))


class Encodings:
    def __init__(self, settings: Json) -> None:
        self.default: str = settings["default"]
        choices = [
            (rule["encoding"], {"type": key, "pattern": rule[key]})
            for key in ("pathPattern", "fileNamePattern")
            for rule in settings["rules"]
            if rule.get(key) and (key == "pathPattern" or "/" not in rule[key])
        ]
        if preset := settings["preset"]:
            choices += [
                ("shift_jis", {"type": "preset", "preset": preset, "pattern": p}) for p in _LEGACY_FILES
            ]
        self.rules = choices
        """Each with its encoding, the strongest first."""
        self._tests = [plain_glob(rule["pattern"]) for _, rule in choices]

    def describe(self, path: str) -> Json:
        """A file's `encoding` and `encodingRule`."""
        name = path.rpartition("/")[2]
        for test, (encoding, rule) in zip(self._tests, self.rules, strict=True):
            if test(path if rule["type"] == "pathPattern" else name):
                return {"encoding": encoding, "encodingRule": rule}
        return {"encoding": self.default, "encodingRule": {"type": "default"}}

    def of(self, path: str) -> str:
        return str(self.describe(path)["encoding"])
