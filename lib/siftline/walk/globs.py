"""Matches globs against whole lists of paths.

A star in a name and a `**` in a path are matched alike: the runs between them have fixed widths, and each
goes to the first position where it fits. That never backtracks. Most globs are a name or a suffix and need
none of it, and pathspec translates the runs that have a negated or wide bracket expression.
"""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate, starmap
from typing import Any

import stringzilla

from siftline.walk.glob_syntax import CharSet, Piece, Segment, Syntax, parse

_Run = tuple[int, Callable[[Any], object]]
"""A width, and a test of that many characters or names."""

_MAX_EXPANSIONS = 64
_MANY_PATHS = 200
_MAX_ENDINGS = 24
"""Up to this many endings, one `endswith` is faster than looking for each in the joined paths."""


def _fits(runs: Sequence[_Run], items: Sequence[str]) -> bool:
    """Whether the items are the runs, with anything at all between each run and the next."""
    (start, is_first), (last_width, is_last) = runs[0], runs[-1]
    if len(runs) == 1:
        return len(items) == start and bool(is_first(items))
    end = len(items) - last_width
    if start > end or not is_first(items[:start]) or not is_last(items[end:]):
        return False
    for width, test in runs[1:-1]:
        while start + width <= end and not test(items[start : start + width]):
            start += 1
        start += width
    return start <= end


def _expansions(piece: Piece) -> list[str] | None:
    """Every text that a piece matches, if they are few."""
    texts = [""]
    for part in piece:
        tails = [part] if isinstance(part, str) else _members(part)
        if tails is None or len(texts) * len(tails) > _MAX_EXPANSIONS:
            return None
        texts = [text + tail for text in texts for tail in tails]
    return texts


def _members(chars: CharSet) -> list[str] | None:
    spans = [range(ord(first), ord(last) + 1) for first, last in chars.ranges]
    if chars.negated or sum(map(len, spans)) > _MAX_EXPANSIONS:
        return None
    return [chr(code) for span in spans for code in span if code != ord("/")]


def _past_ascii(text: str) -> str:
    """The characters moved up, in order, to where none has a meaning in a pattern."""
    return "".join([chr(min(ord(char) + 0x100, sys.maxunicode)) for char in text])


def _piece_run(piece: Piece) -> _Run:
    width = sum(len(part) if isinstance(part, str) else 1 for part in piece)
    if (texts := _expansions(piece)) is not None:
        return width, frozenset(texts).__contains__
    if all(isinstance(part, str) or not part.ranges for part in piece):
        # Importing pathspec takes as long as a small search, and rules such as `*.sw?` are common.
        offsets = accumulate((len(part) if isinstance(part, str) else 1 for part in piece), initial=0)
        literals = [(part, at) for part, at in zip(piece, offsets, strict=False) if isinstance(part, str)]
        return width, lambda text: all(starmap(text.startswith, literals))
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    # pathspec reads punctuation in brackets differently from Git, and trims blanks, so it is shown neither.
    glob = "/"
    for part in piece:
        if isinstance(part, str):
            glob += "".join(f"[{char}]" for char in _past_ascii(part))
        elif members := "".join(f"{_past_ascii(first)}-{_past_ascii(last)}" for first, last in part.ranges):
            glob += f"[!{members}]" if part.negated else f"[{members}]"
        else:
            glob += "?"
    match = GitIgnoreSpecPattern(glob).match_file
    return width, lru_cache(4096)(lambda text: match(_past_ascii(text)))


def _name_test(segment: Segment) -> Callable[[str], bool]:
    return partial(_fits, [_piece_run(piece) for piece in segment])


def _all_pass(tests: list[Callable[[str], bool]], names: Sequence[str]) -> bool:
    return all(test(name) for test, name in zip(tests, names, strict=True))


class Glob:
    """One pattern. With a slash it tests a path from its base, and otherwise a name at any depth."""

    def __init__(self, text: str, syntax: Syntax, *, anchored: bool = False) -> None:
        """`text` has no leading `!`, no braces to expand and no slash at either end."""
        self.syntax = syntax
        *folders, name = parse(text, syntax)
        if (anchored or folders) and self._spans_folders(name):
            folders, name = [*folders, name], [[], []]
        self.anchored = not all(map(self._spans_folders, folders)) if folders else anchored
        self._folders, self._name = folders, name
        start, end = name[0][:1], name[-1][-1:]
        texts = [part for piece in name for part in piece if isinstance(part, str)]
        self.name = texts[0] if name == [texts[:1]] and texts else None
        """The one name that can match, if there is only one."""
        self.text = max(texts, key=len, default="")
        """The longest literal text, which every matching name contains."""
        self.needle = ("/" if start == [self.text] else "") + self.text + ("\0" if end == [self.text] else "")
        """That text as it appears in a listing that has a slash before each name and a NUL after it."""
        if self.name is None and start == end == [self.text]:
            self.needle = "/" + self.text  # In a glob such as `a*a`, one `a` is not the whole name.
        self.matches_all = len(name) > 1 and not any(name) and not self.anchored
        is_suffix = len(name) == 2 and not name[0] and not self.anchored
        endings = _expansions(name[1]) if is_suffix else None
        self.suffixes = None if endings is None else tuple(endings)
        """If not None, a path matches exactly when it ends in one of these."""

    def _spans_folders(self, segment: Segment) -> bool:
        stars = len(segment) - 1
        return not any(segment) and (stars == 2 if self.syntax.ripgrep else stars >= 2)

    @cached_property
    def _is_name(self) -> Callable[[str], bool]:
        return _name_test(self._name) if self.name is None else self.name.__eq__

    @cached_property
    def _is_folder(self) -> Callable[[str], bool]:
        groups: list[list[Callable[[str], bool]]] = [[]]
        for segment in self._folders:
            if self._spans_folders(segment):
                groups.append([])
            else:
                groups[-1].append(_name_test(segment))
        runs: list[_Run] = [(len(tests), partial(_all_pass, tests)) for tests in groups]
        return lru_cache(64)(lambda folder: _fits(runs, folder.split("/")[:-1]))

    def select(self, folder: str, paths: Sequence[str]) -> list[str]:
        """The matching paths from a folder, which is empty or ends in a slash. All are normalized."""
        if (suffixes := self.suffixes) is not None:
            return [path for path in paths if path.endswith(suffixes)]
        text, found = self.text, []
        for path in [path for path in paths if text in path]:
            cut = path.rfind("/") + 1
            if (not self.anchored or self._is_folder(folder + path[:cut])) and self._is_name(path[cut:]):
                found.append(path)
        return found


