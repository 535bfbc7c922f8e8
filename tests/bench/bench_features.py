"""Times each feature beside its peer: on a tree in each state, and on awkward inputs of two sizes.

usage: bench_features.py TREE [--repeats N] [--only WORD]
"""

import argparse
import json
import os
import random
import re
import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import FILES, MODES, RG, header, race, row, run, watched

PYTHON_API = """from siftline.match import Query, match
from siftline.walk import walk
print(sum(1 for _ in match(walk(), Query(["kfree"]))))"""
LIST_FILES = json.dumps({"version": 1, "root": ".", "mode": "listFiles"})
ON_THE_TREE = [
    ("A million hits", "siftline return", f"{RG} return"),
    ("A million hits, as records", "walk | match return", f"{RG} --json return"),
    ("A million hits, through the pipe", "walk | match return | render", f"{RG} return"),
    ("`-v`", "siftline -v e", f"{RG} -v e"),
    ("Context", "siftline -C3 kfree", f"{RG} -C3 kfree"),
    ("1,000 patterns", "siftline -f ../patterns", f"{RG} -f ../patterns"),
    ("1,000 patterns, as records", "walk | match -w -f ../patterns", f"{RG} --json -w -f ../patterns"),
    ("`-t`", "siftline -t py import", f"{RG} -t py import"),
    ("`--target path`", "siftline --target path sched", f"{FILES} | rg sched"),
    ("`walk`", "walk", FILES),
    ("`listFiles`", f"echo '{LIST_FILES}' | miku-grep", FILES),
    ("The Python API", shlex.join([sys.executable, "-c", PYTHON_API]), f"{RG} --json kfree"),
    ("`--format vimgrep`", "siftline --format vimgrep kfree", f"{RG} --vimgrep kfree"),
    ("`--format files`", "siftline -l return", f"{RG} -l return"),
    ("`--format count`", "siftline -c return", f"{RG} -c return"),
    ("`--format tree`", "siftline --format tree kfree", f"{RG} -c kfree"),
    ("`--format markdown`", "siftline --format markdown kfree", f"{RG} --heading kfree"),
    ("`--format json`", "siftline --format json kfree", f"{RG} --json kfree"),
    ("`--color always`", "siftline --color always kfree", f"{RG} --color always kfree"),
    ("`--format outline`", "siftline --format outline PM_RESUME", f"{RG} PM_RESUME"),
    ("`--top`", "siftline --top 10 kfree", f"{RG} --json kfree"),
    ("`--budget`", "siftline --budget 4000 kfree", f"{RG} --json kfree"),
    ("`--budget`, two million hits", "siftline -w struct --budget 2000", f"{RG} --json -w struct"),
    ("A map", "siftline --files --format outline --budget 2000", f"{RG} -c include"),
    ("`--ast`", "siftline --ast 'kmalloc($A, GFP_NOWAIT)'", f"{RG} kmalloc"),
]
RIPGREPS_FLAGS = [
    r"-U 'kfree.*\n\s*return'",
    r"-U --multiline-dotall 'PM_RESUME.*?;'",
    r"-o 'k[a-z]+alloc'",
    r"-r 'free($1)' 'kfree\((\w+)\)'",
    r"-x '\s*return -ENOMEM;'",
    "-P '(?<=k)free'",
    "-q PM_RESUME_NEVER",
    "--files-without-match kfree",
    "--count-matches kfree",
    "-c --include-zero kfree",
    "--column -b kfree",
    "--column --color always kfree",
    "--vimgrep kfree",
    "--json kfree",
    "--json -C1 --crlf kfree",
    "--stats kfree",
    "--trim -M80 --max-columns-preview kfree",
    "-a kfree",
    r"--no-unicode '\w+_RESUME'",
    "--null-data -c kfree",
    "--stop-on-nonmatch kfree",
    "-E latin1 kfree",
    "-z kfree",
    "--pre cat --pre-glob '*.py' kfree",
    "--passthru -g '[a-c]*.c' kfree",
    "-L -uu kfree",
    "--sort path kfree",
    "--sort modified -l kfree",
    "--iglob '*.C' --max-filesize 50K kfree",
    "--files",
]
AS_RIPGREP = [(f"`siftline-rg {flags}`", f"siftline-rg {flags}", f"rg {flags}") for flags in RIPGREPS_FLAGS]


