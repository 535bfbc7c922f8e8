"""Cuts files into units to be judged or read. In: `file`, `span`. Out: `span`.

A `file` becomes all its units. A `span` becomes the unit around it, and hits that share a unit become one
span. Other records pass through.
"""

from siftline.chunk.chunking import Chunking
from siftline.chunk.stage import chunk, chunk_file

__all__ = ["Chunking", "chunk", "chunk_file"]
