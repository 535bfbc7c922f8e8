"""Orders a tree's files by how much the others depend on them, for a map of the tree.

The imports of the source files, or of an even sample of them, are resolved to files by their paths alone. No
build settings are read, so a name that fits several files goes to the nearest.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import starmap, takewhile
from operator import eq
from os.path import normpath
from typing import NamedTuple

from siftline.language.kinds import is_code, kinds_of, outside_prefix
from siftline.language.symbols import imports
from siftline.text import Skipped
from siftline.tree import Tree
from siftline.workers import in_parallel

MAX_FILES_READ = 800
_MAX_BYTES_READ = 6 << 20
_MAX_FILE_BYTES = 256 << 10
_FILES_PER_TASK = 16
_MAX_NAMESAKES = 200
_USED_NAMES = 40

_KIND_SHARES = {"example": 0.1, "document": 0.1, "test": 0.05, "generated": 0.05, "vendored": 0.02}
_FRONT_FILES = ("__init__", "index", "mod", "lib", "init")
_NAMED_FOR_TYPES = (".java", ".kt", ".cs", ".swift", ".scala", ".php")
"""In these languages a file is named for its type, and its neighbours use that with no import."""
_QUOTED = re.compile(r"""["'<]([^"'<>\s]+)["'>]""")
_DOTTED = re.compile(r"\.*\w+(?:(?:\.|::|\\)\w+)*|\.+")
_KEYWORDS = frozenset(
    [
        "import",
        "from",
        "use",
        "using",
        "pub",
        "static",
        "as",
        "require",
        "alias",
        "qualified",
        "extern",
        "crate",
        "mod",
        "namespace",
        "global",
    ]
)
_WORD = re.compile(r"\w+")
_TYPE_NAME = re.compile(r"\b[A-Z]\w+")


class Standing(NamedTuple):
    path: str
    score: float
    importers: int
    """Among the files that were read."""
    used: list[str]
    """The words of the statements that import it, the commonest first."""


def _folder(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _shared(names: list[str], others: list[str]) -> int:
    """How many names two lists start with alike."""
    return len(list(takewhile(bool, starmap(eq, zip(names, others, strict=False)))))


class _Modules:
    """Finds the files that an import means."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        self._by_folder: defaultdict[str, list[str]] = defaultdict(list)
        """Front files by the name of their folder."""
        self._packages: defaultdict[str, list[str]] = defaultdict(list)
        """Go's files by their folder, since it imports whole folders."""
        for path in paths:
            self._by_stem[_stem(path)].append(path)
            if path.endswith(".go"):
                self._packages[_folder(path)].append(path)
            elif _stem(path) in _FRONT_FILES:
                self._by_folder[_stem(_folder(path)[:-1])].append(path)

    def imported_by(self, importer: str, statement: str) -> set[str]:
        if quoted := _QUOTED.findall(statement):
            return {path for name in quoted for path in self._quoted(importer, name)}
        head, *tails = [name for name in _DOTTED.findall(statement) if name not in _KEYWORDS] or [""]
        dots = len(head) - len(head.lstrip("."))
        base = normpath(_folder(importer) + "../" * (dots - 1)).split("/") if dots else []
        found = set()
        for tail in tails or [""]:
            names = [
                name for name in _WORD.findall(f"{head} {tail}") if name not in ("crate", "super", "self")
            ]
            segments = [name for name in base if name not in (".", "")] + names
            # What follows the module is the name of something in it.
            nearest = (self._nearest(importer, segments[:end]) for end in range(len(segments), 0, -1))
            found.update(next(filter(None, nearest), []))
        return found

    def _quoted(self, importer: str, name: str) -> list[str]:
        if importer.endswith(".go"):
            starts = [0, *(at + 1 for at, char in enumerate(name) if char == "/")]
            if "." not in name.partition("/")[0] and len(starts) == 1:
                return []
            folders = [name[start:] + "/" for start in starts]
            above = [""] + [importer[: at + 1] for at, char in enumerate(importer) if char == "/"]
            packages = (self._packages.get(top + folder) for folder in folders for top in above)
            return next(filter(None, packages), [])
        if name.startswith("."):
            name = normpath(_folder(importer) + name)
        elif "/" not in name and "." not in name and not importer.endswith((".rb", ".lua")):
            return []  # A package from elsewhere.
        elif importer.endswith(".lua"):
            name = name.replace(".", "/")
        *folders, last = name.split("/")
        return self._nearest(importer, [*folders, last.partition(".")[0]], suffix=last.rpartition(".")[2])

    def _nearest(self, importer: str, segments: list[str], suffix: str = "") -> list[str]:
        """The file that agrees with most of the last segments, and of those the nearest one."""
        best: tuple[int, bool, int, int, str] | None = None
        named = [(path, _folder(path)) for path in self._by_stem.get(segments[-1], ())[:_MAX_NAMESAKES]]
        fronts = self._by_folder.get(segments[-1], ())[:_MAX_NAMESAKES]
        for path, folder in named + [(path, _folder(_folder(path)[:-1])) for path in fronts]:
            agreed = _shared(folder.split("/")[-2::-1], segments[-2::-1])
            is_in_reach = importer.startswith(folder.removesuffix("src/").removesuffix("lib/"))
            # One name alone, such as `os`, is likelier a library's than that of a file far away.
            if path != importer and (agreed or (is_in_reach and len(segments) == 1) or suffix == "h"):
                same_kind = path.rpartition(".")[2] == (
                    suffix if suffix == "h" else importer.rpartition(".")[2]
                )
                fit = (
                    agreed,
                    same_kind,
                    _shared(path.split("/"), importer.split("/")),
                    -path.count("/"),
                    path,
                )
                best = max(best or fit, fit)
        return [best[-1]] if best else []

    def of_types(self, importer: str, text: str) -> set[str]:
        named = (self._by_stem.get(name, ()) for name in set(_TYPE_NAME.findall(text)))
        return {paths[0] for paths in named if len(paths) == 1 and paths[0] != importer}

    def of_package(self, importer: str) -> list[str]:
        return self._packages.get(_folder(importer), [])


