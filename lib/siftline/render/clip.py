"""A short excerpt of a long line."""

from siftline.records import Ranges

CUT = "…"


def clip(text: str, ranges: Ranges, width: int) -> tuple[str, Ranges, bool]:
    """About `width` characters around the first range, the ranges within them, and whether any were cut."""
    if len(text) <= width:
        return text, ranges, False
    first, last = ranges[0] if ranges else (0, 0)
    start = max(0, min(first, (first + last - width) // 2, len(text) - width))
    end = start + width
    lead = CUT if start else ""
    shift = len(lead) - start
    inside = [(max(a, start) + shift, min(b, end) + shift) for a, b in ranges if a < end and b > start]
    return lead + text[start:end] + (CUT if end < len(text) else ""), inside, True
