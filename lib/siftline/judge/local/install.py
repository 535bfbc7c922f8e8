"""Downloads a model and builds it. The built folder appears whole or not at all."""

import json
import os
import shutil
from contextlib import suppress
from typing import Any

from filelock import FileLock
from safetensors import SafetensorError
from safetensors.numpy import load_file

from siftline.cache import cache_dir
from siftline.errors import SiftlineError
from siftline.judge.local.download import download
from siftline.judge.local.graph import MODEL_TYPES, write_graph
from siftline.judge.local.model_files import (
    CARD,
    CONFIG,
    GRAPH,
    POOLING,
    SENTENCE_CONFIG,
    SENTENCE_FILES,
    SOURCE_FILES,
    TOKENIZER,
    WEIGHTS,
    Source,
)

_MAX_WINDOW = 256


def install(source: Source, target: str) -> None:
    draft = target + ".draft"
    cache_dir("models")
    with FileLock(target + ".lock"):
        if os.path.exists(os.path.join(target, CARD)):
            return
        for folder in (draft, target):
            shutil.rmtree(folder, ignore_errors=True)
        try:
            folder = source.name if source.is_folder else _download_whole(source)
            os.mkdir(draft)
            _build(folder, draft)
            os.rename(draft, target)
        except (KeyError, TypeError, ValueError, AttributeError, SafetensorError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise SiftlineError("model_unsupported", f"cannot use the model {source.name}: {cause}") from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _download_whole(source: Source) -> str:
    """The folder in the hub's cache, once it holds every file that counts, all from one commit."""
    if source.name.startswith((".", "/", "~")):
        raise SiftlineError("model_unavailable", f"there is no folder {source.name} to read a model from")
    folder = os.path.dirname(str(download(source, CONFIG)))
    # The cache names the folder after the commit.
    source = source._replace(revision=os.path.basename(folder))
    kind, _ = _kind(_settings(folder, CONFIG))
    if kind == "embedding":
        for name in SENTENCE_FILES:
            download(source, name, optional=True)
    download(source, TOKENIZER)
    download(source, WEIGHTS)
    return folder


def _settings(source: str, name: str) -> Any:
    with suppress(FileNotFoundError), open(os.path.join(source, name), "rb") as file:
        return json.load(file)
    return {}


def _build(source: str, draft: str) -> None:
    # sentence-transformers lists a model's parts in modules.json.
    is_pooled = any(part["path"] == os.path.dirname(POOLING) for part in _settings(source, "modules.json"))
    for name in [*SOURCE_FILES, POOLING] if is_pooled else SOURCE_FILES:
        if not os.path.isfile(os.path.join(source, name)):
            raise KeyError(name)
    config = _settings(source, CONFIG)
    kind, labels = _kind(config)
    sentences = _settings(source, SENTENCE_CONFIG).get("max_seq_length") or _MAX_WINDOW
    window = min(_MAX_WINDOW, sentences, config["max_position_embeddings"] - 2)
    pooling = "first" if _settings(source, POOLING).get("pooling_mode_cls_token") else "mean"
    weights = load_file(os.path.join(source, WEIGHTS))
    graph = os.path.join(draft, GRAPH)
    write_graph(config, weights, pooling if kind == "embedding" else "logits", window, graph)
    shutil.copyfile(os.path.join(source, TOKENIZER), os.path.join(draft, TOKENIZER))
    with open(os.path.join(draft, CARD), "w") as card:
        json.dump({"kind": kind, "window": window, "labels": labels}, card)


def _kind(config: dict[str, Any]) -> tuple[str, list[str]]:
    """What the model's output means. Raises ValueError for a model that the graph would get wrong."""
    family = config["model_type"]
    if family not in MODEL_TYPES:
        raise ValueError(f"its type is {family}, and not one of {', '.join(MODEL_TYPES)}")
    needed: dict[str, Any] = {
        "hidden_act": "gelu",
        "position_embedding_type": "absolute",
        "conv_kernel_size": 0,
    }
    for key, value in needed.items():
        if config.get(key, value) != value:
            raise ValueError(f"its {key} is not {value}")
    if family == "deberta-v2" and not config.get("share_att_key"):
        raise ValueError("of the DeBERTa models, only version 3 is supported")
    if not any(name.endswith("ForSequenceClassification") for name in config.get("architectures") or ()):
        return "embedding", []
    names = config["id2label"]
    labels = [names[str(at)].lower() for at in range(len(names))]
    if len(labels) > 1 and "entailment" not in labels:
        raise ValueError("a classifier must have one output, or one labelled entailment")
    return "entailment" if len(labels) > 1 else "relevance", labels
