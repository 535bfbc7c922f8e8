"""`ask_code`: `walk | ask`, which never waits for a model."""

from siftline.serve.tools.budgeted import Found, collect, within
from siftline.serve.tools.replies import Call, Reply


def ask_code(
    call: Call,
    *,
    question: str,
    path: str | None,
    glob: str | None,
    type: str | None,
    max_results: int,
    budget: int,
    download_error: str | None,
) -> Reply:
    """`download_error` is why the server's last attempt to fetch a model failed, if it did."""
    from siftline.ask import ask

    found: Found = []
    for snapshot, start in call.starts(path):
        files = snapshot.walk(call.notices, start, glob, type)
        found += collect(
            call, snapshot, ask(files, question, top=max_results, tree=snapshot.tree, download=False)
        )
    found.sort(key=lambda each: -each[1]["score"])
    call.notices.note_empty_filters(glob, type)
    if download_error and call.notices.said.pop("model_not_ready", None) is not None:
        call.notices.say("model_unavailable", reason=download_error)
    return within(call, budget, found[:max_results], "ranked" if call.compact else "markdown")


def fetch_models(question: str) -> None:
    from siftline import ask

    ask.fetch_models(question)
