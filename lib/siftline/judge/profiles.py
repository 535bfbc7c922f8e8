"""What kind of text a span is taken for."""

from siftline.judge.local.routing import genre_of
from siftline.judge.question import Question
from siftline.language.kinds import is_document


def profile_of(path: str, question: Question) -> str:
    """`auto` takes a hint from the file's extension."""
    if question.profile != "auto":
        return question.profile
    if is_document(path):
        return "docs"
    return "code" if genre_of(path, "auto") == "code" else "generic"
