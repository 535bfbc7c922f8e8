"""`miku-grep`: a JSON request on stdin, a JSON result on stdout.

Its few arguments and its messages are those of the tool that it replaces, so it has no table of flags.
"""

import json
import os
from collections.abc import Sequence
from typing import NoReturn

from siftline import __version__, miku, ndjson
from siftline.console import Console
from siftline.errors import SiftlineError
from siftline.tree import Tree
from siftline_cmds.cli import process

_MAX_REQUEST_BYTES = 16 << 20


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _read_request(console: Console) -> object:
    data = console.read_input(_MAX_REQUEST_BYTES + 1)
    if len(data) > _MAX_REQUEST_BYTES:
        raise ValueError(f"a request may have at most {_MAX_REQUEST_BYTES >> 20} MiB")
    # As in JavaScript, every number is a float.
    return json.loads(data, parse_int=float, parse_constant=_refuse_constant)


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
    console.write(ndjson.indented(result))
    return 0 if result["ok"] else 1


def command(argv: Sequence[str], tree: Tree, console: Console) -> int:
    return process.exit_status(lambda: miku_grep(list(argv[1:]), tree, console), console)
