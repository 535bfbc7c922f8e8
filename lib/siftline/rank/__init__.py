"""Orders records, best first. In: any. Out: the same, with `score` and `reasons`.

A profile scores all the files, directories and spans at once. Ties keep their order, and other records
follow the ranked ones.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import NamedTuple

from siftline.records import Item, Record, stage, summary, unbatch

RANKED_TYPES = ("span", "file", "dir")


class Verdict(NamedTuple):
    score: float
    reasons: list[str]


Profile = Callable[[Sequence[Record]], Iterable[Verdict]]


@stage
def rank(
    source: Iterable[Item],
    query: str | None = None,
    *,
    top: int | None = None,
    profile: Profile | None = None,
) -> Generator[Item, None, None]:
    """Rank by `profile`; without one, by the words of `query`; without either, as code."""
    ranked: list[Record] = []
    others: list[Record] = []
    for record in unbatch(source):
        (ranked if record["type"] in RANKED_TYPES else others).append(record)
    verdicts = list((profile or _default_profile(query, ranked))(ranked))
    order = sorted(range(len(ranked)), key=lambda at: -verdicts[at].score)[:top]
    for at in order:
        yield {**ranked[at], "score": verdicts[at].score, "reasons": verdicts[at].reasons}
    yield from others
    yield summary("rank", ranked=len(ranked), cut=len(ranked) - len(order))


def by_score(records: Sequence[Record]) -> Iterable[Verdict]:
    """The profile that keeps the scores of an earlier stage, such as `judge`."""
    return (Verdict(record.get("score", 0), record.get("reasons", ["score"])) for record in records)


def _default_profile(query: str | None, records: Sequence[Record]) -> Profile:
    if query is not None:
        from siftline.rank.bm25 import by_words

        return lambda records: by_words(query, records)
    return named_profile("score" if all("score" in record for record in records) else "code")


def named_profile(name: str) -> Profile:
    """`score`, `miku` or `code`."""
    if name == "score":
        return by_score
    if name == "miku":
        from siftline.rank.miku import as_miku

        return as_miku
    from siftline.rank.code import as_code

    return as_code
