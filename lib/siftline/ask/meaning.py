"""Has the local judge say how near in meaning some texts are to a question."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Thread

import numpy as np

from siftline.ask.lexicon import Floats
from siftline.errors import SiftlineError
from siftline.judge import Question, Selection, judge
from siftline.judge.local import models
from siftline.judge.local.models import ENGLISH, MULTILINGUAL
from siftline.judge.local.routing import is_foreign, models_for
from siftline.judge.on_device import LocalBackend
from siftline.language.glossary import gloss
from siftline.language.words import split_words
from siftline.records import Record

UNRELATED = 0.2
"""At about this cosine, texts have nothing to do with each other."""

_UNIT_CHARS = 240
_CLOSEST_SCORE = 1e-4


def model_for(gist: str) -> str:
    glossed = gloss(gist)
    return models_for(glossed.english if glossed.is_enough else gist).embedding


class Meaning:
    """With `download` off and the model not on disk, `is_ready` is false and every text is `UNRELATED`."""

    def __init__(self, gist: str, *, download: bool, cache: bool) -> None:
        self._gist = gist.encode(errors="replace").decode()
        self._download = download
        self._cache = cache
        self.model = model_for(gist)
        self.is_ready = download or models.is_ready(self.model)

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Load the model on another core meanwhile. The thread ends with the block, so that we can fork."""

        def load() -> None:
            # A failure comes again when the texts are judged, and is reported then.
            with suppress(SiftlineError):
                self.cosines([f"{self._gist}\n."])

        thread = Thread(target=load)
        if models.is_ready(self.model):
            thread.start()
        try:
            yield
        finally:
            if thread.ident:
                thread.join()

    def cosines(self, texts: Sequence[str]) -> Floats:
        """Each text has two lines or more, as a digest does."""
        if not self.is_ready or not texts:
            return np.full(len(texts), UNRELATED)
        model, english = self.model, gloss(self._gist).english
        # A question in the language of the tree's own comments and documents is best read untranslated.
        is_native = english != self._gist and any(map(is_foreign, texts))
        if is_native and (self._download or models.is_ready(MULTILINGUAL.embedding)):
            model = MULTILINGUAL.embedding
        condition = " ".join(split_words(english)) if model == ENGLISH.embedding else self._gist
        judged = judge(
            ({"type": "span", "text": text} for text in texts),
            Question([condition or self._gist], "search", "code"),
            LocalBackend(model, cache=self._cache),
            Selection(keep_all=True),
        )
        return np.array([_cosine(span["score"]) for span in judged if span["type"] == "span"])


def _cosine(score: float) -> float:
    """The judge's score for a block of code is a logistic function of the cosine, which this undoes."""
    score = min(max(score, _CLOSEST_SCORE), 1 - _CLOSEST_SCORE)
    return 0.36 + math.log(score / (1 - score)) / 10


def unit_digest(span: Record) -> str:
    """What the judge reads of a unit: its names and its start, where the signature and the summary are."""
    file_name = os.path.splitext(os.path.basename(span.get("path", "")))[0]
    names = [word for word in split_words(file_name) if len(word) > 2 and word.isalpha()]
    heading = " ".join([*names, *split_words(span.get("symbol", ""))])[:_UNIT_CHARS] or "code"
    return f"{heading}\n{' '.join(span['text'][: 6 * _UNIT_CHARS].split())[:_UNIT_CHARS] or '.'}"
