"""miku-grep's relevance: each record gets the score of its file or directory."""

from collections import Counter
from collections.abc import Sequence

from siftline.rank.verdict import Verdict
from siftline.records import Record

_KINDS = (("file", "filepath-match", 40), ("span", "content-match", 20), ("dir", "directory-match", 15))
_PLACES = (({"docs"}, "docs-path", 20), ({"src"}, "src-path", 15), ({"test", "tests"}, "test-path", 10))
_GENERATED = {"generated", "vendor", "node_modules", "dist", "build", "target", "coverage"}


def as_miku(records: Sequence[Record]) -> list[Verdict]:
    hits: dict[str, Counter[str]] = {}
    for record in records:
        count = len(record.get("ranges") or [0]) if record["type"] == "span" else 1
        hits.setdefault(record.get("path", ""), Counter())[record["type"]] += count
    verdicts = {path: _verdict(path, counts) for path, counts in hits.items()}
    return [verdicts[record.get("path", "")] for record in records]


def _verdict(path: str, hits: Counter[str]) -> Verdict:
    segments = path.lower().split("/")
    points = {reason: score for kind, reason, score in _KINDS if hits[kind]}
    points[f"match-count:{hits.total()}"] = min(3 * hits.total(), 30)
    if segments[-1].startswith("readme."):
        points["readme"] = 30
    points |= {
        reason: score for names, reason, score in _PLACES if names.intersection(segments[:-1] or segments)
    }
    if _GENERATED.intersection(segments):
        points["generated-or-vendor-path"] = -40
    return Verdict(sum(points.values()), list(points))
