"""Asks Git what some commits changed, and reads its patches into blocks, in bounded memory."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from siftline.blocks import MAX_LINE_BYTES
from siftline.errors import SiftlineError
from siftline.git import Git, unquoted_path
from siftline.history.changes import PLACEHOLDER, Changes, ChangesBuilder

RENAME_LIMIT = 1000
"""Git's default: a commit that adds and deletes more files than this is not searched for inexact renames."""

_BLOCK_BYTES = 256 << 10
_PIECE_BYTES = 256 << 10
# No field holds a NUL, and the full stop keeps the last NUL from the start of a line. So a line starts with a
# NUL only where a commit starts.
_FORMAT = "--format=%x00%H%x00%P%x00%aI%x00%an%x00%s%x00%B.%x00"
_NULS_IN_HEADER = 7
# These are the defaults of `git log -G`. With no context at all, Git takes a short cut to another diff.
# The indicators are changed so that no line of a file can look like a header.
_PATCH = (
    *("--patch", "--unified=1", "--find-renames", f"-l{RENAME_LIMIT}", "--indent-heuristic"),
    "--ignore-submodules=none",
    *("--output-indicator-new=>", "--output-indicator-old=<", "--output-indicator-context=="),
)
_TOKENS = re.compile(
    rb"^(?:(?P<added>(?:>.*\n)++)|(?P<removed>(?:<.*\n)++)|(?P<context>(?:=.*\n)++)"
    rb"|@@ -(?P<old_line>\d+)\S* \+(?P<hunk>\d+).*\n|(?P<file>diff).*\n"
    rb"|--- (?P<old_path>.*?)\t?\n|\+\+\+ (?P<new_path>.*?)\t?\n"
    rb"|Binary files (?P<binary>.*) differ\n|Oversized (?P<oversized>[<>])\n"
    rb"|rename from (?P<renamed_from>.*)\n|rename to (?P<renamed_to>.*)\n)",
    re.MULTILINE,
)

Screen = Callable[[bytes], bool]
"""Whether some lines may hold a hit. A commit with none is not parsed."""


class Lacking(NamedTuple):
    """Commits whose changes cannot be worked out, since the clone lacks some of their objects."""

    commits: int


def read_changes(
    git: Git,
    commits: Sequence[str],
    paths: Sequence[str] = (),
    *,
    messages: bool,
    screen: Screen | None = None,
    as_text: bool = False,
) -> Iterator[Changes | Lacking]:
    """The lines that the commits changed under `paths`, or with `messages` the lines of their messages.

    `as_text` also gives the lines of files that Git takes for binary.
    """
    if not messages and git.is_partial():
        whole = _with_all_objects(git, commits, paths)
        if len(whole) < len(commits):
            yield Lacking(len(commits) - len(whole))
        commits = whole
    common = "--stdin", "--encoding=UTF-8", _FORMAT
    if messages:
        command = ["log", *common, "--no-walk=unsorted", "--"]
    else:
        text = ["--text"] if as_text else []
        command = ["diff-tree", *common, "--root", "--always", *_PATCH, *text, "--", *paths]
    with git.start(*command, stdin=_listed(commits)) as process:
        yield from _Parser(messages, screen).blocks(process.output)
        process.finish()


def changed_paths(git: Git, commit: str) -> list[str]:
    return git.fields("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id", commit, "--")


