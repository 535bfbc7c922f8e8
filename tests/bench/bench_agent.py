"""The tokens that a scripted agent spends on real fixes, with the MCP tools and with ripgrep and reads.

    python tests/bench/bench_agent.py [--tasks 8] [--verbose] REPOSITORY...

Tasks are the newest commits of each Git repository that say "fix", change one function of one source file,
and share a word of five letters or more between their message and that function. The longest such word is
the query, for both agents. At the commit's parent, each must:

    find     see a hit inside the function      rg -n -F WORD          search_code
    read     see the whole function             reads of 100 lines     find_definition
    callers  see every use of its name          rg -n -w -F NAME       find_references

Both know the right hit when they see it, and stop there. ripgrep's output comes in pages of 40,000 bytes, as
from a host. Its first read starts 20 lines above the hit, and it is not charged for learning which function
each caller is in. Requests and answers are counted, by SmolLM2's tokenizer. The tools' schemas are not.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

from huggingface_hub import hf_hub_download
from timing import BIN, header, row
from tokenizers import Tokenizer

sys.path.insert(0, str(Path(__file__).parents[1]))
from mcp_rig import connect, git
from siftline.language.kinds import is_code, kinds_of
from siftline.language.symbol_builder import FUNCTIONS
from siftline.language.symbols import symbols
from siftline.tree.commit import CommitTree

STEPS = ("find", "read", "callers")
PAGE_BYTES = 40_000
READ_LINES, LINES_ABOVE = 100, 20


class Task(NamedTuple):
    parent: str
    word: str
    path: str
    name: str
    first: int
    last: int


def task_of(clone, commit):
    changed = git(clone, "diff", "--name-status", "--no-renames", f"{commit}^", commit).splitlines()
    sources = [line for line in changed if is_code(line[2:]) and not kinds_of(line[2:])]
    if len(sources) != 1 or sources[0][0] != "M":
        return None
    path, tree = sources[0][2:], CommitTree.at_revision(f"{commit}^", clone)
    diff = git(clone, "diff", "-U0", tree.commit, commit, "--", path)
    starts = [int(line) for line in re.findall(r"(?m)^@@ -(\d+)", diff)]
    for symbol in symbols(path, tree.read_text(path)) or ():
        if symbol.kind in FUNCTIONS and starts and symbol.line <= starts[0] <= starts[-1] <= symbol.end_line:
            body = "\n".join(tree.read_lines(path)[symbol.line - 1 : symbol.end_line])
            message = git(clone, "log", "-1", "--format=%B", commit)
            shared = set(re.findall(r"[A-Za-z_]\w{4,}", message)) & set(re.findall(r"\w+", body))
            if shared and re.fullmatch(r"[\w.]+", symbol.qualified):
                word = max(sorted(shared), key=len)
                return Task(tree.commit, word, path, symbol.qualified, symbol.line, symbol.end_line)
    return None


def tasks_of(clone, wanted):
    fixes = git(clone, "log", "--no-merges", "--min-parents=1", "-i", r"--grep=\bfix", "--format=%H").split()
    found = {}
    for commit in fixes:
        if len(found) < wanted and (task := task_of(clone, commit)):
            found.setdefault(task.name, task)
    return list(found.values())


def ripgrep(clone, *arguments):
    command = ["rg", "-n", "--sort=path", "-F", *arguments]
    done = subprocess.run(command, cwd=clone, stdin=subprocess.DEVNULL, capture_output=True)
    return done.stdout.decode(errors="replace").split("\n")[:-1]


def with_ripgrep(clone, task):
    """Each step's requests and answers."""
    lines = ripgrep(clone, "--", task.word)
    at, hit = next(
        (at, int(line.split(":")[1]))
        for at, line in enumerate(lines)
        if line.startswith(task.path + ":") and task.first <= int(line.split(":")[1]) <= task.last
    )
    pages = len("\n".join(lines[: at + 1])) // PAGE_BYTES + 1
    yield "find", f"rg -n -F {task.word}\n" + "\n".join(lines)[: pages * PAGE_BYTES]
    text = Path(clone, task.path).read_text(errors="replace").split("\n")
    low = high = max(hit - LINES_ABOVE, 1)
    while high <= task.last or low > task.first:
        start, stop = (high, high + READ_LINES) if high <= task.last else (max(low - READ_LINES, 1), low)
        low, high = min(low, start), max(high, stop)
        numbered = (f"{number}\t{line}" for number, line in enumerate(text[start - 1 : stop - 1], start))
        yield "read", "\n".join((f"read {task.path} {start}", *numbered))
    name = task.name.split(".")[-1]
    yield "callers", "\n".join((f"rg -n -w -F {name}", *ripgrep(clone, "-w", "--", name)))


