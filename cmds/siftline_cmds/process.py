"""How a command starts and ends: signals, errors, exit status and output."""

import fcntl
import gc
import os
import select
import signal
import stat
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

from siftline.errors import SiftlineError
from siftline.text import printable

_OUTPUT_BYTES = 1 << 16


class Interrupted(BaseException):
    """SIGINT or SIGTERM arrived. Unwinding stops workers and removes half-written files."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def _interrupt(number: int, _: object) -> NoReturn:
    raise Interrupted(number)


def say(message: str) -> None:
    """One line on stderr, under the command's name."""
    sys.stderr.write(f"{os.path.basename(sys.argv[0])}: {printable(message)}\n")


def run(command: Callable[[], int], on_failure: Callable[[SiftlineError], None] | None = None) -> NoReturn:
    """Run a command and exit with its status. Any failure is one line on stderr and status 2."""
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    failure = None
    status = 2
    try:
        if not sys.stdout:
            raise SiftlineError("no_output", "stdout is closed; send it to a pipe or a file")
        sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
        # Output is buffered even under PYTHONUNBUFFERED, where each record would cost a system call.
        sys.stdout = open(1, "w", _OUTPUT_BYTES, "utf-8", "surrogateescape", closefd=False)  # noqa: SIM115
        outcome = command()
        sys.stdout.flush()
        status = outcome
    except BrokenPipeError:
        status = 0
    except Interrupted as interruption:
        status = interruption.status
        failure = SiftlineError("interrupted", "interrupted, so the answer is incomplete")
    except SiftlineError as error:
        failure = error
    except OSError as error:
        failure = SiftlineError(
            "system_error", ": ".join(map(str, filter(None, (error.filename, error.strerror))))
        )
    except MemoryError:
        failure = SiftlineError("out_of_memory", "out of memory; narrow the search")
    with suppress(OSError, Interrupted):
        if failure:
            say(failure.message)
            # An interrupted command must not wait for a reader that has stopped reading.
            if sys.stdout and (status == 2 or select.select([], [sys.stdout], [], 0)[1]):
                if on_failure:
                    on_failure(failure)
                sys.stdout.flush()
        sys.stderr.flush()
    # Tearing the interpreter down takes 10 ms and does nothing that matters here.
    os._exit(status)


def write(blocks: Iterable[bytes]) -> None:
    """Write to stdout, never splitting a block between turns. A terminal gets each block at once."""
    out = sys.stdout.buffer
    room = limit = 0 if out.isatty() else _OUTPUT_BYTES
    for block in blocks:
        room -= len(block)
        if room > 0:
            out.write(block)
        else:
            _write_in_turn(block)
            room = limit
    _write_in_turn(b"")


def _write_in_turn(block: bytes) -> None:
    """A pipe mixes the large writes of its writers, such as those of `xargs -P`, unless they take turns."""
    locked = False
    if stat.S_ISFIFO(os.fstat(1).st_mode):
        with suppress(OSError):  # Not every system can lock a pipe.
            fcntl.lockf(1, fcntl.LOCK_EX)
            locked = True
    sys.stdout.buffer.write(block)
    sys.stdout.buffer.flush()
    if locked:
        fcntl.lockf(1, fcntl.LOCK_UN)
