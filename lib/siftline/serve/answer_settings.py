"""How a server answers."""

from typing import Literal, NamedTuple

AnswerStyle = Literal["compact", "json"]
ANSWER_BYTES = 40_000
"""Hosts cut an answer that is much longer, or swap it for a preview."""
MIN_ANSWER_BYTES = 8_000
MAX_ANSWER_BYTES = 16 << 20


class Settings(NamedTuple):
    answers: AnswerStyle = "compact"
    max_answer_bytes: int = ANSWER_BYTES
    serve_credentials: bool = False
    enable_ask: bool = True
