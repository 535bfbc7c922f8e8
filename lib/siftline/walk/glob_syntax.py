"""Reads the text of a glob, as Git or as ripgrep does."""

import os
from typing import NamedTuple

from siftline.errors import SiftlineError
from siftline.posix_classes import POSIX_CLASSES

MAX_GLOB_LENGTH = 4096
MAX_ALTERNATIVES = 1024
MAX_EXPANDED_LENGTH = 64 << 10

_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


class Syntax(NamedTuple):
    """How a glob is read, and how names are compared with it."""

    ripgrep: bool = False
    """As in ripgrep: brackets have no named classes or escapes, and `***` does not cross directories."""
    bytewise: bool = False
    """A `?` is one byte, and only ASCII letters have a case."""
    fold_case: bool = False
    compose: bool = False
    """A letter and its combining marks equal the one character that stands for them."""

    def normalize(self, text: str) -> str:
        """The form in which globs and names are compared."""
        if text.isascii():
            return text.lower() if self.fold_case else text
        if self.compose:
            import unicodedata

            text = unicodedata.normalize("NFC", text)
        if self.bytewise:
            text = os.fsencode(text).decode("latin-1")
            return text.translate(_ASCII_LOWER) if self.fold_case else text
        return text.lower() if self.fold_case else text


class CharSet(NamedTuple):
    """A bracket expression or a `?`."""

    ranges: tuple[tuple[str, str], ...]
    negated: bool


Piece = list[str | CharSet]
"""What stands between two stars: literal text and sets of characters."""
Segment = list[Piece]
"""What stands between two slashes: pieces with a star between each and the next."""


def _invalid(glob: str, cause: str, **details: bool) -> SiftlineError:
    return SiftlineError("invalid_glob", f"invalid glob {glob[:80]!r}: {cause}", details)


def _check_length(glob: str) -> None:
    if len(glob) > MAX_GLOB_LENGTH:
        raise _invalid(glob, f"it is longer than {MAX_GLOB_LENGTH} characters")


def _bracket(glob: str, at: int, syntax: Syntax) -> tuple[CharSet, int]:
    """The expression that starts just before `at`, and its end."""
    negated = glob[at : at + 1] in ("!", "^")
    if negated:
        at += 1
    start = at
    ranges: list[tuple[str, str]] = []
    previous = None  # The character at which a range may start.
    reversed_range = None
    while glob[at : at + 1] != "]" or at == start:
        if at >= len(glob):
            raise _invalid(glob, r"a [ is not closed; write \[ for the character itself", unclosed=True)
        end = glob.find("]", at + 2) if glob.startswith("[:", at) and not syntax.ripgrep else -1
        if end > at + 2 and glob[end - 1] == ":":
            if (name := glob[at + 2 : end - 1]) not in POSIX_CLASSES:
                raise _invalid(glob, f"there is no class [:{name}:]")
            ranges += zip(POSIX_CLASSES[name][::2], POSIX_CLASSES[name][1::2], strict=True)
            at, previous = end + 1, None
            continue
        first = previous if glob[at] == "-" and glob[at + 1 : at + 2] not in ("", "]") else None
        if first is not None:
            at += 1
        if glob[at] == "\\" and not syntax.ripgrep:
            at += 1
        last = glob[at : at + 1] or "\\"
        if first is None or first <= last:
            ranges.append((first or last, last))
        else:
            reversed_range = f"{first}-{last}"
        # For ripgrep, `a-c-e` is one range from a to e.
        at, previous = at + 1, last if first is None else (first if syntax.ripgrep else None)
    # For Git, a reversed range holds only its start.
    if reversed_range and syntax.ripgrep:
        raise _invalid(glob, f"the range {reversed_range} is reversed")
    if syntax.fold_case:
        capitals = [(max(first, "A"), min(last, "Z")) for first, last in ranges]
        ranges += [(first.lower(), last.lower()) for first, last in capitals if first <= last]
    return CharSet(tuple(ranges), negated), at + 1


def parse(glob: str, syntax: Syntax) -> list[Segment]:
    """The segments of a glob that has no braces left."""
    _check_length(glob)
    try:
        glob = syntax.normalize(glob)
    except UnicodeEncodeError:
        raise _invalid(glob, "it has half a surrogate pair") from None
    if "?" not in glob and "[" not in glob and "\\" not in glob:
        return [[[text] if text else [] for text in segment.split("*")] for segment in glob.split("/")]
    segments: list[Segment] = [[[]]]
    at = 0
    while at < len(glob):
        char, piece = glob[at], segments[-1][-1]
        at += 1
        if char == "[":
            chars, at = _bracket(glob, at, syntax)
            piece.append(chars)
        elif char == "?":
            piece.append(CharSet((), negated=True))
        elif char == "*":
            segments[-1].append([])
        else:
            if char == "\\":
                char, at = glob[at : at + 1], at + 1
                if not char:
                    raise _invalid(glob, r"it ends in a lone \; write \\ for the character itself")
            if char == "/":
                segments.append([[]])
            elif piece and isinstance(piece[-1], str):
                piece[-1] += char
            else:
                piece.append(char)
    return segments


def expand_braces(glob: str, syntax: Syntax, *, lenient: bool = False) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`. If `lenient`, a `[` that is not closed is an ordinary character."""
    _check_length(glob)
    if "{" not in glob and "}" not in glob and "[" not in glob:
        return [glob]
    # One level for each open brace: its finished alternatives, and those being written.
    levels: list[tuple[list[str], list[str]]] = [([], [""])]
    at = 0
    while at < len(glob):
        char = glob[at]
        text, at = _next_token(glob, at, syntax, lenient)
        if char == "{":
            levels.append(([], [""]))
        elif char == "," and len(levels) > 1:
            levels[-1] = (levels[-1][0] + levels[-1][1], [""])
        else:
            tails = [text]
            if char == "}" and len(levels) > 1:
                tails = [tail for part in levels.pop() for tail in part]
                if syntax.ripgrep:
                    tails = [tail for tail in tails if tail] or [""]
            elif char == "}" and syntax.ripgrep:
                raise _invalid(glob, r"a } is not opened; write \} for the character itself")
            done, heads = levels[-1]
            if len(done) + len(heads) * len(tails) > MAX_ALTERNATIVES:
                raise _invalid(glob, f"its braces give more than {MAX_ALTERNATIVES} alternatives")
            if len(tails) * sum(map(len, heads)) + len(heads) * sum(map(len, tails)) > MAX_EXPANDED_LENGTH:
                raise _invalid(glob, f"its braces give more than {MAX_EXPANDED_LENGTH} characters")
            levels[-1] = (done, [head + tail for head in heads for tail in tails])
    if len(levels) > 1:
        raise _invalid(glob, r"a { is not closed; write \{ for the character itself")
    return levels[0][1]


def _next_token(glob: str, at: int, syntax: Syntax, lenient: bool) -> tuple[str, int]:
    """The character, escape or bracket expression at a position, and its end."""
    end = at + 2 if glob[at] == "\\" else at + 1
    if glob[at] == "[":
        if lenient and glob.find("]", end) < 0:
            return "\\[", end
        try:
            end = _bracket(glob, at + 1, syntax)[1]
        except SiftlineError as error:
            if not lenient or not error.details.get("unclosed"):
                raise
            return "\\[", end
    return glob[at:end], end