def _uses(paths: Sequence[str], modules: _Modules, tree: Tree) -> Iterator[tuple[str, dict[str, list[str]]]]:
    """For each file, the files that it uses, with the words that it imports them by."""
    for path in paths:
        try:
            text = tree.read_text(path, _MAX_FILE_BYTES)
        except Skipped:
            continue
        used: dict[str, list[str]] = {}
        for statement in imports(path, text):
            for target in modules.imported_by(path, statement):
                used.setdefault(target, []).extend(_WORD.findall(statement))
        if path.endswith(_NAMED_FOR_TYPES):
            used |= {target: [_stem(target)] for target in modules.of_types(path, text)}
        elif path.endswith(".go"):
            words = set(_WORD.findall(text.lower()))
            used |= {each: [] for each in modules.of_package(path) if each != path and _stem(each) in words}
        yield path, used


def _size(path: str, tree: Tree) -> int:
    try:
        return tree.size(path)
    except OSError:
        return 0


def _share(path: str) -> float:
    share = math.prod(_KIND_SHARES[kind] for kind in kinds_of(path))
    return share / 20 if "/." in "/" + path.removeprefix("./") else share


def by_dependence(paths: Sequence[str], top: int, tree: Tree) -> list[Standing]:
    """The `top` source files, best first."""
    outside = outside_prefix(paths)
    shares = {path: _share(path.removeprefix(outside)) for path in paths if is_code(path)}
    modules = _Modules([path for path, share in shares.items() if share == 1] or list(shares))
    sources = sorted(shares, key=lambda path: -shares[path])
    count = max(sum(share == 1 for share in shares.values()), min(len(sources), MAX_FILES_READ // 4))
    sample = [sources[at * count // MAX_FILES_READ] for at in range(MAX_FILES_READ) if count]
    sample = list(dict.fromkeys(sample))
    sample = sample[:: 1 + sum(min(_size(path, tree), _MAX_FILE_BYTES) for path in sample) // _MAX_BYTES_READ]
    tasks = (sample[at : at + _FILES_PER_TASK] for at in range(0, len(sample), _FILES_PER_TASK))
    uses = dict(in_parallel(lambda task: _uses(task, modules, tree), tasks))

    votes: defaultdict[str, float] = defaultdict(float)
    importers: Counter[str] = Counter()
    words: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for importer, used in uses.items():
        for target, names in used.items():
            votes[target] += max(shares[importer], 0.3)
            importers[target] += 1
            words[target].update(dict.fromkeys(names, 1))
    # A front file mostly exports what it imports, so it hands on its votes.
    for importer, used in uses.items():
        if _stem(importer) in _FRONT_FILES:
            for target in used:
                votes[target] += votes.get(importer, 0) / math.sqrt(len(used)) / 2

    def standing(path: str) -> Standing:
        size = _size(path, tree)
        # A large file that many use says more of a project than a small one that all use.
        score = math.sqrt(votes.get(path, 0) + 0.3) * math.log2(1 + min(size, 50_000) / 1000) * shares[path]
        used = [word for word, _ in words[path].most_common(_USED_NAMES)]
        return Standing(path, round(score, 3), importers[path], used)

    likeliest = sorted(sources, key=lambda path: -votes.get(path, 0) * shares[path])[: top + MAX_FILES_READ]
    return sorted(map(standing, likeliest), key=lambda each: -each.score)[:top]
