"""Times each MCP tool at the SDK's client, beside the command that an agent would otherwise run.

usage: bench_tools.py TREE

The calls suit a tree of C. Each is timed once for a server that has never made it, and then again.
"""

import asyncio
import os
import sys
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from bench_mcp import RUNS, started
from timing import BIN, FILES, RG, header, row, run

CALLS = [
    ("search_code", {"pattern": "kzalloc", "output_mode": "files_with_matches"}, f"{RG} -il kzalloc"),
    ("search_code", {"pattern": "kzalloc", "output_mode": "count"}, f"{RG} -i --count-matches kzalloc"),
    ("search_code", {"pattern": "vmalloc", "context_after": 3}, f"{RG} -i -A3 vmalloc"),
    ("search_code", {"pattern": "import", "type": "py"}, f"{RG} -i -t py import"),
    ("search_code", {"pattern": r"vfree.*\n\s*return", "multiline": True}, rf"{RG} -iU 'vfree.*\n\s*return'"),
    ("search_code", {"pattern": r"\bi\b"}, rf"{RG} -i '\bi\b'"),
    ("list_files", {"pattern": "*.h"}, f"{FILES} -g '*.h' --sortr modified"),
    ("list_tree", {}, f"{FILES} --max-depth 2"),
    ("outline", {}, f"{RG} -c include"),
    ("find_definition", {"name": "kmalloc_array"}, f"{RG} -w kmalloc_array"),
    ("find_references", {"name": "vmalloc_user"}, f"{RG} -w vmalloc_user"),
    ("find_references", {"name": "kmalloc_array"}, f"{RG} -w kmalloc_array"),
    ("read_file", {"file_path": "Makefile"}, "head -n 100 Makefile"),
]


async def main(tree):
    header("MCP tools, ms", "Call", "Peer", "First", "Again")
    async with AsyncExitStack() as stack:
        client = await started(stack, ["serve-mcp", str(tree)], tree)
        await client.call_tool("search_code", {"pattern": "static int"})
        for tool, arguments, peer in CALLS:
            times = []
            for _ in range(1 + RUNS):
                start = time.perf_counter()
                result = await client.call_tool(tool, arguments)
                times.append(time.perf_counter() - start)
                assert not result.is_error, (tool, result.content)
            peers = median(run(peer, tree, keep=False).seconds for _ in range(RUNS))
            label = " ".join([tool, *(f"{key}={value}" for key, value in arguments.items())])
            row(f"`{label}`", *(f"{1000 * each:.0f}" for each in (peers, times[0], median(times[1:]))))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    os.environ["PATH"] = BIN + os.pathsep + os.environ["PATH"]
    asyncio.run(main(Path(sys.argv[1]).resolve()))
