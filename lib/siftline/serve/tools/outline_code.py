"""`outline`: `walk | render --format outline --budget`."""

from siftline.serve.tools.budgeted import Found, collect, within
from siftline.serve.tools.replies import Call, Reply


def outline(call: Call, *, path: str | None, glob: str | None, type: str | None, budget: int) -> Reply:
    from siftline.language.symbols import may_have_symbols

    files: Found = []
    for snapshot, start in call.starts(path):
        files += collect(call, snapshot, snapshot.walk(call.notices, start, glob, type))
    parsed = [(snapshot, file) for snapshot, file in files if may_have_symbols(file["path"])]
    call.notices.note_empty_filters(glob, type)
    call.notices.count("not_outlined", len(files) - len(parsed))
    return within(call, budget, parsed, "outline")
