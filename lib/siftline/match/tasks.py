"""Groups the input of `match` into tasks that are worth sending to a worker."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from siftline.index.extents import Candidates
from siftline.records import Files, Hits, Item, Record

_FIRST_TASK = 32
_LARGEST_TASK = 512
_CANDIDATE_WEIGHT = 16
"""A candidate counts as this many files. Most have a hit, and a short search must not end on a long task."""

Task = list[Record | Hits | Candidates | str]
"""A string holds paths with a NUL between them, which is the cheapest way to send them."""


def tasks(
    items: Iterable[Item], counts: Counter[str], narrow: Callable[[Files], Candidates | None] | None
) -> Iterator[Task]:
    """Tasks are small at first, so that a small search ends early and a large one gets its workers soon.

    `narrow` is given if finding a batch's candidates is so quick that the workers need not share it.
    """
    task: Task = []
    room = limit = _FIRST_TASK
    for item in items:
        rest: Item | Candidates | None = item
        if isinstance(item, Files):
            counts["files"] += len(item.names)
            if not item.names:
                continue
            rest = (narrow and narrow(item)) or item
            if isinstance(rest, Candidates) and not rest.paths and not rest.ruled_out[0]:
                continue
        elif isinstance(item, dict) and item["type"] == "file":
            counts["files"] += 1
        done = 0
        while rest is not None:
            if isinstance(rest, Files):
                names = rest.names[done : done + room]
                paths = rest.prefix + f"\0{rest.prefix}".join(names)
                task.append(f"{task.pop()}\0{paths}" if task and isinstance(task[-1], str) else paths)
                room, done = room - len(names), done + len(names)
                rest = rest if done < len(rest.names) else None
            elif isinstance(rest, Candidates):
                part = slice(done, done + max(room // _CANDIDATE_WEIGHT, 8))
                some = Candidates(rest.paths[part], rest.extents[part], (0, 0) if done else rest.ruled_out)
                task.append(some)
                room, done = room - _CANDIDATE_WEIGHT * len(some.paths), part.stop
                rest = rest if done < len(rest.paths) else None
            else:
                task.append(rest)
                room, rest = room - _weight(rest), None
            if room <= 0:
                yield task
                limit = min(2 * limit, _LARGEST_TASK)
                task, room = [], limit
    if task:
        yield task


def _weight(item: Record | Hits) -> int:
    if isinstance(item, Hits):
        return len(item.lines)
    return 1 + len(item["text"]) // 2000 if item["type"] == "span" else 1
