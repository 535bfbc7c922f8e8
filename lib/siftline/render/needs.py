"""Spares `match` the work that a style would not show, when it feeds `render` directly."""

from siftline.pattern.query import Query
from siftline.render.style import Style


def fit_query(query: Query, style: Style) -> Query:
    """The query that gives all that the style shows, with the least work."""
    query = query._replace(
        stats=query.stats or style.stats or style.format == "rg-json",
        offsets=query.offsets or style.byte_offset or style.format == "rg-json",
        binary_lines=style.format == "rg-json",
    )
    if style.budget is not None and style.format not in ("files", "count", "tree"):
        return query
    if style.quiet or style.format in ("files", "count", "tree"):
        query = query._replace(count_only=True, before=0, passthru=False)
        if (style.quiet or style.format == "files") and not query.stats and query.max_count != 0:
            return query._replace(max_count=1, after=0)
        return query
    if style.format == "grep":
        shows_matches = style.color or style.column or style.only_matching or query.stats
        cuts_around_matches = style.width and style.long_lines == "cut"
        return query._replace(ranges=bool(shows_matches or cuts_around_matches), merge_context=True)
    return query._replace(merge_context=True) if style.format in ("vimgrep", "rg-json") else query
