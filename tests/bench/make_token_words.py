"""Prints lib/siftline/render/token_words.txt: what is one token to each of two tokenizers.

A word must be one token both with and without a space before it.
"""

import re
import textwrap

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODELS = ("openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct")
GPT2_TOKENS = 50_257


def main():
    tokenizers = [Tokenizer.from_file(hf_hub_download(model, "tokenizer.json")).compile() for model in MODELS]

    def single(*texts):
        return all(len(each.encode(text).ids) == 1 for each in tokenizers for text in texts)

    words = {tokenizers[0].decode([number]).strip() for number in range(GPT2_TOKENS)}
    words = [w for w in words if re.fullmatch("[A-Z]?[a-z]+|[A-Z]+", w) and single(w, " " + w)]
    characters = [c for c in map(chr, range(0xA1, 0xD800)) if c.isprintable() and single(c)]
    print(textwrap.fill(" ".join(sorted(words + characters)), 110))


if __name__ == "__main__":
    main()
