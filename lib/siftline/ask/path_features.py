"""What their paths say of some files: their kinds, their names, and how they stand to each other."""

import os
import re
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from siftline.ask.fields import Field
from siftline.ask.inquiry import Inquiry
from siftline.ask.lexicon import Floats, Integers, terms_of
from siftline.ask.weights import Features, relative
from siftline.ask.word_index import WordIndex
from siftline.language.kinds import kinds_of, outside_prefix
from siftline.language.words import split_words

_STANDS_FOR_FOLDER = ("__init__", "index", "mod")
_COMPILED = re.compile(r"\.(?:[cm]?js|d\.[cm]?ts)$")


class PathFacts(NamedTuple):
    kinds: tuple[str, ...]
    is_named_test: bool
    """A folder named `test` may hold a library's tools for testing, but a file named so is surely a test."""
    module: tuple[str, ...]
    """Its folders and its name without the suffix. A file such as `__init__.py` goes by its folder."""
    name_terms: list[int]
    whole_name: int
    parent_terms: list[int]
    path_terms: set[int]


def path_facts(index: WordIndex, files: Integers) -> list[PathFacts]:
    paths = [index.paths[at] for at in files]
    is_outside = any(path.startswith(("/", "../")) for path in paths)
    prefix = outside_prefix(index.paths) if is_outside else ""
    facts = [_facts_of(path.removeprefix(prefix)) for path in paths]
    compiled = _compiled(paths, index.paths)
    for at, (each, says_so) in enumerate(zip(facts, index.is_generated[files].tolist(), strict=True)):
        if (says_so or paths[at] in compiled) and "generated" not in each.kinds:
            facts[at] = each._replace(kinds=(*each.kinds, "generated"))
    return facts


@lru_cache(maxsize=10_000)
def _facts_of(path: str) -> PathFacts:
    *folders, name = path.split("/")
    stem = name.partition(".")[0] or name
    module = tuple(folders) if folders and stem in _STANDS_FOR_FOLDER else (*folders, stem)
    words = split_words(module[-1])
    *name_terms, whole_name = terms_of([*words, "".join(words)])
    parent_terms, folder_terms = _folder_terms(module[:-1])
    kinds = tuple(kinds_of(path))
    is_named_test = "test" in kinds and "test" in kinds_of(name)
    return PathFacts(
        kinds, is_named_test, module, name_terms, whole_name, parent_terms, {*folder_terms, *name_terms}
    )


@lru_cache(maxsize=2000)
def _folder_terms(folders: tuple[str, ...]) -> tuple[list[int], list[int]]:
    """Those of the last folder, and those of all."""
    return terms_of(split_words(" ".join(folders[-1:]))), terms_of(split_words(" ".join(folders)))


def _compiled(paths: list[str], every_path: list[str]) -> set[str]:
    """The JavaScript and declarations among the paths that a TypeScript compiler seems to have written."""
    suspects = {path: _COMPILED.sub("", path) for path in paths if _COMPILED.search(path)}
    present = set(every_path) if suspects else set()
    return {
        path
        for path, stem in suspects.items()
        if f"{stem}.ts" in present or (f"{stem}.d.ts" in present and f"{stem}.js" in present)
    }


def is_other_kind(inquiry: Inquiry, kinds: Collection[str]) -> bool:
    """Whether a file is not of the kind that is asked for, which is source unless the question says."""
    if not inquiry.wanted:
        return bool(kinds)
    return "generated" in kinds or "vendored" in kinds or set(inquiry.wanted).isdisjoint(kinds)


def kind_features(inquiry: Inquiry, facts: list[PathFacts]) -> Features:
    """Their weights are fitted on questions about source, and serve for whichever kind is asked for."""
    named_test = np.array([each.is_named_test for each in facts], float)
    return {
        "other kind": np.array([is_other_kind(inquiry, each.kinds) for each in facts], float),
        "other kind by name": 1 - named_test if "test" in inquiry.wanted else named_test,
    }


def name_features(inquiry: Inquiry, paths: list[str], facts: list[PathFacts], rarities: Floats) -> Features:
    terms = inquiry.terms.tolist()
    present = dict(zip(terms, np.minimum(inquiry.weights["words"], 1).tolist(), strict=True))
    worth = dict(zip(terms, (inquiry.weights["title"] * rarities).tolist(), strict=True))
    names = set(inquiry.terms[inquiry.weights["compounds"] + inquiry.weights["identifiers"] > 0].tolist())
    mentioned = {pair for parts in inquiry.paths for pair in pairwise(parts)}

    def share(some: list[int]) -> float:
        return float(sum(present.get(term, 0) for term in some) / (len(some) or 1))

    def is_mentioned(path: str, module: tuple[str, ...]) -> bool:
        return module[-2:] in mentioned or tuple(os.path.basename(path).split(".")[-2:]) in mentioned

    endings = [tuple(path.split("/")[-2:]) for path in paths]
    ours = set(endings)
    innermost = next((frame for frame in reversed(inquiry.frames) if frame in ours), None)
    return {
        "raised the error": np.array([ending == innermost for ending in endings], float),
        "whole file name in words": np.array(
            [min((present.get(t, 0) for t in f.name_terms), default=0) for f in facts]
        ),
        "file name is an identifier": np.array([each.whole_name in names for each in facts], float),
        "folder in words": np.array([share(each.parent_terms) for each in facts]),
        "title in path": relative(np.array([sum(worth.get(t, 0.0) for t in f.path_terms) for f in facts]), 1),
        "path mentioned": np.array(
            [is_mentioned(p, f.module) for p, f in zip(paths, facts, strict=True)], float
        ),
    }


def link_features(index: WordIndex, files: Integers, facts: list[PathFacts], scores: Floats) -> Features:
    """How far the files that score best so far import each file, and share its folder."""
    belief = np.exp((scores - scores.max()) / 2)
    belief /= belief.sum()
    names, name_of = np.unique([each.whole_name for each in facts], return_inverse=True)
    importers = index.sum_over_holders(index.find(names, Field.IMPORTS), files, belief)
    folders = np.unique(["/".join(each.module[:-1]) for each in facts], return_inverse=True)[1]
    return {
        "imported by the best": np.sqrt(importers)[name_of],
        "beside the best": np.sqrt(np.maximum(np.bincount(folders, belief)[folders] - belief, 0)),
    }
