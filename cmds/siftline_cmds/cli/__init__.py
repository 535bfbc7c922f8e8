"""From a command line to a `Search`, and from its end to an exit status.

`command_line` reads the words against a table of flags: `flags` has ripgrep's, and `own_flags` has the rest.
Each flag changes one of the `settings`, in the order given, and `searches` makes a `Search` of the outcome.
`command` joins those steps, `named_files` reads the files that flags name, `process` owns signals and
failures, and `usage` writes help and hints.
"""

import gc
import os
import sys


def _report(kind: type[BaseException], error: BaseException, _: object) -> None:
    """Python exits with 1 when an import fails, but here that status means "no hit"."""
    if issubclass(kind, KeyboardInterrupt):
        os._exit(130)
    line = " ".join(f"{os.path.basename(sys.argv[0])}: cannot start: {kind.__name__}: {error}".split())
    os.write(2, line.encode(errors="backslashreplace") + b"\n")
    os._exit(2)


sys.excepthook = _report
# A command's imports make many objects and no garbage. `process.run` turns collection back on.
gc.disable()
# Nothing here multiplies large matrices with numpy, and its idle threads cost 140 ms of CPU on import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
