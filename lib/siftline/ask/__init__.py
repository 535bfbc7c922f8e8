"""Answers a question about a tree. In: `file`, `span`. Out: the best `span`s, with `score` and `reasons`.

It narrows in steps, each slower and better informed than the last:

1. `shortlist` scores every file from the word index (`word_cache`), and the best few hundred by their paths.
2. `chunk` cuts the best files into symbols, and `unit_features` finds the question's words in them.
3. `judge` reads the best symbols, through `meaning`.
4. `rank` orders them, and `answers` folds near copies and says why each is there.

Each step's score is a weighted sum of features. `tests/bench/fit_ask.py` fits the `weights`.
"""

from siftline.ask.stage import MAX_QUESTION, ask, fetch_models, prepare

__all__ = ["MAX_QUESTION", "ask", "fetch_models", "prepare"]
