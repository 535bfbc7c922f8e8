"""The answers that are `render --budget` over a stage's records: definitions, outlines and ranked code."""

from siftline.records import Record
from siftline.render import Style
from siftline.render.budget import MIN_TOKENS, within_budget
from siftline.render.tokens import estimate, forget_texts
from siftline.serve.tools.replies import Call, Found, Reply
from siftline.serve.tools.snapshot import Snapshot


def within(call: Call, budget: int, found: Found, format: str) -> Reply:
    """The budget is for the whole answer, with its notices, links and any JSON escapes."""
    groups: dict[str, list[Record]] = {}
    for snapshot, record in found:
        groups.setdefault(snapshot.id, []).append(record)
    sections = [
        (snapshot, _best_with_links(call, snapshot, groups[snapshot.id], Style(format, budget=budget)))
        for snapshot in call.snapshots
        if snapshot.id in groups
    ]

    def answer(text: str) -> Reply:
        if call.compact:
            return call.text([text.rstrip("\n") or "Nothing found"], found=bool(found))
        repository = call.snapshots[0].id if len(call.snapshots) == 1 else "*"
        return call.json({"repository": repository, "total": len(found), "text": text}, found=bool(found))

    reply = answer("")
    frame = estimate(reply.text.decode())
    tokens = max(min(budget, call.room()) - frame, MIN_TOKENS)
    while sections:
        reply = answer(_render(sections, int(tokens), format, len(call.snapshots) > 1))
        spent = estimate(reply.text.decode())
        if (spent <= budget and len(reply.text) < call.max_bytes) or tokens == MIN_TOKENS:
            break
        fitting = min(0.95, (budget - frame) / (spent - frame), call.max_bytes / len(reply.text))
        tokens = max(tokens * fitting, MIN_TOKENS)
    forget_texts()
    return reply


def _best_with_links(call: Call, snapshot: Snapshot, records: list[Record], style: Style) -> list[Record]:
    from siftline.priority import best_first

    best = list(best_first(records, style, tree=snapshot.tree))
    # A link takes more than ten tokens, so those further on cannot be shown.
    for record in best[: (style.budget or 0) // 10]:
        lines = record.get("line", 1), record.get("end_line")
        if record["type"] == "span":
            call.cite(snapshot, record["path"])
        if "path" in record and snapshot.links and not call.compact:
            url = snapshot.links.url(record["path"], *lines)
            if url:
                record["url"] = url
    return best


def _render(sections: list[tuple[Snapshot, list[Record]]], tokens: int, format: str, named: bool) -> str:
    """The repositories share the tokens, and what one leaves goes to the next."""
    shown = sections[: max(tokens // (3 * MIN_TOKENS), 1)]
    text = ""
    for position, (snapshot, records) in enumerate(shown):
        text += f"[repository {snapshot.id}]\n" if named else ""
        share = max(int(tokens - estimate(text)) // (len(shown) - position), MIN_TOKENS)
        text += within_budget(records, share, format, tree=snapshot.tree)
    left = len(sections) - len(shown)
    return text + (f"[left out {left} more repositories]\n" if left else "")
