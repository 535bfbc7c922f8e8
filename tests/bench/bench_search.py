"""Times each command-line interface beside ripgrep, in each state of the index, and checks the lines found.

usage: bench_search.py TREE [--repeats N] [--only search|startup|index] [--every N] [--modes MODE...]
"""

import argparse
import itertools
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import median

from queries import QUERIES
from timing import MODES, RG, header, mean_ratio, race, row, run, watched


def miku_request(query):
    case = "insensitive" if query.ignore_case else "sensitive"
    return json.dumps(
        {"version": 1, "root": ".", "query": {"type": "regex", "text": query.pattern, "case": case}}
    )


INTERFACES = ("siftline", "siftline-rg", "miku-grep", "pipe")


def interfaces(query, cwd, cache):
    words = [*(["-i"] if query.ignore_case else []), "-e", query.pattern]
    go = partial(run, cwd=cwd, env={"XDG_CACHE_HOME": cache})
    return {
        "rg": partial(go, [*shlex.split(RG), *words]),
        "siftline": partial(go, ["siftline", *words]),
        "siftline-rg": partial(go, ["siftline-rg", *shlex.split(RG)[1:], *words]),
        "miku-grep": partial(go, ["miku-grep"], stdin=miku_request(query).encode()),
        "pipe": partial(go, f"walk | match {shlex.join(words)} | render"),
    }


def places(output):
    return sorted(line.split(b":", 2)[:2] for line in output.split(b"\n"))


def search(tree, scratch, options):
    """A round takes every query once, so that the resident process has none of them compiled."""
    queries, caches = QUERIES[:: options.every], {mode: f"{scratch}/{mode}" for mode in options.modes}
    if "indexed" in caches:
        run("siftline-index", tree, {"XDG_CACHE_HOME": caches["indexed"]})
    times, lines, stops_early, differ = defaultdict(list), {}, set(), set()
    with watched(tree, caches["watched"]) if "watched" in caches else nullcontext():
        for _, query in itertools.product(range(options.repeats), queries):
            peer = interfaces(query, tree, scratch)["rg"]()
            times[query, "rg"].append(peer.seconds)
            lines[query], outputs = peer.output.count(10), defaultdict(set)
            for mode, name in itertools.product(caches, INTERFACES):
                result = interfaces(query, tree, caches[mode])[name]()
                times[query, mode, name].append(result.seconds)
                outputs[name].add(result.output)
            answer, *others = outputs.pop("miku-grep")
            if any(each["code"] == "max_matches" for each in json.loads(answer)["diagnostics"]):
                stops_early.add(query)
            if others or any(places(each) != places(peer.output) for each in set().union(*outputs.values())):
                differ.add(query)
    ms = {key: 1000 * median(each) for key, each in times.items()}
    header(
        "Search, ms", "Query", "Lines", "rg", *(f"{name}, {mode}" for mode in caches for name in INTERFACES)
    )
    for query in queries:
        label = ("-i " if query.ignore_case else "") + query.pattern.replace("|", "\\|")
        cells = (f"{ms[query, mode, name]:.0f}" for mode in caches for name in INTERFACES)
        found = f"{lines[query]:,}" + (" DIFFERENT" if query in differ else "")
        row(f"`{label}`", found, f"{ms[query, 'rg']:.0f}", *cells)
    header("Times faster than ripgrep, as a geometric mean", "Interface", *caches)
    groups = [(f"`{name}`", name, queries) for name in INTERFACES]
    groups[2] = ("`miku-grep`, not stopping early", "miku-grep", [q for q in queries if q not in stops_early])
    few = [query for query in queries if lines[query] < 1000]
    groups += [(f"`{name}`, under 1,000 hits", name, few) for name in INTERFACES[:2]]
    for label, name, some in groups:
        ratios = (
            mean_ratio([ms[q, "rg"] for q in some], [ms[q, mode, name] for q in some]) for mode in caches
        )
        row(f"{label} ({len(some)} queries)", *(f"{ratio:.2f}" for ratio in ratios))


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
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    options = parser.parse_args()
    if not shutil.which("rg"):
        sys.exit("the benchmark needs ripgrep (rg) as its peer")
    with tempfile.TemporaryDirectory() as scratch:
        for name, part in parts.items():
            if options.only in (None, name):
                part(os.path.abspath(options.tree), scratch, options)


if __name__ == "__main__":
    main()
