"""The defined names that are spelled nearly like one that was not found.

One slip of the fingers leaves half of a name as it was, so `match` looks for either half, in any case. The
words that it finds are ordered by likeness, and the parser says which of them are defined.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from difflib import SequenceMatcher
from itertools import islice

from siftline.language.guesses import POSSIBLE, guess
from siftline.language.kinds import is_document
from siftline.language.languages import may_have_symbols
from siftline.language.names import Name, parse_name
from siftline.language.symbols import symbols_on
from siftline.match import Query, match
from siftline.mentions import check_time
from siftline.records import Item, Record, diagnostic
from siftline.text import Skipped
from siftline.tree import Tree

MAX_NEAR = 5
MIN_LIKENESS = 0.74
_MAX_LINES = 100_000
_MAX_WORDS = 20
_MAX_FILES_PER_WORD = 12
_SHORT = 8
"""The halves of a shorter name are on too many lines, so each of its possible slips is looked for."""


def not_found(
    source: Iterable[Item], asked: str, tree: Tree, use_index: bool, deadline: float | None
) -> Record:
    """The diagnostic for a name that has no definition."""
    name = parse_name(asked)
    near = [] if name.is_operator else _near_spellings(source, name, tree, use_index, deadline)
    advice = f"; near spellings: {', '.join(near)}" if near else ""
    message = f"no definition of {asked.strip()} was found{advice}"
    return diagnostic("warning" if near else "info", "no_definition", message, details={"near": near})


def _near_spellings(
    source: Iterable[Item], name: Name, tree: Tree, use_index: bool, deadline: float | None
) -> list[str]:
    """Qualified names, the nearest first. The same word under another owner is nearest of all."""
    wanted = _folded(name.word)
    likeness: dict[str, float] = {}
    lines_of: defaultdict[str, dict[str, list[tuple[int, Record]]]] = defaultdict(dict)
    """For each word and file, the hits on which the word may be defined, and how likely that is."""
    query = Query(_patterns(name.word), case="insensitive", ranges=False)
    part_of_a_word = re.compile("|".join(query.patterns), re.IGNORECASE)
    with closing(match(source, query, tree=tree, use_index=use_index, deadline=deadline)) as hits:
        for hit in islice(hits, _MAX_LINES):
            if hit["type"] != "span" or not may_have_symbols(hit["path"]) or is_document(hit["path"]):
                continue
            for found in re.finditer(r"\w+", hit["text"][:1000]):
                word = found[0]
                if word not in likeness:
                    is_near = part_of_a_word.search(word)
                    likeness[word] = SequenceMatcher(None, wanted, _folded(word)).ratio() if is_near else 0
                if likeness[word] < MIN_LIKENESS:
                    continue
                if (likelihood := guess(hit["path"], hit["text"], *found.span())) >= POSSIBLE:
                    lines_of[word].setdefault(hit["path"], []).append((likelihood, hit))
    near: dict[str, tuple[bool, float, bool]] = {}
    for word in sorted(lines_of, key=lambda word: -likeness[word])[:_MAX_WORDS]:
        check_time(deadline)
        likeliest = sorted(
            lines_of[word].items(), key=lambda each: -max(likelihood for likelihood, _ in each[1])
        )
        for path, lines in likeliest[:_MAX_FILES_PER_WORD]:
            try:
                text = tree.of(lines[0][1]).read_text(path)
            except Skipped:
                continue
            found_there = symbols_on(path, text, [hit["line"] for _, hit in lines]) or []
            for symbol in filter(Name(word).is_word_of, found_there):
                is_of_owner = Name(word, name.owners).is_of(symbol, path)
                near.setdefault(symbol.qualified, (is_of_owner, likeness[word], word == name.word))
    return sorted(near, key=near.__getitem__, reverse=True)[:MAX_NEAR]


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
        slips += [
            rf"{before}\w?{after}",
            rf"{before}\w{word[at:]}",
            before + after[:1] + word[at] + after[1:],
        ]
    return [rf"\b_*(?:{'|'.join(dict.fromkeys(slips))})\w{{0,2}}\b"]
