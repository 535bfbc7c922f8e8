"""How often a definition is ranked first, and what it costs to see it whole.

    python tests/bench/bench_definitions.py [--symbols 200] [--seed 0] TREE...

Needs Universal Ctags, which supplies the truth, and ripgrep. An equal share of names is drawn from each
tree. Any of a name's definitions counts. A name is drawn only if it is defined outside tests and vendored
or generated code, which the ranking puts down on purpose, and if it is also mentioned somewhere else.

siftline makes one call, `siftline -w -F NAME --rank --top 1 --unit symbol`, as Markdown. The baseline runs
`rg -n -w -F NAME`, then reads 100 lines at each hit in turn until a whole definition has been seen. It
skips hits that it has already read, and its search output is capped as an agent's would be.
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
import time
from collections import Counter, defaultdict
from statistics import median

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from siftline.text import read_text, split_lines

LANGUAGES = "C,C++,C#,Go,Java,JavaScript,Kotlin,PHP,Python,Ruby,Rust,TypeScript"
KINDS = {"function", "func", "method", "singletonMethod", "class", "struct", "interface", "enum", "trait"}
# These count when a ranking puts them first, but are not drawn.
OTHER_KINDS = {"macro", "typedef", "type", "alias", "talias", "union", "module", "object"}
PUT_DOWN = re.compile(r"(?i)test|spec\b|vendor|third.?party|node_modules|dist/|generated|\.pb\.")
READ_LINES = 100
SHOWN_HITS = 100


def run(command, tree):
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        command,
        shell=True,
        cwd=tree,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={**os.environ, "PATH": path},
    )
    if done.returncode > 1:
        sys.exit(f"{command}: {done.stderr.decode()}")
    return done.stdout.decode(errors="replace")


def tags_of(tree):
    command = f"ctags -L - -f - --languages={LANGUAGES} --output-format=json --fields=+nel"
    command += " '--extras=-{anonymous}'"
    tags = defaultdict(list)
    for tag in map(json.loads, split_lines(run(f"rg --files | {command}", tree))):
        if tag.get("language") == "Python" and tag["kind"] == "member":
            tag["kind"] = "method"
        # Ctags calls each object literal of JavaScript a class, and each lambda of Kotlin a method.
        if tag.get("language") == "JavaScript" and tag["kind"] == "class" and "class " not in tag["pattern"]:
            continue
        if tag.get("kind") in KINDS | OTHER_KINDS and re.fullmatch(r"[A-Za-z_]\w+", tag["name"]):
            tags[tag["name"]].append(tag)
    return tags


def last_line(tag, lines):
    """Where Ctags gives no end: the last line before the indentation comes back."""
    if "end" in tag:
        return tag["end"]
    indent = len(lines[tag["line"] - 1]) - len(lines[tag["line"] - 1].lstrip())
    end = tag["line"]
    for number, line in enumerate(lines[end:], end + 1):
        if line.strip():
            outside = len(line) - len(line.lstrip()) <= indent
            if outside and not re.match(r"\s*(?:[){}]|where\b)", line):
                break
            end = number
            if outside and re.match(r"\s*\}[^{]*$", line):
                break
    return end


def baseline(hits, extents, lines_of, count):
    """The tokens and calls of a search and its reads."""
    tokens, calls = count("\n".join(":".join(map(str, hit))[:300] for hit in hits[:SHOWN_HITS])), 1
    seen = defaultdict(set)

    def read(path, first):
        nonlocal tokens, calls
        tokens += count("\n".join(lines_of(path)[first - 1 : first - 1 + READ_LINES]))
        calls += 1
        seen[path].update(range(first, first + READ_LINES))

    for path, line, _ in hits:
        if line not in seen[path]:
            read(path, line)
        for where, first, last in extents:
            if where == path and first in seen[path]:
                while unread := set(range(first, last + 1)) - seen[path]:
                    read(path, min(unread))
                return tokens, calls
    return tokens, calls


def look_up(tree, name, tags, count):
    def lines_of(path):
        return split_lines(read_text(os.path.join(tree, path)))

    found = split_lines(run(f"rg -n -w -F --null {name}", tree))
    parts = (re.match(r"(.*?)\0(\d+):(.*)", line, re.DOTALL) for line in found)
    hits = sorted((part[1], int(part[2]), part[3]) for part in parts if part)
    if len(hits) <= len(tags):
        return None
    extents = [(tag["path"], tag["line"], last_line(tag, lines_of(tag["path"]))) for tag in tags]
    search = f"siftline -w -F {shlex.quote(name)} --rank --top 1"
    first = json.loads(split_lines(run(f"{search} --format ndjson", tree))[0])
    start = time.perf_counter()
    answer = run(f"{search} --unit symbol --format markdown", tree)
    seconds = time.perf_counter() - start
    span = json.loads(split_lines(run(f"{search} --unit symbol --format ndjson", tree))[0])
    whole = any(
        path == span["path"] and span["line"] <= a and b <= span["end_line"] for path, a, b in extents
    )
    ranked = any((path, line) == (first["path"], first["line"]) for path, line, _ in extents)
    if not ranked or not whole:
        print(
            f"  {'not whole' if ranked else 'not first'}: {name} "
            f"at {first['path']}:{first['line']}, not {extents[0]}"
        )
    tokens, calls = baseline(hits, extents, lines_of, count)
    # When one call is not enough, siftline's user goes on to do all that the baseline does.
    return {
        "names": 1,
        "first": ranked,
        "whole": whole,
        "tokens": count(answer) + (0 if whole else tokens),
        "calls": 1 + (0 if whole else calls),
        "rg tokens": tokens,
        "rg calls": calls,
        "seconds": seconds,
    }


def report(label, results):
    total = Counter()
    for result in results:
        total.update(result)
    names = total["names"]
    print(
        f"{label}: {total['first']}/{names} first, {total['whole']} whole; "
        f"tokens {total['tokens'] / names:.0f} against {total['rg tokens'] / names:.0f} "
        f"({total['tokens'] / total['rg tokens']:.0%}, "
        f"median {median(r['tokens'] / r['rg tokens'] for r in results):.0%}); "
        f"calls {total['calls'] / names:.2f} against {total['rg calls'] / names:.2f} "
        f"({total['calls'] / total['rg calls']:.0%}); {total['seconds'] / names:.2f} s",
        flush=True,
    )
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trees", nargs="+")
    parser.add_argument("--symbols", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    model = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    tokenizer = Tokenizer.from_file(model).compile()
    everything = []
    for tree in options.trees:
        tags = tags_of(tree)
        names = sorted(
            name
            for name, its in tags.items()
            if any(tag["kind"] in KINDS and not PUT_DOWN.search(tag["path"]) for tag in its)
        )
        random.Random(options.seed).shuffle(names)
        results = []
        while names and len(results) * len(options.trees) < options.symbols:
            name = names.pop()
            if result := look_up(tree, name, tags[name], lambda text: len(tokenizer.encode(text).ids)):
                results.append(result)
        if not results:
            sys.exit(f"Ctags found no definition in {tree}")
        report(tree, results)
        everything += results
    total = report("all", everything)
    met = total["first"] >= 0.95 * total["names"] and all(
        2 * total[k] <= total[f"rg {k}"] for k in ("tokens", "calls")
    )
    sys.exit(0 if met else "a target was missed")


if __name__ == "__main__":
    main()
