"""What the words of a question say of the symbols that a file was cut into."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from siftline.ask.fields import Field
from siftline.ask.inquiry import Inquiry
from siftline.ask.lexicon import Floats, terms_of, tokens_in
from siftline.ask.occurrences import Occurrences, occurrences
from siftline.ask.weights import Features, relative
from siftline.ask.word_index import WordIndex, rarity
from siftline.language.words import split_words
from siftline.records import Record

_USUAL_UNIT_LINES = 25
_LEAST_UNIT_LINES = 15
"""A shorter unit gains nothing more by being short, or the head of a class would beat its methods."""
_CALLERS = 5
_CALLED = re.compile(r"\b([A-Za-z_]\w{2,99}+)\(", re.ASCII)
_BRANCH = re.compile(
    r"\b(?:if|else|elif|elsif|unless|for|while|switch|match|case|when|catch|except|rescue)\b"
)
_COMMENT = re.compile(r'(?s)""".*?(?:"""|\Z)|/\*\*?\s.*?(?:\*/|\Z)|# [^\n]*|//[ /!][^\n]*|-- [^\n]*')
_NAMELESS_SHARE = 0.7
"""What lies between a file's symbols is mostly imports, which repeat words and answer nothing."""
_PHRASE_GAP = 3


class CutFile(NamedTuple):
    units: list[Record]
    text: str
    """The units, one after another."""
    starts: list[int]
    """The line of `text` at which each unit starts, from 0, and then the number of lines."""
    found: Occurrences
    words: Floats
    """For each unit, how well its text and its name match."""
    defines: Floats
    """For each unit, from 1 if it is what the question's title names down to 0."""

    def best_units(self) -> list[int]:
        order: list[int] = np.argsort(-self.words, kind="stable").tolist()
        return order

    def found_in(self, unit: int) -> Occurrences:
        """The occurrences in one unit, with lines counted from its start."""
        found = self.found.between(self.starts[unit], self.starts[unit + 1] - 1)
        return found._replace(lines=found.lines - self.starts[unit])


def term_weights(inquiry: Inquiry, rarities: Floats) -> Floats:
    """What each term is worth in a unit. They add up to 1, and the title has half of that."""
    views = inquiry.weights
    whole = rarities * (views["words"] + views["identifiers"] / 2)
    title = rarities * (views["title"] + views["title identifiers"] / 2)
    shares: Floats = (whole / max(whole.sum(), 1e-9) + title / max(title.sum(), 1e-9)) / 2
    return shares


def cut_file(inquiry: Inquiry, units: list[Record], weights: Floats) -> CutFile:
    text = "\n".join(unit["text"] for unit in units)
    heights = np.array([unit["text"].count("\n") + 1 for unit in units])
    starts = np.concatenate([[0], np.cumsum(heights)])
    found = occurrences(inquiry.terms, text)
    damping = 1.2 * (0.4 + 0.6 * np.maximum(heights, _LEAST_UNIT_LINES) / _USUAL_UNIT_LINES)
    words = found.scores(np.searchsorted(starts, found.lines, "right") - 1, damping, weights)
    symbols = [unit.get("symbol", "") for unit in units]
    named = occurrences(inquiry.terms, "\n".join(own_name(symbol) for symbol in symbols))
    words += named.scores(named.lines, np.zeros(len(units)), weights) / 2
    if any(symbols):
        words *= [1 if symbol else _NAMELESS_SHARE for symbol in symbols]
    seen: set[str] = set()
    defines = np.zeros(len(units))
    for at, symbol in enumerate(symbols):
        # A class is cut into several units, of which the first defines it.
        if own_name(symbol) in inquiry.title_identifiers and symbol not in seen:
            seen.add(symbol)
            owners = symbol.split(".")[:-1]
            defines[at] = 1 if inquiry.title_identifiers.issuperset(owners[-1:]) else 0.5
            if inquiry.name not in (None, own_name(symbol)):
                defines[at] /= 4
    words += defines * (2 if inquiry.name else 0.15)
    return CutFile(units, text, starts.tolist(), found, words, defines)


def own_name(symbol: str) -> str:
    return symbol.rpartition(".")[2].replace("\n", " ")


def text_features(inquiry: Inquiry, files: Sequence[CutFile], rarities: Floats) -> Features:
    """Features of whole files."""
    title = rarities * inquiry.weights["title"]
    return {
        "identifiers in code": _identifiers_in_code(inquiry, files),
        "title in best line": relative(np.array([_best_line(file, title) for file in files])),
        "defines the name": np.array([file.defines.max() if inquiry.name else 0.0 for file in files]),
        "phrases of title": _phrases(inquiry, files, rarities),
    }


def called_by_the_best(files: Sequence[CutFile], scores: Floats, index: WordIndex) -> Floats:
    """How far each file defines what the best units of the best files call.

    A question often names the front of an API, while the work is done one call further in.
    """
    belief = np.exp((scores - scores.max()) / 1.5)
    belief /= belief.sum()
    defined = [{own_name(unit.get("symbol", "")) for unit in file.units} for file in files]
    calls = [set(_CALLED.findall(file.units[file.best_units()[0]]["text"])) for file in files[:_CALLERS]]
    names = sorted(set().union(*calls) & set().union(*defined))
    terms = np.array(terms_of("".join(split_words(name)) for name in names), np.int64)
    worth = dict(zip(names, np.maximum(index.find(terms, Field.NAMES).holders, 1) ** -0.7, strict=True))
    shares = np.zeros(len(files))
    for caller, called in enumerate(calls):
        for at, own in enumerate(defined):
            if at != caller:
                shares[at] += belief[caller] * min(sum(worth[name] for name in sorted(called & own)), 2)
    return np.sqrt(shares)


def _best_line(file: CutFile, weights: Floats) -> float:
    return float(file.found.scores(file.found.lines, np.full(file.starts[-1], 0.3), weights).max())


def _identifiers_in_code(inquiry: Inquiry, files: Sequence[CutFile]) -> Floats:
    """Each of the question's identifiers is shared among the files that spell it so outside a comment."""
    shares = np.zeros(len(files))
    if inquiry.compound_identifiers:
        codes = (_COMMENT.sub(" ", file.text).encode(errors="replace") for file in files)
        names = {name.encode() for name in inquiry.compound_identifiers}
        held = [names.intersection(tokens_in(code)) for code in codes]
        holders = Counter(chain.from_iterable(held))
        shares += [math.fsum(1 / holders[name] for name in some) for some in held]
    return relative(shares, 1)


def branching(unit: Record) -> float:
    """How much a unit decides, from 0 to about 1. Faults are seldom in declarations and documentation."""
    return math.log1p(len(_BRANCH.findall(_COMMENT.sub(" ", unit["text"])))) / 3


def _phrases(inquiry: Inquiry, files: Sequence[CutFile], rarities: Floats) -> Floats:
    """BM25 of the title's neighbouring words, where they are near each other in the same order."""
    count = len(inquiry.terms)
    order = inquiry.title_order
    pairs = {first * count + second for first, second in pairwise(order.tolist()) if first != second}
    if not pairs:
        return np.zeros(len(files))
    phrases = np.array(sorted(pairs))
    is_in_title = np.bincount(order, minlength=count) > 0
    counts = np.zeros((len(files), len(phrases)))
    for row, file in zip(counts, files, strict=True):
        in_title = is_in_title[file.found.terms]
        terms, offsets = file.found.terms[in_title], file.found.offsets[in_title]
        near = (terms[:-1] * count + terms[1:])[np.diff(offsets) <= _PHRASE_GAP]
        nearest = np.minimum(np.searchsorted(phrases, near), len(phrases) - 1)
        row += np.bincount(nearest[phrases[nearest] == near], minlength=len(phrases))
    lengths = np.array([[len(file.text)] for file in files], float)
    saturated = counts / (counts + 0.5 + 0.7 * lengths / max(lengths.mean(), 1))
    worth = rarity((counts > 0).sum(axis=0), 3 * len(files)) * (
        rarities[phrases // count] + rarities[phrases % count]
    )
    return relative(saturated @ worth, 3)
