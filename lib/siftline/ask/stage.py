"""The stage that answers a question: a composition of the word index, `chunk`, `judge` and `rank`."""

import time
from collections.abc import Callable, Generator, Iterable
from itertools import chain, islice
from typing import Any, NamedTuple, cast

from siftline.ask.answers import WEAK, Answer, folded, has_good_answer, verdict, with_focus
from siftline.ask.best_files import BestFiles
from siftline.ask.given_spans import score_spans
from siftline.ask.inquiry import Inquiry
from siftline.ask.lexicon import Floats
from siftline.ask.meaning import Meaning, model_for
from siftline.ask.shortlist import shortlist
from siftline.ask.weights import Weights, fitted_weights
from siftline.ask.word_cache import Progress, word_index
from siftline.ask.word_index import WordIndex
from siftline.checks import check_count
from siftline.chunk import Chunking, chunk
from siftline.errors import usage_error
from siftline.judge.local import models
from siftline.rank import rank
from siftline.records import STDIN, Files, Item, Record, batches, diagnostic, stage, summary, unbatch
from siftline.tree import HERE, Tree

MAX_QUESTION = 100_000
_QUIET_SECONDS = 3.0
_UNIT = Chunking(unit="symbol", max_chars=40_000)


class _Input(NamedTuple):
    paths: list[str]
    files: dict[str, Record]
    """The records of the files that did not come in batches, since they may have further keys."""
    spans: list[Record]
    others: list[Record]


def fetch_models(question: str = "") -> None:
    """Download what the question needs. Safe to call from several threads or processes at once."""
    models.fetch(model_for(Inquiry(question).gist))


def prepare(source: Iterable[Item], *, tree: Tree = HERE, progress: Progress | None = None) -> int:
    """Store the words of the files, so that the first question need not. Gives the number of text files."""
    given = _by_type(source)
    return len(word_index(given.paths, _tree_of(given, tree), progress=progress)[0].paths)


@stage
def ask(
    source: Iterable[Item],
    question: str,
    *,
    top: int = 10,
    tree: Tree = HERE,
    download: bool = True,
    cache: bool = True,
    weights: Weights | None = None,
    say: Callable[[str], None] | None = None,
) -> Generator[Item, None, None]:
    """The best `top` symbols of the files, or of the spans. A longer list only adds to the end of a shorter.

    With `download` off and the model not on disk, the answer is from words alone, and a `model_not_ready`
    diagnostic says so. `fetch_models` then gets the model. With `cache` off, nothing is stored.
    `say` is told now and then how far a long reading of the files has come.
    """
    _check(question)
    check_count("top", top)
    given = _by_type(source)
    yield from given.others
    tree = _tree_of(given, tree)
    weights = weights or fitted_weights()
    index, skipped = word_index(given.paths, tree, cache=cache, progress=say and _telling(say))
    yield from (record.copy() for record in skipped)

    inquiry = Inquiry(question)
    meaning = Meaning(inquiry.gist, download=download, cache=cache)
    if not meaning.is_ready:
        message = f"ranked by words alone, since the model {meaning.model} is not on disk yet"
        yield diagnostic("warning", "model_not_ready", message)
    if index.paths:
        inquiry = _translated(inquiry, question, index, tree, meaning, cache)

    problems: list[Record] = []
    units: dict[str, list[Record]] = {}

    def cutter(paths: list[str]) -> dict[str, list[Record]]:
        units.update({path: [] for path in paths})
        files = (given.files.get(path) or Record(type="file", path=path) for path in paths)
        for record in chunk(files, _UNIT, tree=tree):
            if record["type"] == "span":
                units[record["path"]].append(record)
            elif record["type"] == "diagnostic":
                problems.append(record)
        return units

    answers: list[Answer] = []
    later: Iterable[Answer] = ()
    if index.paths:
        with meaning.loading():
            best = BestFiles(inquiry, index, shortlist(inquiry, index, weights), cutter)
        answers, worth = best.answers(meaning, weights), best.term_weights
        later = best.runners_up(min((answer.score for answer in answers), default=0))
    if given.spans:
        answers, worth = score_spans(inquiry, given.spans + [each.span for each in answers], meaning, weights)
        later = ()

    spans = _listed(answers, later, inquiry, worth, top) if answers else []
    yield from problems
    if top and (index.paths or given.spans) and (not spans or WEAK in spans[0]["reasons"]):
        nearest = "; these are only the nearest" if spans else ""
        yield diagnostic("warning", "no_good_answer", f"nothing is a good answer to the question{nearest}")
    yield from spans
    judged, uncut = sum(answer.cosine is not None for answer in answers), len(index.paths) - len(units)
    unjudged = sum(map(len, units.values())) + len(given.spans) + uncut - judged
    yield summary("ask", files=len(index.paths), judged=judged, unjudged=unjudged, unjudged_files=uncut)


