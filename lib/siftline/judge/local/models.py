"""Where models come from and where they are kept.

A model is a name on huggingface.co or a folder, with `config.json`, `tokenizer.json` and
`model.safetensors`. On first use it is built into a folder of the cache, which is all that is read later.
"""

import os
from hashlib import blake2b

from siftline.cache import cache_path

_FORMAT = 2
SOURCE_FILES = ("config.json", "tokenizer.json", "model.safetensors")
CARD = "card.json"
"""Holds `kind` ("embedding", "relevance" or "entailment"), `window` and `labels`."""


def identity(model: str) -> str:
    """Changes whenever the model's results may, so it serves in the keys of caches."""
    facts = [_FORMAT, model]
    if os.path.isdir(model):
        paths = [os.path.join(os.path.realpath(model), name) for name in SOURCE_FILES]
        found = [(path, os.stat(path)) for path in paths if os.path.exists(path)]
        facts[1] = [(path, status.st_size, status.st_ctime_ns) for path, status in found]
    label = "".join(filter(str.isalnum, os.path.basename(os.path.abspath(model))))[:60]
    return f"{label}-{blake2b(ascii(facts).encode(), digest_size=8).hexdigest()}"


def built_folder(model: str) -> str:
    return cache_path("models", identity(model))


def is_ready(model: str) -> bool:
    """Whether the model can be used with no download."""
    return os.path.exists(os.path.join(built_folder(model), CARD))


def fetch(model: str) -> str:
    """Download and build the model unless that is done. Returns the built folder."""
    if not is_ready(model):
        from siftline.judge.local.install import install

        install(model)
    return built_folder(model)
