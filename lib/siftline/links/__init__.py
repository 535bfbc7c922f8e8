"""Permalinks. In: any. Out: the same, with `url` on each file and span that its Git host has.

A link names a commit, so it stays right as the branch moves. A file that differs from that commit gets no
link, nor does a commit that was never pushed, and a diagnostic says so.
"""

from siftline.links.stage import link

__all__ = ["link"]
