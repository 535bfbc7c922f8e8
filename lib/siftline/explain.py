"""`--explain`: a composition as the shell pipeline that does the same."""

import os
import shlex
from collections.abc import Sequence


def pipeline(*stages: Sequence[str]) -> str:
    """One line that any POSIX shell reads back as exactly these commands."""
    return " | ".join(" ".join(map(_quote, words)) for words in stages)


def _quote(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    escaped = "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\{b:03o}" for b in os.fsencode(word))
    # Command substitution drops final newlines; only $'...' (POSIX 2024, bash, zsh) can keep them.
    return f"$'{escaped}'" if word.endswith("\n") else f"\"$(printf '{escaped}')\""
