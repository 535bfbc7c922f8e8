"""A cache that lets a search skip text which cannot match. It never changes an answer.

The index may only rule out a file whose stamp proves it unchanged. `build` makes it, `plan` turns a pattern
into a question for it, and `sieve` applies the answer during a search. `store` describes the format.
"""
