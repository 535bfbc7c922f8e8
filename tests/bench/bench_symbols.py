"""How many of the functions and types that Universal Ctags finds are found, with a sound range.

    python tests/bench/bench_symbols.py [--files 300] [--lookups 40] [--show 5] TREE...

For each tree, files are drawn at random. A tag is `parsed` if a symbol of its name starts on or around its
line, and does not run into the next: it may not reach a later tag that is indented no more than itself. Then
some tags are drawn, and looked up with `find_definition` in the whole tree, which gives `looked up`.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict

from siftline.definitions import find_definition
from siftline.language.symbols import symbols
from siftline.records import batch_files
from siftline.tree import DiskTree

FUNCTIONS = {"function", "func", "method", "singletonMethod", "generator", "getter", "setter"}
TYPES = {"class", "struct", "interface", "enum", "trait", "typedef", "type", "talias", "union", "object"}
KINDS = {
    "C": FUNCTIONS | TYPES,
    "C++": FUNCTIONS | TYPES,
    "C#": FUNCTIONS | TYPES,
    "Elixir": {"function", "macro", "module", "protocol", "type"},
    "Go": FUNCTIONS | TYPES,
    "Haskell": {"function", "type"},
    "Java": FUNCTIONS | TYPES,
    "JavaScript": FUNCTIONS | TYPES,
    "Kotlin": FUNCTIONS | TYPES | {"typealias"},
    "Lua": FUNCTIONS,
    "PHP": FUNCTIONS | TYPES,
    "Python": {"function", "member", "class"},
    "Ruby": FUNCTIONS | {"class", "module"},
    "Rust": FUNCTIONS | TYPES,
    "Sh": FUNCTIONS,
    "TypeScript": FUNCTIONS | TYPES | {"alias"},
}
TARGET = 0.98


def output_of(command, root, given=""):
    return subprocess.run(
        command, cwd=root, input=given, capture_output=True, text=True, errors="replace"
    ).stdout


def tags_of(root, paths):
    command = ["ctags", "-L", "-", "-f", "-", "--output-format=json", "--fields=+nl", "--extras=-{anonymous}"]
    listed = output_of([*command, "--sort=no", "--languages=" + ",".join(KINDS)], root, "\n".join(paths))
    tags = defaultdict(list)
    for tag in map(json.loads, listed.splitlines()):
        if tag.get("kind") in KINDS.get(tag.get("language"), ()) and re.fullmatch(r"[\w$?!'-]+", tag["name"]):
            # Ctags calls each object literal of JavaScript a class.
            is_literal = (tag["language"], tag["kind"]) == ("JavaScript", "class") and "class " not in tag[
                "pattern"
            ]
            if not is_literal and not tag["name"].startswith(("AnonymousFunction", "AnonymousClass")):
                tags[tag["path"]].append(tag)
    return tags


def indent(line):
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def verdict(tag, tags, ranges, lines):
    around = [(first, last) for first, last in ranges if first <= tag["line"] <= last]
    if not around:
        return "missed"
    first, last = max(around)
    own = min(indent(line) for line in lines[first - 1 : tag["line"]] if line.strip())
    later = [other for other in tags if tag["line"] < other["line"] < last and other["name"] != tag["name"]]
    return "runs on" if any(indent(lines[other["line"] - 1]) <= own for other in later) else "found"


def measure(root, options, totals):
    chance = random.Random(options.seed)
    tree = DiskTree(os.path.join(root, ""))
    paths = sorted(output_of(["rg", "--files", "."], root).replace("./", "").splitlines())
    tags = tags_of(root, chance.sample(paths, min(len(paths), options.files)))
    counts, faults = defaultdict(Counter), []
    for path, of_file in tags.items():
        text = tree.read_text(path)
        ranges = defaultdict(list)
        for symbol in symbols(path, text) or ():
            ranges[symbol.name.strip("#=")].append((symbol.first_line, symbol.end_line))
        for tag in of_file:
            result = verdict(tag, of_file, ranges[tag["name"]], text.split("\n"))
            counts[tag["language"]].update(["tags", result])
            if result != "found":
                faults.append(
                    f"  {result}: {tag['name']} {path}:{tag['line']} {tag.get('pattern', '')[2:90]}"
                )
    everything = [tag for of_file in tags.values() for tag in of_file]
    for tag in chance.sample(everything, min(len(everything), options.lookups)):
        found = find_definition(batch_files(paths), tag["name"], tree=tree, top=None)
        ranges = [
            (r["line"], r["end_line"]) for r in found if r["type"] == "span" and r["path"] == tag["path"]
        ]
        is_found = any(first <= tag["line"] <= last for first, last in ranges)
        counts[tag["language"]].update(["lookups", "looked up"] if is_found else ["lookups"])
        if not is_found:
            faults.append(f"  not looked up: {tag['name']} {tag['path']}:{tag['line']}")
    for language, count in counts.items():
        report(f"{os.path.basename(root)}, {language}", count)
        totals[language] += count
    for fault in chance.sample(faults, min(len(faults), options.show)):
        print(fault)


def report(label, count):
    print(
        f"{label}: parsed {count['found']}/{count['tags']} ({count['found'] / count['tags']:.1%}), "
        f"{count['runs on']} run on; looked up {count['looked up']}/{count['lookups']}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trees", nargs="+")
    parser.add_argument("--files", type=int, default=300)
    parser.add_argument("--lookups", type=int, default=40)
    parser.add_argument("--show", type=int, default=0, help="how many faults to print for each tree")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    totals = defaultdict(Counter)
    for root in options.trees:
        measure(os.path.abspath(root), options, totals)
    for language, count in sorted(totals.items()):
        report(f"all, {language}", count)
    met = all(count["found"] >= TARGET * count["tags"] for count in totals.values())
    sys.exit(0 if met else "the target was missed")


if __name__ == "__main__":
    main()