def _listed(names: Sequence[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()


def _with_all_objects(git: Git, commits: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Git gives up at the first object that it lacks, so the commits that need one are found beforehand."""
    options = "--stdin", "--root", "--always", "-r", "--raw", "--no-renames", "--", *paths
    needs: dict[str, list[str]] = {}
    remaining = list(commits)
    while remaining:
        failure = None
        with git.start("diff-tree", *options, stdin=_listed(remaining)) as process:
            blobs: list[str] = []
            for line in process.output:
                if line.startswith(b":"):
                    old_mode, new_mode, old, new = line[1:].decode(errors="replace").split(" ")[:4]
                    sides = (old_mode, old), (new_mode, new)
                    blobs += [blob for mode, blob in sides if mode.startswith(("10", "12"))]
                else:
                    blobs = needs[line.decode().strip()] = []
            try:
                process.finish()
            except SiftlineError as error:
                failure = error
        if failure and failure.code != "missing_objects":
            raise failure
        # The first commit that got no answer lacks a folder.
        remaining = [commit for commit in remaining if commit not in needs][1:]
    wanted = _listed([blob for blobs in needs.values() for blob in blobs])
    found = git.run(
        "rev-list", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin", stdin=wanted
    )
    present = set(found.decode().split())
    return [commit for commit in commits if commit in needs and present.issuperset(needs[commit])]


def _binary_path(sides: bytes) -> str:
    """The path in "a/PATH and b/PATH", where either side may be /dev/null and PATH may hold " and "."""
    side = sides.removeprefix(b"/dev/null and ")
    if side == sides:
        side = sides.removesuffix(b" and /dev/null")
    if side == sides:
        side = sides[: (len(sides) - len(b" and ")) // 2]
    return unquoted_path(side).partition("/")[2]


def _pieces(output: BinaryIO) -> Iterator[bytes]:
    """Whole lines, never ending inside a commit's header."""
    while piece := output.read(_PIECE_BYTES):
        piece += output.readline(MAX_LINE_BYTES)
        if not piece.endswith(b"\n"):
            piece = _past_long_line(piece, output)
        nuls = _nuls_in_last_header(piece)
        parts = [piece]
        while nuls < _NULS_IN_HEADER and (line := output.readline()):
            parts.append(line)
            nuls += line.count(0)
        yield b"".join(parts)


def _nuls_in_last_header(piece: bytes) -> int:
    last = piece[piece.rfind(b"\n\0") + 1 :]
    return last.count(0) if last.startswith(b"\0") else _NULS_IN_HEADER


def _past_long_line(piece: bytes, output: BinaryIO) -> bytes:
    """Finish a piece that ends in a line over the limit. Of a file's line, only the indicator is kept."""
    start = piece.rfind(b"\n") + 1
    indicator = piece[start : start + 1]
    if indicator not in b"<>=" or _nuls_in_last_header(piece) < _NULS_IN_HEADER:
        return piece + output.readline()
    while (rest := output.readline(_PIECE_BYTES)) and not rest.endswith(b"\n"):
        pass
    return piece[:start] + (b"=\n" if indicator == b"=" else b"Oversized %b\n" % indicator)


class _Parser:
    def __init__(self, messages: bool, screen: Screen | None) -> None:
        self._messages = messages
        self._screen = screen
        self._block = ChangesBuilder()
        self._old_path = self._new_path = ""
        self._old_line = self._new_line = self._files = 0

    def blocks(self, output: BinaryIO) -> Iterator[Changes]:
        for piece in _pieces(output):
            rest, *commits = (b"\n" + piece).removesuffix(b"\n").split(b"\n\0")
            if rest:
                if self._block.size > _BLOCK_BYTES:
                    yield self._finish_block(is_unfinished=True)
                if self._screen and not self._may_have_hit(self._screen, rest):
                    # The last file may go on in the next piece.
                    rest = rest[max(0, rest.rfind(b"\ndiff ")) :]
                self._read_patch(rest + b"\n")
            for number, commit in enumerate(commits, 1):
                is_whole = number < len(commits)
                if is_whole and self._screen and not self._may_have_hit(self._screen, commit):
                    continue
                if self._block.size > _BLOCK_BYTES:
                    yield self._finish_block(is_unfinished=False)
                self._read_commit(commit + b"\n")
        if self._block.commits:
            yield self._finish_block(is_unfinished=False)

    def _may_have_hit(self, screen: Screen, commit: bytes) -> bool:
        if self._messages or codecs.BOM_UTF8 in commit:
            return True
        if b"\nBinary files " in commit or b"\nOversized " in commit:
            return True
        return screen(commit.replace(b"\n>", b"\n=\n").replace(b"\n<", b"\n=\n") + b"\n")

    def _finish_block(self, *, is_unfinished: bool) -> Changes:
        finished, self._block = self._block, ChangesBuilder()
        if is_unfinished:
            self._block.commits.append(finished.commits[-1])
        return finished.build(is_unfinished=is_unfinished)

    def _read_commit(self, commit: bytes) -> None:
        *fields, message, patch = commit.split(b"\0", _NULS_IN_HEADER - 1)
        name, parents, date, author, subject = (field.decode(errors="replace") for field in fields)
        self._block.commits.append((name, parents.partition(" ")[0], date, author, subject))
        self._files = 0
        if not self._messages:
            self._read_patch(patch)
        elif text := message[:-1].rstrip(b"\n"):
            self._block.add(text + b"\n", text.count(b"\n") + 1, "", "message", 1)

    def _read_patch(self, patch: bytes) -> None:
        add = self._block.add
        for token in _TOKENS.finditer(patch):
            kind = token.lastgroup
            if kind == "context":
                count = token[0].count(b"\n")
                self._old_line += count
                self._new_line += count
            elif kind == "added":
                text = _without_indicators(token[0], self._new_line)
                add(text, count := text.count(b"\n"), self._new_path, "added", self._new_line)
                self._new_line += count
            elif kind == "removed":
                text = _without_indicators(token[0], self._old_line)
                add(text, count := text.count(b"\n"), self._old_path, "removed", self._old_line)
                self._old_line += count
            elif kind == "oversized" and token[kind] == b">":
                add(PLACEHOLDER, 1, self._new_path, "oversized", self._new_line)
                self._new_line += 1
            elif kind == "oversized":
                add(PLACEHOLDER, 1, self._old_path, "oversized", self._old_line)
                self._old_line += 1
            elif kind == "hunk":
                self._old_line, self._new_line = int(token["old_line"]), int(token["hunk"])
            elif kind:
                self._read_header(kind, token[kind])

    def _read_header(self, kind: str, value: bytes) -> None:
        if kind == "old_path":
            self._old_path = unquoted_path(value).removeprefix("a/")
        elif kind == "new_path":
            self._new_path = unquoted_path(value).removeprefix("b/")
        elif kind == "renamed_from":
            self._old_path = unquoted_path(value)
        elif kind == "renamed_to":
            self._new_path = unquoted_path(value)
            self._note_rename(self._old_path, self._new_path)
        elif kind == "binary":
            self._block.add(PLACEHOLDER, 1, self._new_path or _binary_path(value), "binary", 1)
        else:
            self._new_path = ""
            self._files += 1
            # Under a narrower path, Git might find renames that it gave up on here.
            if self._files == RENAME_LIMIT:
                self._note_rename("", "")

    def _note_rename(self, old: str, new: str) -> None:
        self._block.renames.setdefault(len(self._block.commits) - 1, []).append((old, new))


def _without_indicators(run: bytes, first_line: int) -> bytes:
    text = run[1:].replace(b"\n" + run[:1], b"\n")
    return text.removeprefix(codecs.BOM_UTF8) if first_line == 1 else text
