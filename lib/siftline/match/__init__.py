"""Finds a pattern. In: `file`, `dir` and `span` records. Out: a `span` for each selected line of a file,
the spans whose text matches, the files and directories whose path does, diagnostics, and a summary.
"""

from siftline.match.reading import Reading, Strict
from siftline.match.stage import match
from siftline.pattern import Query

__all__ = ["Query", "Reading", "Strict", "match"]
