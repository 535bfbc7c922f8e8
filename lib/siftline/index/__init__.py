"""A cache that lets a search skip text which cannot match. It never changes an answer.

The index may only rule out a file that is provably unchanged. `build` makes it, `plan` turns a pattern
into a question for it, and `candidates` applies the answer during a search. `store` describes the format,
`watcher` follows a tree's changes, and `catalog` bounds the cache.
"""
