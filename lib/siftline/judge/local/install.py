"""Downloads a model and builds it. The built folder appears whole or not at all."""

import json
import logging
import os
import shutil
import sys
from contextlib import suppress
from typing import Any

from filelock import FileLock
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tqdm.auto import tqdm

from siftline.cache import cache_dir
from siftline.errors import SiftlineError
from siftline.judge.local.graph import MODEL_TYPES, write_graph
from siftline.judge.local.models import CARD, SOURCE_FILES, built_folder, is_ready
from siftline.text import printable

_MAX_WINDOW = 256
_POOLING, _SENTENCE_CONFIG = "1_Pooling/config.json", "sentence_bert_config.json"


class _NoBar(tqdm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **options: Any) -> None:
        options.pop("name", None)
        super().__init__(*args, **{**options, "disable": True})


def install(model: str) -> None:
    target = built_folder(model)
    draft = target + ".draft"
    cache_dir("models")
    with FileLock(target + ".lock"):
        if is_ready(model):
            return
        source = model if os.path.isdir(model) else _download(model)
        for folder in (draft, target):
            shutil.rmtree(folder, ignore_errors=True)
        try:
            os.mkdir(draft)
            _build(source, draft)
            os.rename(draft, target)
        except (KeyError, TypeError, ValueError, AttributeError, SafetensorError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise SiftlineError("model_unsupported", f"cannot use the model {model}: {cause}") from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _download(model: str) -> str:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    if model.startswith((".", "/", "~")):
        raise SiftlineError("model_unavailable", f"there is no folder {model} to read a model from")
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    patterns = [*SOURCE_FILES, _POOLING, _SENTENCE_CONFIG]
    with suppress(LocalEntryNotFoundError, ValueError):
        folder = snapshot_download(model, allow_patterns=patterns, local_files_only=True)
        if all(os.path.exists(os.path.join(folder, name)) for name in SOURCE_FILES):
            return folder
    try:
        size = hf_hub_download(model, SOURCE_FILES[-1], dry_run=True).file_size or 0
        notice = f"downloading the model {model} ({size / 1e6:.0f} MB); this is done once"
        sys.stderr.write(f"{os.path.basename(sys.argv[0])}: {printable(notice)}\n")
        # On this thread the large file has a bar of its own, and Ctrl-C stops it at once.
        hf_hub_download(model, SOURCE_FILES[-1])
        return snapshot_download(model, allow_patterns=patterns, tqdm_class=_NoBar)
    except Exception as error:  # The hub's client passes on the errors of several HTTP libraries.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        message = (
            f"cannot download the model {model}: {cause}; check the name and the network, or give a folder"
        )
        raise SiftlineError("model_unavailable", message) from None


def _settings(source: str, name: str) -> Any:
    with suppress(FileNotFoundError), open(os.path.join(source, name), "rb") as file:
        return json.load(file)
    return {}


def _build(source: str, draft: str) -> None:
    for name in SOURCE_FILES:
        if not os.path.isfile(os.path.join(source, name)):
            raise KeyError(name)
    config = _settings(source, "config.json")
    kind, labels = _kind(config)
    sentences = _settings(source, _SENTENCE_CONFIG).get("max_seq_length") or _MAX_WINDOW
    window = min(_MAX_WINDOW, sentences, config["max_position_embeddings"] - 2)
    pooling = "first" if _settings(source, _POOLING).get("pooling_mode_cls_token") else "mean"
    weights = load_file(os.path.join(source, "model.safetensors"))
    graph = os.path.join(draft, "model.onnx")
    write_graph(config, weights, pooling if kind == "embedding" else "logits", window, graph)
    shutil.copyfile(os.path.join(source, "tokenizer.json"), os.path.join(draft, "tokenizer.json"))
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
