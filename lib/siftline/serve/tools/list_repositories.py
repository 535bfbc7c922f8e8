"""`list_repositories`: what the server's own process knows of each source."""

from siftline.serve.tools.compact import Page
from siftline.serve.tools.replies import Answer, Call, Reply, read_offset, to_json
from siftline.text import printable


def list_repositories(call: Call, entries: list[Answer], *, cursor: str | None) -> Reply:
    end = read_offset(cursor)
    if not call.compact:
        items = ((at, _fitting(entry, call.room())) for at, entry in enumerate(entries[end:], end + 1))
        answer = call.page("repositories", items, False)
        return call.json(answer if answer["truncated"] else {"repositories": answer["repositories"]})
    page = Page(call)
    for entry in entries[end:]:
        if not page.spend(line := _line(_fitting(entry, call.room()))):
            break
        page.lines.append(line)
        end += 1
    return call.text(page.lines, f"{len(entries) - end} more: cursor={end}" if end < len(entries) else "")


def _fitting(entry: Answer, room: int) -> Answer:
    """A description may be longer than a whole answer."""
    if len(to_json(entry)) <= room:
        return entry
    return {**entry, "description": (entry["description"] or "")[: room // 12] + "…"}


def _line(entry: Answer) -> str:
    status = entry["status"]
    facts = [status["state"], entry["branch"], (status["last_commit"] or "")[:12], entry["hosting_base_url"]]
    if status["last_error"]:
        facts.append(f"last sync failed: {status['last_error']}")
    about = " ".join((entry["description"] or "").split())
    return printable(f"{entry['id']} ({', '.join(filter(None, facts))}) {about}".rstrip())