class GlobList:
    """Globs of one syntax, arranged so that those which cannot match in a folder cost almost nothing."""

    def __init__(self, globs: Iterable[Glob]) -> None:
        self.globs = list(globs)
        self._syntax = self.globs[0].syntax if self.globs else Syntax()
        self._by_name: dict[str, list[int]] = {}
        self._needles: list[tuple[int, str]] = []
        for at, glob in enumerate(self.globs):
            if glob.name is None:
                self._needles.append((at, glob.needle))
            else:
                self._by_name.setdefault(glob.name, []).append(at)
        self._uses = 0
        self._screen: re.Pattern[str] | None = None
        """Finds any of the needles in one pass."""

    def matches(self, folder: str, paths: Sequence[str]) -> list[tuple[int, list[str]]]:
        """Each glob that matches any of the paths from a folder, by position, with those paths in order."""
        if not paths or not self.globs:
            return []
        listing = "/" + "\0/".join(paths) + "\0"
        if listing.isascii() and folder.isascii() and not self._syntax.fold_case:
            return self._normalized_matches(folder, paths, listing)
        listing = self._syntax.normalize(listing)
        forms = listing[1:-1].split("\0/")
        found = self._normalized_matches(self._syntax.normalize(folder), forms, listing)
        return [(at, _originals(paths, forms, set(matched))) for at, matched in found]

    def _normalized_matches(
        self, folder: str, paths: Sequence[str], listing: str
    ) -> list[tuple[int, list[str]]]:
        found = []
        needles = self._needles
        if self._screen and not self._screen.search(listing):
            needles = []
        if self._by_name and listing.count("/") > len(paths):
            needles = needles + [(at, f"/{name}\0") for name, each in self._by_name.items() for at in each]
        elif self._by_name:
            for name in self._by_name.keys() & paths:
                found += [(at, self.globs[at].select(folder, [name])) for at in self._by_name[name]]
        for at, needle in needles:
            if needle in listing:
                found.append((at, self.globs[at].select(folder, paths)))
        self._uses += 1
        if self._uses == 100 and len(self._needles) > 8:  # Compiling pays only in a long walk.
            self._screen = _any_of(needle for _, needle in self._needles)
        return sorted(each for each in found if each[1]) if found else found

    @cached_property
    def _endings(self) -> tuple[str, ...] | None:
        """The endings of the matching paths, if the globs are only a few plain suffixes and names."""
        endings: set[str] = set()
        for glob in self.globs:
            if glob.suffixes is None and (glob.name is None or glob.anchored):
                return None
            endings.update([f"/{glob.name}"] if glob.suffixes is None else glob.suffixes)
        is_plain = not self._syntax.fold_case and "".join(endings).isascii()
        return tuple(endings) if is_plain and len(endings) <= _MAX_ENDINGS else None

    def select(self, folder: str, paths: Sequence[str]) -> list[str]:
        """The paths that any glob matches, in order."""
        if (endings := self._endings) is not None:
            names = self._by_name
            if len(paths) > _MANY_PATHS and len(endings) > 4:
                joined = ("\0".join(paths) + "\0").encode(errors="surrogatepass")
                endings = tuple(
                    end for end in endings if stringzilla.contains(joined, end.lstrip("/") + "\0")
                )
            if names and endings:
                return [path for path in paths if path.endswith(endings) or path in names]
            return [path for path in paths if path.endswith(endings)] if endings else []
        found = self.matches(folder, paths)
        if len(found) <= 1:
            return found[0][1] if found else []
        return list(filter(set().union(*(matched for _, matched in found)).__contains__, paths))


def _originals(paths: Sequence[str], forms: list[str], wanted: set[str]) -> list[str]:
    return [path for path, form in zip(paths, forms, strict=True) if form in wanted]


def _any_of(needles: Iterable[str]) -> re.Pattern[str]:
    tails: dict[str, list[str]] = {}
    for needle in needles:
        tails.setdefault(needle[:1], []).append(re.escape(needle[1:]))
    return re.compile("|".join(f"{re.escape(head)}(?:{'|'.join(rest)})" for head, rest in tails.items()))
