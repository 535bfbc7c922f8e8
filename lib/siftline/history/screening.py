"""The lines of a block that a query may select."""

from bisect import insort
from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import itemgetter

from siftline.history.changes import UNREAD, Change, Commit, Origins
from siftline.match.lines import LineFinder
from siftline.pattern import Query, compile_query
from siftline.text import split_lines

Candidate = tuple[int, Commit, str, Change, int, str]
"""The commit's position in its block, the commit, the path, the change, the line's number and its text."""


class Screening:
    def __init__(self, hint: Query | None, encoding: Callable[[str], str] | None) -> None:
        """`encoding` gives the codec for a path, if any file is not in UTF-8."""
        self._encoding = encoding
        self._finder = None
        self._wants_invalid = False
        """Whether a line that is not UTF-8 is reported, since it may hide a match."""
        if (
            hint
            and tuple(hint.targets) == ("content",)
            and not (hint.multiline or hint.null_data or hint.passthru)
        ):
            plain = Query(hint.patterns, hint.dialect, hint.case, hint.word, hint.invert, ranges=False)
            plain = plain._replace(whole_line=hint.whole_line, unicode=hint.unicode, normalize=hint.normalize)
            pattern = compile_query(plain)
            self._wants_invalid = pattern.is_beyond_ascii
            self._finder = LineFinder(pattern, plain, self._wants_invalid)
        self.screen = self._finder.may_select if self._finder and not encoding else None
        """A quick test of raw lines, if there is one."""

    def among(self, text: bytes, read_origins: Callable[[], Origins]) -> list[Candidate]:
        """The origins are read only if they are needed, which in most blocks they are not."""
        if self._encoding:
            text = _recoded(text, read_origins(), self._encoding)
        numbers, texts = self._select(text)
        if b"\0" in text:
            lines = dict.fromkeys(_placeholders(text, read_origins()), "") | dict(
                zip(numbers, texts, strict=True)
            )
            numbers = sorted(lines)
            texts = [lines[number] for number in numbers]
        invalid = _invalid_lines(text) if self._wants_invalid else []
        if not texts and not invalid:
            return []
        origins = read_origins()
        commits = origins.commits
        found: list[Candidate] = [
            (position, commits[position], path, change, line, text)
            for ((position, path, change), line), text in zip(origins.locate(numbers), texts, strict=True)
        ]
        for position, path, change in dict.fromkeys(source for source, _ in origins.locate(invalid)):
            if change != "message":
                insort(found, (position, commits[position], path, "not_utf8", 0, ""), key=itemgetter(0))
        return found

    def _select(self, text: bytes) -> tuple[list[int], list[str]]:
        # A line that is too hard for the pattern is left for `match` to report.
        with suppress(TimeoutError):
            if self._finder and not self._finder.may_select(text):
                return [], []
            if self._finder:
                hits = self._finder.select("", text, 1, padded=False)
                return hits.lines, hits.texts
        texts = split_lines(text.decode(errors="replace"))
        return list(range(1, len(texts) + 1)), texts


def _invalid_lines(text: bytes) -> list[int]:
    """The numbers of the lines that are not UTF-8."""
    kept = text.decode(errors="ignore").encode()
    if len(kept) == len(text):
        return []
    pairs = zip(text.split(b"\n"), kept.split(b"\n"), strict=True)
    return [number for number, (line, valid) in enumerate(pairs, 1) if line != valid]


def _placeholders(text: bytes, origins: Origins) -> Iterator[int]:
    """The numbers of the lines that stand for what was not read."""
    number = 1
    for (_, _, change), count in origins.run_lengths(text.count(b"\n")):
        if change in UNREAD:
            yield number
        number += count


def _recoded(text: bytes, origins: Origins, encoding: Callable[[str], str]) -> bytes:
    """The same lines in UTF-8. Git has converted the messages already."""
    lines = text.split(b"\n")
    at = 0
    for (_, path, change), count in origins.run_lengths(len(lines) - 1):
        if change in ("added", "removed") and (codec := encoding(path)) != "utf-8":
            decoded = (
                line.decode(codec, "replace").replace("\n", "\ufffd") for line in lines[at : at + count]
            )
            lines[at : at + count] = [line.encode(errors="replace") for line in decoded]
        at += count
    return b"\n".join(lines)
