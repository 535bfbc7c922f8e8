"""`miku-grep`: a JSON request on stdin, a JSON result on stdout.

It takes no options to speak of, and typer's import would double its time on a small tree.
"""

import json
import os
import sys
from typing import NoReturn

from siftline import __version__, miku, ndjson
from siftline.errors import SiftlineError
from siftline_cmds import process

_MAX_REQUEST_BYTES = 16 << 20


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _read_request() -> object:
    data = sys.stdin.buffer.read(_MAX_REQUEST_BYTES + 1)
    if len(data) > _MAX_REQUEST_BYTES:
        raise ValueError(f"a request may have at most {_MAX_REQUEST_BYTES >> 20} MiB")
    # As in JavaScript, every number is a float.
    return json.loads(data, parse_int=float, parse_constant=_refuse_constant)


def miku_grep(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        print("miku-grep", __version__)
        return 0
    if arguments in (["--help"], ["-h"]):
        with open(os.path.join(os.path.dirname(miku.__file__), "help.txt"), encoding="utf-8") as file:
            print(file.read(), end="")
        return 0
    if arguments not in ([], ["--explain"]):
        print("usage: miku-grep [--explain] < request.json; see `miku-grep --help`", file=sys.stderr)
        return 2
    try:
        request = _read_request()
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "it is nested too deeply"
        print(f"malformed stdin: {cause}; see `miku-grep --help`", file=sys.stderr)
        return 2
    if arguments:
        from siftline.miku.explain import explain

        print(explain(request))
        return 0
    try:
        result = miku.answer(request)
    except Exception as error:
        process.say(f"internal failure: {error if isinstance(error, SiftlineError) else repr(error)}")
        return 3
    process.write([ndjson.indented(result)])
    return 0 if result["ok"] else 1


def main() -> None:
    process.run(lambda: miku_grep(sys.argv[1:]))
