"""Hyperscan's pass over a buffer, which proposes the lines that may match."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import pyperscan
from pyperscan._pyperscan import HyperscanCompileError

from siftline.pattern import Pattern
from siftline.pattern.nodes import Chars, Node, holds, merged, with_leaves
from siftline.pattern.prefilter import Prefilter

NOT_UTF8 = 0
"""Among the ends of proposals, this says that the buffer has invalid bytes."""
_INVALID_UTF8 = (
    rb"(?:^|[\x00-\x7f]|[\xc0-\xdf][\x80-\xbf])[\x80-\xbf]"
    rb"|(?:[\xc0-\xff]|[\xe0-\xff][\x80-\xbf])[^\x80-\xbf]"
)


def propose_nothing(_lines: bytes | memoryview) -> None:
    """It stands in for a scan where none is needed."""


class Scanner(NamedTuple):
    """Prefilters compiled together. The flags are those of `Prefilter`, and hold for them all."""

    database: pyperscan.BlockDatabase | None
    exact: bool
    exact_beyond_ascii: bool
    once_a_line: bool

    def into(self, ends: list[int]) -> Callable[[bytes | memoryview], object]:
        """A function that scans whole lines, and adds the end of each proposal to the list."""
        if not self.database:
            return propose_nothing
        add, carry_on = ends.append, pyperscan.Scan.Continue

        def propose(_context: None, tag: object, _start: int, end: int) -> pyperscan.Scan:
            add(NOT_UTF8 if tag == "invalid" else end)
            return carry_on

        return self.database.build(None, propose).scan


@lru_cache(maxsize=8)
def compile_scanner(pattern: Pattern, *, notes_invalid: bool = False) -> Scanner:
    """The tightest prefilter that Hyperscan accepts. Failing all, every line is proposed.

    For a pattern that spans lines, a proposal only says that there may be a match somewhere.
    """
    spanning = pattern.spans_lines
    branches = (
        [with_leaves(each, _with_either_end) for each in pattern.branches] if spanning else pattern.branches
    )
    flags = [pyperscan.Flag.MULTILINE, pyperscan.Flag.SINGLEMATCH] if spanning else [pyperscan.Flag.MULTILINE]
    extra = (
        [pyperscan.Pattern(_INVALID_UTF8, pyperscan.Flag.SINGLEMATCH, tag="invalid")] if notes_invalid else []
    )
    for loose in (False, True):
        filters = [Prefilter(each, loose=loose, spanning=spanning) for each in branches]
        expressions = [pyperscan.Pattern(each.expression, *flags) for each in filters]
        try:
            database = pyperscan.BlockDatabase(*expressions, *extra) if filters else None
        except HyperscanCompileError:  # type: ignore[misc]  # Its stub gives it no base class.
            continue
        return Scanner(
            database,
            exact=all(each.exact for each in filters),
            exact_beyond_ascii=all(each.exact_beyond_ascii for each in filters),
            once_a_line=all(each.once_a_line for each in filters),
        )
    return Scanner(pyperscan.BlockDatabase(pyperscan.Pattern(b"\n", *flags), *extra), False, False, True)


def _with_either_end(leaf: Node) -> Node:
    """Where NUL ends a line, a buffer may be scanned before or after it has changed places with LF."""
    if isinstance(leaf, Chars) and (holds(leaf, 0) or holds(leaf, 10)):
        return leaf._replace(spans=merged((*leaf.spans, (0, 0), (10, 10))))
    return leaf
