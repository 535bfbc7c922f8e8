"""Answers a question about a tree. In: `file`. Out: the best `span`s, with `score` and `reasons`.

It narrows in steps, each slower and wiser than the last: `survey` counts the question's words in every
file, `chunk` cuts the best files into symbols, `shortlist` ranks those by words, and the local judge reads
the best of them. What the judge did not read is counted in the summary.
"""

from collections.abc import Generator, Iterable, Iterator, Sequence

from siftline.ask.shortlist import Candidate, digest, ranked, shortlist
from siftline.ask.survey import Surveyed, survey
from siftline.chunk import Chunking, chunk
from siftline.errors import SiftlineError
from siftline.judge.local import models
from siftline.judge.local.judging import LocalJudge, Passage
from siftline.judge.local.models import ENGLISH, MULTILINGUAL
from siftline.judge.local.routing import is_foreign, models_for
from siftline.language.glossary import gloss
from siftline.rank.bm25 import Terms
from siftline.records import (
    STDIN,
    Files,
    Item,
    Record,
    batch_files,
    batches,
    diagnostic,
    stage,
    summary,
    unbatch,
)
from siftline.tree import HERE, Tree

__all__ = ["ask", "equivalent_stages", "fetch_models"]

MAX_QUESTION = 1000
_BYTES_A_RESULT = 45_000
_MOST_FILES_A_RESULT = 50
_UNIT = Chunking(unit="symbol", max_chars=40_000)


def fetch_models(question: str = "") -> None:
    """Download what the question needs. Safe to call from several threads or processes at once."""
    models.fetch(_model_for(question))


def equivalent_stages(question: str, top: int = 10) -> list[list[str]]:
    """The commands between `walk` and `render` that give the same answer."""
    return [["rank", f"--ask={question}", "--top", str(top)]]


@stage
def ask(
    source: Iterable[Item],
    question: str,
    *,
    top: int = 10,
    tree: Tree = HERE,
    download: bool = True,
    cache: bool = True,
) -> Generator[Item, None, None]:
    """With `download` off and the model not on disk, the answer is from words alone, and a `model_not_ready`
    diagnostic says so. `fetch_models` then gets the model.
    """
    if not any(map(str.isalnum, question)) or len(question) > MAX_QUESTION:
        raise SiftlineError("usage", f"a question needs some words, and at most {MAX_QUESTION:,} characters")
    paths: list[str] = []
    for item in batches(source):
        if isinstance(item, Files):
            paths += item.paths()
            continue
        for record in unbatch([item]):
            if record["type"] == "stdin" or record.get("path") == STDIN:
                raise SiftlineError("usage", "a question is asked of files; for piped text, use intentgrep")
            if record["type"] == "file":
                paths.append(record["path"])
            elif record["type"] != "dir":
                yield record
    paths = list(dict.fromkeys(paths))

    model = _model_for(question)
    can_judge = download or models.is_ready(model)
    english = gloss(question).english
    words = question
    if can_judge and model == MULTILINGUAL.embedding:
        from siftline.ask.vocabulary import nearest_words

        words = " ".join([question, *nearest_words(question, paths, tree, cache)])
    files, skipped = survey(paths, Terms(words), tree)
    yield from skipped
    opened = list(_worth_opening(files, top))
    units: list[Record] = []
    for record in chunk(batch_files(file.path for file in opened), _UNIT, tree=tree):
        if record["type"] == "span":
            units.append(record)
        elif record["type"] == "diagnostic":
            yield record
    candidates = shortlist(words, units, opened, top)

    if can_judge:
        texts = [digest(candidate.span) for candidate in candidates]
        # A question in the language of the tree's own comments and documents is best read untranslated.
        native = english != question and any(map(is_foreign, texts))
        if native and (download or models.is_ready(MULTILINGUAL.embedding)):
            model = MULTILINGUAL.embedding
        query = english if model == ENGLISH.embedding else question
        candidates = _judged(LocalJudge(model, cache=cache), query, candidates, texts)
    else:
        message = f"ranked by words alone, since the model {model} is not on disk yet"
        yield diagnostic("warning", "model_not_ready", message)
    yield from ranked(candidates)[:top]
    judged = len(candidates) if can_judge else 0
    unopened = len(files) - len(opened)
    unjudged = len(units) - judged + unopened
    yield summary("ask", files=len(files), judged=judged, unjudged=unjudged, unjudged_files=unopened)


def _model_for(question: str) -> str:
    glossed = gloss(question)
    return models_for(glossed.english if glossed.is_enough else question).embedding


def _worth_opening(files: Sequence[Surveyed], top: int) -> Iterator[Surveyed]:
    """A file for each result wanted, and more while they are small."""
    wanted = max(top, 10)
    spent = 0
    for count, file in enumerate(files[: wanted * _MOST_FILES_A_RESULT]):
        if count >= wanted and spent > wanted * _BYTES_A_RESULT:
            return
        spent += file.size
        yield file


def _judged(judge: LocalJudge, query: str, candidates: list[Candidate], texts: list[str]) -> list[Candidate]:
    scores = judge.score(query, "search", [Passage(text) for text in texts], "code")
    return [one._replace(meaning=score) for one, score in zip(candidates, scores, strict=True)]
