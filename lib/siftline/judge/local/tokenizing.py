"""Compiles a model's tokenizer on a thread, since that takes as long as importing and loading the rest."""

import os
from concurrent.futures import Future
from functools import lru_cache

from tokenizers import CompiledTokenizer, Tokenizer

from siftline.judge.background import in_background
from siftline.judge.local.model_files import TOKENIZER


@lru_cache(maxsize=8)
def tokenizer_in(folder: str) -> Future[CompiledTokenizer]:
    def compiled() -> CompiledTokenizer:
        tokenizer = Tokenizer.from_file(os.path.join(folder, TOKENIZER))
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()

    return in_background(compiled)
