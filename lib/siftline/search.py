"""A whole search as one value, and the functions that run it.

`find` chains the stages and gives their records. `run` also shows them on a console. The commands, the MCP
tools and the resident process differ only in how they make the `Search`, and in the tree that they pass.
"""

from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple, cast

from siftline.checks import check_choice, check_count, check_strings, invalid_option
from siftline.console import Console
from siftline.display import display, with_debugging, without_ignore_messages
from siftline.errors import usage_error
from siftline.match import Query, Reading, match
from siftline.records import STDIN, Item, Stream, batches, stage
from siftline.render import Style, fit_query
from siftline.sources import Past, open_source, with_commit
from siftline.tree import HERE, Tree
from siftline.walk import Scope
from siftline.walk.scope import TIME_SORTS

if TYPE_CHECKING:
    from siftline.chunk.chunking import Unit

KINDS = ("pattern", "syntax", "files", "ask", "definition", "references")
DEFAULT_ANSWERS = 10


class Search(NamedTuple):
    query: Query = Query(())
    paths: Sequence[str] = ()
    """Where to start; by default, the top of the tree. `-` is piped text."""
    scope: Scope = Scope()
    reading: Reading = Reading()
    style: Style = Style()
    kind: str = "pattern"
    """`pattern` finds the query, and `syntax` takes its one pattern as code. `files` only lists.

    `ask` answers the subject by meaning. `definition` and `references` take it as a name.
    """
    subject: str = ""
    language: str | None = None
    """That of a `syntax` pattern."""
    listed: bool = False
    """The paths are a list that another program made, so globs and types narrow its files too."""
    past: Past = Past()
    unit: str | None = None
    """Widen each hit to its `symbol`, `paragraph`, `window` or `document`."""
    rank: bool = False
    top: int | None = None
    links: bool = False
    messages: bool = True
    """Say on stderr what was not searched."""
    ignore_messages: bool = True
    """Report faults in ignore files."""
    buffering: str | None = None

    def check(self) -> None:
        check_choice("Search.kind", self.kind, KINDS)
        check_strings("Search.paths", self.paths)
        if self.past.history and self.kind != "pattern":
            by_meaning = "to search its lines by meaning, pipe `walk --history` to `judge`"
            advice = by_meaning if self.kind == "ask" else "for the files of one commit, use --rev"
            raise usage_error(f"history is searched for a pattern of text; {advice}")
        if self.kind == "syntax" and len(self.query.patterns) != 1:
            raise invalid_option("a search by syntax takes one pattern")
        if self.past.history and self.style.format == "rg-json":
            raise usage_error("ripgrep's JSON has no place for a commit; use --format json with --history")
        if self.top is not None:
            check_count("Search.top", self.top)


def run(search: Search, tree: Tree, console: Console) -> int:
    """Show the results. Gives 0 if there is a hit, 1 if there is none, and 2 on an error."""
    tree = tree.with_encoding(search.reading.encoding)
    with closing(find_for(console, search, tree)) as records:
        return display(
            records, search.style, console, tree=tree, messages=search.messages, buffering=search.buffering
        )


def find_for(console: Console, search: Search, tree: Tree, source: Iterable[Item] | None = None) -> Stream:
    """Like `find`, for a search that reads this console's stdin and must not read its own output."""
    reading = search.reading._replace(output=console.output_file)
    if reading.preprocessor:  # It must inherit the user's terminal, limits and umask.
        console.need_real_streams()
    if STDIN in search.paths:
        reading = reading._replace(stdin=console.stdin())
    search = search._replace(reading=reading)
    records = find(_fitted(search) if search.kind == "pattern" else search, tree, source, console.say)
    if not search.ignore_messages:
        records = without_ignore_messages(records)
    return with_debugging(records, console) if search.scope.trace else records


def _fitted(search: Search) -> Search:
    """The search that does no more work than its style can show."""
    query = fit_query(search.query, search.style)
    if search.unit or search.rank or search.top or search.links:
        # These stages need whole spans, whatever is shown in the end.
        query = search.query._replace(offsets=query.offsets, stats=query.stats)
    return search._replace(query=query)


def find(
    search: Search,
    tree: Tree = HERE,
    source: Iterable[Item] | None = None,
    say: Callable[[str], None] | None = None,
) -> Stream:
    """The records that the search gives. With a `source`, its records take the place of the walk.

    `say` is told of a long wait.
    """
    search.check()
    gives_only_paths = search.query.count_only and not search.style.quiet and search.past == Past()
    if search.scope.sort in TIME_SORTS and gives_only_paths and source is None:
        # Asking for the times of only the files with hits keeps the gain of an index.
        from siftline.walk.ordering import sorted_by_time

        unsorted = search._replace(scope=search.scope._replace(sort=None, sort_reverse=False))
        return sorted_by_time(find(unsorted, tree), search.scope, tree)
    tree = tree.with_encoding(search.reading.encoding)
    if source is None:
        paths, scope, past = search.paths, search.scope, search.past
        as_text = search.reading.binary == "text"
        source, tree = open_source(
            paths, scope, tree, past, listed=search.listed, hint=search.query, binary_as_text=as_text
        )
    records = _select(source, search, tree, say)
    if search.kind != "pattern" and search.reading.named:
        records = _failing_on_unreadable(records, search.reading.named)
    if search.past.revision and tree.commit and search.kind != "pattern":
        records = with_commit(records, tree.commit)
    if search.unit:
        from siftline.chunk import Chunking, chunk

        chunking = Chunking(cast("Unit", search.unit), named=frozenset(search.reading.named))
        records = chunk(records, chunking, tree=tree)
    if (search.rank or search.top) and search.kind != "ask":
        from siftline.rank import rank

        records = rank(records, top=search.top, tree=tree)
    if search.links:
        from siftline.links import link

        records = link(records)
    return records


@stage
def _failing_on_unreadable(source: Iterable[Item], named: Collection[str]) -> Generator[Item, None, None]:
    """As in `match`, it is an error not to be able to read a file that the user named."""
    for item in batches(source):
        if isinstance(item, dict) and item.get("code") == "file_not_readable" and item.get("path") in named:
            item["severity"] = "error"
        yield item


def _select(source: Iterable[Item], search: Search, tree: Tree, say: Callable[[str], None] | None) -> Stream:
    """The stage that makes one kind of search what it is."""
    if search.kind == "files":
        return cast(Stream, source)
    query, named, use_index = search.query, search.reading.named, search.scope.use_index
    if search.kind == "syntax":
        from siftline.match.syntax import match_syntax

        return match_syntax(
            source, query.patterns[0], language=search.language, tree=tree, use_index=use_index
        )
    if search.kind == "definition":
        from siftline.definitions import find_definition

        return find_definition(source, search.subject, tree=tree, top=None, use_index=use_index, named=named)
    if search.kind == "references":
        from siftline.references import find_references

        return find_references(
            source,
            search.subject,
            tree=tree,
            use_index=use_index,
            named=named,
            context=(query.before, query.after),
        )
    if search.kind == "ask":
        from siftline.ask import ask

        return ask(source, search.subject, top=search.top or DEFAULT_ANSWERS, tree=tree, say=say)
    return match(source, query, search.reading, tree=tree, use_index=use_index)
