"""Measures a watched tree: a small one beside ripgrep, the search after an edit, and what the process holds.

usage: bench_watched.py TREE [--searches N]

It edits a copy of TREE. The small tree is the folder of TREE whose number of files is nearest to 5,000.
"""

import argparse
import os
import random
import shlex
import shutil
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

from queries import QUERIES
from timing import RG, header, mean_ratio, row, run, watched


def small_tree(tree, paths, scratch):
    sizes = Counter(folder for path in paths for folder in Path(path).parents[:-1])
    folder = min(sizes, key=lambda each: abs(sizes[each] - 5000))
    copy, cache = shutil.copytree(Path(tree, folder), f"{scratch}/small", symlinks=True), f"{scratch}/cache1"
    go = partial(run, cwd=copy, env={"XDG_CACHE_HOME": cache})
    times = {name: {query: [] for query in QUERIES} for name in (RG, "siftline")}
    with watched(copy, cache):
        for query in QUERIES * 5:
            for name, each in times.items():
                words = [*shlex.split(name), *(["-i"] if query.ignore_case else []), "-e", query.pattern]
                each[query].append(go(words).seconds)
    peer, ours = ([median(runs) for runs in each.values()] for each in times.values())
    header("A small watched tree", "Tree", "rg, ms", "siftline, ms", "Times faster")
    milliseconds = (f"{1000 * median(each):.1f}" for each in (peer, ours))
    row(f"{folder}: {sizes[folder]:,} files", *milliseconds, f"{mean_ratio(peer, ours):.2f}")


def after_edits(copy, paths, go):
    rng = random.Random(0)
    edits = {
        "Nothing": lambda path, word: None,
        "An edit": lambda path, word: path.write_bytes(word + b"\n" + path.read_bytes()),
        "A new file": lambda path, word: path.with_name("new.c").write_bytes(word),
        "A new folder": lambda path, word: (
            path.with_name(word.decode()).mkdir() or (path.with_name(word.decode()) / "a.c").write_bytes(word)
        ),
    }
    header("The first search after", "Change", "ms")
    for name, edit in edits.items():
        seconds = []
        for path in rng.sample([path for path in paths if path.endswith(".c")] or paths, 7):
            word = f"word_{rng.randrange(10**9)}"
            time.sleep(0.1)
            edit(Path(copy, path), word.encode())
            result = go(["siftline", word])
            assert result.output.count(10) == (0 if name == "Nothing" else 1)
            seconds.append(result.seconds)
        row(name, f"{1000 * median(seconds):.1f}")
        go(["siftline-index", "--watch"])


def held(go):
    """The megabytes, descriptors and CPU seconds of the resident process and its workers."""
    leader = go("siftline-index --status | grep -oP 'process \\K[0-9]+'").output.strip().decode()
    megabytes = descriptors = ticks = 0
    for pid in go(["pgrep", "-g", leader]).output.decode().split():
        process = Path("/proc", pid)
        with suppress(ProcessLookupError):  # It has ended, and is yet to be collected.
            megabytes += int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1000
            descriptors += len(os.listdir(process / "fd"))
        ticks += sum(map(int, (process / "stat").read_text().rpartition(") ")[2].split()[11:13]))
    return megabytes, descriptors, ticks / os.sysconf("SC_CLK_TCK")


def endurance(go, searches):
    header("The resident process", "After", "MB, shared pages counted once", "Descriptors")
    for number in range(searches + 1):
        query = QUERIES[number // 50 % len(QUERIES)].pattern if number % 50 == 0 else f"no_such_{number}"
        go(["siftline", "-e", query], keep=False)
        if number in (searches // 10, searches // 2, searches):
            megabytes, descriptors, _ = held(go)
            row(f"{number:,} searches", f"{megabytes:.0f}", descriptors)
    before = held(go)[2]
    time.sleep(10)
    print(f"\nCPU in 10 idle seconds: {held(go)[2] - before:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("--searches", type=int, default=10_000)
    options = parser.parse_args()
    paths = os.fsdecode(run("walk | render --format files -0", options.tree).output).split("\0")[:-1]
    with tempfile.TemporaryDirectory() as scratch:
        small_tree(options.tree, paths, scratch)
        copy, cache = shutil.copytree(options.tree, f"{scratch}/large", symlinks=True), f"{scratch}/cache2"
        os.sync()
        go = partial(run, cwd=copy, env={"XDG_CACHE_HOME": cache})
        with watched(copy, cache):
            after_edits(copy, paths, go)
            endurance(go, options.searches)


if __name__ == "__main__":
    main()
