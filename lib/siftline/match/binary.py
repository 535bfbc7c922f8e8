"""What ripgrep does when it meets a NUL, which depends on the size of its buffer."""

from collections.abc import Iterator

from siftline.blocks import Nul

BUFFER_BYTES = 64 << 10
_BOM_BYTES = 3


def marking_nul(chunks: Iterator[bytes], offset: int, *, stop: bool) -> Iterator[bytes | Nul]:
    """The chunks, with a `Nul` after the lines that ripgrep searches before it sees one.

    Unless it is to stop there, each NUL then ends a line.
    """
    for chunk in chunks:
        if (nul := chunk.find(0)) < 0:
            yield chunk
            offset += len(chunk)
            continue
        seen = _searched_before(chunk, nul, is_first=not offset)
        yield chunk[:seen]
        yield Nul(offset + nul)
        if not stop:
            yield chunk[seen:].replace(b"\0", b"\n")
            yield from (chunk.replace(b"\0", b"\n") for chunk in chunks)
        return


def _searched_before(chunk: bytes, nul: int, is_first: bool) -> int:
    """ripgrep reads three bytes to look for a BOM. Then it fills its buffer, and searches the whole lines."""
    done = chunk.rfind(10, 0, _BOM_BYTES) + 1 if is_first and nul >= _BOM_BYTES else 0
    capacity = BUFFER_BYTES
    while done + capacity <= nul:
        if end := chunk.rfind(10, done, done + capacity) + 1:
            done = end
        else:
            capacity *= 3
    return done


def marking_nul_at_start(chunks: Iterator[bytes]) -> Iterator[bytes | Nul]:
    """In a file that it holds whole, ripgrep looks at the start, and then only at the lines that it shows."""
    first = next(chunks, b"")
    if (nul := first.find(0, 0, BUFFER_BYTES)) >= 0:
        yield Nul(nul)
    yield first
    yield from chunks
