"""How a command starts and ends: signals, failures, exit status, and records on its streams."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` only adds enums, at 0.5 ms.
import gc
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NoReturn

from siftline.console import Console
from siftline.errors import SiftlineError, as_siftline_error
from siftline.records import Item, Stream, batches, diagnostic, stage


class Interrupted(BaseException):
    """SIGINT or SIGTERM arrived. Unwinding stops workers and removes half-written files."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def interrupt(number: int, _: object) -> NoReturn:
    """The handler of SIGINT and SIGTERM."""
    raise Interrupted(number)


def run(command: Callable[[Sequence[str]], int]) -> NoReturn:
    """Make `command(argv)` the whole life of this process."""
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    try:
        # A standard descriptor that is closed would be taken by the next file to be opened.
        for descriptor, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
            if stream is None:
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        if sys.stdout is None:
            say("stdout is closed; send it to a pipe or a file")
            os._exit(2)
        sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
        # What `print` is given goes out line by line, so it keeps its place among what a `Console` writes.
        sys.stdout = open(1, "w", 1, "utf-8", "surrogateescape", closefd=False)  # noqa: SIM115
        status = command(sys.argv)
        with suppress(OSError):
            sys.stdout.flush()
    except Interrupted as interruption:
        status = interruption.status
    # Tearing the interpreter down takes 10 ms and does nothing that matters here.
    os._exit(status)


def exit_status(command: Callable[[], int], console: Console, writes_records: bool = False) -> int:
    """Run a command. Any failure is one line on stderr and status 2, never the 1 that means no hit."""
    status = 2
    try:
        return command()
    except BrokenPipeError:
        return 0
    except Interrupted as interruption:
        status = interruption.status
        failure = SiftlineError("interrupted", "interrupted, so the answer is incomplete")
    except Exception as error:
        failure = as_siftline_error(error)
    with suppress(OSError, Interrupted):
        console.say(failure.message)
    with suppress(OSError, Interrupted):
        # The record is for the next stage, but an interrupted command must not wait for that to read.
        if writes_records and not console.is_terminal and (status == 2 or console.has_room()):
            write_records([diagnostic("error", failure.code, failure.message)], console)
    return status


def own_console() -> Console:
    return Console(os.path.basename(sys.argv[0]))


def say(message: str) -> None:
    """One line on stderr, under the command's name."""
    own_console().say(message)


def write(blocks: Iterable[bytes]) -> None:
    own_console().write_pieces(blocks)


class _Input:
    was_cut = False
    """Whether the records on stdin ended without a summary, as they do after `head`."""


def read_records(console: Console | None = None) -> Stream:
    from siftline import ndjson

    stdin = (console or own_console()).stdin()
    if os.isatty(stdin):
        raise SiftlineError("no_input", "no input: pipe records in, as in `walk | match PATTERN | render`")
    return _noting_a_cut(ndjson.read(open(stdin, "rb", closefd=False)))


@stage
def _noting_a_cut(source: Iterable[Item]) -> Generator[Item, None, None]:
    has_summary = False
    for item in batches(source):
        if not isinstance(item, dict):
            has_summary = False
        elif item["type"] != "diagnostic":
            has_summary = item["type"] == "summary"
        yield item
    _Input.was_cut = not has_summary


def _marking_a_cut(source: Iterable[Item]) -> Iterator[Item]:
    """A stage's own summary must not hide that its input ended with none."""
    for item in batches(source):
        if _Input.was_cut and isinstance(item, dict) and item["type"] == "summary":
            item["input_cut"] = True
        yield item


def write_records(
    source: Iterable[Item], console: Console | None = None, buffering: str | None = None
) -> None:
    from siftline import ndjson

    console, pieces = console or own_console(), ndjson.encode(_marking_a_cut(source))
    console.write_pieces(map(ndjson.for_terminal, pieces) if console.is_terminal else pieces, buffering)
