"""Orders records, best first. In: any. Out: the same, with `score` and `reasons`.

A profile scores all the files, directories and spans at once. Ties keep their order, and other records
follow the ranked ones. When only the best are wanted, `bounded` keeps memory bounded.
"""

from siftline.rank.stage import named_profile, rank
from siftline.rank.verdict import Profile, Verdict, by_score

__all__ = ["Profile", "Verdict", "by_score", "named_profile", "rank"]
