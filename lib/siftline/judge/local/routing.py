"""Chooses the models for a text, by task, by language and by whether the text is code or prose."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from siftline.judge.local.claims import Part, claim_of, parts_of
from siftline.judge.local.models import ENGLISH, LARGE_ENTAILMENT, MULTILINGUAL, Models
from siftline.judge.local.wording import asks_one_fact, is_question, subject_of
from siftline.language.glossary import gloss
from siftline.language.kinds import is_document


class Route(NamedTuple):
    """The models for one text. The first compares vectors, and the others read both texts together."""

    embedding: str | None = None
    relevance: str | None = None
    entailment: str | None = None
    answering: str | None = None
    named: str | None = None
    """The user's model, whose kind is known once it is loaded."""


FOR_LOGS = Route(ENGLISH.embedding, entailment=LARGE_ENTAILMENT)

_TEXT_SUFFIXES = {
    *("", ".adoc", ".csv", ".eml", ".json", ".jsonl", ".log", ".markdown", ".md", ".mdx", ".ndjson"),
    *(".org", ".out", ".rst", ".srt", ".tex", ".text", ".tsv", ".txt", ".vtt"),
}
_CODE_SIGNS = re.compile(
    r"[A-Za-z_]\w\((?!s\))|[A-Za-z]_[A-Za-z]|\w::\w|\b(?:self|this)\.\w"
    r"|[\w\])] (?:[-+*/|:!=<>]?=|=>|->|&&|\|\|) |[{}][,;]?$|\);$|^\s*(?://|/\*|#include|#define|@\w+$)"
    r"|^\s*(?:def|class|import|return|raise|throw|await|const|func|fn|elif|except|break|continue)\b",
    re.MULTILINE,
)
_WORDS_PER_SIGN = 16
_LETTER = re.compile(r"[^\W\d_]")
_FOREIGN_LETTER = re.compile(r"[^\W\d_A-Za-z]")
# German, French, Spanish, Portuguese, Italian and Dutch can go for a whole question without an accent.
_FUNCTION_WORDS = """
cual como dans das dem den der des die donde dove du een ein eine el est het ist la las le les los nach
onde pour que qui se sont una und une von waar werden wie wird wo worden wordt
"""
_FOREIGN_WORDS = frozenset(_FUNCTION_WORDS.split())


@lru_cache(maxsize=64)
def genre_of(path: str | None, profile: str) -> str:
    """One of "code", "prose", and "any" when only the text itself can tell."""
    if profile in ("docs", "memory"):
        return "prose"
    suffix = os.path.splitext(path or "")[1].lower()
    by_name = profile == "auto" and suffix not in _TEXT_SUFFIXES and not suffix[1:].isdigit()
    return "code" if profile == "code" or by_name else "any"


def profile_of(path: str, profile: str) -> str:
    """The profile in effect for a file: `auto` takes a hint from its extension."""
    if profile != "auto":
        return profile
    if is_document(path):
        return "docs"
    return "code" if genre_of(path, profile) == "code" else "generic"


def looks_like_code(text: str) -> bool:
    head = text[:2000]
    return len(_CODE_SIGNS.findall(head)) * _WORDS_PER_SIGN >= len(head.split())


def is_foreign(text: str, share: float = 0.3) -> bool:
    """Whether that share of the letters is outside the English alphabet."""
    return not text.isascii() and len(_FOREIGN_LETTER.findall(text)) > share * len(_LETTER.findall(text))


@lru_cache(maxsize=64)
def models_for(condition: str) -> Models:
    foreign_words = _FOREIGN_WORDS.intersection(condition.lower().split())
    return MULTILINGUAL if is_foreign(condition, share=0.03) or len(foreign_words) > 1 else ENGLISH


def routes(
    condition: str, task: str, text: str, genre: str, named: str | None = None
) -> list[tuple[Route, Part]]:
    """The models for each part of the condition. There is none for a text with no words, such as a `}`."""
    if not any(map(str.isalnum, text)):
        return []
    code = genre == "code" or (genre == "any" and looks_like_code(text))
    if code and task != "filter":
        return [(_route(condition, "search", text, "code", named), Part(condition))]
    genre = "log" if genre == "log" else "prose"
    return [
        (_route(part.condition, _task_for(part, task), text, genre, named), part)
        for part in parts_of(condition)
    ]


def _task_for(part: Part, task: str) -> str:
    if part.denied or (task == "auto" and claim_of(part.condition).is_test):
        return "filter"
    return task


def _route(condition: str, task: str, text: str, genre: str, named: str | None) -> Route:
    if named:
        return Route(named=named)
    foreign = is_foreign(text)
    models = MULTILINGUAL if foreign else models_for(condition)
    if genre == "log" and models is ENGLISH:
        return FOR_LOGS
    if task == "filter":
        return Route(models.embedding, entailment=models.entailment)
    code = genre == "code"
    if not code and is_question(condition):
        # A whole page is close in subject to a question of fact, and only one sentence answers it.
        embedding = None if asks_one_fact(condition) else models.embedding
        return Route(embedding, models.relevance, answering=models.answering)
    glossed = gloss(subject_of(condition))
    if glossed.is_enough and not foreign:
        models = models_for(glossed.english)
    # Relevance models know which passage answers a question, but miss paraphrases of a mere topic.
    return Route(models.embedding, None if code else models.relevance)
