"""What comes before `render` when it has a budget: if not everything fits, the best is put first."""

from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from typing import cast

from siftline.rank import rank
from siftline.records import Files, Hits, Item, Record, batches, stage, unbatch
from siftline.render import Style
from siftline.render.budget import RANKED_FORMATS, most_hits, shows_all
from siftline.render.clip import clip
from siftline.tree import HERE, Tree

_LONG_LINE = 2000
_TOKENS_PER_FILE = 50
"""A file in a map takes at least about this, with its first symbol."""


@stage
def best_first(source: Iterable[Item], style: Style, *, tree: Tree = HERE) -> Generator[Item, None, None]:
    """The records as they came if the style's budget holds them all. Otherwise the best, and a `cut` record.

    Hits are ranked by their scores, or as code. For an outline, files go by how much the others use them.
    """
    items = iter(batches(source))
    if style.budget is None or style.format not in RANKED_FORMATS:
        yield from items
        return
    if style.format in ("grep", "markdown"):
        items = map(_with_short_lines, items)
    top = most_hits(style.budget, style.format)
    held: list[Item] = []
    count = 0
    for item in items:
        held.append(item)
        count += 1 if isinstance(item, dict) else len(item.lines if isinstance(item, Hits) else item.names)
        if count > style.budget:
            break
    else:
        if shows_all(held, style.budget, style.format, tree):
            yield from held
            return
    first = next((record for record in unbatch(held) if record["type"] in ("file", "span")), None)
    if first and "change" in first:  # History stays in the order of its commits.
        yield from chain(held, items)
        return
    if style.format == "outline" and first and first["type"] == "file" and "score" not in first:
        yield from _most_used(chain(held, items), style.budget // _TOKENS_PER_FILE + 1, tree.of(first))
        return
    for item in batches(rank(chain(held, items), top=top, tree=tree, count_cut=True)):
        # The budget's last line says what was left out, so rank's own count is dropped.
        if not isinstance(item, dict) or item.get("stage") != "rank":
            yield item


def _with_short_lines(item: Item) -> Item:
    """No layout shows more than a part of a minified line, so the rest need not be held."""
    if not isinstance(item, Hits) or max(map(len, item.texts), default=0) <= _LONG_LINE:
        return item
    ranges = item.ranges or [[] for _ in item.texts]
    clipped = [clip(text, each, _LONG_LINE) for text, each in zip(item.texts, ranges, strict=True)]
    return item._replace(texts=[each[0] for each in clipped], ranges=[each[1] for each in clipped])


def _most_used(items: Iterable[Item], top: int, tree: Tree) -> Iterator[Item]:
    from siftline.rank.dependence import by_dependence

    records: dict[str, Record | None] = {}
    for item in items:
        if isinstance(item, Files):
            records |= dict.fromkeys(item.paths())
        elif isinstance(item, dict) and item["type"] == "file":
            records[item["path"]] = item
        else:
            yield item

    def taken(path: str, **keys: object) -> Record:
        return cast(Record, (records.pop(path) or {"type": "file", "path": path}) | keys)

    best = by_dependence(list(records), top, tree)
    for path, score, importers, used in best:
        yield taken(path, score=score, reasons=[f"used by {importers}"], used=used)
    for path in list(records)[: top - len(best)]:
        yield taken(path, score=0, used=[])
    yield cast(Record, {"type": "cut", "counts": dict.fromkeys(records, 1)})
