"""The files of a model, as it is published and as it is built."""

from typing import NamedTuple

CONFIG, TOKENIZER, WEIGHTS = SOURCE_FILES = ("config.json", "tokenizer.json", "model.safetensors")
POOLING, SENTENCE_CONFIG = SENTENCE_FILES = ("1_Pooling/config.json", "sentence_bert_config.json")
"""A model of sentence vectors may have these too, and gives other vectors without them."""

GRAPH = "model.onnx"
CARD = "card.json"
"""Holds `kind` ("embedding", "relevance" or "entailment"), `window` and `labels`."""


class Source(NamedTuple):
    name: str
    revision: str | None = None
    is_folder: bool = False
