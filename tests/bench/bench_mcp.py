"""Times the MCP server at the SDK's client: `python tests/bench/bench_mcp.py TREE [speed] [edit] [load]`.

speed: `search_code` over stdio beside ripgrep and csearch, on a synced copy of TREE and on TREE itself.
edit: a search just after an edit or a new file, beside its usual time, in the synced copy's checkout.
load: 16 HTTP clients call every tool for 30 s, on a million lines of TREE.

TREE is not changed. Its copies stay under `$XDG_CACHE_HOME/siftline-bench` for the next run.
"""

import asyncio
import hashlib
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from itertools import cycle
from pathlib import Path
from statistics import geometric_mean, median, quantiles

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from queries import QUERIES, Query
from timing import RG, row

sys.path.insert(0, str(Path(__file__).parents[1]))
from mcp_rig import HttpServer, configure, descendants, git, wait_for
from siftline.walk import walk

RUNS = 3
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


def command(words, **options):
    """An entrant. It gives the seconds and the lines found, or None if it refuses the pattern."""

    async def search(query, _):
        arguments = [*words, *["-i"] * query.ignore_case, "--", query.pattern]
        start = time.perf_counter()
        done = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, **options)
        seconds = time.perf_counter() - start
        return None if done.stderr and not done.stdout else (seconds, done.stdout.count(b"\n"))

    return search


def csearch(tree, home):
    variables = {**os.environ, "CSEARCHINDEX": str(home / "csearchindex")}
    if not (home / "csearchindex").exists():
        subprocess.run(["cindex", tree], env=variables, check=True, capture_output=True)
    return command(["csearch", "-n"], env=variables)


async def started(stack, words, home):
    """The client of a server with an empty cache, once that has built its index."""
    cache = stack.enter_context(tempfile.TemporaryDirectory())
    log, variables = Path(cache, "log"), {**os.environ, "XDG_CACHE_HOME": cache}
    parameters = StdioServerParameters(command=words[0], args=words[1:], cwd=home, env=variables)
    client = await stack.enter_async_context(
        Client(stdio_client(parameters, stack.enter_context(log.open("w"))))
    )
    await asyncio.to_thread(wait_for, lambda: "index_ready" in log.read_text(), NO_LIMIT)
    return client


async def server(stack, words, home, repository):
    """An entrant. No call repeats the pattern text of another."""
    client = await started(stack, words, home)

    async def search(query, run):
        arguments = {"pattern": "(?:)" * run + query.pattern, "case_sensitive": not query.ignore_case}
        start = time.perf_counter()
        result = await client.call_tool("search_code", {"repository": repository, **arguments})
        seconds = time.perf_counter() - start
        assert not result.is_error, (query, result.content)
        return seconds, result.structured_content and result.structured_content["total_matches"]

    for run in range(RUNS):
        await search(Query("static int"), run)
    return search


async def race(tree, home):
    """Each entrant's median for each query. They take turns, so that noise hits all alike."""
    async with AsyncExitStack() as stack:
        entrants = {
            "rg": command(shlex.split(RG), cwd=tree),
            **({"csearch": csearch(tree, home)} if shutil.which("csearch") else {}),
            "synced": await server(stack, ["codesearch-mcp", "serve"], home, "tree"),
            "working": await server(stack, ["serve-mcp", "--answers=json", str(tree)], home, tree.name),
            "compact": await server(stack, ["serve-mcp", str(tree)], home, tree.name),
        }
        print()
        row("search_code, ms", "lines", *entrants)
        row(*["---"] * (len(entrants) + 2))
        results = []
        for query in QUERIES:
            runs = [{name: await each(query, run) for name, each in entrants.items()} for run in range(RUNS)]
            best = {name: runs[0][name] and sorted(run[name] for run in runs)[RUNS // 2] for name in entrants}
            lines = " or ".join(dict.fromkeys(str(best[name][1]) for name in ("rg", "synced", "working")))
            label = "-i " * query.ignore_case + query.pattern.replace("|", r"\|")
            row(f"`{label}`", lines, *(f"{each[0] * 1000:.1f}" if each else "-" for each in best.values()))
            results.append(best)
    return results


def speed(tree, home):
    results = asyncio.run(race(tree, synced_copy(tree, home / "whole", list)))
    for ours in ("synced", "working", "compact"):
        for peer, target in (("rg", 30), ("csearch", 2)):
            if ratios := [each[peer][0] / each[ours][0] for each in results if each.get(peer)]:
                print(f"{ours}: {geometric_mean(ratios):.1f}x as fast as {peer} (target {target}x)")


async def around_edits(clone, home):
    """The median seconds of a search as usual, after an edit and after a new file."""
    files = git(clone, "ls-files", "-z").split("\0")
    edited = clone / files[len(files) // 2]
    added = edited.with_name("bench_new.h")
    original, times = edited.read_bytes(), defaultdict(list)
    async with AsyncExitStack() as stack:
        search = await server(stack, ["serve-mcp", str(clone)], home, clone.name)
        stack.callback(edited.write_bytes, original)
        stack.callback(added.unlink, missing_ok=True)
        for run in range(1, 16):
            times["usual"].append((await search(QUERIES[1], 3 * run))[0])
            edited.write_bytes(original + b"\n" * run)
            times["after an edit"].append((await search(QUERIES[1], 3 * run + 1))[0])
            added.unlink(missing_ok=True)
            added.write_bytes(original + b"\n" * run)
            times["after a new file"].append((await search(QUERIES[1], 3 * run + 2))[0])
    return {name: median(seconds) for name, seconds in times.items()}


def edit(tree, home):
    home = synced_copy(tree, home / "whole", list)
    times = asyncio.run(around_edits(home / "workspaces/tree", home))
    print("\nsearch_code, ms (target: at most twice the usual):", end=" ")
    print(", ".join(f"{name} {seconds * 1000:.1f}" for name, seconds in times.items()))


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
    print()
    row(f"{CLIENTS} clients for {LOAD_SECONDS} s", "calls", "p50, ms", "p95, ms")
    row(*["---"] * 4)
    for tool, seconds in times.items():
        row(tool, len(seconds), round(median(seconds) * 1000), round(quantiles(seconds, n=20)[-1] * 1000))
    print(f"target: p95 of search_code under 200 ms. Errors: {len(errors)}", *errors[:3])
    print("resident MB, summed over processes, after each third:", *sizes)


def main():
    if len(sys.argv) < 2 or not {*sys.argv[2:]} <= {"speed", "edit", "load"}:
        sys.exit(__doc__)
    tree = Path(sys.argv[1]).resolve()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = cache / "siftline-bench" / f"mcp-{hashlib.sha256(bytes(tree)).hexdigest()[:12]}"
    os.environ["XDG_CACHE_HOME"] = str(home / "cache")
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    for part in (speed, edit, load):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            # A server says that it is ready by building its index.
            shutil.rmtree(home / "cache", ignore_errors=True)
            part(tree, home)


if __name__ == "__main__":
    main()
