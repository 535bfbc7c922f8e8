"""intentgrep: grep by meaning, as `walk | chunk | judge | rank | render`.

`invocation` is a command line, checked. `inputs` finds and cuts all that it names, and keeps `copies` of it.
`outcome` judges that, `grep_output` and `json_output` show the result, and `equivalent` is `--explain`.
`following` takes over where stdin stays open.

The names exported here are the Python API, which `man siftline-sdk` describes.
They load on first use, so that the command does not pay for an HTTP client.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from siftline.intentgrep.sdk import Evaluator, Judged, QueryResult, plan_query, query_records
    from siftline.judge.jev.transport import JevClient

__all__ = ["Evaluator", "JevClient", "Judged", "QueryResult", "plan_query", "query_records"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "siftline.judge.jev.transport" if name == "JevClient" else "siftline.intentgrep.sdk"
    return getattr(import_module(home), name)
