"""What a match is. In: a `Query`. Out: a `Pattern` that finds it in one line of text.

One parsed form serves the engine that gives the ranges, the prefilter that finds candidate lines in whole
buffers, and the index's planner.
"""

from siftline.pattern.compiled import Pattern, compile_query
from siftline.pattern.query import Query

__all__ = ["Pattern", "Query", "compile_query"]
