"""Times the MCP server at the SDK's client: `python tests/bench/bench_mcp.py TREE [speed] [load]`.

speed: `search_code` over stdio beside ripgrep and csearch, on a synced copy of TREE and on TREE itself.
load: 16 HTTP clients call every tool for 30 s, on a million lines of TREE.

TREE is not changed. Its copies stay under `$XDG_CACHE_HOME/siftline-bench` for the next run.
"""

import asyncio
import hashlib
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from statistics import geometric_mean, median, quantiles

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from queries import QUERIES

sys.path.insert(0, str(Path(__file__).parents[1]))
from mcp_rig import HttpServer, configure, descendants, git, wait_for
from siftline.walk import walk

RUNS = 5
CLIENTS, LOAD_SECONDS, LOAD_LINES = 16, 30, 1_000_000
NO_LIMIT = 1800


def synced_copy(tree, home, choose):
    """Commit the files that `choose` picks to a bare repository under `home`, and sync from it."""
    remote = home / "remote.git"
    if not (home / "workspaces/tree").exists():
        remote.mkdir(parents=True, exist_ok=True)
        git(remote, "init", "-q", "--bare", "-b", "main")
        files = choose([record["path"] for record in walk([str(tree)]) if record["type"] == "file"])
        names = b"\0".join(os.fsencode(os.path.relpath(path, tree)) for path in files)
        at = [
            "git",
            f"--git-dir={remote}",
            f"--work-tree={tree}",
            "-c",
            "core.compression=1",
            "-c",
            "gc.auto=0",
        ]
        subprocess.run([*at, "update-index", "--add", "-z", "--stdin"], input=names, cwd=tree, check=True)
        author = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"]
        subprocess.run([*at, *author, "commit", "-qm", "tree"], cwd=tree, check=True)
        configure({"tree": remote}, folder=home)
        subprocess.run(["codesearch-sync"], cwd=home, check=True, stdout=subprocess.DEVNULL)
    return home


