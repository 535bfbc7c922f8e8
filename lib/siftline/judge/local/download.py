"""Gets a model's files from the hub. This is the only use that the local judge makes of the network."""

import logging
import os
import sys

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import (
    GatedRepoError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils.tqdm import disable_progress_bars

from siftline.errors import SiftlineError
from siftline.judge.local.model_files import WEIGHTS, Source
from siftline.text import printable

# With telemetry, the client tells the hub which AI agent runs it, and its Xet transfers report on themselves.
constants.HF_HUB_DISABLE_TELEMETRY = True
logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


def download(source: Source, name: str, *, optional: bool = False) -> str | None:
    """The path of one file in the hub's cache. None only if it is optional and the hub says there is none."""
    try:
        cached = try_to_load_from_cache(source.name, name, revision=source.revision)
        if isinstance(cached, str):
            return cached
        # Anything but a path or None means that the hub has said before that there is no such file.
        if optional and cached is not None:
            return None
        return _from_hub(source, name)
    except Exception as error:  # The hub's client passes on the errors of several HTTP libraries.
        if optional and isinstance(error, RemoteEntryNotFoundError):
            return None
        message = f"cannot download the model {source.name}: {_cause(error, source, name)}"
        raise SiftlineError("model_unavailable", message) from None


def _from_hub(source: Source, name: str) -> str:
    if name != WEIGHTS:
        with disable_progress_bars():
            return hf_hub_download(source.name, name, revision=source.revision)
    size = hf_hub_download(source.name, name, revision=source.revision, dry_run=True).file_size or 0
    notice = f"downloading the model {source.name} ({size / 1e6:.0f} MB); this is done once"
    sys.stderr.write(f"{os.path.basename(sys.argv[0])}: {printable(notice)}\n")
    return hf_hub_download(source.name, name, revision=source.revision)


def _cause(error: BaseException, source: Source, name: str) -> str:
    for fault in (error, error.__cause__):
        match fault:
            case GatedRepoError():
                return "it is gated; accept its terms on its page at the hub, and set HF_TOKEN"
            case RepositoryNotFoundError():
                return "the hub has no such model; check the name, or set HF_TOKEN if it is private"
            case RevisionNotFoundError():
                return f"the hub has no revision {source.revision} of it"
            case RemoteEntryNotFoundError():
                return f"it has no {name}"
    if constants.is_offline_mode():
        return f"HF_HUB_OFFLINE is set, and the cache lacks its {name}"
    cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
    return f"{cause}; check the name, the network and any proxy, or give a folder"
