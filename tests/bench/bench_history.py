"""Times `--history` beside `git log -G` in real repositories, and `--rev` beside `git grep` on a large tree.

usage: bench_history.py [--repository DIR]... [--tree DIR] [--scratch DIR] [--quick]

The tree is only read. It is committed, with one more commit on top, in the scratch folder, where the
indexes go too. Give the same folder again to reuse the commits.
"""

import argparse
import os
import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import header, mean_ratio, race, row, run

# Each means the same to Git's regular expressions and to ours.
HISTORY_PATTERNS = [
    "TODO",
    "deprecated",
    "max_?(size|len)",
    "^#include <sig",
    "[Tt]imeout.*[0-9]{4}",
    "no_such_name",
]
TREE_PATTERNS = ["PM_RESUME", "spin_lock_irqsave", "[A-Z]+_SUSPEND_PREPARE", "kfree"]
IDENTITY = "-c user.name=bench -c user.email=bench@example.org"
OWN_MEMORY = """import resource, sys
from siftline.git import Git
from siftline.history import history
from siftline.history.indexing import refresh
from siftline.match import Query, match
query = Query(["e"])
refresh(Git.at(".")) if sys.argv[1] == "index" else sum(1 for _ in match(history(hint=query), query))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))"""


def listed_commits(output):
    return [line.split()[1][:12] for line in output.splitlines() if line.startswith(b"commit ")]


def history_times(repository, scratch, patterns, repeats):
    cache = tempfile.TemporaryDirectory(dir=scratch)
    here = partial(run, cwd=repository, env={"XDG_CACHE_HOME": cache.name})
    commits = int(here("git rev-list --count HEAD").output)
    built = here(["siftline-index", "--history"])
    size = sum(path.stat().st_size for path in Path(cache.name).rglob("*.history"))
    title = f"{Path(repository).name}: {commits:,} commits, index {built.seconds:.1f} s, {size / 1e6:.0f} MB"
    header(title, "Pattern", "Commits", "git log -G, s", "No index, s", "Indexed, s")
    times = []
    for pattern in patterns:
        entrants = {
            "git": partial(here, ["git", "log", "--format=commit %H", "-G", pattern]),
            "plain": partial(here, ["siftline", "--history", "--no-index", "-e", pattern]),
        }
        runs = race(entrants, repeats) | race(
            {"indexed": partial(here, ["siftline", "--history", "-e", pattern])}, 5
        )
        expected = listed_commits(runs["git"].output)
        if any(listed_commits(each.output) != expected for each in runs.values()):
            sys.exit(f"the commits differ for {pattern}")
        times.append([each.seconds for each in runs.values()])
        row(
            f"`{pattern.replace('|', '&#124;')}`", len(expected), *(f"{seconds:.3f}" for seconds in times[-1])
        )
    git, plain, indexed = zip(*times, strict=True)
    row("Times faster", "", "", f"{mean_ratio(git, plain):.2f}", f"{mean_ratio(git, indexed):.1f}")
    cache.cleanup()


def memory(repository, scratch):
    """Git's own processes are left out, since they map the repository's packs."""
    header("Peak memory, MB", "Commits", "Search", "Building the index", "Indexed search")
    commits = run("git rev-list --first-parent HEAD", repository).output.decode().split()
    count = lambda commit: int(run(f"git rev-list --count {commit}", repository).output)  # noqa: E731
    wanted = count("HEAD") // 10
    while len(commits) > 1:  # Bisect for the commit that has a tenth of the history.
        middle = len(commits) // 2
        commits = commits[middle:] if count(commits[middle]) >= wanted else commits[:middle]
    for tip in (commits[0], run("git rev-parse HEAD", repository).output.decode().strip()):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            objects = run("git rev-parse --path-format=absolute --git-path objects", repository).output
            run("git init -q r", folder)
            Path(folder, "r/.git/objects/info/alternates").write_bytes(objects)
            here = partial(run, cwd=f"{folder}/r", env={"XDG_CACHE_HOME": folder})
            here(f"git update-ref HEAD {tip}")
            peaks = [
                here([sys.executable, "-c", OWN_MEMORY, job]).output for job in ("search", "index", "search")
            ]
            row(f"{count(tip):,}", *(f"{float(peak):.0f}" for peak in peaks))


def committed(tree, scratch):
    """A checkout of the tree whose last commit edits one file in a thousand."""
    copy = Path(scratch, Path(tree).name)
    if not (copy / ".git/ready").exists():
        copy.mkdir(parents=True, exist_ok=True)
        # With this threshold, blobs go straight into one pack.
        add = f"git -c core.bigFileThreshold=1 --work-tree={shlex.quote(os.path.abspath(tree))} add -A"
        run(
            f"git init -q && {add} && git {IDENTITY} -c gc.auto=0 commit -qm one && git checkout -q -- .",
            copy,
        )
        for name in run("git ls-files -z", copy).output.split(b"\0")[:-1:1000]:
            if not (path := copy / os.fsdecode(name)).is_symlink():
                path.write_bytes(path.read_bytes() + b"\n")
        run(f"git {IDENTITY} -c gc.auto=0 commit -qam two && touch .git/ready", copy)
    return copy


def revision_times(tree, scratch, patterns, repeats):
    here = partial(run, cwd=committed(tree, scratch), env={"XDG_CACHE_HOME": os.path.join(scratch, "cache")})
    here(["siftline-index"])
    header(f"{Path(tree).name}, one commit back", "Pattern", "Lines", "git grep, s", "Indexed, s")
    times = []
    for pattern in patterns:
        entrants = {
            "git": partial(here, ["git", "grep", "-nIE", pattern, "HEAD~"]),
            "indexed": partial(here, ["siftline", "--rev", "HEAD~", pattern]),
        }
        runs = race(entrants, repeats)
        expected = sorted(line.split(b":")[1:3] for line in runs["git"].output.split(b"\n")[:-1])
        if sorted(line.split(b":")[:2] for line in runs["indexed"].output.split(b"\n")[:-1]) != expected:
            sys.exit(f"the lines differ for {pattern}")
        times.append([each.seconds for each in runs.values()])
        row(f"`{pattern}`", f"{len(expected):,}", *(f"{seconds:.3f}" for seconds in times[-1]))
    row("Times faster", "", "", f"{mean_ratio(*zip(*times, strict=True)):.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repository", action="append", default=[])
    parser.add_argument("--tree")
    parser.add_argument("--scratch")
    parser.add_argument("--quick", action="store_true", help="Three patterns, once each, and no memory.")
    options = parser.parse_args()
    repeats, most = (1, 3) if options.quick else (3, None)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = os.path.abspath(options.scratch or temporary)
        os.makedirs(scratch, exist_ok=True)
        for repository in options.repository:
            history_times(os.path.abspath(repository), scratch, HISTORY_PATTERNS[:most], repeats)
        if options.repository and not options.quick:
            memory(options.repository[0], scratch)
        if options.tree:
            revision_times(options.tree, scratch, TREE_PATTERNS[:most], repeats)


if __name__ == "__main__":
    main()