def _telling(say: Callable[[str], None]) -> Progress:
    """It speaks each time that the wait has doubled."""
    started, due = time.monotonic(), _QUIET_SECONDS

    def progress(done: int, total: int) -> None:
        nonlocal due
        if (waited := time.monotonic() - started) >= due and done < total:
            due = 2 * waited
            say(f"storing the words of {total:,} files, which later questions reuse: {done / total:.0%}")

    return progress


def _translated(
    inquiry: Inquiry, question: str, index: WordIndex, tree: Tree, meaning: Meaning, cache: bool
) -> Inquiry:
    """A question in another language than English is read again, with what the tree can tell of its words."""
    guesses: list[str] = []
    if meaning.is_ready and meaning.model == models.MULTILINGUAL.embedding:
        from siftline.ask.vocabulary import nearest_words

        guesses = nearest_words(inquiry.title, index.paths, tree, cache)
    if not guesses and not inquiry.foreign_words:
        return inquiry
    return Inquiry(question, guesses, index.lacking(inquiry.foreign_words))


def _listed(
    answers: list[Answer], later: Iterable[Answer], inquiry: Inquiry, worth: Floats, top: int
) -> list[Record]:
    """The judged answers in order and then the later ones, without copies and those that are unrelated."""
    notes = [] if has_good_answer(answers, inquiry, worth) else [WEAK]

    # Picking lines takes time, so each span carries its answer until it is known to be listed.
    def ranked(some: Iterable[Answer]) -> list[Record]:
        related = list(filter(Answer.is_related, some))
        verdicts = [verdict(answer, inquiry, worth, notes) for answer in related]
        spans = [cast(Record, {**answer.span, "_answer": answer}) for answer in related]
        return [record for record in rank(spans, profile=lambda _: verdicts) if record["type"] == "span"]

    distinct = folded(ranked(answers), chain.from_iterable(ranked([answer]) for answer in later))
    listed = cast(list[dict[str, Any]], list(islice(distinct, top)))
    return [with_focus(span.pop("_answer")._replace(span=span), worth) for span in listed]


def _check(question: str) -> None:
    if len(question) > MAX_QUESTION:
        limit = f"over the limit of {MAX_QUESTION:,}; shorten it"
        raise usage_error(f"the question has {len(question):,} characters, {limit}")
    if not any(map(str.isalnum, question)):
        raise usage_error("a question needs some words")


def _by_type(source: Iterable[Item]) -> _Input:
    given = _Input([], {}, [], [])
    for item in batches(source):
        if isinstance(item, Files):
            given.paths.extend(item.paths())
            continue
        for record in unbatch([item]):
            if record["type"] == "stdin" or (record["type"] == "file" and record["path"] == STDIN):
                raise usage_error("a question is asked of files; for piped text, use intentgrep")
            if record["type"] == "file":
                given.paths.append(record["path"])
                given.files[record["path"]] = record
            elif record["type"] == "span":
                given.spans.append(record)
            elif record["type"] != "dir":
                given.others.append(record)
    return given._replace(paths=list(dict.fromkeys(given.paths)))


def _tree_of(given: _Input, tree: Tree) -> Tree:
    """The tree that the files came from, going by their `commit` and `encoding` keys."""
    commits = {record.get("commit") for record in given.files.values()}
    if len(commits) > 1:
        raise usage_error("a question is asked of one revision, but these files are from several")
    tree = tree.of(Record(type="file", commit=commit)) if commits and (commit := commits.pop()) else tree
    named = {path: record["encoding"] for path, record in given.files.items() if "encoding" in record}
    before = tree
    return tree.with_encoding(lambda path: named.get(path) or before.encoding(path)) if named else tree
