"""Random flags, patterns and trees: `siftline-rg` prints what ripgrep prints, with and without the index."""

import gzip
import os
import random
import re
import subprocess
import tempfile
from itertools import pairwise

import pytest

import random_text
from programs import needs_ripgrep
from siftline.console import Console
from siftline.errors import SiftlineError
from siftline.index.build import refresh
from siftline.pattern import Query, compile_query
from siftline.pattern.nodes import shortest
from siftline.tree import DiskTree
from siftline_cmds.siftline_rg import command

NAMES = ["a.txt", "b.py", "c", "d/e.txt", "d/f g.rs", "d/h/é.md", ".hidden", "skip.log", "z.gz"]
MODES = [
    "-c",
    "--count-matches",
    "-l",
    "--files-without-match",
    "--json",
    "--json",
    "-q",
    "--vimgrep",
    "--files",
]
FLAGS = [
    *[
        "-i",
        "-S",
        "-w",
        "-x",
        "-v",
        "-F",
        "-U",
        "-U --multiline-dotall",
        "--no-unicode",
        "-P",
        "--engine auto",
    ],
    *["--crlf", "--null-data", "--stop-on-nonmatch", "-m1", "-m2", "-A1", "-B2", "-C1", "-C3", "--passthru"],
    *["-a", "--binary", "--mmap", "--no-mmap", "-E none", "-E latin1", "-E utf-8", "-z", "--pre cat"],
    *[
        "-o",
        "-o",
        "-r <$0>",
        "-r ${1}x$$",
        "-r=",
        "-n",
        "-n",
        "-N",
        "-H",
        "-I",
        "--heading",
        "--column",
        "-b",
    ],
    *["--trim", "-M8", "-M20", "-M6 --max-columns-preview", "-0", "--include-zero", "--stats", "-j1", "-p"],
    *["--color always", "--color always --colors match:none", "--color ansi --colors highlight:bg:0x11,2,3"],
    *["--color always --colors line:style:intense --colors column:fg:7 --colors path:style:underline"],
    *["--color always --hyperlink-format vscode", "--color always --hyperlink-format default"],
    *["--context-separator ==", "--no-context-separator", "--field-match-separator |", "--path-separator +"],
    *["--field-context-separator \\t", "--hidden", "-uu", "-uuu", "-g *.txt", "-g !d", "-tpy", "-Tpy", "-d1"],
    *["--max-filesize 60", "--no-ignore", "--iglob *.TXT"],
]
PATHS = [
    [],
    [],
    [],
    ["."],
    ["d"],
    ["a.txt"],
    ["a.txt", "c"],
    ["./d/", "b.py"],
    ["-"],
    ["-", "c"],
    ["gone", "c"],
]
TIMES = rb'"(?:secs|nanos)":\d+|"human":"[\d.]+s"|[\d.]+ seconds'


def content(rng, words):
    data = random_text.text(rng, words, 14)
    roll = rng.random()
    if roll < 0.12:
        at = rng.randint(0, len(data))
        return data[:at] + b"\0" + data[at:]
    if roll < 0.16:
        return b"\xef\xbb\xbf" + data
    if roll < 0.2:
        return data.decode(errors="ignore").encode("utf-16")
    if roll < 0.26:  # Several blocks of the index, and more than ripgrep's buffer.
        filler = (b"-" * 999 + b"\n") * 60
        return data + filler + random_text.text(rng, words) + filler + data
    return data.replace(b"\n", b"\n  ") if roll < 0.4 else data


def files(rng, words):
    tree = {name: content(rng, words) for name in NAMES}
    return {**tree, "z.gz": gzip.compress(tree["z.gz"], mtime=0), ".ignore": "*.log\n"}


def pattern(rng, words, flags):
    if "-F" in flags or rng.random() < 0.3:
        return rng.choice(words)[: rng.randint(1, 6)]
    text = random_text.pattern(rng, words, depth=rng.choice([0, 1, 2]), extended="-P" in flags)
    if "-U" in flags and rng.random() < 0.7:
        text += rng.choice([r"\n", r"\s+", r"\n.", r".*\n"]) + rng.choice(["", r"\w", rng.choice(words)])
    return rng.choice([text] * 6 + [f"({text})", f"(?-u:.){text}", rf"(?-u:\xff)|{text}", "", "^", "$", "^$"])


def arguments(rng, words):
    chosen = rng.sample(FLAGS, rng.randint(0, 4)) + rng.sample(MODES, rng.choice([0, 0, 1]))
    flags = [word for flag in chosen for word in flag.split()]
    if rng.random() < 0.7:
        flags += ["--sort", "path"]
    for _ in range(rng.choice([1, 1, 1, 2])):
        flags += ["-e", pattern(rng, words, flags)]
    return flags + rng.choice(PATHS)


def is_comparable(argv):
    """In three modes, where ripgrep finds an empty match depends on where its engine was last restarted."""
    patterns = [word for flag, word in pairwise(argv) if flag == "-e"]
    if not {"-P", "-U", "--null-data"} & set(argv) or "-F" in argv:
        return True
    try:
        tree = compile_query(Query(patterns, "pcre" if "-P" in argv else "regex", multiline=True)).tree
    except SiftlineError:
        return True
    return shortest(tree) > 0


class Captured(Console):
    def __init__(self, stdin):
        super().__init__("rg", (stdin, stdin, stdin))
        self.output_file = None
        self.out = self.err = b""

    def write(self, block):
        self.out += block

    def write_error(self, block):
        self.err += block


def comparable(output, status, argv):
    output = re.sub(TIMES, b"", output)
    return (output if "--sort" in argv else sorted(re.split(b"[\n\0]", output))), status


def both(argv, stdin):
    with tempfile.TemporaryFile() as piped, open(os.devnull, "rb") as nothing:
        piped.write(stdin)
        source = piped if "-" in argv[-2:] else nothing
        piped.seek(0)
        theirs = subprocess.run(["rg", "--no-config", *argv], stdin=source, capture_output=True, check=False)
        os.lseek(piped.fileno(), 0, os.SEEK_SET)
        console = Captured(source.fileno())
        status = command(["rg", "--no-config", *argv], DiskTree(), console)
    assert b"internal error" not in console.err, (argv, console.err)
    return comparable(console.out, status, argv), comparable(theirs.stdout, theirs.returncode, argv)


@needs_ripgrep
@pytest.mark.parametrize("seed", range(12))
def test_output_and_status_are_ripgreps(tree, seed):
    rng = random.Random(seed)
    words = [random_text.word(rng) for _ in range(4)]
    root = tree(files(rng, words))
    cases = [(arguments(rng, words), content(rng, words)) for _ in range(70)]
    statuses = []
    for is_indexed in (False, True):
        if is_indexed:
            refresh(str(root))
        for argv, stdin in filter(lambda case: is_comparable(case[0]), cases):
            ours, theirs = both(argv, stdin)
            assert ours == theirs, (argv, is_indexed)
            statuses.append(ours[1])
    assert statuses.count(0) > len(statuses) / 3


@needs_ripgrep
@pytest.mark.parametrize("mode", ["-n", "-c", "--count-matches", "-l", "-o", "--vimgrep", "--stats"])
def test_what_lies_just_past_the_limit_of_matches(tree, mode):
    tree({"a": "x\ntea tea\ntea\nx\ntea\nx\n"})
    for flags in (["-m1", "-A1", "tea"], ["-m2", "-C2", "tea"], ["-m1", "-U", r"tea\n?"]):
        if mode != "--stats" or "-U" not in flags:
            ours, theirs = both([mode, "--sort", "path", *flags, "a"], b"")
            assert ours == theirs, flags
