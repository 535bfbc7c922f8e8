"""Learns where a log's lines hold names: between two words, with ever new words in the gap."""

from collections import defaultdict

_MOST_FILLERS = {1: 100, 2: 500}
"""For a gap of one word or of two: it is a slot once each of its positions has held this many words."""
_MOST_GAPS = 100_000


class Slots:
    """A word in `kept`, which is in lower case, is never taken for a name."""

    def __init__(self, kept: set[bytes]) -> None:
        self._kept = kept
        self._fillers: dict[tuple[bytes, int, bytes], list[set[bytes]]] = {}
        self._after: defaultdict[bytes, set[tuple[int, bytes]]] = defaultdict(set)
        """For the word before each slot, the slot's width and the word after it."""

    def names_in(self, words: list[bytes]) -> list[int]:
        """The positions of the words that are in slots."""
        if not (slots := self._after):
            return []
        words = [*words, b""]
        return [
            at
            for before in [at for at, word in enumerate(words) if word in slots]
            for width, after in slots[words[before]]
            if before + width + 1 < len(words) and words[before + width + 1] == after
            for at in range(before + 1, before + width + 1)
            if words[at].isascii() and words[at].lower() not in self._kept
        ]

    def learn(self, words: list[bytes]) -> None:
        if len(self._fillers) >= _MOST_GAPS:
            self._fillers.clear()
        words = [*words, b""]
        for width, most in _MOST_FILLERS.items():
            for at, (before, after) in enumerate(zip(words, words[width + 1 :], strict=False), 1):
                fillers = self._fillers.setdefault((before, width, after), [set() for _ in range(width)])
                for seen, word in zip(fillers, words[at : at + width], strict=True):
                    if len(seen) < most:
                        seen.add(word)
                if all(len(seen) == most for seen in fillers):
                    self._after[before].add((width, after))
