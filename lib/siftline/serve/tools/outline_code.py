"""`outline`: `walk | render --format outline --budget`."""

from siftline.serve.tools.budgeted import within
from siftline.serve.tools.replies import Call, Reply
from siftline.serve.tools.snapshot import Where


def outline(call: Call, *, where: Where, budget: int) -> Reply:
    from siftline.language.languages import may_have_symbols

    files = call.gather(where, lambda files, _: files)
    parsed = [(snapshot, file) for snapshot, file in files if may_have_symbols(file["path"])]
    call.notices.count("not_outlined", len(files) - len(parsed))
    return within(call, budget, parsed, "outline")
