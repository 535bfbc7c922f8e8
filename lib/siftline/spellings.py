"""The defined names that are spelled nearly like one that was not found.

One slip of the fingers leaves half of a name as it was, so `match` looks for either half, in any case. The
words that it finds are ordered by likeness, and the parser says which of them are defined.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from difflib import SequenceMatcher
from functools import cache
from itertools import islice

from siftline.language.guesses import POSSIBLE, guess
from siftline.language.kinds import is_document
from siftline.language.languages import may_have_symbols
from siftline.language.names import Name
from siftline.language.symbol_builder import Symbol
from siftline.language.symbols import symbols_on
from siftline.lookup import Lookup
from siftline.match import Query
from siftline.records import Record, diagnostic
from siftline.text import Skipped
from siftline.tree import Tree

MAX_NEAR = 5
MIN_LIKENESS = 0.74
_MAX_LINES = 100_000
_MAX_WORDS = 20
_MAX_FILES_PER_WORD = 12
_SHORT = 8
"""The halves of a shorter name are on too many lines, so each of its possible slips is looked for."""


def not_found(lookup: Lookup) -> Record:
    """The diagnostic for a name that has no definition."""
    near = [] if lookup.name.is_operator else _near_spellings(lookup)
    advice = f"; near spellings: {', '.join(near)}" if near else ""
    message = f"no definition of {lookup.asked} was found{advice}"
    return diagnostic("warning", "no_definition", message, details={"near": near})


def _near_spellings(lookup: Lookup) -> list[str]:
    """Qualified names, the nearest first. The same word under another owner is nearest of all."""
    name = lookup.name
    query = Query(_patterns(name.word), case="insensitive", ranges=False)
    part_of_a_word = re.compile("|".join(query.patterns), re.IGNORECASE)

    @cache
    def likeness(word: str) -> float:
        is_near = part_of_a_word.search(word)
        return SequenceMatcher(None, _folded(name.word), _folded(word)).ratio() if is_near else 0

    # For each word, the hits on which it may be defined, and how likely that is.
    guessed: defaultdict[str, list[tuple[int, Record]]] = defaultdict(list)
    with closing(lookup.match(query)) as hits:
        for hit in islice(hits, _MAX_LINES):
            if hit["type"] != "span" or not may_have_symbols(hit["path"]) or is_document(hit["path"]):
                continue
            for word in re.finditer(r"\w+", hit["text"][:1000]):
                is_near = likeness(word[0]) >= MIN_LIKENESS
                if is_near and (likelihood := guess(hit["path"], hit["text"], *word.span())) >= POSSIBLE:
                    guessed[word[0]].append((likelihood, hit))
    near: dict[str, tuple[bool, float, bool]] = {}
    for spelling in sorted(guessed, key=likeness, reverse=True)[:_MAX_WORDS]:
        lookup.check_time()
        for path, symbol in _defined(Name(spelling), guessed[spelling], lookup.tree):
            is_of_owner = Name(spelling, name.owners).is_of(symbol, path)
            near.setdefault(symbol.qualified, (is_of_owner, likeness(spelling), spelling == name.word))
    return sorted(near, key=near.__getitem__, reverse=True)[:MAX_NEAR]


def _defined(name: Name, guessed: list[tuple[int, Record]], tree: Tree) -> Iterator[tuple[str, Symbol]]:
    """The symbols of a name in the files of its likeliest hits."""
    by_path: defaultdict[str, list[Record]] = defaultdict(list)
    for _, hit in sorted(guessed, key=lambda each: -each[0]):
        by_path[hit["path"]].append(hit)
    for path, hits in islice(by_path.items(), _MAX_FILES_PER_WORD):
        with suppress(Skipped):
            found = symbols_on(path, tree.of(hits[0]).read_text(path), sorted(hit["line"] for hit in hits))
            yield from ((path, symbol) for symbol in found or () if name.is_word_of(symbol))


def _folded(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "")


def _patterns(word: str) -> list[str]:
    word = re.sub(r"\W", "_", word)
    pieces = re.findall(r"[^\W_a-z]*[a-z\d]+|[^\W_a-z]+", word) or [word]
    spellings = dict.fromkeys((word, "".join(pieces), "_".join(pieces)))
    if len(word) >= _SHORT:
        # A slip at the middle touches both halves, so they leave out the letter there.
        halves = (half for each in spellings for half in (each[: len(each) // 2], each[len(each) // 2 + 1 :]))
        return list(dict.fromkeys(halves))
    slips = list(spellings)
    for at in range(len(word) if len(word) > 2 else 0):
        before, after = word[:at], word[at + 1 :]
        swapped = before + after[:1] + word[at] + after[1:]
        slips += [rf"{before}\w?{after}", rf"{before}\w{word[at:]}", swapped]
    return [rf"\b_*(?:{'|'.join(dict.fromkeys(slips))})\w{{0,2}}\b"]
