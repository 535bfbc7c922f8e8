"""The whole answer as one JSON object."""

from collections.abc import Iterable, Iterator

import orjson

from siftline import ndjson
from siftline.records import Item
from siftline.render.tally import Tally

MAX_DIAGNOSTICS = 100_000


def json_document(source: Iterable[Item], tally: Tally) -> Iterator[bytes]:
    """`hits` comes first and streams; `diagnostics`, `summary`, `complete` and `notice` follow."""
    diagnostics: list[bytes] = []

    def hits() -> Iterator[Item]:
        for item in source:
            if not isinstance(item, dict) or item["type"] not in ("diagnostic", "summary", "searched"):
                yield item
            elif item["type"] == "diagnostic" and len(diagnostics) < MAX_DIAGNOSTICS:
                diagnostics.append(ndjson.dumps(item, 0))

    opening = b'{"hits":[\n'
    for lines in filter(None, ndjson.encode(hits())):
        yield opening + lines[:-1].replace(b"\n", b",\n")
        opening = b",\n"
    yield b"\n]" if opening == b",\n" else b'{"hits":[]'
    rest = {"summary": tally.summaries, "complete": tally.is_complete(), "notice": tally.notice() or None}
    yield b',"diagnostics":[%b],%b\n' % (
        b",\n".join(diagnostics),
        orjson.dumps(ndjson.without_surrogates(rest))[1:],
    )
