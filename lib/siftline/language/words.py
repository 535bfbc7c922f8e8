"""Text as words, for ranking and judging: identifiers are split, and Chinese and Japanese go in pairs."""

import re
from collections.abc import Iterable

import Stemmer

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_ASCII_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_STOP_WORDS = """
a about after an and any are as at be been before between by can could did do does for from has have how i
if in into is it its me my of on or our should so that the their then there these this those to was we were
what when where which who why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def split_words(text: str) -> list[str]:
    """Lower-case words: `parseHTTPHeader` and `parse_http_header` give the same three."""
    if text.isascii():
        return " ".join(_ASCII_WORD.findall(text)).lower().split()
    words = []
    for run in re.findall(r"[^\W_]+", text):
        words += split_words(run) if run.isascii() else _split_scripts(run)
    return words


def _split_scripts(run: str) -> list[str]:
    from unicodedata import normalize

    words = []
    for at, part in enumerate(re.split(f"([{_CJK}]+)", normalize("NFKC", run))):
        if at % 2:
            words += [part[start : start + 2] for start in range(max(len(part) - 1, 1))]
        else:
            words += split_words(part) if part.isascii() else [part.casefold()]
    return words


def stems(words: Iterable[str]) -> list[str]:
    # A stemmer must not be shared between threads, and costs next to nothing to make.
    found: list[str] = Stemmer.Stemmer("english", 0).stemWords(words)
    return found


def key_words(query: str) -> dict[str, str]:
    """The stem of each word that says what a query is about, and the word as it was written."""
    words = split_words(query)
    words = [word for word in words if word not in STOP_WORDS] or words
    return dict(zip(stems(words), words, strict=True))
