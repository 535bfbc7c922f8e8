"""siftline finds what to read in a codebase.

Each stage is a generator over records, in a package of its own: `siftline.walk`, `siftline.match`,
`siftline.chunk`, `siftline.rank`, `siftline.judge` and `siftline.render`. Nothing is imported here, so
that a command pays only for the stages that it runs.
"""

__version__ = "0.1.0"