def pages_of(session, tool, **arguments):
    """Each request with its answer."""
    while True:
        answer = session.text(tool, **arguments)
        yield f"{tool} {json.dumps(arguments)}\n{answer}"
        if not (more := re.search(r"cursor=(\d+)\]", answer)):
            return
        arguments["cursor"] = more[1]


def hits_in(page):
    path = None
    for line in page.split("\n")[1:]:
        if number := re.match(r"(\d+):", line):
            yield path, int(number[1])
        elif not line.startswith("@"):
            path = line


def with_tools(session, task):
    for page in pages_of(session, "search_code", pattern=task.word, case_sensitive=True):
        yield "find", page
        if inside := [
            at for path, at in hits_in(page) if path == task.path and task.first <= at <= task.last
        ]:
            break
    answer = next(pages_of(session, "find_definition", name=f"{task.path}:{inside[0]}", budget=50_000))
    yield "read", answer
    first, last = map(int, re.search(r"(?m)^\S+:(\d+)-(\d+)", answer.partition("\n")[2]).groups())
    # The hit may be in an inner function, and an answer has a limit on its bytes.
    if first > task.first or last < task.last or "[left out" in answer:
        yield "read", next(pages_of(session, "read_file", ranges=[f"{task.path}:{task.first}-{task.last}"]))
    yield from (("callers", page) for page in pages_of(session, "find_references", name=task.name))


def measure(repository, options, count):
    """For each task, the tokens of each step for both agents, and of all the query's hits from both."""
    with tempfile.TemporaryDirectory() as folder:
        clone = os.path.join(folder, "clone")
        git(".", "clone", "-q", "--shared", repository, clone)
        # With a remote on a host, answers carry the form of their links, as they do for most users.
        git(clone, "remote", "set-url", "origin", "https://github.com/example/project")
        with connect(["serve-mcp", "--no-ask", clone]) as session:
            for task in tasks_of(clone, options.tasks):
                git(clone, "checkout", "-qf", task.parent)
                spent = Counter()
                for agent, steps in (("rg", with_ripgrep(clone, task)), ("ours", with_tools(session, task))):
                    for step, text in steps:
                        spent.update({(agent, step): count(text), (agent, "all"): count(text)})
                every = pages_of(session, "search_code", pattern=task.word, case_sensitive=True)
                spent["ours", "hits"] = sum(count(page.partition("\n")[2]) for page in every)
                spent["rg", "hits"] = count("\n".join(ripgrep(clone, "--hidden", "-g!.git", "--", task.word)))
                if options.verbose:
                    print(*task[1:4], *(f"{spent['ours', s]}/{spent['rg', s]}" for s in (*STEPS, "hits")))
                yield Path(task.path).suffix, spent


def report(label, results):
    total = sum(results, Counter())
    cells = [f"{total['ours', step]:,} / {total['rg', step]:,}" for step in STEPS]
    ratio = median(spent["ours", "all"] / spent["rg", "all"] for spent in results)
    ratios = (total["ours", "all"] / total["rg", "all"], ratio, total["ours", "hits"] / total["rg", "hits"])
    row(label, len(results), *cells, *(f"{each:.2f}" for each in ratios))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="+", metavar="REPOSITORY")
    parser.add_argument("--tasks", type=int, default=8, help="from each repository")
    parser.add_argument("--verbose", action="store_true", help="print each task")
    options = parser.parse_args()
    model = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    tokenizer = Tokenizer.from_file(model).compile()
    os.environ["PATH"] = BIN + os.pathsep + os.environ["PATH"]
    by_suffix = {}
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        for repository in options.repositories:
            for suffix, spent in measure(repository, options, lambda text: len(tokenizer.encode(text).ids)):
                by_suffix.setdefault(suffix, []).append(spent)
    header("Tokens, ours / ripgrep's", "files", "tasks", *STEPS, "in all", "median task", "same hits")
    for suffix, results in by_suffix.items():
        report(suffix, results)
    report("all", every := [spent for results in by_suffix.values() for spent in results])
    dearer = sum(spent["ours", "hits"] > spent["rg", "hits"] for spent in every)
    print(f"\nTargets: 0.50 in all, and 1.00 for the same hits, which {dearer} of the queries exceed.")


if __name__ == "__main__":
    main()
