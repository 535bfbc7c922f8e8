"""Times each command-line interface beside ripgrep, with and without the index, and checks the lines found.

usage: bench_search.py TREE [--repeats N] [--only search|startup|index] [--every N]
"""

import argparse
import itertools
import json
import os
import shlex
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from queries import QUERIES
from timing import RG, header, mean_ratio, race, row, run


def miku_request(query):
    case = "insensitive" if query.ignore_case else "sensitive"
    return json.dumps(
        {"version": 1, "root": ".", "query": {"type": "regex", "text": query.pattern, "case": case}}
    )


def interfaces(query, cwd, cache):
    words = ["-i"] * query.ignore_case + ["-e", query.pattern]
    go = partial(run, cwd=cwd, env={"XDG_CACHE_HOME": cache})
    return {
        "siftline": partial(go, ["siftline", *words]),
        "miku-grep": partial(go, ["miku-grep"], stdin=miku_request(query).encode()),
        "pipe": partial(go, f"walk | match {shlex.join(words)} | render"),
    }


def places(output):
    return sorted(line.split(b":", 2)[:2] for line in output.split(b"\n"))


def search(tree, scratch, options):
    plain, indexed = f"{scratch}/none", f"{scratch}/indexed"
    run("siftline-index", tree, {"XDG_CACHE_HOME": indexed})
    names = ["siftline", "miku-grep", "pipe"]
    columns = ["rg", *names, *(f"{name}, indexed" for name in names)]
    header("Search, ms", "Query", "Lines", *columns)
    times = {column: [] for column in columns}
    for query in QUERIES[:: options.every]:
        peer = [*shlex.split(RG), *["-i"] * query.ignore_case, "-e", query.pattern]
        entrants = {"rg": partial(run, peer, tree), **interfaces(query, tree, plain)}
        entrants |= {f"{name}, indexed": go for name, go in interfaces(query, tree, indexed).items()}
        runs = race(entrants, options.repeats)
        agree = all(runs[name].output == runs[f"{name}, indexed"].output for name in names)
        agree &= runs["pipe"].output == runs["siftline"].output
        agree &= places(runs["rg"].output) == places(runs["siftline"].output)
        for column in columns:
            times[column].append(runs[column].seconds)
        label = "-i " * query.ignore_case + query.pattern.replace("|", "\\|")
        lines = f"{runs['rg'].output.count(10):,}" + ("" if agree else " DIFFERENT")
        row(f"`{label}`", lines, *(f"{runs[column].seconds * 1000:.0f}" for column in columns))
    row(
        "Geometric mean, as a share of rg's",
        "",
        *(f"{mean_ratio(times[c], times['rg']):.2f}" for c in columns),
    )


def small_tree(tree, target):
    """A hundred files of the tree, and its top ignore file."""
    files = (path for path in sorted(Path(tree).glob("*/*/*")) if path.is_file() and ".git" not in path.parts)
    for path in [*itertools.islice(files, 100), *Path(tree).glob(".gitignore")]:
        copy = Path(target, path.relative_to(tree))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    return target


def startup(tree, scratch, options):
    tree = small_tree(tree, f"{scratch}/small")
    go = partial(run, cwd=tree, env={"XDG_CACHE_HOME": f"{scratch}/none"})
    query = QUERIES[0]._replace(pattern=r"\w+ file")
    files = go(["walk"]).output
    spans = go(["match", query.pattern], stdin=files).output[:60_000].rpartition(b"\n")[0]
    entrants = {
        "python -c pass": partial(go, [sys.executable, "-c", "pass"]),
        "siftline": partial(go, ["siftline", query.pattern]),
        "miku-grep": partial(go, ["miku-grep"], stdin=miku_request(query).encode()),
        "walk": partial(go, ["walk"]),
        "match": partial(go, ["match", query.pattern], stdin=files),
        "rank": partial(go, ["rank"], stdin=spans),
        "render": partial(go, ["render"], stdin=spans),
    }
    runs = race(entrants, 5 * options.repeats)
    header("Start-up on 100 files", "Command", "ms", "Times bare Python")
    for name, result in runs.items():
        row(
            f"`{name}`",
            f"{result.seconds * 1000:.0f}",
            f"{result.seconds / runs['python -c pass'].seconds:.1f}",
        )


def size_of(folder):
    return sum(path.lstat().st_size for path in Path(folder).rglob("*") if path.is_file())


def index(tree, scratch, options):
    """On a copy, since it edits files; and on a tenth of the copy, to show how the costs grow."""
    header("Index", "Tree", "MB", "Build, s", "Peak, MB", "On disk", "Refresh, s", "Search, s", "cindex, s")
    paths = os.fsdecode(run("walk | render --format files -0", tree).output).split("\0")[:-1]
    for step in (1, 10):
        copy, cache = Path(scratch, f"copy{step}"), f"{scratch}/cache{step}"
        for path in paths[::step]:
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(Path(tree, path), copy / path)
        run(f"{RG} warm_the_cache", copy)  # The first read of a file also writes its access time.
        os.sync()
        go = partial(run, cwd=copy, env={"XDG_CACHE_HOME": cache, "CSEARCHINDEX": f"{cache}.csearch"})
        size, build = size_of(copy), go(["siftline-index"])
        share = size_of(cache) / size
        for path in paths[:: step * max(len(paths) // step // 10, 1)][:10]:
            with open(copy / path, "ab") as file:
                file.write(b"\n")
        refresh = go(["siftline-index"])
        found = race({"": partial(go, ["siftline", QUERIES[0].pattern])}, options.repeats)[""]
        peer = f"{go(['cindex', '.']).seconds:.1f}" if shutil.which("cindex") else "not installed"
        figures = (f"{build.seconds:.1f}", f"{build.megabytes:.0f}", f"{share:.1%}", f"{refresh.seconds:.2f}")
        row(f"{len(paths[::step]):,} files", f"{size / 1e6:,.0f}", *figures, f"{found.seconds:.2f}", peer)


def main():
    parts = {"search": search, "startup": startup, "index": index}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth query")
    options = parser.parse_args()
    if not shutil.which("rg"):
        sys.exit("the benchmark needs ripgrep (rg) as its peer")
    with tempfile.TemporaryDirectory() as scratch:
        for name, part in parts.items():
            if options.only in (None, name):
                part(os.path.abspath(options.tree), scratch, options)


if __name__ == "__main__":
    main()
