"""Git's wildcard syntax, matched against whole directories at a time.

Most globs are a name, a prefix or a suffix, and need no regular expression. pathspec translates the rest,
but for bracket expressions, which it reads differently from Git.
"""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from siftline.errors import SiftlineError
from siftline.posix_classes import POSIX_CLASSES

MAX_GLOB_LENGTH = 4096
MAX_ALTERNATIVES = 1024

_SPECIAL = frozenset("*?[\\")
_HOLE = "\0"  # Stands for a bracket expression while pathspec works. No path can hold it.


class _Bracket(str):
    """A bracket expression, as a regular expression."""


class _Wildcard(str):
    """A `?`, or a run of `*`."""


def _invalid(glob: str, cause: str) -> SiftlineError:
    return SiftlineError("invalid_glob", f"invalid glob {glob[:80]!r}: {cause}")


def _bracket(glob: str, at: int) -> tuple[_Bracket, int]:
    """The expression that starts just before `at`, and its end. A reversed range holds only its start."""
    negated = glob[at : at + 1] in ("!", "^")
    start = at = at + negated
    members = ""
    previous = None
    while glob[at : at + 1] != "]" or at == start:
        if at >= len(glob):
            raise _invalid(glob, r"a [ is not closed; write \[ for the character itself")
        if glob.startswith("[:", at) and (end := glob.find("]", at + 2)) > at + 2 and glob[end - 1] == ":":
            if (name := glob[at + 2 : end - 1]) not in POSIX_CLASSES:
                raise _invalid(glob, f"there is no class [:{name}:]")
            members += POSIX_CLASSES[name]
            at, previous = end + 1, None
            continue
        first = previous if glob[at] == "-" and glob[at + 1 : at + 2] not in ("", "]") else None
        at += first is not None
        at += glob[at] == "\\"
        last = glob[at : at + 1] or "\\"
        if first is None or first <= last:
            members += (first or last) + last
        at, previous = at + 1, last if first is None else None
    ranges = "".join(
        f"{re.escape(a)}-{re.escape(b)}" for a, b in zip(members[::2], members[1::2], strict=True)
    )
    return _Bracket(f"(?!/)[{'^' * negated}{ranges}]"), at + 1


def _parts(glob: str) -> list[str]:
    """Runs of literal text, wildcards and bracket expressions."""
    if len(glob) > MAX_GLOB_LENGTH:
        raise _invalid(glob, f"it is longer than {MAX_GLOB_LENGTH} characters")
    if _SPECIAL.isdisjoint(glob):
        return [glob]
    parts: list[str] = []
    at = 0
    while at < len(glob):
        char = glob[at]
        at += 1
        if char == "[":
            bracket, at = _bracket(glob, at)
            parts.append(bracket)
        elif char == "*" and parts and type(parts[-1]) is _Wildcard and parts[-1] != "?":
            parts[-1] = _Wildcard("**")
        elif char in "*?":
            parts.append(_Wildcard(char))
        else:
            if char == "\\":
                char, at = glob[at : at + 1], at + 1
                if not char:
                    raise _invalid(glob, r"it ends in a lone \; write \\ for the character itself")
            if parts and type(parts[-1]) is str:
                parts[-1] += char
            else:
                parts.append(char)
    return parts