def time_command(command, query, **options):
    """The median seconds and the lines found, or None if the command refuses the pattern."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run(
            [*command, *["-i"] * query.ignore_case, "--", query.pattern],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            **options,
        )
        times.append(time.perf_counter() - start)
    return None if done.stderr and not done.stdout else (median(times), done.stdout.count(b"\n"))


def time_csearch(tree, home):
    if not shutil.which("csearch"):
        return [None] * len(QUERIES)
    variables = {**os.environ, "CSEARCHINDEX": str(home / "csearchindex")}
    if not (home / "csearchindex").exists():
        subprocess.run(["cindex", tree], env=variables, check=True, capture_output=True)
    return [time_command(["csearch", "-n"], query, env=variables) for query in QUERIES]


async def time_server(command, home, repository):
    """For each query, the median seconds and the total. No call repeats the pattern text of another."""
    server = StdioServerParameters(command=command[0], args=command[1:], cwd=home, env=dict(os.environ))
    times, totals = defaultdict(list), {}
    with (home / "server.log").open("w") as log:
        async with Client(stdio_client(server, log)) as client:
            await asyncio.to_thread(wait_for, lambda: "index_ready" in Path(log.name).read_text(), NO_LIMIT)
            await client.call_tool("search_code", {"repository": repository, "pattern": "warm_up"})
            for run in range(RUNS):
                for query in QUERIES:
                    arguments = {
                        "pattern": "(?:)" * run + query.pattern,
                        "case_sensitive": not query.ignore_case,
                    }
                    start = time.perf_counter()
                    result = await client.call_tool("search_code", {"repository": repository, **arguments})
                    times[query].append(time.perf_counter() - start)
                    assert not result.is_error, (query, result.content)
                    totals[query] = result.structured_content["total_matches"]
    return [(median(times[query]), totals[query]) for query in QUERIES]


def speed(tree, home):
    home = synced_copy(tree, home / "whole", list)
    columns = {
        "rg": [time_command(["rg", "-n", "--hidden", "-g", "!.git"], query, cwd=tree) for query in QUERIES],
        "csearch": time_csearch(tree, home),
        "synced": asyncio.run(time_server(["codesearch-mcp", "serve"], home, "tree")),
        "working": asyncio.run(time_server(["serve-mcp", str(tree)], home, tree.name)),
    }
    print(f"{'search_code, ms':44}{'lines':>9}" + "".join(f"{name:>10}" for name in columns))
    for query, row in zip(QUERIES, zip(*columns.values(), strict=True), strict=True):
        label = f"{'-i ' * query.ignore_case}{query.pattern}"[:43]
        cells = "".join(f"{cell[0] * 1000:10.1f}" if cell else f"{'-':>10}" for cell in row)
        same = row[0][1] == row[2][1] == row[3][1]
        print(f"{label:44}{row[0][1]:9}{cells}" + ("" if same else f"  we found {row[2][1]} and {row[3][1]}"))
    for ours in ("synced", "working"):
        for peer, target in (("rg", 20), ("csearch", 2)):
            if ratios := [a[0] / b[0] for a, b in zip(columns[peer], columns[ours], strict=True) if a]:
                print(f"{ours}: {geometric_mean(ratios):.1f}x as fast as {peer} (target {target}x)")


def a_million_lines(files):
    random.Random(0).shuffle(files)
    lines = 0
    for path in files:
        if lines >= LOAD_LINES:
            return
        lines += Path(path).read_bytes().count(b"\n")
        yield path


def memory(server):
    """Resident MB, of the server and its workers."""
    pids = ",".join(map(str, [server.process.pid, *descendants(server.process.pid)]))
    sizes = subprocess.run(["ps", "-o", "rss=", "-p", pids], capture_output=True, text=True).stdout.split()
    return sum(map(int, sizes)) // 1024


def workload(clone, rng):
    """Half the calls are searches, and the rest are shared between the other tools."""
    files = [path for path in git(clone, "grep", "-Il", "").splitlines() if not path.startswith('"')]
    sample = "".join(
        (clone / path).read_text(errors="replace") for path in rng.sample(files, min(50, len(files)))
    )
    names = re.findall(r"(?m)^\w[\w *]* \*?(\w{6,})\(", sample) or ["main"]
    others = cycle(
        {
            "list_files": lambda: {"pattern": f"*{Path(rng.choice(files)).suffix}"},
            "list_tree": lambda: {"path": os.path.dirname(os.path.dirname(rng.choice(files)))},
            "read_file": lambda: {"file_path": rng.choice(files)},
            "list_repositories": dict,
            "find_definition": lambda: {"name": rng.choice(names)},
            "outline": lambda: {"path": rng.choice(files)},
        }.items()
    )
    for query in cycle(QUERIES):
        yield (
            "search_code",
            {"repository": "tree", "pattern": query.pattern, "case_sensitive": not query.ignore_case},
        )
        tool, arguments = next(others)
        yield tool, arguments() | ({"repository": "tree"} if tool != "list_repositories" else {})


async def under_load(server, calls):
    times, errors, sizes = defaultdict(list), [], []
    start = time.monotonic()

    async def keep_calling():
        async with Client(server.url) as client:
            while time.monotonic() < start + LOAD_SECONDS:
                tool, arguments = next(calls)
                began = time.perf_counter()
                result = await client.call_tool(tool, arguments)
                times[tool].append(time.perf_counter() - began)
                if result.is_error:
                    errors.append((tool, arguments, result.content[0].text))

    async def watch_memory():
        for third in (1, 2, 3):
            await asyncio.sleep(start + third * LOAD_SECONDS / 3 - time.monotonic())
            sizes.append(await asyncio.to_thread(memory, server))

    await asyncio.gather(watch_memory(), *(keep_calling() for _ in range(CLIENTS)))
    return times, errors, sizes


def load(tree, home):
    home = synced_copy(tree, home / "million", a_million_lines)
    with HttpServer("codesearch-mcp", "serve", cwd=home) as server:
        wait_for(lambda: server.events("index_ready"), NO_LIMIT)
        times, errors, sizes = asyncio.run(
            under_load(server, workload(home / "workspaces/tree", random.Random(0)))
        )
    server.log.unlink()
    print(f"\n{f'{CLIENTS} clients for {LOAD_SECONDS} s':24}{'calls':>8}{'p50 ms':>9}{'p95 ms':>9}")
    for tool, seconds in times.items():
        print(
            f"{tool:24}{len(seconds):8}{median(seconds) * 1e3:9.1f}{quantiles(seconds, n=20)[-1] * 1e3:9.1f}"
        )
    print(f"target: p95 of search_code under 200 ms. Errors: {len(errors)}", *errors[:3])
    print("resident MB, summed over processes, after each third:", *sizes)


def main():
    if len(sys.argv) < 2 or not {*sys.argv[2:]} <= {"speed", "load"}:
        sys.exit(__doc__)
    tree = Path(sys.argv[1]).resolve()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = cache / "siftline-bench" / f"mcp-{hashlib.sha256(bytes(tree)).hexdigest()[:12]}"
    os.environ["XDG_CACHE_HOME"] = str(home / "cache")
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    for part in (speed, load):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            # A server says that it is ready by building its index.
            shutil.rmtree(home / "cache", ignore_errors=True)
            part(tree, home)


if __name__ == "__main__":
    main()
