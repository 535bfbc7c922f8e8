"""The stage: chooses a profile, and gives the records in its order."""

from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from functools import partial
from typing import cast

from siftline.checks import check_choice, check_count, check_string, invalid_option
from siftline.rank.bounded import Shortlist
from siftline.rank.verdict import Profile, Verdict, by_score
from siftline.records import Hits, Item, Record, batches, diagnostic, stage, summary
from siftline.tree import HERE, Tree

RANKED_TYPES = ("span", "file", "dir")


@stage
def rank(
    source: Iterable[Item],
    query: str | None = None,
    *,
    top: int | None = None,
    profile: Profile | None = None,
    tree: Tree = HERE,
    count_cut: bool = False,
) -> Generator[Item, None, None]:
    """Rank by `profile`; without one, by the words of `query`; without either, as code.

    With `count_cut`, a `cut` record follows the best, with `counts`: how many more each path had.
    """
    if top is not None:
        check_count("top", top)
    if query is not None:
        check_string("query", query)
    if profile is not None and not callable(profile):
        raise invalid_option(f"profile must be a function, such as named_profile({profile!r}) gives")
    if profile is None and query is not None:
        from siftline.rank.bm25 import by_words

        profile = partial(by_words, query)
    is_as_code = isinstance(profile, partial) and profile.func is _as_code
    shortlist = Shortlist(top, None if is_as_code else profile)
    others: list[Record] = []
    for item in batches(source):
        for part in item.records() if isinstance(item, Hits) and item.context else [item]:
            if isinstance(part, dict) and part["type"] not in RANKED_TYPES:
                others.append(part)
            else:
                shortlist.add(part)
    ranked = shortlist.records
    if profile is None:
        profile = by_score if all("score" in record for record in ranked) else partial(_as_code, tree)
    verdicts = list(profile(ranked))
    order = sorted(range(len(ranked)), key=lambda at: -verdicts[at].score)[:top]
    for at in order:
        yield {**ranked[at], "score": verdicts[at].score, "reasons": verdicts[at].reasons}
    total = shortlist.counts.total()
    if count_cut and total > len(order):
        shown = Counter(ranked[at].get("path", "-") for at in order)
        yield cast(Record, {"type": "cut", "counts": dict(shortlist.counts - shown)})
    yield from others
    if len(ranked) < total and profile is not by_score:
        message = f"only the {len(ranked):,} likeliest of {total:,} records were ranked in full"
        yield diagnostic("warning", "ranked_in_part", message)
    yield summary("rank", ranked=total, cut=total - len(order))


def _as_code(tree: Tree, records: Sequence[Record]) -> Iterable[Verdict]:
    from siftline.rank.code import as_code

    return as_code(records, tree=tree)


def named_profile(name: str, tree: Tree = HERE) -> Profile:
    """`score`, `miku` or `code`."""
    check_choice("profile", name, ("score", "miku", "code"))
    if name == "miku":
        from siftline.rank.miku import as_miku

        return as_miku
    return by_score if name == "score" else partial(_as_code, tree)
