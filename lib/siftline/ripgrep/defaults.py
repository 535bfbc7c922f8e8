"""The choices that ripgrep makes when no flag has made them."""

import os

from siftline.errors import SiftlineError
from siftline.pattern import Query, compile_query
from siftline.records import STDIN
from siftline.search import Search

_MOST_FILES_MAPPED = 10
_MATCHES_NOTHING = r"[^\s\S]"


def as_ripgrep(
    search: Search, names: bool | None, numbers: bool | None, mmap: bool | None, threads: int, vimgrep: bool
) -> Search:
    """The search that ripgrep runs, given the one that siftline would run for the same flags.

    The other arguments are the flags whose defaults depend on the search. None means not given.
    """
    paths, style, reading = search.paths, search.style, search.reading
    is_one_file = len(paths) == 1 and (paths[0] == STDIN or not os.path.isdir(paths[0]))
    has_one_thread = is_one_file or threads == 1 or search.scope.sort is not None
    column = vimgrep if style.column is None else style.column
    numbered = style.format == "rg-json" or column or vimgrep or (style.terminal and paths != [STDIN])
    few_files = 0 < len(paths) <= _MOST_FILES_MAPPED and all(map(os.path.isfile, paths))
    return search._replace(
        query=_query(search.query) if search.kind == "pattern" else search.query,
        reading=reading._replace(
            binary="stop" if reading.binary == "skip" else reading.binary,
            mapped=_given_or(mmap, few_files),
        ),
        style=style._replace(
            ripgrep="one-thread" if has_one_thread else "many-threads",
            terminal=False,
            paths=_given_or(names, vimgrep or not is_one_file),
            line_numbers=_given_or(numbers, numbered),
            heading=not vimgrep and _given_or(style.heading, style.terminal),
            column=column,
            long_lines="preview" if style.long_lines == "preview" else "omit",
            line_end="\n" if search.kind == "files" else "\r\n" if search.query.crlf else style.line_end,
        ),
    )


def can_match(search: Search) -> bool:
    """If not, ripgrep opens no file and prints nothing, not even its statistics."""
    return search.query.max_count != 0 and bool(search.query.patterns or search.query.invert)


def _given_or(given: bool | None, default: bool) -> bool:
    return default if given is None else given


def _query(query: Query) -> Query:
    query = query._replace(verbatim=True, normalize=False)
    if not query.patterns:
        return query._replace(patterns=[_MATCHES_NOTHING], dialect="rust")
    if query.dialect != "fixed":
        # ripgrep puts each pattern in a group before it parses it, so it accepts `a)|(b`.
        query = query._replace(patterns=[f"(?:{text})" if ")" in text else text for text in query.patterns])
    if query.dialect != "regex":
        return query
    # This is `--engine auto`, which takes PCRE2's syntax only for a pattern that the default engine refuses.
    try:
        compile_query(query._replace(dialect="rust"))
    except SiftlineError:
        return query._replace(dialect="pcre")
    return query._replace(dialect="rust")
