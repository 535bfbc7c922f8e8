"""Runs one built model on every core. Text longer than the model's window is run in pieces."""

import json
import math
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from siftline.errors import SiftlineError
from siftline.judge.local import models
from siftline.judge.local.model_files import CARD, GRAPH
from siftline.judge.local.tokenizing import tokenizer_in
from siftline.workers import worker_count

# The runtime reports to Microsoft unless this is set when it loads. Its own switch comes too late for the
# first event, but serves a program that has imported it already.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()

Matrix = NDArray[np.float32]
_BATCH_TOKENS = 160


def load(model: str) -> "Encoder":
    try:
        return _open(models.fetch(model))
    except _Damaged:
        shutil.rmtree(models.built_folder(model), ignore_errors=True)
    try:
        return _open(models.fetch(model))
    except _Damaged as error:
        raise SiftlineError("model_unsupported", f"cannot load the model {model}: {error}") from None


class _Damaged(Exception):
    """A built folder does not load."""


@lru_cache(maxsize=8)
def _open(folder: str) -> "Encoder":
    try:
        return Encoder(folder)
    except Exception as error:  # The errors of onnxruntime have no base class of their own.
        tokenizer_in.cache_clear()
        raise _Damaged(str(error).partition("\n")[0]) from None


class Encoder:
    """Each method returns, for each text, one row for each of its pieces."""

    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, CARD), "rb") as file:
            card = json.load(file)
        self.kind: str = card["kind"]
        self.window: int = card["window"]
        self.labels: list[str] = card["labels"]
        tokenizer = tokenizer_in(folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        path = os.path.join(folder, GRAPH)
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._tokenizer = tokenizer.result()

    def vectors(self, texts: Sequence[str]) -> list[Matrix]:
        """Sentence vectors of length one."""
        results = self._run([self._pieces("", text, "") for text in texts])
        return [rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in results]

    def relevance(self, query: str, texts: Sequence[str]) -> list[Matrix]:
        return self._run([self._pieces(query, text, "") for text in texts])

    def entailment(self, texts: Sequence[str], hypothesis: str) -> list[dict[str, Matrix]]:
        """The log-odds of each label."""
        results = self._run([self._pieces("", text, hypothesis) for text in texts])
        return [{label: _odds_of(logits, at) for at, label in enumerate(self.labels)} for logits in results]

    def _encode(self, *parts: str) -> Encoding:
        # Users' text may spell a special token, such as [SEP], or hold bytes that are not UTF-8.
        clean = [part.encode(errors="replace").decode() for part in parts]
        return self._tokenizer.encode(clean if len(clean) > 1 else clean[0], encode_special_tokens=True)

    def _pieces(self, first: str, text: str, last: str) -> list[Encoding]:
        """Encodings that fit the window and cover the text. Neighbours overlap by a tenth."""
        whole = self._encode(*filter(None, [first]), text, *filter(None, [last]))
        if len(whole) <= self.window:
            return [whole]
        fixed = len(self._encode(first + last)) + 2
        if fixed > self.window * 3 // 4:
            message = f"the condition is too long for the local judge: keep it under {self.window // 2} words"
            raise SiftlineError("condition_too_long", message)
        count = int((len(whole) - fixed) / (self.window - fixed) * 1.2) + 1
        size = math.ceil(len(text) / max(count, 2))
        parts = (text[max(at - size // 10, 0) : at + size] for at in range(0, len(text), size))
        return [piece for part in parts for piece in self._pieces(first, part, last)]

    def _run(self, texts: list[list[Encoding]]) -> list[Matrix]:
        pieces = [piece for text in texts for piece in text]
        by_length = defaultdict(list)
        for at, piece in enumerate(pieces):
            by_length[len(piece)].append(at)
        jobs: list[list[int]] = []
        for length, positions in sorted(by_length.items(), reverse=True):
            size = max(_BATCH_TOKENS // length, 1)
            jobs += (positions[start : start + size] for start in range(0, len(positions), size))

        def run(job: list[int]) -> Any:
            ids = np.array([pieces[at].ids for at in job], np.int64)
            types = np.array([pieces[at].type_ids for at in job], np.int64)
            return self._session.run(None, {"ids": ids, "types": types})[0]

        if not jobs:
            return []
        with ThreadPoolExecutor(worker_count()) as pool:
            rows = np.concatenate(list(pool.map(run, jobs)))
        rows = rows[np.argsort([at for job in jobs for at in job])]
        return np.split(rows, np.cumsum([len(text) for text in texts])[:-1])


def _odds_of(logits: Matrix, label: int) -> Matrix:
    others: Matrix = np.logaddexp.reduce(np.delete(logits, label, axis=1), axis=1)
    return logits[:, label] - others
