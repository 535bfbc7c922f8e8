"""An upper estimate of a text's tokens, made without loading a tokenizer.

It is set by GPT-2 and SmolLM2, whose small vocabularies spend more on code and on CJK text than those
of larger models do. `token_words.txt` lists the words and characters that are one token to both.
"""

import os
import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cache, lru_cache

# A space joins the word or the ASCII punctuation after it. Before anything else it is a token.
_PIECE = re.compile(r" ?(?:[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[!-/:-@\[-`{-~])|.", re.DOTALL)
# What a letter adds to an unlisted word, such that random letters are covered too.
_LETTER_COSTS = dict.fromkeys("acdeilmnoprst", 0.5) | dict.fromkeys("jkqvwxzJKQVWXZ", 0.95)
_MARGIN = 1.03


def estimate(text: str) -> float:
    return (sum(map(_line_cost, text.split("\n"))) + text.count("\n")) * _MARGIN


def most_that_fit(limit: int, text: Callable[[int], str], tokens: float) -> int:
    """The largest count up to `limit` whose text fits, or 0. No count far above it is tried."""

    def is_over(count: int) -> bool:
        return estimate(text(count)) > tokens

    low, high = 0, 1
    while high <= limit and not is_over(high):
        low, high = high, high * 2
    return low + bisect_left(range(low + 1, min(high, limit + 1)), True, key=is_over)


def forget_texts() -> None:
    """For a process that lives on: what was measured for one answer is of no use to the next."""
    _line_cost.cache_clear()
    _piece_cost.cache_clear()


@lru_cache(1 << 14)
def _line_cost(line: str) -> float:
    return sum(map(_piece_cost, _PIECE.findall(line)))


@lru_cache(1 << 14)
def _piece_cost(piece: str) -> float:
    piece = piece[1:] if len(piece) > 1 and piece[0] == " " else piece
    if piece in _single_tokens():
        return 1
    if piece.isascii():
        return min(len(piece), 0.8 + sum(_LETTER_COSTS.get(letter, 0.8) for letter in piece))
    if "ぁ" <= piece <= "ヿ":
        return 2
    return len(piece.encode(errors="surrogatepass"))


@cache
def _single_tokens() -> frozenset[str]:
    with open(os.path.join(os.path.dirname(__file__), "token_words.txt"), encoding="utf-8") as file:
        return frozenset(file.read().split())