def _compile(parts: Sequence[str]) -> re.Pattern[str]:
    """A pattern whose `match` tests a whole path."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    literal = "".join(part for part in parts if type(part) is str)
    if not parts or _HOLE in literal:
        return re.compile("(?!)")
    # pathspec trims blanks and folds slashes, so each literal character goes in as a hole too.
    fillings: list[str] = []
    glob = ""
    for part in parts:
        for piece in part if type(part) is str else [part]:
            if type(piece) is _Wildcard or piece == "/":
                glob += piece
            else:
                glob += _HOLE
                fillings.append(piece if type(piece) is _Bracket else re.escape(piece))
    if "" in glob.split("/"):
        return re.compile("(?!)")
    source = GitIgnoreSpecPattern.pattern_to_regex("/" + glob)[0] or ""
    # pathspec also matches whatever lies below a match, but here each entry is judged by itself.
    source = source.replace("(?:(?P<ps_d>/)|$)", r"\Z").replace("[^/]*[^/]*", "[^/]*")
    # Between two stars, the first fit is always the best one. Saying so keeps matching linear.
    source = re.sub(r"\[\^/\]\*((?:\0|\[\^/\](?![*+]))+)(?=\[\^/\]\*)", r"(?>[^/]*?\1)", source)
    if source == "/":  # `**/*/**`, which pathspec would search for.
        source = "[^/]+/"
    source = _without_backtracking(source)
    rest = iter(fillings)
    return re.compile(re.sub(_HOLE, lambda _: next(rest), source), re.DOTALL)


def _without_backtracking(source: str) -> str:
    """The same for the directories between one `**` and the next."""
    first, *others = source.replace("^(?:.+/)?", "^(?:/.+)?/", 1).split("(?:/.+)?")
    if len(others) < 2:
        return source
    middle = "".join(f"(?>(?:/[^/]+)*?{piece}(?=/))" for piece in others[:-1])
    if first == "^":
        middle = middle.replace("(?:/[^/]+)*?/", "(?:[^/]+/)*?", 1)
    return f"{first}{middle}(?:/.+)?{others[-1]}"


class Glob:
    """One pattern. With a slash it tests a path from its base, and otherwise a name at any depth."""

    def __init__(self, text: str, *, anchored: bool = False, bytewise: bool = False) -> None:
        """`text` has no leading `!` and no slash at either end. Git is `bytewise`: its `?` is one byte."""
        self.text = text
        self.anchored = anchored or "/" in text
        self.bytewise = bytewise
        parts = _parts(text)
        self.literal = parts[0] if len(parts) == 1 and type(parts[0]) is str else None
        last: list[str] = ["/"]
        for part in parts:
            last = [part[part.rfind("/") :]] if type(part) is str and "/" in part else [*last, part]
        pieces = "".join(part if type(part) is str else _HOLE for part in [*last, "/"]).split(_HOLE)
        self.needle = max(pieces, key=len)
        """Text that `/NAME/` holds for every name that matches."""
        self.name = self.needle[1:-1] if len(pieces) == 1 else None
        """The one name that can match, if there is only one."""
        stars = [part for part in parts if type(part) is not str]
        simple = not self.anchored and stars == ["*"] and type(stars[0]) is _Wildcard
        self._suffix = pieces[1][:-1] if simple and pieces[0] == "/" else None
        self._prefix = pieces[0][1:] if simple and pieces[1] == "/" else None

    @cached_property
    def _match(self) -> Callable[[str], object]:
        if not self.bytewise:
            return _compile(_parts(self.text)).match
        match = _compile(_parts(os.fsencode(self.text).decode("latin-1"))).match
        return lambda path: match(path if path.isascii() else os.fsencode(path).decode("latin-1"))

    def select(self, folder: str, names: Sequence[str]) -> list[str]:
        """The matching names of a directory, which `folder` gives from the base: empty, or ending in /."""
        if not self.anchored:
            folder = ""
        if (name := self.name) is not None and self.literal is not None:
            return [name] if name in names and folder + name == self.literal else []
        if (suffix := self._suffix) is not None:
            return [name for name in names if name.endswith(suffix)]
        if (prefix := self._prefix) is not None:
            return [name for name in names if name.startswith(prefix)]
        piece = self.needle.strip("/")
        return [name for name in names if piece in name and self._match(folder + name)]


class GlobList:
    """Globs in order, arranged so that those which cannot match a directory cost almost nothing."""

    def __init__(self, globs: Iterable[Glob]) -> None:
        self.globs = list(globs)
        self._by_name: dict[str, list[int]] = {}
        self._needles: list[tuple[int, str]] = []
        for at, glob in enumerate(self.globs):
            if glob.name is None:
                self._needles.append((at, glob.needle))
            else:
                self._by_name.setdefault(glob.name, []).append(at)
        self._tests = 0
        self._screen: re.Pattern[str] | None = None

    def matches(self, folder: str, names: Sequence[str]) -> list[tuple[int, list[str]]]:
        """Each glob that may match, by position, with the names that it does match."""
        found = []
        if self._by_name:
            for name in self._by_name.keys() & names:
                found += [(at, self.globs[at].select(folder, [name])) for at in self._by_name[name]]
        if self._needles:
            listing = f"/{'/'.join(names)}/"
            if not self._screen or self._screen.search(listing):
                found += [
                    (at, self.globs[at].select(folder, names))
                    for at, needle in self._needles
                    if needle in listing
                ]
            self._tests += 1
            if self._tests == 100 and len(self._needles) > 8:  # Now compiling pays for itself.
                self._screen = _any_of(needle for _, needle in self._needles)
        return sorted(found)

    def select(self, folder: str, names: Sequence[str]) -> set[str]:
        """The names that any glob matches."""
        return {name for _, matched in self.matches(folder, names) for name in matched}


def _any_of(needles: Iterable[str]) -> re.Pattern[str]:
    tails: dict[str, list[str]] = {}
    for needle in needles:
        tails.setdefault(needle[0], []).append(re.escape(needle[1:]))
    return re.compile("|".join(f"{re.escape(head)}(?:{'|'.join(rest)})" for head, rest in tails.items()))


def expand_braces(glob: str) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`."""
    _parts(glob)
    # One level for each open brace: its finished alternatives, and those being written.
    levels: list[tuple[list[str], list[str]]] = [([], [""])]
    at = 0
    while at < len(glob):
        char = glob[at]
        end = _bracket(glob, at + 1)[1] if char == "[" else at + 1 + (char == "\\")
        if char == "{":
            levels.append(([], [""]))
        elif char == "," and len(levels) > 1:
            levels[-1] = (levels[-1][0] + levels[-1][1], [""])
        else:
            tails = [glob[at:end]]
            if char == "}" and len(levels) > 1:
                tails = [tail for part in levels.pop() for tail in part]
            done, heads = levels[-1]
            if len(done) + len(heads) * len(tails) > MAX_ALTERNATIVES:
                raise _invalid(glob, f"its braces give more than {MAX_ALTERNATIVES} alternatives")
            levels[-1] = (done, [head + tail for head in heads for tail in tails])
        at = end
    if len(levels) > 1:
        raise _invalid(glob, r"a { is not closed; write \{ for the character itself")
    return levels[0][1]


def plain(pattern: str, *, anchored: bool) -> Glob:
    """A glob in which only `*`, `?` and `**` are special."""
    pattern = re.sub(r"\*{3,}", "*", pattern) if "***" in pattern else pattern
    return Glob(pattern.replace("\\", "\\\\").replace("[", "\\["), anchored=anchored)


def plain_glob(pattern: str) -> Callable[[str], object]:
    """A test of a whole path against a `plain` glob."""
    glob = plain(pattern, anchored="/" in pattern)

    def test(path: str) -> object:
        cut = path.rfind("/") + 1
        return (glob.anchored or not cut or pattern == "**") and glob.select(path[:cut], [path[cut:]])

    return test
