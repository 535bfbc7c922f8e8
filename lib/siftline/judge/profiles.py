"""What kind of text a span is taken for."""

from siftline.judge.local.routing import genre_of
from siftline.judge.question import Question
from siftline.language.kinds import is_code, is_document


def profile_of(path: str, question: Question) -> str:
    """`auto` takes a hint from the file's extension."""
    if question.profile != "auto":
        return question.profile
    if is_document(path):
        return "docs"
    return "code" if genre_of(path, "auto") == "code" else "generic"


def may_be_log(path: str, profile: str) -> bool:
    if profile != "auto":
        return profile in ("log", "generic")
    return not is_code(path) and (not is_document(path) or path.lower().endswith(".txt"))
