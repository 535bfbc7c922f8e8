"""The cursor of a ranked list: a number, which is cheap for a model to copy.

It counts the results that earlier pages gave, and ends in a checksum of them. An agent often edits a page's
hits before it asks for the next, and a plain count would then pass over hits that it has never seen.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Generic, TypeVar
from zlib import crc32

from siftline.serve.tools.replies import Call, read_offset

_Result = TypeVar("_Result")
_CHECKSUMS = 10_000


def count_given(cursor: str | None) -> int:
    return read_offset(cursor) // _CHECKSUMS


class Paging(Generic[_Result]):
    def __init__(
        self,
        call: Call,
        cursor: str | None,
        results: Iterable[_Result],
        identity: Callable[[_Result], object],
    ) -> None:
        """`identity` gives the plain values by which a result is known again."""
        self._identity, self._sum = identity, 0
        self.given: list[_Result] = []
        """The results of the earlier pages, and those of this one so far."""
        self.rest: Iterator[_Result] = iter(results)
        self.give(islice(self.rest, count_given(cursor)))
        if self.cursor != read_offset(cursor):
            call.notices.say("started_again")
            self.rest, self.given, self._sum = chain(self.given, self.rest), [], 0
        self.is_first = not self.given

    @property
    def cursor(self) -> int:
        return len(self.given) * _CHECKSUMS + self._sum % _CHECKSUMS

    def give(self, results: Iterable[_Result]) -> None:
        for result in results:
            self.given.append(result)
            self._sum += crc32(ascii(self._identity(result)).encode())
