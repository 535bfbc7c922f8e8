"""`ask_code`: `walk | ask`, which never waits for a model."""

from siftline.render import Style
from siftline.serve.tools.budgeted import within
from siftline.serve.tools.compact import Page
from siftline.serve.tools.replies import Call, Found, Reply
from siftline.serve.tools.snapshot import Where


def ask_code(
    call: Call, *, question: str, where: Where, max_results: int, budget: int, download_error: str | None
) -> Reply:
    """`download_error` is why the server's last attempt to fetch a model failed, if it did."""
    from siftline.ask import ask

    found = call.gather(
        where, lambda files, tree: ask(files, question, top=max_results, tree=tree, download=False)
    )
    if download_error and call.notices.said.pop("model_not_ready", None) is not None:
        call.notices.say("model_unavailable", reason=download_error)
    found = found[:max_results]
    return _as_text(call, found, budget) if call.compact else within(call, budget, found, "markdown")


def _as_text(call: Call, found: Found, budget: int) -> Reply:
    from siftline.render.ranked import ranked

    page, shown = Page(call, budget), 0
    answers: list[list[str]] = []
    for line in ranked((span for _, span in found), Style("ranked")):
        # An answer's heading is followed by its lines, which are indented.
        if not line.startswith("  ") or not answers:
            answers.append([])
        answers[-1].append(line.removesuffix("\n"))
    for (snapshot, span), lines in zip(found, answers, strict=False):
        if not page.add(snapshot, *lines):
            break
        call.cite(snapshot, span["path"])
        shown += 1
    note = f"left out {len(found) - shown} more answers; raise budget" if shown < len(found) else ""
    return call.text(page.lines or ["Nothing found"], note, found=bool(found))


def fetch_models(question: str) -> None:
    from siftline import ask

    ask.fetch_models(question)