def log(folder, scale):
    rng = random.Random(0)
    lines = (
        f"12:00:{n % 60:02} INFO request {rng.getrandbits(64):x} took {n % 900} ms\n" for n in range(20_000)
    )
    block = ("".join(lines) + "12:00:00 ERROR the disk is full\n").encode()
    with open(folder / "log", "wb") as file:
        file.writelines([block] * (200_000_000 * scale // len(block)))


def tiny_files(folder, scale, each=500):
    for n in range(50_000 * scale):
        if not n % each:
            (parent := folder / str(n)).mkdir()
        (parent / f"{n}.txt").write_text(f"item {n}\n")


def shift_jis(folder, scale):
    for n in range(500 * scale):
        (folder / f"{n}.txt").write_text(f"これは{n}番目の文書です。\n" * 700 + "検索語\n", encoding="cp932")


def jsonl(folder, scale):
    rows = (
        {"id": n, "text": f"Job {n} ended after {n % 97} retries.", "metadata": {"n": n}}
        for n in range(10_000 * scale)
    )
    with open(folder / "rows", "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    run("chunk --input jsonl rows >spans", folder)


GENERATED = [
    (log, [("One 2 GB log", "siftline ERROR log", "rg -n ERROR log")]),
    (tiny_files, [("500,000 tiny files", "siftline 4999", f"{RG} 4999")]),
    (partial(tiny_files, each=10**9), [("One huge directory", "siftline 4999", f"{RG} 4999")]),
    (shift_jis, [("Shift_JIS, 100 MB", "siftline --encoding shift_jis 検索語", f"{RG} -E shift_jis 検索語")]),
    (
        jsonl,
        [
            ("100,000 JSONL rows", "chunk --input jsonl rows", "jq -c '{id,text,metadata}' rows"),
            (
                "100,000 spans, narrowed",
                "match 'after 9' <spans",
                'jq -c \'select(.text // "" | test("after 9"))\' spans',
            ),
            ("100,000 spans, ranked", "rank --top 10 retries <spans", "jq -cs 'sort_by(.text)[:10][]' spans"),
            ("100,000 spans, shown", "render <spans", "jq -r .text spans"),
        ],
    ),
]


def in_each_state(cases, tree, scratch, repeats):
    """Our time as a multiple of the peer's, with no index, with one, and watched."""
    header("Features, as a multiple of the peer's time", "Case", "Peer, s", *MODES, "Peak, MB")
    caches = {mode: {"XDG_CACHE_HOME": f"{scratch}/{mode}"} for mode in MODES}
    run("siftline-index", tree, caches["indexed"])
    with watched(tree, f"{scratch}/watched"):
        for case in cases:
            name, ours, peer = (part.replace("../patterns", f"{scratch}/patterns") for part in case)
            entrants = {mode: partial(run, ours, tree, env, keep=False) for mode, env in caches.items()}
            runs = race(entrants | {"peer": partial(run, peer, tree, keep=False)}, repeats)
            ratios = (f"{runs[mode].seconds / runs['peer'].seconds:.2f}" for mode in MODES)
            row(name, f"{runs['peer'].seconds:.2f}", *ratios, f"{runs['no index'].megabytes:.0f}")


def at_two_sizes(make, cases, scratch, repeats):
    go = partial(run, env={"XDG_CACHE_HOME": f"{scratch}/no index"}, keep=False)
    with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as tenth:
        make(Path(whole), 10)
        make(Path(tenth), 1)
        os.sync()
        for name, command, peer in cases:
            entrants = {"ours": (command, whole), "peer": (peer, whole), "tenth": (command, tenth)}
            runs = race({key: partial(go, *each) for key, each in entrants.items()}, repeats)
            ours, small = runs["ours"], runs["tenth"]
            ratio = ours.seconds / runs["peer"].seconds
            growth = f"{ours.seconds / small.seconds:.1f}, {ours.megabytes / small.megabytes:.1f}"
            row(name, f"{runs['peer'].seconds:.2f}", f"{ratio:.2f}", f"{ours.megabytes:.0f}", growth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="a regular expression for the names of the cases")
    options = parser.parse_args()

    def chosen(cases):
        return [case for case in cases if re.search(options.only, case[0])]

    with tempfile.TemporaryDirectory() as scratch:
        names = run(r"rg -oIN -m1 '\b[a-z]+_[a-z_]{10,}' | sort -u", options.tree).output.split()
        sample = random.Random(0).sample(names, min(len(names), 1000))
        Path(scratch, "patterns").write_bytes(b"\n".join(sample))
        if cases := chosen(AS_RIPGREP + ON_THE_TREE):
            in_each_state(cases, options.tree, scratch, options.repeats)
        header("Awkward inputs", "Case", "Peer, s", "Ratio", "Peak, MB", "Time and memory at 10×")
        for make, cases in GENERATED:
            if cases := chosen(cases):
                at_two_sizes(make, cases, scratch, options.repeats)


if __name__ == "__main__":
    main()
