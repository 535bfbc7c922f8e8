"""TypeSafe's Jev as a back end.

`prompts` words the questions, `packing` fits them into requests, `limits` keeps the budget, `scheduling`
keeps several requests going, `service` says where they go, and `transport` speaks HTTP.
"""

from siftline.judge.jev.scheduling import JevBackend

__all__ = ["JevBackend"]
