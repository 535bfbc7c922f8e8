"""Times whole processes, side by side, with their output going to a pipe."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

BIN = os.path.dirname(sys.executable)
RG = "rg -n --hidden -g '!.git'"
FILES = "rg --files --hidden -g '!.git'"
MODES = ("no index", "indexed", "watched")


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""
    output: bytes


def run(command, cwd=".", env=None, stdin=b"", keep=True):
    """`command` is a shell line or a list of words. A failure stops the benchmark."""
    env = {**os.environ, "PATH": BIN + os.pathsep + os.environ["PATH"], **(env or {})}
    pipes = {"stdin": subprocess.PIPE if stdin else subprocess.DEVNULL, "stdout": subprocess.PIPE}
    start = time.perf_counter()
    child = subprocess.Popen(
        command, shell=isinstance(command, str), cwd=cwd, env=env, stderr=subprocess.DEVNULL, **pipes
    )
    if stdin:
        child.stdin.write(stdin)
        child.stdin.close()
    chunks = []
    while chunk := os.read(child.stdout.fileno(), 1 << 20):
        if keep:
            chunks.append(chunk)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    child.stdout.close()
    if child.returncode not in (0, 1):
        sys.exit(f"exit {child.returncode}: {command}")
    return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), b"".join(chunks))


@contextmanager
def watched(tree, cache):
    run(["siftline-index", "--watch"], tree, {"XDG_CACHE_HOME": cache})
    try:
        yield
    finally:
        run(["siftline-index", "--no-watch"], tree, {"XDG_CACHE_HOME": cache})


def race(entrants, repeats):
    """The median run of each entrant, a function. They take turns, so that noise hits all alike."""
    runs = {name: [] for name in entrants}
    for _ in range(repeats):
        for name, entrant in entrants.items():
            runs[name].append(entrant())
    return {name: sorted(each)[(len(each) - 1) // 2] for name, each in runs.items()}


def mean_ratio(ours, theirs):
    return statistics.geometric_mean(a / b for a, b in zip(ours, theirs, strict=True))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(title, *cells):
    print(f"\n## {title}\n")
    row(*cells)
    row("---", *["---:"] * (len(cells) - 1))
