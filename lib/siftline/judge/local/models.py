"""Which models there are, and where they are kept.

A model is a name on huggingface.co, with `@REVISION` if need be, or a folder. It has `config.json`,
`tokenizer.json` and `model.safetensors`. On first use it is built into a folder of the cache, which is all
that is read later.
"""

import os
from hashlib import blake2b
from typing import NamedTuple

from siftline.cache import cache_path
from siftline.judge.local.model_files import CARD, SENTENCE_FILES, SOURCE_FILES, Source


class Models(NamedTuple):
    """The models for one group of languages, by their use."""

    embedding: str
    relevance: str
    entailment: str
    answering: str | None = None


ENGLISH = Models(
    "sentence-transformers/all-MiniLM-L6-v2",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "cross-encoder/nli-deberta-v3-xsmall",
    "cross-encoder/qnli-distilroberta-base",
)
MULTILINGUAL = Models(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
)
LARGE_ENTAILMENT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"

REVISIONS = {
    ENGLISH.embedding: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ENGLISH.relevance: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    ENGLISH.entailment: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    ENGLISH.answering: "7dd04ee0a6040c06fb381ad7edcb8585f4d937fd",
    MULTILINGUAL.embedding: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    MULTILINGUAL.relevance: "1427fd652930e4ba29e8149678df786c240d8825",
    MULTILINGUAL.entailment: "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    LARGE_ENTAILMENT: "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
}
"""The commit of each model that the weights and thresholds were fitted on."""

_FORMAT = 3


def source_of(model: str) -> Source:
    """A model of siftline's own is never taken from a folder that happens to have its name."""
    if model in REVISIONS:
        return Source(model, REVISIONS[model])
    if os.path.isdir(model):
        return Source(model, is_folder=True)
    name, _, revision = model.partition("@")
    return Source(name, revision or None)


def identity(model: str) -> str:
    """Changes whenever the model's results may, so it serves in the keys of caches."""
    source = source_of(model)
    facts: list[object] = [_FORMAT, source.name, source.revision]
    if source.is_folder:
        paths = [os.path.join(os.path.realpath(model), name) for name in SOURCE_FILES + SENTENCE_FILES]
        found = [(path, os.stat(path)) for path in paths if os.path.exists(path)]
        facts = [_FORMAT, *((path, status.st_size, status.st_ctime_ns) for path, status in found)]
    label = "".join(filter(str.isalnum, os.path.basename(os.path.abspath(source.name))))[:60]
    return f"{label}-{blake2b(ascii(facts).encode(), digest_size=8).hexdigest()}"


def built_folder(model: str) -> str:
    return cache_path("models", identity(model))


def is_ready(model: str) -> bool:
    """Whether the model can be used with no download."""
    return os.path.exists(os.path.join(built_folder(model), CARD))


def fetch(model: str) -> str:
    """Download and build the model unless that is done. Returns the built folder."""
    if not is_ready(model):
        # The hub's client and the graph's builder take half a second to import.
        from siftline.judge.local.install import install

        install(source_of(model), built_folder(model))
    return built_folder(model)
