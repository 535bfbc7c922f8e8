"""The shapes of TypeSafe's System One protocol."""

from collections.abc import Callable, Mapping
from threading import Event
from typing import Any, Protocol

import orjson

from siftline.errors import SiftlineError

MODEL = "jev-1.13.0"
Questions = Mapping[str, Mapping[str, Any]]


class Evaluator(Protocol):
    """Answers typed questions. `JevClient` is one. It is called from several threads at once."""

    def evaluate(
        self, state: Any, questions: Questions, *, before_attempt: Callable[[], None], cancel: Event
    ) -> Mapping[str, Any]:
        """Return `{"answers": {name: {"type": "noul", "noul": 0.9}}, "usage": {...}}`.

        One that retries must call `before_attempt` before every attempt, and let its errors through.
        """


def cancelled() -> SiftlineError:
    return SiftlineError("cancelled", "the query was cancelled")


def as_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        raise SiftlineError("invalid_record", f"cannot send the input as JSON: {error}") from None


def request_body(model: str, state: Any, questions: Questions) -> bytes:
    return as_json({"model": model, "state": state, "questions": questions})


def check_response(response: Any, questions: Questions) -> None:
    """Every question must have an answer of its type, in range."""
    answers = response.get("answers") if isinstance(response, Mapping) else None
    if not isinstance(answers, Mapping):
        raise invalid_response('it has no "answers" object')
    for name, question in questions.items():
        answer = answers.get(name)
        if not isinstance(answer, Mapping):
            raise invalid_response(f"question {name} has no answer")
        if answer.get("type") != question.get("type") or not _is_in_range(answer, question):
            raise invalid_response(f"the answer to {name} is not a {question.get('type')} within range")
    usage = response.get("usage", {})
    if not isinstance(usage, Mapping) or not all(
        type(count) is int and count >= 0 for count in token_counts(response).values()
    ):
        raise invalid_response('its "usage" does not hold counts of tokens')


def token_counts(response: Mapping[str, Any]) -> dict[str, int]:
    return {key: response.get("usage", {}).get(key) or 0 for key in ("input_tokens", "output_tokens")}


def invalid_response(cause: str) -> SiftlineError:
    return SiftlineError("invalid_response", f"Jev's response is malformed: {cause}")


def _is_in_range(answer: Mapping[str, Any], question: Mapping[str, Any]) -> bool:
    kind = answer.get("type")
    if kind == "noul":
        return _within(answer.get("noul"))
    chances, criteria = answer.get("probabilities"), question.get("criteria") or ()
    if not isinstance(chances, Mapping) or not all(map(_within, chances.values())):
        return False
    if not _within(answer.get("confidence")):
        return False
    if kind == "choice":
        return answer.get("choice") in list(criteria)
    return kind == "score" and _within(answer.get("score"), len(criteria) - 1)


def _within(value: Any, top: int = 1) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= top
