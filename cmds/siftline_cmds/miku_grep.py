"""`miku-grep`: a JSON request on stdin, a JSON result on stdout.

Its few arguments and its messages are those of the tool that it replaces, so it has no table of flags.
"""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from siftline import __version__, miku
from siftline.console import Console
from siftline.errors import SiftlineError
from siftline.tree import Tree
from siftline_cmds.cli import process

_MAX_REQUEST_BYTES = 16 << 20
_FEW_ITEMS = 300


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _read_request(console: Console) -> object:
    data = console.read_input(_MAX_REQUEST_BYTES + 1)
    if len(data) > _MAX_REQUEST_BYTES:
        raise ValueError(f"a request may have at most {_MAX_REQUEST_BYTES >> 20} MiB")
    # As in JavaScript, every number is a float.
    return json.loads(data, parse_int=float, parse_constant=_refuse_constant)


def _indented(result: dict[str, Any]) -> bytes:
    """Importing orjson takes 20 ms, which is longer than the standard library needs for a usual result."""
    items = sum(len(result.get(key, ())) for key in ("matches", "files", "diagnostics"))
    if items <= _FEW_ITEMS and "orjson" not in sys.modules:
        with suppress(UnicodeEncodeError):
            return json.dumps(result, indent=2, ensure_ascii=False).encode() + b"\n"
    from siftline.ndjson import indented

    return indented(result)


def miku_grep(arguments: list[str], tree: Tree, console: Console) -> int:
    if arguments == ["--version"]:
        console.print(f"miku-grep {__version__}")
        return 0
    if arguments in (["--help"], ["-h"]):
        with open(os.path.join(os.path.dirname(miku.__file__), "help.txt"), "rb") as file:
            console.write(file.read())
        return 0
    if arguments not in ([], ["--explain"]):
        console.write_error(b"usage: miku-grep [--explain] < request.json; see `miku-grep --help`\n")
        return 2
    try:
        request = _read_request(console)
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "it is nested too deeply"
        console.write_error(f"malformed stdin: {cause}; see `miku-grep --help`\n".encode())
        return 2
    if arguments:
        from siftline.miku.explanation import explain

        console.print(explain(request))
        return 0
    try:
        result = miku.answer(request, tree=tree)
    except Exception as error:
        console.say(f"internal failure: {error if isinstance(error, SiftlineError) else repr(error)}")
        return 3
    console.write(_indented(result))
    return 0 if result["ok"] else 1


def command(argv: Sequence[str], tree: Tree, console: Console) -> int:
    return process.exit_status(lambda: miku_grep(list(argv[1:]), tree, console), console)
