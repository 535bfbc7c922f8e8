"""`find_definition`, `outline` and `ask_code`: code by name, by shape and by meaning, within a budget."""

import os
import re
from collections.abc import Iterable, Sequence

from siftline.match import Query
from siftline.records import Record, batch_files
from siftline.serve.answers import MAX_ANSWER_BYTES, NO_FILE_SELECTED, Answer, checked, finish, left_out
from siftline.serve.scan import Share, candidates
from siftline.serve.snapshot import Snapshot
from siftline.text import read_text, split_lines

WORDS_ALONE = "Ranked by words alone, since the model is not on disk yet; it is being fetched"


def find_definition(
    snapshots: Sequence[Snapshot], *, name: str, max_results: int, budget: int, **filters: str | None
) -> Answer:
    from siftline import definitions

    (snapshot,) = snapshots
    word = re.findall(r"[\w$]+", name)[-1:] or [name]
    files = _select(snapshot, candidates(snapshot, Query(word, dialect="fixed"), Share(0, 1))[0], **filters)
    found = definitions.find_definition(batch_files(files), name, tree=snapshot.tree, top=max_results)
    spans, notices = _sift(snapshot, found, filters)
    if not spans:
        notices.append("No definition has this exact name; search_code finds its uses and other spellings")
    return _within(budget, snapshot, spans, "markdown", notices)


def outline(snapshots: Sequence[Snapshot], *, budget: int, **filters: str | None) -> Answer:
    from siftline.language.symbols import language_of

    (snapshot,) = snapshots
    files = _select(snapshot, snapshot.listing.files, **filters)
    parsed = list(filter(language_of, files))
    notices = [] if files else [NO_FILE_SELECTED]
    if len(parsed) < len(files):
        notices.append(f"Not outlined: files in a language with no parser ({len(files) - len(parsed)})")
    records: list[Record] = [{"type": "file", "path": path} for path in parsed]
    # Each file's link takes more than ten tokens, so those further on cannot be shown.
    _link(snapshot, records[: budget // 10])
    return _within(budget, snapshot, records, "outline", notices)


def ask_code(
    snapshots: Sequence[Snapshot], *, question: str, max_results: int, budget: int, **filters: str | None
) -> Answer:
    from siftline.ask import ask

    (snapshot,) = snapshots
    files = _select(snapshot, snapshot.listing.files, **filters)
    found = ask(batch_files(files), question, top=max_results, tree=snapshot.tree, download=False)
    spans, notices = _sift(snapshot, found, filters)
    return _within(budget, snapshot, spans, "markdown", notices)


def fetch_models(question: str) -> None:
    from siftline import ask

    ask.fetch_models(question)


def _select(snapshot: Snapshot, paths: list[str], **filters: str | None) -> list[str]:
    return snapshot.select(paths, snapshot.resolve(filters["path"]), filters["glob"], filters["type"])


def _link(snapshot: Snapshot, records: list[Record]) -> None:
    for record in records:
        if url := snapshot.url(record["path"], record.get("line", 1), record.get("end_line")):
            record["url"] = url


def _recoded(snapshot: Snapshot, span: Record) -> Record:
    """The parsers read a file as UTF-8. That gives the right lines, but not the right text."""
    if not (encoding := snapshot.listing.encodings.get(span["path"])):
        return span
    lines = split_lines(read_text(os.path.join(snapshot.root, span["path"]), encoding))
    return {**span, "text": "\n".join(lines[span["line"] - 1 : span["end_line"]]), "ranges": []}


def _sift(
    snapshot: Snapshot, found: Iterable[Record], filters: dict[str, str | None]
) -> tuple[list[Record], list[str]]:
    """A stage's spans with their links, and notices for the rest of what it said."""
    spans, skipped, notices = [], [], []
    for record in found:
        if record["type"] == "span":
            spans.append(_recoded(snapshot, record))
        elif record.get("code") == "model_not_ready":
            notices.append(WORDS_ALONE)
        elif record["type"] == "diagnostic":
            skipped.append(checked(record))
        elif cut := dict(record).get("cut"):
            notices.append(f"Left out by max_results: {cut}")
        elif unjudged := dict(record).get("unjudged"):
            notices.append(f"Not read by the model: {unjudged} less likely symbols and files")
    if not spans and not snapshot.selects_any(
        snapshot.resolve(filters["path"]), filters["glob"], filters["type"]
    ):
        notices.append(NO_FILE_SELECTED)
    _link(snapshot, spans)
    return spans, notices + left_out([snapshot], skipped, bool(spans))


def _within(
    budget: int, snapshot: Snapshot, records: list[Record], format: str, notices: list[str]
) -> Answer:
    """The budget is for the whole answer, with its JSON escapes and notices."""
    from siftline.priority import best_first
    from siftline.render import Style
    from siftline.render.budget import MIN_TOKENS, within_budget
    from siftline.render.tokens import estimate, forget_texts

    def size(answer: Answer) -> float:
        return estimate(finish(dict(answer), [snapshot], ()).decode())

    answer: Answer = {"repository": snapshot.id, "total": len(records), "text": "", "notices": notices}
    frame = size(answer)
    tokens = max(budget - frame, MIN_TOKENS)
    while records:
        best = best_first(records, Style(format, budget=int(tokens)), tree=snapshot.tree)
        answer["text"] = text = within_budget(best, int(tokens), format, tree=snapshot.tree)
        if (
            (spent := size(answer)) <= budget and len(text.encode()) <= MAX_ANSWER_BYTES
        ) or tokens == MIN_TOKENS:
            break
        tokens = max(tokens * min(0.95, (budget - frame) / (spent - frame)), MIN_TOKENS)
    forget_texts()
    return answer
