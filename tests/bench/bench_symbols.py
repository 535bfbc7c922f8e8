"""How many of the functions and types that Universal Ctags finds are found, with a sound range.

    python tests/bench/bench_symbols.py [--files 300] [--lookups 40] [--show 5] TREE...

For each tree, files are drawn at random. A tag is `parsed` if a symbol of its name starts on or around its
line, and does not run into the next: it may not reach a later tag that is indented no more than itself. Then
some tags are drawn, and looked up with `find_definition` in the whole tree, which gives `looked up`.
Ctags's own mistakes, such as code in a string, are left out of both, and counted in a last figure.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from bench_references import prose_of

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
# The lines on which Ctags reports a function or a type where none of that name is defined.
_MACRO_AS_A_NAME = r"(?=[A-Z][A-Z0-9_]+\b)\bNAME ?\((?![^()]*\bvoid\))"
MISTAKES = {
    "C": _MACRO_AS_A_NAME,
    "C++": _MACRO_AS_A_NAME,
    "C#": r"^\W*using ",
    "Haskell": r"^(?!.*(?:::|\bNAME\b.*=|^(?:data|newtype|type) ))|^(?=class|instance|deriving)NAME",
    "JavaScript": r"\bNAME\[",
    "Kotlin": r"^(?!.*\b(?:fun|class|interface|object|typealias)\b.*\bNAME\b)",
    "Lua": r"^(?!.*(?:\bfunction\s+[\w.:]*NAME\b|\bNAME\W*=\s*function\b))",
    "TypeScript": r"^import |^\s*type \w+,?$",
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
            # Ctags names each pattern synonym of Haskell after its keyword. The real name must be found.
            synonym = tag["language"] == "Haskell" and re.match(r"/\^pattern ([A-Z][\w']*)", tag["pattern"])
            if synonym and tag["name"] == "pattern":
                tag["name"] = synonym[1]
            # Ctags calls each object literal of JavaScript a class.
            is_literal = (tag["language"], tag["kind"]) == ("JavaScript", "class") and "class " not in tag[
                "pattern"
            ]
            if not is_literal and not tag["name"].startswith(("AnonymousFunction", "AnonymousClass")):
                tags[tag["path"]].append(tag)
    return tags


def is_ctags_mistake(tag, line, prose):
    """Decided without our parser: the tag is in a comment or a string, or on a line of a known shape."""
    name = re.escape(tag["name"])
    if all((tag["line"], found.start()) in prose for found in re.finditer(name, line)):
        return True
    shape = MISTAKES.get(tag["language"])
    return shape is not None and re.search(shape.replace("NAME", name), line) is not None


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
    counts, faults, everything = defaultdict(Counter), [], []
    for path, of_file in tags.items():
        text = tree.read_text(path)
        ranges = defaultdict(list)
        for symbol in symbols(path, text) or ():
            ranges[symbol.name.strip("#=")].append((symbol.first_line, symbol.end_line))
        lines, prose = text.split("\n"), prose_of(Path(root, path), of_file[0]["language"].lower())
        real = [tag for tag in of_file if not is_ctags_mistake(tag, lines[tag["line"] - 1], prose)]
        everything += real
        for tag in of_file:
            result = verdict(tag, real, ranges[tag["name"]], lines)
            counts[tag["language"]].update(["raw", f"raw {result}"])
            if tag not in real:
                continue
            counts[tag["language"]].update(["tags", result])
            if result != "found":
                faults.append(
                    f"  {result}: {tag['name']} {path}:{tag['line']} {tag.get('pattern', '')[2:90]}"
                )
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
        f"{label}: parsed {count['found']}/{count['tags']} ({count['found'] / max(count['tags'], 1):.1%}), "
        f"{count['runs on']} run on; looked up {count['looked up']}/{count['lookups']}; "
        f"with Ctags's mistakes {count['raw found'] / count['raw']:.1%}",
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
