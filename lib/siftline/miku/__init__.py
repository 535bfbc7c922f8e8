"""miku-grep: a JSON request in, a JSON result out. It is `walk | match | rank`, with its own shapes.

`request` checks a request, and `answering` runs it. `walk_log` and `hit_limits` stop and count where the
original tool does, and `items` gives the hits their shape.
"""

from siftline.miku.answering import answer

__all__ = ["answer"]
