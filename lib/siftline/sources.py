"""Where a search starts: the files of a tree, those of a revision, or the lines of history."""

from collections.abc import Generator, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from siftline.checks import check_choice
from siftline.errors import usage_error
from siftline.records import HIT_TYPES, STDIN, Hits, Item, Stream, batches, stage, unbatch
from siftline.tree import Tree
from siftline.walk import Scope, walk, walk_list

if TYPE_CHECKING:
    from siftline.pattern import Query


class Past(NamedTuple):
    """What to take from Git in place of the files on disk."""

    revision: str | None = None
    """A commit, branch or tag. With `history` it may be a range, and is HEAD by default."""
    history: str | None = None
    """`changes` for the lines that commits added or removed, or `messages` for those of their messages."""


def open_source(
    paths: Sequence[str],
    scope: Scope,
    tree: Tree,
    past: Past = Past(),
    *,
    listed: bool = False,
    hint: "Query | None" = None,
    binary_as_text: bool = False,
) -> tuple[Stream, Tree]:
    """The first stage's records, and the tree in which the later stages read their files."""
    if past != Past() and STDIN in paths and not listed:
        raise usage_error("piped text has no revisions; drop `-`")
    if past.history:
        from siftline.history import history

        check_choice("Past.history", past.history, ("changes", "messages"))
        if listed and not paths:
            return walk_list(paths, scope, tree=tree), tree
        revision = "HEAD" if past.revision is None else past.revision
        messages = past.history == "messages"
        lines = history(
            paths, [revision], scope, tree=tree, messages=messages, hint=hint, binary_as_text=binary_as_text
        )
        return lines, tree
    if past.revision is not None:
        from siftline.git import split_range
        from siftline.tree.commit import CommitTree

        tree = CommitTree.at_revision(
            past.revision, tree.root, tree.encodings, paths=paths[:1] if listed else paths
        )
        changed = scope.changed
        if changed is not None and not split_range(changed):
            changed = f"{changed}..{tree.commit}"
        # Git's index has no say in a commit, all of whose files are tracked.
        scope = scope._replace(changed=changed, tracked=changed is not None)
    return (walk_list if listed else walk)(paths, scope, tree=tree), tree


@stage
def with_commit(source: Iterable[Item], commit: str) -> Generator[Item, None, None]:
    """Say on each hit which commit it is from, so that a stage in another process reads the same text."""
    for item in batches(source):
        if isinstance(item, Hits):
            yield item._replace(keys={**(item.keys or {}), "commit": commit})
            continue
        for record in unbatch([item]):
            yield {**record, "commit": commit} if record["type"] in HIT_TYPES else record
