"""The time of `siftline --def` and `--refs` on a watched tree, against ripgrep's for the same name.

    python tests/bench/bench_lookups.py [--quick] [--seed 0] TREE

Names of functions and types are drawn at random from what Universal Ctags finds, and `--name` adds others.
`first` is a lookup with no stored symbols, and `again` the median of later ones. The benchmark watches the
tree, empties the stored symbols of its cache, and stops the watcher when it ends.
"""

import argparse
import os
import random
import shutil
import sys
from functools import partial

from bench_symbols import output_of, tags_of
from timing import BIN, RG, header, mean_ratio, race, row, run

from siftline.cache import cache_path

TARGETS = {"--def": 1 / 10, "--refs": 1 / 3}


def drawn(tree, count, seed):
    chance = random.Random(seed)
    paths = sorted(output_of(["rg", "--files", "."], tree).splitlines())
    tags = tags_of(tree, chance.sample(paths, min(len(paths), 4 * count)))
    return [chance.choice(of_file)["name"] for of_file in tags.values()][:count]


def measure(tree, names, repeats):
    """For each column, the times of the names."""
    times = {}
    header("Milliseconds", "Name", "Lines", "ripgrep", "--def first", "again", "--refs first", "again")
    for name in names:
        peer = race({"rg": partial(run, f"{RG} -w -F {name} .", tree)}, repeats)["rg"]
        cells = {"rg": peer.seconds}
        for flag in TARGETS:
            lookup = partial(run, [os.path.join(BIN, "siftline"), flag, name], tree)
            shutil.rmtree(cache_path("symbols"), ignore_errors=True)
            cells[f"{flag} first"] = lookup().seconds
            cells[f"{flag} again"] = race({flag: lookup}, 3)[flag].seconds
        row(f"`{name}`", peer.output.count(b"\n"), *(f"{seconds * 1000:.0f}" for seconds in cells.values()))
        for column, seconds in cells.items():
            times.setdefault(column, []).append(seconds)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tree")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--name", action="append", default=[])
    options = parser.parse_args()
    names = drawn(options.tree, 15 if options.quick else 40, options.seed) + options.name
    run("siftline-index --watch .", options.tree)
    try:
        run("siftline --def main --top 1", options.tree)
        times = measure(options.tree, names, 1 if options.quick else 3)
    finally:
        run("siftline-index --no-watch .", options.tree)
    ratios = {column: mean_ratio(each, times["rg"]) for column, each in times.items() if column != "rg"}
    print(
        "\nOf ripgrep's time, as a geometric mean:", *(f"{key} {value:.3f};" for key, value in ratios.items())
    )
    met = all(ratio <= TARGETS[column.split()[0]] for column, ratio in ratios.items())
    sys.exit(0 if met else "a target was missed")


if __name__ == "__main__":
    main()
