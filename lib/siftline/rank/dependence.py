"""Orders a tree's files by how much the others depend on them, for a map of the tree.

The imports of the source files, or of an even sample of them, are resolved to files by their paths alone. No
build settings are read, so a name that fits several files goes to the nearest. A regex finds the imports: a
rough count is enough, and parsing would take ten times as long.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import compress
from os.path import normpath
from typing import NamedTuple

from siftline.language.kinds import (
    is_code,
    is_index_file,
    kinds_of,
    outside_prefix,
    shared_start,
    size_or_zero,
)
from siftline.text import Skipped
from siftline.tree import Tree
from siftline.workers import in_lists, in_parallel

MAX_FILES_READ = 800
_MAX_BYTES_READ = 6 << 20
_MAX_FILE_BYTES = 256 << 10
_FILES_PER_TASK = 16
_MAX_NAMESAKES = 200
_USED_NAMES = 40

_KIND_SHARES = {"example": 0.1, "document": 0.1, "test": 0.05, "generated": 0.05, "vendored": 0.02}
_NAMED_FOR_TYPES = (".java", ".kt", ".cs", ".swift", ".scala", ".php")
"""In these languages a file is named for its type, and its neighbours use that with no import."""
_IMPORT = re.compile(
    r"""\n[ \t]*+(?=[#a-z])(
        \#[ \t]*+include.*
      | (?:import|export)\b[\w\s{},*$]{1,2000}?\bfrom\s*+["'].*         # JavaScript
      | (?:const|let|var|local)\ [\w\s{},:$]{1,500}+=\ *+require\b.*
      | (?:from\ [\w.]++\ )?import\ \([^()]*+\)                         # Python and Go, over several lines
      | (?:pub(?:\(\w+\))?\ )?(?:use|mod)\ [\w\s:{},*\\]{1,2000}+;      # Rust and PHP
      | (?:from\ [\w.]++\ import|import|alias|use|using|require(?:_relative|_once)?|source)[ (][^\n\#]*
    )""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""["'<]([^"'<>\s]+)["'>]""")
_DOTTED = re.compile(r"\.*\w+(?:(?:\.|::|\\)\w+)*|\.+")
_KEYWORD = re.compile("import|from|use|using|pub|static|as|require|alias|qualified|crate|mod|namespace")
_WORD = re.compile(r"\w+")
_CALLED = re.compile(r"\.(\w++)(?=[(\[]| \{)")
_TYPE_NAME = re.compile(r"\b[A-Z]\w+")


class MappedFile(NamedTuple):
    path: str
    score: float
    importers: int
    """Among the files that were read."""
    used: list[str]
    """The names that other files import it by or call, the commonest first."""


class _Uses(NamedTuple):
    importer: str
    files: dict[str, list[str]]
    """The files that it uses, with the words that it imports them by."""
    calls: set[str]


def _folder(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


class _Modules:
    """Finds the files that an import means."""

    def __init__(self, paths: Sequence[str], share: Callable[[str], float]) -> None:
        self._share = share
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        self.packages: defaultdict[str, list[str]] = defaultdict(list)
        """Go's files by their folder, since it imports whole folders."""
        self._named = cache(self._files_named)
        for path in paths:
            folder, _, name = path.rpartition("/")
            stem = name.partition(".")[0]
            self._by_name[stem].append(path)
            if name.endswith(".go"):
                if share(path) == 1:
                    self.packages[_folder(path)].append(path)
            elif is_index_file(name):
                self._by_name[_stem(folder)].append(path)

    def _files_named(self, name: str) -> list[tuple[str, str]]:
        """The files that the last name of an import may mean, each with the folder before that name."""
        paths = self._by_name.get(name, [])
        paths = [path for path in paths if self._share(path) == 1] or paths
        return [(path, _folder(path if _stem(path) == name else _folder(path)[:-1])) for path in paths]

    def imported_by(self, importer: str, statement: str) -> set[str]:
        if quoted := _QUOTED.findall(statement):
            return {path for name in quoted for path in self._quoted(importer, name)}
        head, *tails = [name for name in _DOTTED.findall(statement) if not _KEYWORD.fullmatch(name)] or [""]
        dots = len(head) - len(head.lstrip("."))
        base = normpath(_folder(importer) + "../" * (dots - 1)).split("/") if dots else []
        found = set()
        for tail in tails or [""]:
            names = _WORD.findall(re.sub(r"\b(?:crate|super|self)\b", "", f"{head} {tail}"))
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
            packages = (self.packages.get(top + folder) for folder in folders for top in above)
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
        named = self._named(segments[-1])
        if len(segments) > 1:
            parent, ending = f"{segments[-2]}/", f"/{segments[-2]}/"
            agreeing = [each for each in named if each[1].endswith(ending) or each[1] == parent]
            named = agreeing or (named if suffix == "h" else [])
        elif suffix != "h":
            # One name alone, such as `os`, is likelier a library's than that of a file far away.
            tops = (folder.removesuffix("src/").removesuffix("lib/") for _, folder in named)
            named = list(compress(named, map(importer.startswith, tops)))
        wanted_suffix = "h" if suffix == "h" else importer.rpartition(".")[2]

        def fit(path: str, folder: str) -> tuple[int, bool, int, int]:
            agreed = shared_start(folder.split("/")[-2::-1], segments[-2::-1])
            nearness = shared_start(path.split("/"), importer.split("/"))
            return agreed, path.endswith(f".{wanted_suffix}"), nearness, -path.count("/")

        fits = [(fit(path, folder), path) for path, folder in named[:_MAX_NAMESAKES] if path != importer]
        return [max(fits)[1]] if fits else []

    def of_types(self, importer: str, text: str) -> set[str]:
        named = map(self._named, set(_TYPE_NAME.findall(text)))
        return {files[0][0] for files in named if len(files) == 1} - {importer}


def _uses(paths: Sequence[str], modules: _Modules, tree: Tree) -> Iterator[_Uses]:
    for path in paths:
        text = _text(path, tree)
        used: dict[str, list[str]] = {}
        for statement in _IMPORT.findall("\n" + text):
            for target in modules.imported_by(path, statement):
                used.setdefault(target, []).extend(_WORD.findall(statement))
        if path.endswith(_NAMED_FOR_TYPES):
            used |= {target: [_stem(target)] for target in modules.of_types(path, text)}
        elif path.endswith(".go"):
            words = set(_WORD.findall(text.lower()))
            package = modules.packages.get(_folder(path), [])
            used |= {each: [] for each in package if each != path and _stem(each) in words}
        yield _Uses(path, used, set(_CALLED.findall(text)))


def _text(path: str, tree: Tree) -> str:
    try:
        return tree.read_text(path, _MAX_FILE_BYTES)
    except Skipped:
        return ""


def _share(path: str) -> float:
    """How much a file counts beside plain source. Those in dot folders count for little."""
    share = math.prod(map(_KIND_SHARES.__getitem__, kinds_of(path)))
    return share / 20 if "/." in "/" + path.removeprefix("./") else share


def _evenly(paths: list[str], most: int) -> list[str]:
    return paths[:: 1 + len(paths) // most]


def _sample(sources: list[str], share: Callable[[str], float], tree: Tree) -> list[str]:
    """Files spread evenly over the plain source. Where that is little, tests and the like are read too."""
    spread = _evenly(sources, 10 * MAX_FILES_READ)
    sample = _evenly([path for path in spread if share(path) == 1], MAX_FILES_READ)
    if len(sample) < MAX_FILES_READ // 4:
        sample = sorted(spread, key=share, reverse=True)[: MAX_FILES_READ // 4]
    size = sum(min(size_or_zero(path, tree), _MAX_FILE_BYTES) for path in sample)
    return sample[:: 1 + size // _MAX_BYTES_READ]


def by_dependence(paths: Sequence[str], top: int, tree: Tree) -> list[MappedFile]:
    """The `top` source files, best first."""
    outside = outside_prefix(paths)
    share = cache(lambda path: _share(path.removeprefix(outside)))
    sources = list(filter(is_code, paths))
    modules = _Modules(sources, share)
    sample = _sample(sources, share, tree)
    uses = list(in_parallel(lambda task: _uses(task, modules, tree), in_lists(sample, _FILES_PER_TASK)))

    votes: defaultdict[str, float] = defaultdict(float)
    importers: Counter[str] = Counter()
    words: defaultdict[str, Counter[str]] = defaultdict(Counter)
    callers = Counter(name for each in uses for name in each.calls)
    for importer, used, _ in uses:
        for target, names in used.items():
            votes[target] += max(share(importer), 0.3)
            importers[target] += 1
            words[target].update(dict.fromkeys(names, 1))
    # An index file mostly exports what it imports, so it hands on its votes.
    for importer, used, _ in uses:
        if is_index_file(importer):
            for target in used:
                votes[target] += votes.get(importer, 0) / math.sqrt(len(used)) / 2

    def score(path: str) -> float:
        # A large file that many use says more of a project than a small one that all use.
        size = math.log2(1 + min(size_or_zero(path, tree), 50_000) / 1000)
        return round(math.sqrt(votes.get(path, 0) + 0.3) * size * share(path), 3)

    def mapped(path: str) -> MappedFile:
        called = sorted(callers.keys() & _WORD.findall(_text(path, tree)))
        counts = words[path] + Counter({name: callers[name] for name in called if callers[name] > 1})
        return MappedFile(path, score(path), importers[path], list(dict(counts.most_common(_USED_NAMES))))

    others = sorted(_evenly(sources, top + 10 * MAX_FILES_READ), key=share, reverse=True)
    voted_for = sorted(votes, key=lambda path: (-votes[path] * share(path), path))
    likeliest = list(dict.fromkeys(voted_for + others))[: top + MAX_FILES_READ]
    return list(map(mapped, sorted(likeliest, key=score, reverse=True)[:top]))
