import asyncio
import json
import tracemalloc
from contextlib import closing

from siftline.serve import symbols, watch
from siftline.serve.calls import Calls
from siftline.serve.listing import list_working_tree
from siftline.serve.snapshot import Snapshot
from siftline.serve.tools import tools
from siftline.serve.worktree import working_trees


def failure_of(tool, arguments):
    async def call():
        with closing(Calls(working_trees(["shop"]), [tool])) as calls:
            return await calls.call(tool.name, {"repository": "shop", **arguments})

    data, failed = asyncio.run(call())
    assert failed
    return json.loads(data)


def test_a_call_past_its_limit_is_a_timeout_and_not_an_empty_answer(tree):
    tree({"shop/a": "tea\n"})
    failure = failure_of(tools(ask=False)[0]._replace(seconds=0), {"pattern": "tea"})
    assert (failure["code"], failure["details"]) == ("TIMEOUT", {"tool": "search_code", "timeout_seconds": 0})


def test_a_crash_tells_the_client_only_its_class(tree):
    tree({"shop/a": "tea\n"})
    failure = failure_of(tools(ask=False)[0]._replace(function=len), {"pattern": "tea"})
    assert (failure["code"], failure["details"]) == (
        "INTERNAL_ERROR",
        {"tool": "search_code", "reason": "TypeError"},
    )


def test_without_inotify_every_call_checks_the_files(tree, monkeypatch):
    monkeypatch.setattr(watch, "_LOCAL", set())
    tree({"shop/a": "old tea\n"})

    async def edit_and_search():
        with closing(Calls(working_trees(["shop"]), tools(ask=False))) as calls:
            await calls.sources["shop"].tend(calls.pool)
            for name in "ab":
                tree({f"shop/{name}": "new tea\n"})
                data, _ = await calls.call("search_code", {"repository": "shop", "pattern": "new tea"})
                totals.append(json.loads(data)["total_matches"])

    totals = []
    asyncio.run(edit_and_search())
    assert totals == [1, 2]


def test_a_worker_keeps_nothing_of_its_answers(tree):
    here = tree({f"{n}.py": "".join(f"def brew_{n}_{m}(): ...\n" for m in range(50)) for n in range(20)})
    snapshots = [Snapshot("shop", str(here), list_working_tree(str(here))[0])]

    def outline(number):
        return symbols.outline(snapshots, budget=2000, path=f"{number}.py", glob=None, type=None)["text"]

    outline(0)
    tracemalloc.start()
    try:
        assert all(f"brew_{n}_49" in outline(n) for n in range(1, 20))
        assert tracemalloc.get_traced_memory()[0] < 100_000
    finally:
        tracemalloc.stop()
